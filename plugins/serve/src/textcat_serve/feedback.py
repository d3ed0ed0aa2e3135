"""The file of confirmed documents: only ever appended to, and on disk before anyone is told so."""

import contextlib
import json
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from textcat_core import ConfigError, DataError
from textcat_serve.lines import parse_object, text_id

_LINE_START = b'{"id": "'


class Feedback:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved: dict[str, tuple[str, list[str]]] = {}
        """By id: the hash of the text, and its labels."""
        self._by_text: dict[str, list[str]] = {}
        self._lock = threading.Lock()
        if path.exists() and not path.is_file():
            raise ConfigError(f"Cannot write feedback to {path}: it is not a file.")
        if path.exists():
            with self._opened() as file:
                self._read(file)
        elif not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise ConfigError(f"Cannot write {path}: there is no writable folder {path.parent}.")

    def labels(self, id_: str, text_hash: str) -> list[str] | None:
        """What was confirmed for this document; the same id with another text is not it."""
        saved_hash, labels = self._saved.get(id_, (None, None))
        return labels if saved_hash == text_hash else None

    def find(self, text: str) -> list[str] | None:
        """What was last confirmed for this text, under any id."""
        return self._by_text.get(text_id(text))

    def append(self, id_: str, text: str, labels: list[str]) -> None:
        # The time marks the file as people's decisions, which replace only the same text.
        now = datetime.now(UTC).isoformat(timespec="seconds")
        record = {"id": id_, "text": text, "labels": labels, "decided_at": now}
        line = json.dumps(record, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n"
        with self._opened() as file:
            if not _ends_whole(file):  # another server on the same file died in mid-line
                self._read(file)
            _write_durably(file, line, self.path)
            self._remember(record)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        # Opened anew each time: a handle would go on writing to a file that was moved or deleted.
        with self._lock, open(self.path, "a+b", buffering=0) as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            yield file

    def _remember(self, record: dict[str, Any]) -> None:
        self._saved[str(record["id"])] = text_id(record["text"]), record["labels"]
        self._by_text[text_id(record["text"])] = record["labels"]

    def _read(self, file: BinaryIO) -> None:
        """Take in every line, and leave the file ending in a whole one."""
        file.seek(0)
        content = file.read()
        lines = content.split(b"\n")
        for number, line in enumerate(lines, 1):
            if record := _as_record(line):
                self._remember(record)
            elif number == len(lines) and _is_torn(line):
                self._set_aside(line)
                file.truncate(len(content) - len(line))
                return
            elif line.strip():
                raise DataError(
                    f"{self.path}, line {number}: this is not feedback, which has an id, a text "
                    "and a list of labels on each line. Mend the line, or name another file."
                )
        if lines[-1]:
            _write_durably(file, b"\n", self.path)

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


def _ends_whole(file: BinaryIO) -> bool:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
    return file.read(1) in (b"", b"\n")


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
