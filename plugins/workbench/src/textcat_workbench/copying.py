"""Copying a project as it stood at one moment, for a backup or to read one that is read-only."""

import contextlib
import os
import re
import shutil
import sqlite3
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from textcat_core import ConfigError, DataError
from textcat_core.temporary import temporary_folder, temporary_path
from textcat_serve.permissions import PRIVATE_FOLDER
from textcat_workbench.migrations import schema_version
from textcat_workbench.store import DATABASE, Store

_STORED = re.compile(r"(files|models)/[0-9a-f]{16}/[^/\\]+")


def back_up(project: Path, target: Path) -> None:
    """Make `target` a copy of the project, in the schema that it has: whole, or not at all."""
    if target.resolve().is_relative_to(project.resolve()):
        raise ConfigError(f"{target} is inside the project. Name a folder elsewhere.")
    if target.is_symlink() or target.is_file() or any(target.glob("*")):
        raise ConfigError(f"{target} exists already. Name a new folder.")
    _require_database(project)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path(target.parent, target.name) as copy:
            if lacking := _copy_project(project, copy):
                raise DataError(
                    f"{project} lacks {', '.join(lacking)}, so no backup was made. Restore that "
                    "from an earlier one, or stop the server and copy the folder as it is."
                )
            _sync(*copy.rglob("*"), copy)
            if target.exists():
                target.rmdir()
            copy.rename(target)
        _sync(target.parent)
    except (OSError, sqlite3.Error) as error:
        raise DataError(f"Cannot back up {project} to {target}: {error}.") from error


@contextlib.contextmanager
def readable(project: Path) -> Iterator[Path]:
    """A folder that `Store` may open and migrate: the project or, if it is read-only, a copy."""
    _require_database(project)
    if not _is_read_only(project):
        yield project
        return
    with temporary_folder() as scratch:
        try:
            _copy_project(project, copy := scratch / project.resolve().name)
        except (OSError, sqlite3.Error) as error:
            raise DataError(
                f"{project} is read-only, and cannot be copied to {scratch.parent} to be read: "
                f"{error}."
            ) from error
        yield copy


def _require_database(project: Path) -> None:
    try:
        if not ((project / DATABASE).is_file() and (project / DATABASE).stat().st_size):
            Store(project).close()  # it refuses, and says whether this ever was a project
    except OSError as error:
        raise DataError(f"Cannot read {project}: {error.strerror}.") from error


def _is_read_only(project: Path) -> bool:
    """The modes count for root too, who could write in spite of them."""
    paths = project, project / DATABASE
    return not all(os.access(p, os.W_OK) and p.stat().st_mode & stat.S_IWUSR for p in paths)


def _copy_project(project: Path, copy: Path) -> list[str]:
    """Copy the database and then what it records. Gives the paths that the project lacks.

    A file that vanishes meanwhile has been removed by the server, so the copy starts again from
    the newer database. One that is absent twice is lost.
    """
    before: list[str] = []
    while True:
        copy.mkdir(PRIVATE_FOLDER)
        stored = [path for kind in ("files", "models") for path in project.glob(f"{kind}/*/")]
        recorded = _copy_database(project, copy)
        lacking = [
            path
            for path, is_removed in recorded.items()
            if not _copy_stored(project, copy, path) and not is_removed
        ]
        if not lacking or lacking == before:
            _check(project, copy, stored)
            return lacking
        before = lacking
        shutil.rmtree(copy)


def _copy_database(project: Path, copy: Path) -> dict[str, bool]:
    """Gives each path that is not deleted, and whether the project can do without it."""
    database, log = project / DATABASE, project / f"{DATABASE}-wal"
    is_read_only = _is_read_only(project)
    try:
        if is_read_only and not (log.exists() and (project / f"{DATABASE}-shm").exists()):
            # SQLite would have to make those two. A server has both, so none is writing.
            for path in filter(Path.exists, (database, log)):
                shutil.copyfile(path, copy / path.name)
        else:
            address = f"{database.resolve().as_uri()}?mode=ro&readonly_shm={is_read_only:d}"
            with (
                contextlib.closing(sqlite3.connect(address, timeout=60, uri=True)) as source,
                contextlib.closing(sqlite3.connect(copy / DATABASE)) as db,
            ):
                source.backup(db)
        with contextlib.closing(sqlite3.connect(copy / DATABASE)) as db:
            db.row_factory = sqlite3.Row
            tables = ("files", "models") if schema_version(db) else ()
            rows = [dict(row) for table in tables for row in db.execute(f"SELECT * FROM {table}")]
        # An older schema lacks some of these columns.
        recorded = {row["path"]: bool(row.get("removed")) for row in rows if not row.get("deleted")}
        if not all(map(_STORED.fullmatch, recorded)):
            raise sqlite3.DatabaseError("it names a file outside files/ and models/")
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:  # its subclasses are for other faults
            raise
        raise DataError(f"{database} is damaged ({error}). Nothing was deleted.") from error
    return recorded


def _copy_stored(project: Path, copy: Path, path: str) -> bool:
    """Copy a stored file with what lies beside it, such as its label map. False if it is gone."""
    folder = Path(path).parent
    # In this order, since a folder that has just been recorded moves from the one to the other.
    for source in project / "incoming" / folder, project / folder:
        try:
            names = {Path(path).name, *os.listdir(source)}
            (copy / folder).mkdir(parents=True, exist_ok=True)
            for name in names:
                shutil.copyfile(source / name, copy / folder / name)
            return True
        except FileNotFoundError:
            shutil.rmtree(copy / folder, ignore_errors=True)
    return False


def _check(project: Path, copy: Path, stored: list[Path]) -> None:
    """Have `Store` make the copy private, or refuse it for what it would refuse the project."""
    folders = (copy / path.relative_to(project) for path in stored)
    stand_ins = [folder for folder in folders if not folder.exists()]
    for folder in stand_ins:
        folder.mkdir(parents=True)
    try:
        Store(copy, upgrade=False).close()
    except DataError as error:
        raise DataError(str(error).replace(str(copy), str(project))) from error
    for folder in stand_ins:
        folder.rmdir()


def _sync(*paths: Path) -> None:
    for path in paths:
        if path.is_file() or sys.platform != "win32":
            descriptor = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
