"""Atomic writes, file locks and checks on outputs, so that no earlier file is lost."""

import contextlib
import errno
import itertools
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from textcat_core.errors import ConfigError, note
from textcat_core.temporary import removing, temporary_path

FilePath = str | os.PathLike[str]

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextlib.contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A file under a temporary name, which replaces `path` only once it is whole and on disk."""
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
        with open(path, "wb") as file:
            yield file
        return
    target = Path(path).resolve()
    with temporary_path(target.parent, target.name) as temporary:
        try:
            with open(temporary, "xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(temporary, target)
        except OSError as error:
            if error.filename in (None, str(temporary)):
                error.filename = os.fspath(path)
            raise


def _replace(temporary: Path, target: Path) -> None:
    """Replace `target` or, if Windows has it open elsewhere, keep the result beside it."""
    try:
        os.replace(temporary, target)
    except PermissionError as error:
        others = (target.with_stem(f"{target.stem} ({n})") for n in itertools.count(2))
        other = next(path for path in others if not os.path.lexists(path))
        os.rename(temporary, other)
        raise ConfigError(
            f"Cannot replace {target.name}: is it open in Excel or another program? "
            f"The result is kept as {other}."
        ) from error


@contextlib.contextmanager
def writing_to_pipe() -> Iterator[None]:
    """Windows reports a pipe that its reader has closed as an invalid argument."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
        raise


@contextlib.contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Wait until no other thread or process holds `path`. A holder that dies lets go."""
    import filelock

    target = Path(path).resolve()
    lock = filelock.FileLock(target.with_name(f".{target.name[:100]}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        note(f"Waiting for another change to {path} to end.")
        lock.acquire()
    try:
        with removing(Path(lock.lock_file)):  # one who waits sees it gone, and makes another
            yield
    finally:
        lock.release()


def check_output(path: FilePath, inputs: Iterable[FilePath | int | None] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is an input."""
    target = Path(path).resolve()
    if target.is_dir():
        raise ConfigError(f"Cannot write {path}: it is a folder.")
    if not target.parent.is_dir():
        raise ConfigError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if target.exists() and not target.is_file():  # a device or a pipe is written in place
        return
    try:
        with temporary_path(target.parent, target.name) as trial:
            trial.touch(exist_ok=False)
    except OSError as error:
        raise ConfigError(f"Cannot write {path} in its folder: {error.strerror}.") from None
    if not target.exists():
        return
    for source in inputs:
        if source is None or not os.path.exists(source):
            continue
        inside = not isinstance(source, int) and Path(source).resolve() in target.parents
        if inside or os.path.samestat(os.stat(source), target.stat()):
            raise ConfigError(f"Refusing to overwrite {path}: it is an input of this command.")
    # Replacing a file asks only its folder's leave, and root has leave for everything.
    if not (os.access(target, os.W_OK) and target.stat().st_mode & _WRITABLE):
        raise ConfigError(f"Cannot write {path}: it is read-only. Choose another name.")
    _check_closed(path, target)


def _check_closed(path: FilePath, target: Path) -> None:
    advice = f"Cannot write {path}: it is open in Excel or another program. Close it"
    try:
        open(target, "r+b").close()
    except PermissionError:
        raise ConfigError(f"{advice}, or choose another name.") from None
    # Other systems lock nothing, but see Excel's owner file in a shared folder.
    owner = target.with_name(f"~${target.name}")
    if sys.platform != "win32" and os.path.exists(owner):
        raise ConfigError(f"{advice} or, if nobody has it open, delete {owner.name}.")
