"""Keeping users' texts from the other accounts on a machine."""

import stat
import sys
import warnings
from pathlib import Path

__all__ = ["PRIVATE_FILE", "PRIVATE_FOLDER", "make_private"]

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def make_private(path: Path) -> None:
    """Take all rights on a file, or a folder and its contents, from everyone but the owner."""
    if sys.platform == "win32":  # it has access lists, which a file inherits from its folder
        return
    for each in path, *(inner for inner in path.rglob("*") if not inner.is_symlink()):
        try:
            if (mode := stat.S_IMODE(each.stat().st_mode)) & _OTHERS:
                each.chmod(mode & ~_OTHERS)
        except FileNotFoundError:
            continue
        except OSError as error:  # it has another owner, or its disk keeps no permissions
            warnings.warn(f"Others may be able to read {path}: {error.strerror}.", stacklevel=2)
