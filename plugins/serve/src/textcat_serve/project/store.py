"""A project's folder and database. What a transaction wrote is on disk when it ends."""

import contextlib
import hashlib
import json
import os
import secrets
import shutil
import sqlite3
import sys
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import resources
from pathlib import Path
from typing import Any

from textcat_core import ConfigError, DataError, LabelTable, TextcatError
from textcat_core.unicode import normalized

DATABASE = "project.sqlite"
SCHEMA_VERSION = 1
FOLDERS = "files", "models", "uploads"


class Missing(TextcatError):
    """No such document, file, model or upload."""


class Conflict(TextcatError):
    """The project has moved on since the caller last looked."""

    def __init__(self, message: str, **now: Any) -> None:
        super().__init__(message)
        self.now = now


class Store:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self._idle: list[sqlite3.Connection] = []
        self._writing = threading.Lock()  # SQLite's own waiting is by sleeping and trying again
        if not (folder / DATABASE).is_file():
            if not create:
                raise ConfigError(f"{folder} is not a project. `textcat review` makes one.")
            if folder.exists() and (folder.is_file() or any(folder.iterdir())):
                raise ConfigError(f"{folder} is not a project, nor empty. Name a new folder.")
            folder.mkdir(parents=True, exist_ok=True)
        try:
            with self._connection() as db:
                self._check_schema(db)
        except sqlite3.Error as error:
            raise DataError(f"Cannot open {folder / DATABASE}: {error}.") from error

    def _check_schema(self, db: sqlite3.Connection) -> None:
        [version] = db.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise DataError(
                f"{self.folder} has schema version {version}, and this textcat reads up to "
                f"{SCHEMA_VERSION}. Upgrade textcat."
            )
        if not version:
            schema = (resources.files(__package__) / "schema.sql").read_text("utf-8")
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(f"BEGIN IMMEDIATE; {schema} COMMIT;")

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            db = self._idle.pop()
        except IndexError:
            path = self.folder / DATABASE
            db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            db.row_factory = sqlite3.Row
            db.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
        try:
            yield db
        finally:
            db.rollback()
            self._idle.append(db)

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One state of the project, whatever is written meanwhile."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes or, if it raises, none."""
        with self._writing, self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextlib.contextmanager
    def keeping(self, kind: str, name: str) -> Iterator[Path]:
        """A path in a new folder of the project's, which is removed if the block raises."""
        folder = self.folder / kind / secrets.token_hex(8)
        folder.mkdir(parents=True)
        try:
            yield folder / name
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def synced(self, path: Path) -> str:
        """The file's path within the project, once it is on disk and so may be referred to."""
        folders = () if sys.platform == "win32" else path.parents[:3]
        for each in path, *folders:
            descriptor = os.open(each, os.O_RDWR if each is path else os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return path.relative_to(self.folder).as_posix()

    def sweep(self) -> None:
        """Remove what a server that was killed had begun and not recorded."""
        with self.reading() as db:
            paths = db.execute("SELECT path FROM files UNION SELECT path FROM models")
            kept = {(self.folder / path).parent for [path] in paths}
        for kind in FOLDERS:
            for folder in set(self.folder.glob(f"{kind}/{'[0-9a-f]' * 16}")) - kept:
                shutil.rmtree(folder, ignore_errors=True)


def setting(db: sqlite3.Connection, key: str, default: Any = None) -> Any:
    found = db.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
    return json.loads(found[0]) if found else default


def put_setting(db: sqlite3.Connection, key: str, value: Any) -> None:
    """An unchanged value needs no room on the disk."""
    db.execute(
        "INSERT INTO settings VALUES (:key, :value) ON CONFLICT (key) DO UPDATE SET value = :value "
        "WHERE value != :value",
        {"key": key, "value": json.dumps(value)},
    )


def label_table(db: sqlite3.Connection) -> LabelTable:
    rows = db.execute("SELECT * FROM codes ORDER BY rowid").fetchall()
    parents = {row["label"]: row["parent"] for row in rows if row["parent"]}
    synonyms = {row["label"]: tuple(json.loads(row["synonyms"])) for row in rows if row["synonyms"]}
    return LabelTable({row["label"]: row["title"] for row in rows}, parents, synonyms)


def add_labels(db: sqlite3.Connection, table: LabelTable) -> None:
    joined = label_table(db) | table
    synonyms = {label: json.dumps(names) for label, names in joined.synonyms.items()}
    rows = (
        (label, title, joined.parents.get(label), synonyms.get(label))
        for label, title in joined.titles.items()
    )
    db.executemany("INSERT OR REPLACE INTO codes VALUES (?, ?, ?, ?)", rows)


def text_key(text: str) -> bytes:
    """Equal for texts that differ only in case, spacing and how accents are encoded.

    Projects hold these keys, so a change needs a migration.
    """
    plain = " ".join(normalized(text).casefold().split())
    return hashlib.blake2b(plain.encode("utf-8", "replace"), digest_size=16).digest()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
