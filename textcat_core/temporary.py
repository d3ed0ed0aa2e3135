"""Temporary files and folders that are removed even when SIGTERM or SIGHUP ends the process.

Those signals skip every `finally`. While a temporary path exists, a handler removes it and lets
the signal take its course. It raises nothing: an exception would wait for running threads, and be
lost in numba's callbacks. At other times the signals are left alone, and act even inside a kernel.
"""

import contextlib
import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

__all__ = ["temporary_folder", "temporary_path"]

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_owners: dict[Path, int] = {}
"""The process that each path belongs to: a forked child must leave its parent's alone."""


def temporary_path(
    folder: str | os.PathLike[str], name: str
) -> contextlib.AbstractContextManager[Path]:
    """An unused path in `folder`. Whatever is made there is removed at the end."""
    return removing(Path(folder, f".{name[:100]}.{secrets.token_hex(4)}.tmp").absolute())


@contextlib.contextmanager
def removing(path: Path) -> Iterator[Path]:
    with _handling_signals():
        _owners[path] = os.getpid()
        try:
            yield path
        finally:
            _remove(path)
            _owners.pop(path, None)


@contextlib.contextmanager
def temporary_folder(parent: str | os.PathLike[str] | None = None) -> Iterator[Path]:
    """A private, empty folder in `parent`, or in the system's place for such."""
    with temporary_path(parent or tempfile.gettempdir(), "textcat") as path:
        path.mkdir(mode=0o700)
        yield path


@contextlib.contextmanager
def _handling_signals() -> Iterator[None]:
    """A signal that the program ignores or handles stays its own."""
    allowed = threading.current_thread() is threading.main_thread()
    taken = [n for n in _SIGNALS if allowed and signal.getsignal(n) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _terminate)
    try:
        yield
    finally:
        for number in taken:
            if signal.getsignal(number) is _terminate:
                signal.signal(number, signal.SIG_DFL)


def _terminate(number: int, _: object) -> None:
    for path, owner in _owners.copy().items():
        if owner == os.getpid():
            _remove(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is immune to the default action


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
