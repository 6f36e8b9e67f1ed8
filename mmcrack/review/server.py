"""The review's HTTP server.

Any web page that the user has open can send requests to a local port. So the server listens on loopback only, wants
a random token in every address, checks `Host` and `Origin`, and serves only the files that the store names.
"""

import contextlib
import json
import mimetypes
import re
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np

from mmcrack.errors import InputError
from mmcrack.images import encode_image, shrunk_size
from mmcrack.inspection.inspection import Inspection
from mmcrack.inspection.options import chosen_options
from mmcrack.inspection.pixels import box_around, open_pixels
from mmcrack.report.drawings import preview_file
from mmcrack.report.templating import TEMPLATES
from mmcrack.review.actions import ACTIONS, Step
from mmcrack.review.payloads import detail
from mmcrack.review.session import Conflict, Session

_STATIC = {path.name: path for path in [*(Path(__file__).parent / "static").iterdir(), TEMPLATES / "panzoom.js"]}
# Listed here because on Windows `mimetypes` may give the wrong type for these.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html; charset=utf-8"}
_LARGEST_REQUEST = 10_000_000
_LARGEST_REGION_PX = 2600
_CHUNK = 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'; form-action 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer(ThreadingHTTPServer):
    """The server of one review. Call `serve_forever`, and open `address` in a browser. Port 0 takes any free port."""

    def __init__(self, session: Session, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.session, self.token = session, secrets.token_urlsafe(18)
        self.hosts = {f"{name}:{self.server_address[1]}" for name in ("127.0.0.1", "localhost")}
        self.address = f"http://127.0.0.1:{self.server_address[1]}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *arguments: Any) -> None:
        """Print nothing, since each line would hold the token."""

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the browser drops pictures that it no longer wants
            super().handle()

    def do_GET(self) -> None:
        """Check the token, `Host` and `Origin`, and answer a GET or a POST. Errors are sent as JSON."""
        address = urlsplit(self.path)
        token, _, route = unquote(address.path, errors="surrogateescape")[1:].partition("/")
        origin = self.headers.get("Origin")
        is_own_page = self.headers.get("Host") in self.server.hosts and (
            origin is None or origin.removeprefix("http://") in self.server.hosts
        )
        if not is_own_page or not secrets.compare_digest(ascii(token), ascii(self.server.token)):
            return self._refuse(HTTPStatus.FORBIDDEN, "Open the address that `mmcrack review` printed.")
        try:
            if self.command == "POST":
                self._post(route)
            else:
                self._get(*route.partition("/")[::2], dict(parse_qsl(address.query)))
        except ConnectionError:
            raise
        except (InputError, OSError) as error:
            self._refuse(HTTPStatus.CONFLICT if isinstance(error, Conflict) else HTTPStatus.BAD_REQUEST, str(error))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, f"The request was not understood: {error!r}")

    do_POST = do_GET

    def _get(self, kind: str, name: str, query: dict[str, str]) -> None:
        """Send a file of the page, the latest changes, a picture's details or pixels, or an output file."""
        session = self.server.session
        if not name and (kind or "index.html") in _STATIC:
            self._send_file(_STATIC[kind or "index.html"])
        elif kind == "changes":
            with session.lock:
                session.catch_up()
                self._send_json(session.changes_since(int(query["seen"])))
        elif kind == "detail":
            with session.lock:
                picture = session.picture(name)
                self._send_json(detail(picture, session.overlaps, session.pictures))
        elif kind in ("picture", "preview"):
            view = session.picture(name).view
            self._send_result(view.files["picture"] if kind == "picture" else preview_file(view))
        elif kind == "region":
            self._send_region(name, np.array([float(query[side]) for side in ("left", "top", "right", "bottom")]))
        elif kind == "files" and session.store.written_digests(name):
            self._send_result(name)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is nothing at this address.")

    def _post(self, route: str) -> None:
        """Do an action, an undo, a redo or the final report, and send what has changed since the page last asked."""
        session, size = self.server.session, int(self.headers["Content-Length"])
        if not 0 <= size <= _LARGEST_REQUEST:
            raise InputError("The request is too large.")
        request = json.loads(self.rfile.read(size))
        seen = request.pop("seen")
        answer: dict[str, Any] = {}
        if route == "warm":  # the page has opened a tool that follows cracks, so make its first click quick
            view = session.picture(request["picture"]).view
            threading.Thread(target=lambda: (session.bare_picture(view.files["picture"]), session.predictor)).start()
        with session.lock:
            session.catch_up()
            if route in ("undo", "redo"):
                picture, crack = session.undo_or_redo(route == "undo", seen)
                answer = dict(show=picture, select=crack)
            elif route == "finish":
                rendered = Inspection(session.store.folder).render(chosen_options(export=request["exports"]))
                session.catch_up()
                session.report_is_stale = bool(rendered.failures)
                answer = dict(summary=rendered.summary, messages=rendered.failures + rendered.notes)
            elif route != "warm":
                step = Step(session)
                ACTIONS[route](step, **request)
                session.save(step.changes, seen)
                answer = dict(select=step.select)
            self._send_json(answer | session.changes_since(seen))

    def _send_region(self, key: str, corners: np.ndarray) -> None:
        """Send a part of a picture as a JPEG. A raster is too large to send whole."""
        view = self.server.session.picture(key).view
        if not (box := box_around(corners.reshape(2, 2) - [[0], [1]], 0, view)):
            raise InputError("That is outside the picture.")
        with open_pixels(self.server.session.store.folder, view) as read:
            self._send(encode_image(read(box, shrunk_size(box[:1:-1], _LARGEST_REGION_PX)), ".jpg"), "image/jpeg")

    def _send_result(self, name: str) -> None:
        """Send a file of the results folder, but never one outside it."""
        folder = self.server.session.store.folder.resolve()
        path = (folder / name).resolve()
        if path.is_relative_to(folder) and path.is_file():
            self._send_file(path)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is nothing at this address.")

    def _send_file(self, path: Path) -> None:
        """Send a file, or the rest of it from the byte asked for. A browser needs that to seek in a video."""
        with path.open("rb") as file:
            status = path.stat()
            size, tag = status.st_size, f'"{status.st_size}-{status.st_mtime_ns}"'
            headers = {"Accept-Ranges": "bytes", "ETag": tag, "Cache-Control": "no-cache"}
            kind = _TYPES.get(path.suffix) or mimetypes.guess_type(path.name)[0] or "application/octet-stream"
            if self.headers.get("If-None-Match") == tag:
                return self._send_headers(HTTPStatus.NOT_MODIFIED, kind, size, headers)
            wanted = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
            if start := file.seek(int(wanted[1])) if wanted and int(wanted[1]) < size else 0:
                headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
            self._send_headers(HTTPStatus.PARTIAL_CONTENT if start else HTTPStatus.OK, kind, size - start, headers)
            while chunk := file.read(_CHUNK):
                self.wfile.write(chunk)

    def _send_json(self, value: Any, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(json.dumps(value).encode(), "application/json", status)

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self.close_connection = True  # the request's body may not have been read
        self._send_json(dict(error=message), status)

    def _send(self, contents: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send_headers(status, kind, len(contents), {"Cache-Control": "no-store"})
        self.wfile.write(contents)

    def _send_headers(self, status: HTTPStatus, kind: str, size: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        closing = {"Connection": "close"} if self.close_connection else {}
        for name, value in (_HEADERS | headers | closing | {"Content-Type": kind, "Content-Length": str(size)}).items():
            self.send_header(name, value)
        self.end_headers()
