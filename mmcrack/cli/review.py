"""The command `mmcrack review`."""

import argparse
import contextlib
import threading
import webbrowser
from pathlib import Path

from mmcrack.errors import InputError
from mmcrack.inspection.folder import open_store
from mmcrack.inspection.inspection import Inspection
from mmcrack.review.server import ReviewServer
from mmcrack.review.session import Session


def _port(text: str) -> int:
    if not 0 <= int(text) < 2**16:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 65535")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a results folder of `predict` or `measure`")
    parser.add_argument("--port", type=_port, default=0, help="on this computer (default: any free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> None:
    Inspection(arguments.folder).measure_repainted()
    with open_store(arguments.folder) as store:
        session = Session(store)
        if not session.pictures:
            raise InputError(f"{arguments.folder} has no pictures to review.")
        with ReviewServer(session, arguments.port) as server, contextlib.suppress(KeyboardInterrupt):
            print(
                f"Review at {server.address}\nEvery edit is saved at once. Press Ctrl-C here when you are done.",
                flush=True,
            )
            if not arguments.no_browser:  # a browser in the terminal would not return
                threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
            server.serve_forever()
        if session.report_is_stale:
            print("Bringing the report up to date with the edits...", flush=True)
            print(f"Report: {Inspection(arguments.folder).report()}")
