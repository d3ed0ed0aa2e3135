"""The background thread, with its current job and its last error."""

import contextlib
import sqlite3
import threading
import traceback
from collections.abc import Callable

from textcat_core import TextcatError, note

RETRY_SECONDS = 1.0, 300.0
"""The first wait after a failure, which doubles, and the longest."""
IDLE_SECONDS = 5.0
"""Another process may have added a file."""


class Worker:
    """Runs `work` when woken, now and then, and again after it has failed."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.job: dict[str, str | int] | None = None
        self.problem: str | None = None
        self._work = work
        self._lock, self._wanted = threading.Lock(), threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._loop, daemon=True).start()

    def wake(self, kind: str | None = None) -> None:
        """Have the work done now. With `kind`, the page shows that job at once."""
        with self._lock:
            if kind and not self.job:
                self.show(kind)
            self._wanted.set()

    def show(self, kind: str, task: str = "", done: int = 0, total: int = 0) -> None:
        self.job = {"kind": kind, "task": task, "done": done, "total": total}

    def run(self) -> bool:
        """Do the work once, in the caller's thread, and say whether it succeeded."""
        self._wanted.clear()
        try:
            self._work()
            self.problem = None
        except Exception as error:
            if cause_of(error) != self.problem:
                report(error)
            self.problem = cause_of(error)
        with self._lock:
            self.job = self.job if self._wanted.is_set() else None
        return self.problem is None

    def _loop(self) -> None:
        first, longest = RETRY_SECONDS
        pause = first
        while True:
            if self.run():
                pause = first
                self._wanted.wait(IDLE_SECONDS)
            else:
                self._wanted.wait(pause)
                pause = min(2 * pause, longest)


def is_disk_error(error: BaseException | None) -> bool:
    """Whether the cause is the disk, such as a full one, so that a later try may succeed."""
    while error and not isinstance(error, OSError | sqlite3.OperationalError):
        error = error.__cause__
    return error is not None and not isinstance(error, FileNotFoundError)


def cause_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def report(error: Exception) -> None:
    with contextlib.suppress(OSError):  # the log may be on the disk that is full
        if not isinstance(error, TextcatError | OSError | MemoryError | sqlite3.Error):
            traceback.print_exception(error)
        note(f"The work in the background failed: {cause_of(error)}")
