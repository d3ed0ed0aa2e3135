"""The feedback file: confirmed documents as JSON Lines, each on disk before it is acknowledged.

A decision writes a line for each id under which its text has other labels in the file, so that a
correction leaves no older answer to train on. Servers that share the file take turns by
`.FILE.lock`. A file that holds anything but feedback is refused, and left as it is.
"""

import contextlib
import functools
import hashlib
import json
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, TypedDict, cast

import filelock

from textcat_core import ConfigError, DataError
from textcat_core.unicode import normalized, plain_form
from textcat_serve.permissions import PRIVATE_FILE, make_private

_LINE_START = b'{"id": "'

_Values = Mapping[str, object]


class _Record(TypedDict):
    id: str | int
    text: str
    labels: list[str]


class Feedback:
    """The labels confirmed for each text. Other servers may append, so changes are read in."""

    def __init__(self, path: Path, fields: Sequence[str] = ()) -> None:
        """A text is another document wherever one of the `fields` differs."""
        self._fields = fields
        if taken := {"id", "text", "labels", "decided_at", "suggestions"}.intersection(fields):
            raise ConfigError(f"A feedback file cannot hold a field that is called {min(taken)!r}.")
        self.path, self._torn = path, path.with_name(f"{path.name}.torn")
        self._lock, target = threading.RLock(), path.resolve()
        if path.exists() and not path.is_file():
            raise ConfigError(f"Cannot write feedback to {path}: it is not a file.")
        if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise ConfigError(f"Cannot write {path}: there is no writable folder {target.parent}.")
        lock = target.with_name(f".{target.name[:100]}.lock")
        self._file_lock = filelock.FileLock(lock, mode=PRIVATE_FILE)
        self._stamp: tuple[int, ...]
        self._forget()
        self._catch_up()

    def find(self, text: str, fields: _Values | None = None) -> list[str] | None:
        """What was last confirmed for this text, under any id."""
        with self._lock:
            self._catch_up()
            return next(reversed(self._labels.get(self._key(text, fields), {}).values()), None)

    def append(self, id_: str, text: str, labels: list[str], fields: _Values | None = None) -> None:
        """Write a line for `id_`, and one for each earlier id of the text that has other labels.

        Training keeps a document per id, and would learn a mistake beside its correction.
        """
        # The time marks the file as people's decisions, which replace only the same text.
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self._opened() as file:
            self._read(file)
            earlier = self._labels.get(self._key(text, fields), {}).items()
            ids = [other for other, own in earlier if other != id_ and set(own) != set(labels)]
            record = {"text": text, **(fields or {}), "labels": labels, "decided_at": now}
            lines = [json.dumps({"id": each} | record, ensure_ascii=False) for each in [*ids, id_]]
            data = "".join(f"{line}\n" for line in lines).encode("utf-8", "backslashreplace")
            _write_durably(file, data, self.path)
            for each in *ids, id_:
                self._remember(cast(_Record, {"id": each} | record))
            self._content += data
            self._stamp = _stamp(os.fstat(file.fileno()))

    def _key(self, text: str, fields: _Values | None) -> tuple[str, ...]:
        return plain_form(text), *(_plain_value((fields or {}).get(name)) for name in self._fields)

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
        with self._lock, self._file_lock, _open_to_append(self.path) as file:
            yield file

    def _forget(self) -> None:
        self._labels: dict[tuple[str, ...], dict[str, list[str]]] = {}
        """By the plain form of the text and its fields, and then by id, the latest last."""
        self._content = bytearray()
        """The lines that have been read."""
        self._stamp = ()

    def _remember(self, record: _Record) -> None:
        by_id = self._labels.setdefault(self._key(record["text"], record), {})
        by_id.pop(str(record["id"]), None)
        by_id[str(record["id"])] = record["labels"]

    def _read(self, file: BinaryIO) -> None:
        """Read the new lines, and repair a last line that is torn or lacks its newline."""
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
        for path in self.path, self._torn:  # an earlier release or an editor may have made them
            make_private(path)
        if is_torn:
            self._set_aside(last)
            file.truncate(len(content) - len(last))
        elif last:
            _write_durably(file, b"\n", self.path)
        self._stamp = _stamp(os.fstat(file.fileno()))

    def _set_aside(self, line: bytes) -> None:
        with _open_to_append(self._torn) as file:
            _write_durably(file, line + b"\n", self._torn)
        warnings.warn(
            f"The last line of {self.path} was cut short while it was being saved. "
            f"It is now in {self._torn}; confirm that document again.",
            stacklevel=2,
        )


def text_id(text: str, fields: _Values | None = None) -> str:
    """An id for a text that has none, the same on every day and in every file.

    Feedback files and models hold these ids, so it keeps the case that `plain_form` drops.
    """
    plain = " ".join(normalized(text).split())
    plain += "".join(f"\n{_plain_value(value)}" for _, value in sorted((fields or {}).items()))
    return "text-" + hashlib.sha256(plain.encode("utf-8", "replace")).hexdigest()[:16]


def _plain_value(value: object) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if value is None else plain_form(str(whole))


def _open_to_append(path: Path) -> BinaryIO:
    return open(path, "a+b", buffering=0, opener=functools.partial(os.open, mode=PRIVATE_FILE))


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _as_record(line: bytes) -> _Record | None:
    if not isinstance(record := _parsed(line), dict):
        return None
    labels = record.get("labels")
    is_feedback = (
        isinstance(record.get("id"), str | int)
        and isinstance(record.get("text"), str)
        and isinstance(labels, list)
        and all(isinstance(label, str) for label in labels)
        and "suggestions" not in record  # the output of predict, which nobody has confirmed
    )
    return cast(_Record, record) if is_feedback else None


def _is_torn(line: bytes) -> bool:
    """Whether this is a feedback line that was cut short. A power cut may pad it with zeros."""
    start = line.partition(b"\0")[0][: len(_LINE_START)]
    return bool(line) and _LINE_START.startswith(start) and _parsed(line) is None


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
