"""Running many jobs side by side, within a bound on memory, until they are done or the user stops them."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import cv2
from tqdm import tqdm

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

WORKERS = min(cv2.getNumberOfCPUs(), 4)  # more would only wait for the interpreter's lock
PIXELS_AT_ONCE = 26_000_000  # two photographs of 12 megapixels, or one of 24


class Scheduler:
    """Runs jobs on a few threads, and holds back those for which there is no memory yet.

    Attributes:
        stop: is set when the user presses Ctrl-C. A long job should then end soon.
    """

    def __init__(self, pixels: int = PIXELS_AT_ONCE) -> None:
        self.stop = threading.Event()
        self._capacity = self._free = pixels
        self._queue, self._freed = threading.Lock(), threading.Condition()

    @contextmanager
    def limit_memory(self, pixels: int) -> Iterator[None]:
        """Wait until the jobs in progress leave room for one of this many pixels. A very large one runs alone."""
        pixels = min(pixels, self._capacity)
        with self._queue, self._freed:  # first come, first served, or small jobs could keep a large one waiting
            self._freed.wait_for(lambda: self._free >= pixels)
            self._free -= pixels
        try:
            yield
        finally:
            with self._freed:
                self._free += pixels
                self._freed.notify()

    def map(self, work: Callable[[Job], Outcome], jobs: Sequence[Job], unit: str, workers: int = 0) -> list[Outcome]:
        """Call `work` on every job, with a progress bar, and return the results in order.

        `workers` is how many jobs must be able to run at once.
        """
        pool = ThreadPoolExecutor(max(workers, WORKERS))
        try:
            futures = [pool.submit(work, job) for job in jobs]
            for future in tqdm(futures, unit=unit, leave=False, disable=None, delay=1):
                while wait([future], timeout=0.5).not_done:  # on Windows, a wait with no timeout blocks Ctrl-C
                    pass
            return [future.result() for future in futures]
        finally:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def stopping_on_interrupt(self) -> Iterator[None]:
        """Set `stop` if Ctrl-C is pressed or the terminal is closed during the block.

        A second Ctrl-C ends the process at once.
        """

        def handle(number: int, frame: object) -> None:
            if number == signal.SIGINT and self.stop.is_set():
                os._exit(130)  # safe, since files and the store are written atomically
            self.stop.set()

        is_main = threading.current_thread() is threading.main_thread()  # only it may handle signals
        numbers = [
            getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)
        ]
        previous = {
            number: signal.signal(number, handle) for number in numbers if signal.getsignal(number) != signal.SIG_IGN
        }
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
