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
from pathlib import Path
from typing import Any, cast

from textcat_core import ConfigError, DataError, TextcatError
from textcat_core.unicode import plain_form
from textcat_serve.permissions import PRIVATE_FILE, PRIVATE_FOLDER, make_private
from textcat_workbench.migrations import MIGRATIONS, migrate, schema_version

DATABASE = "project.sqlite"
_WAIT_SECONDS = 1800
"""A save outwaits any `review --add` beside the server, which records its file in one go."""
_CHECKPOINT_WAIT_MS = 500
_INCOMING = "incoming"
_TOKEN = "[0-9a-f]" * 16


class Missing(TextcatError):
    """No such document, file, model or upload."""


class Conflict(TextcatError):
    """The request no longer fits the project; `current` says what it holds now."""

    def __init__(self, message: str, **current: object) -> None:
        super().__init__(message)
        self.current = current


class Store:
    """A file is written under incoming/, recorded in the database, and only then moved to files/
    or models/. It is deleted only once the database says so, which must know all that is there."""

    def __init__(self, folder: Path, *, create: bool = False, upgrade: bool = True) -> None:
        self.folder = folder
        self._idle: list[sqlite3.Connection] = []
        self._writing = threading.Lock()  # SQLite's own waiting is by sleeping and trying again
        self._log_has_deleted = True  # a server may have been killed before it had emptied the log
        stored = {path for kind in ("files", "models") for path in folder.glob(f"{kind}/{_TOKEN}")}
        database = folder / DATABASE
        # Checked before connecting, since SQLite deletes the write-ahead log of an empty database.
        if not (database.is_file() and database.stat().st_size):
            if stored:
                raise self._damage("is empty" if database.exists() else "is missing")
            if not create:
                raise ConfigError(f"{folder} is not a project. `textcat review` makes one.")
            if folder.is_file() or set(folder.glob("*")) - {database}:
                raise ConfigError(f"{folder} is not a project, nor empty. Name a new folder.")
            folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            database.touch(PRIVATE_FILE)
        try:
            # Read-only, since closing any other connection would fold the log into the database.
            address = f"{database.resolve().as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(address, timeout=60, uri=True)) as db:
                self._check(db, stored)
            make_private(folder)  # SQLite gives its side files the mode of the database
            with self._connection() as db:
                db.execute("PRAGMA journal_mode = WAL")
                if upgrade:
                    migrate(db)
        except sqlite3.Error as error:
            self.close()
            if type(error) is sqlite3.DatabaseError:  # its subclasses are for other faults
                raise self._damage(f"is damaged ({error})") from error
            raise DataError(f"Cannot open {database}: {error}.") from error

    def _check(self, db: sqlite3.Connection, stored: set[Path]) -> None:
        """Refuse a database that is too new, is damaged, or is older than the `stored` folders."""
        if (version := schema_version(db)) > len(MIGRATIONS):
            raise DataError(
                f"{self.folder} has schema version {version}, and this textcat reads up to "
                f"{len(MIGRATIONS)}. Upgrade textcat."
            )
        if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self._damage("is damaged")
        recorded = {(self.folder / path).parent for path in _paths(db)} if version else set()
        if unknown := sorted(str(path.relative_to(self.folder)) for path in stored - recorded):
            raise self._damage(
                f"is older than the project's files: it has no record of {', '.join(unknown)}",
                " To go on from this older state, move those folders out of the project.",
            )

    def _damage(self, what: str, advice: str = "") -> DataError:
        return DataError(
            f"{self.folder / DATABASE} {what}. Nothing was deleted. Restore the whole folder from "
            f"the original or a backup, with any {DATABASE}-wal, which holds the latest changes."
            f"{advice}"
        )

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            db = self._idle.pop()
        except IndexError:
            path = self.folder / DATABASE
            db = sqlite3.connect(
                path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            db.row_factory = sqlite3.Row
            for pragma in "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON":
                db.execute(f"PRAGMA {pragma}")
        try:
            yield db
        finally:
            db.rollback()
            self._idle.append(db)

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A read transaction, which sees no later writes."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A write transaction, which is rolled back if the block raises."""
        with self._writing, self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    @contextlib.contextmanager
    def trying(self) -> Iterator[sqlite3.Connection]:
        """A write transaction that is always rolled back, to see what a change would do."""
        with self._writing, self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextlib.contextmanager
    def new_file(self, kind: str, name: str) -> Iterator[Path]:
        """A file to write, which moves to the folder `kind` unless the block raises.
        For files/ and models/, the block must record the path that `flush` gives."""
        final = Path(kind, secrets.token_hex(8), name)
        path = self.folder / _INCOMING / final
        try:
            for folder in reversed(path.parents[:3]):
                folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
            path.touch(PRIVATE_FILE)
            yield path
        except Exception:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise
        self.locate(final)

    def flush(self, path: Path) -> str:
        """Flush a new file to disk, and give the path to record for it."""
        make_private(path)
        folders = () if sys.platform == "win32" else path.parents[:4]
        for each in path, *folders:
            descriptor = os.open(each, os.O_RDWR if each is path else os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return path.relative_to(self.folder / _INCOMING).as_posix()

    def locate(self, recorded: str | Path) -> Path:
        """The file at a recorded path, moved there first if it is still under incoming/."""
        path, incoming = self.folder / recorded, (self.folder / _INCOMING / recorded).parent
        if incoming.exists():
            path.parents[1].mkdir(PRIVATE_FOLDER, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):  # another thread was first
                incoming.rename(path.parent)
        return path

    def recover(self) -> None:
        """At a server's start: move in what was recorded, and drop what was never confirmed."""
        with self.reading() as db:
            for path in _paths(db):
                self.locate(path)
        for kind in f"{_INCOMING}/*", "uploads":
            for folder in list(self.folder.glob(f"{kind}/{_TOKEN}")):
                shutil.rmtree(folder, ignore_errors=True)
        self.purge()

    def purge(self) -> None:
        """Delete removed files and withdrawn models, and the deleted rows from the write-ahead log.

        A long export may be reading the log. The next call then tries again.
        """
        query = "SELECT path FROM files WHERE deleted UNION SELECT path FROM models WHERE deleted"
        with self._writing, self._connection() as db:
            recorded = [self.locate(path).parent for [path] in db.execute(query).fetchall()]
            for folder in filter(Path.exists, recorded):
                self._log_has_deleted = True
                shutil.rmtree(folder)
            if recorded and self._log_has_deleted:
                db.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
                with contextlib.suppress(sqlite3.OperationalError):  # the disk may be full
                    [is_busy, *_] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                    self._log_has_deleted = bool(is_busy)
                db.execute(f"PRAGMA busy_timeout = {1000 * _WAIT_SECONDS}")


def _paths(db: sqlite3.Connection) -> list[str]:
    return [path for [path] in db.execute("SELECT path FROM files UNION SELECT path FROM models")]


def insert(db: sqlite3.Connection, table: str, **values: object) -> int:
    """Add a row, and give its id."""
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES (:{', :'.join(values)})"
    return cast(int, db.execute(query, values).lastrowid)


def setting(db: sqlite3.Connection, key: str, default: Any = None) -> Any:
    found = db.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
    return json.loads(found[0]) if found else default


def put_setting(db: sqlite3.Connection, key: str, value: object) -> None:
    """Writes only a changed value, so that a project starts on a full disk."""
    db.execute(
        "INSERT INTO settings VALUES (:key, :value) ON CONFLICT (key) DO UPDATE SET value = :value "
        "WHERE value != :value",
        {"key": key, "value": json.dumps(value)},
    )


def project_language(db: sqlite3.Connection) -> str | None:
    return setting(db, "options", {}).get("lang")


def usable_model(db: sqlite3.Connection) -> int | None:
    """The model in use, unless it learned from a file that has been removed."""
    query = "SELECT id FROM models WHERE id = ? AND NOT withdrawn"
    found = db.execute(query, [setting(db, "model")]).fetchone()
    return found and found[0]


def lacks_training_files(db: sqlite3.Connection) -> bool:
    """Whether a model was brought in that had more documents than the project's examples have."""
    found = db.execute(
        "SELECT NOT withdrawn AND documents > (SELECT ifnull(sum(rows), 0) FROM files WHERE "
        "kind = 'examples' AND NOT removed) FROM models WHERE origin = 'given' ORDER BY id DESC"
    ).fetchone()
    return bool(found and found[0])


def text_key(text: str) -> bytes:
    """A hash of the text's plain form. Projects hold these, so a change needs a migration."""
    return hashlib.blake2b(plain_form(text).encode("utf-8", "replace"), digest_size=16).digest()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
