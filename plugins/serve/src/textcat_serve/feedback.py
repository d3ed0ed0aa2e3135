"""The file of confirmed documents: only ever appended to, and on disk before anyone is told so."""

import contextlib
import json
import os
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from textcat_core import ConfigError, DataError
from textcat_serve.lines import parse_object, text_key

_LINE_START = b'{"id": "'


class Feedback:
    """A decision is about a text. Other servers may append too, so answers come from the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._stamp: tuple[int, ...] = ()
        self._forget()
        if path.exists() and not path.is_file():
            raise ConfigError(f"Cannot write feedback to {path}: it is not a file.")
        if not (path.exists() or (path.parent.is_dir() and os.access(path.parent, os.W_OK))):
            raise ConfigError(f"Cannot write {path}: there is no writable folder {path.parent}.")
        self._catch_up()

    def find(self, text: str) -> list[str] | None:
        """What was last confirmed for this text, under any id."""
        return self.confirmed([text_key(text)])[0]

    def confirmed(self, keys: Iterable[str]) -> list[list[str] | None]:
        """The same for many texts, given by their keys."""
        with self._lock:
            self._catch_up()
            return [self._latest.get(key) for key in keys]

    def append(self, id_: str, text: str, labels: list[str], also: Iterable[str] = ()) -> None:
        """Write a line for `id_`, and for each other id that should have these labels and has not.

        Those are `also` and the ids that the text had before: training keeps a document per id,
        and would learn a mistake beside its correction.
        """
        # The time marks the file as people's decisions, which replace only the same text.
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self._opened() as file:
            self._read(file)
            before = self._by_id.get(text_key(text), {})
            others = [x for x in dict.fromkeys([*before, *also]) if x != id_]
            ids = [x for x in others if x not in before or set(before[x]) != set(labels)]
            records = [
                {"id": each, "text": text, "labels": labels, "decided_at": now}
                for each in [*ids, id_]
            ]
            lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            data = lines.encode("utf-8", "backslashreplace")
            _write_durably(file, data, self.path)
            for record in records:
                self._remember(record)
            self._content += data
            self._stamp = _stamp(os.fstat(file.fileno()))

    def _catch_up(self) -> None:
        try:
            if _stamp(self.path.stat()) != self._stamp:
                with self._opened() as file:
                    self._read(file)
        except FileNotFoundError:
            self._forget()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        # Opened anew each time: a handle would go on writing to a file that was moved or deleted.
        with self._lock, open(self.path, "a+b", buffering=0) as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            yield file

    def _forget(self) -> None:
        self._latest: dict[str, list[str]] = {}
        self._by_id: dict[str, dict[str, list[str]]] = {}
        """Both are keyed by text."""
        self._content = bytearray()
        """The lines that those came from."""
        self._stamp = ()

    def _remember(self, record: dict[str, Any]) -> None:
        key = text_key(record["text"])
        self._latest[key] = record["labels"]
        self._by_id.setdefault(key, {})[str(record["id"])] = record["labels"]

    def _read(self, file: BinaryIO) -> None:
        """Take in the lines that are new, and leave the file ending in a whole one."""
        if _stamp(os.fstat(file.fileno())) == self._stamp:
            return
        file.seek(0)
        content = file.read()
        if not content.startswith(self._content):  # it was edited or replaced
            self._forget()
        *lines, last = content[len(self._content) :].split(b"\n")
        is_torn = _is_torn(last)
        for line in lines if is_torn or not last else [*lines, last]:
            if record := _as_record(line):
                self._remember(record)
            elif line.strip():
                number = self._content.count(b"\n") + 1
                raise DataError(
                    f"{self.path}, line {number}: this is not feedback, which has an id, a text "
                    "and a list of labels on each line. Mend the line, or name another file."
                )
            self._content += line + b"\n"
        if is_torn:
            self._set_aside(last)
            file.truncate(len(content) - len(last))
        elif last:
            _write_durably(file, b"\n", self.path)
        self._stamp = _stamp(os.fstat(file.fileno()))

    def _set_aside(self, line: bytes) -> None:
        aside = self.path.with_name(self.path.name + ".torn")
        with open(aside, "ab", buffering=0) as file:
            _write_durably(file, line + b"\n", aside)
        warnings.warn(
            f"The last line of {self.path} was cut short while it was being saved. "
            f"It is now in {aside}; confirm that document again.",
            stacklevel=2,
        )


def _as_record(line: bytes) -> dict[str, Any] | None:
    record = parse_object(line) or {}
    labels = record.get("labels")
    is_feedback = (
        isinstance(record.get("id"), str | int)
        and isinstance(record.get("text"), str)
        and isinstance(labels, list)
        and all(isinstance(label, str) for label in labels)
        and "suggestions" not in record  # the output of predict, which nobody has confirmed
    )
    return record if is_feedback else None


def _is_torn(line: bytes) -> bool:
    """Whether this is the start of a line of ours; a power cut may leave zeros for its rest."""
    start = line.partition(b"\0")[0][: len(_LINE_START)]
    return bool(line) and _LINE_START.startswith(start) and parse_object(line) is None


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _write_durably(file: BinaryIO, data: bytes, path: Path) -> None:
    """Append all of `data` and have it on disk, or else leave the file as it was."""
    size = file.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[file.write(data) :]
        os.fsync(file.fileno())
        if size == 0 and sys.platform != "win32":  # a new file's name is kept by its folder
            folder = os.open(path.resolve().parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError:
        with contextlib.suppress(OSError):
            file.truncate(size)
        raise
