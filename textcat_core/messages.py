"""Notes that count texts over a whole job, and telling our warnings from a library's."""

import contextlib
import linecache
import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from importlib import metadata

from textcat_core.errors import note
from textcat_core.plugin.registry import registry

__all__ = ["counted", "is_own_warning", "note_count"]

Counts = dict[str, set[int]]
"""For the end of each note, the hashes of the texts that it is about."""
_counts: ContextVar[Counts | None] = ContextVar("counts", default=None)


def note_count(what: str, texts: Iterable[str]) -> None:
    """Note "N text(s) `what`" once for a whole job, whatever its folds and batches."""
    add_counts({what: set(map(hash, texts))})


def add_counts(found: Counts, to: Counts | None = None) -> None:
    """Add to those counts, or else to the running job's. With no job, they are noted at once."""
    total = _counts.get() if to is None else to
    for what, texts in found.items():
        if total is not None:
            total.setdefault(what, set()).update(texts)
        elif texts:
            note(f"{len(texts):,} text(s) {what}")


@contextlib.contextmanager
def counted() -> Iterator[Counts]:
    """What `note_count` is given in the block, which is then not noted."""
    found: Counts = {}
    token = _counts.set(found)
    try:
        yield found
    finally:
        _counts.reset(token)


@contextlib.contextmanager
def one_job() -> Iterator[None]:
    """The block's counts are noted at its end."""
    with counted() as found:
        yield
    add_counts(found)


def is_own_warning() -> bool:
    """From a `warnings.showwarning` hook: whether textcat or a plugin called `warnings.warn`.

    The file that a warning names does not tell, since `stacklevel` makes that the caller's.
    """
    frame = sys._getframe(2)  # what called the hook
    while frame.f_back and frame.f_globals.get("__name__") in ("warnings", "_py_warnings"):
        frame = frame.f_back
    # Compiled code has no frame, so its warnings seem to come from the line that called it.
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    if line and "warn(" not in line:
        return False
    package = _package(frame.f_globals.get("__name__", ""))
    return package == "textcat_core" or package in _plugin_packages()


def _plugin_packages() -> set[str]:
    targets = [entry.record.target for entry in registry.entries()]
    targets += [point.value for point in metadata.entry_points(group="textcat")]
    return {_package(t if isinstance(t, str) else t.__module__) for t in targets}


def _package(name: str) -> str:
    return name.partition(":")[0].partition(".")[0]
