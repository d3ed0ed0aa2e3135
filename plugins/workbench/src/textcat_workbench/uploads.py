"""Files that have been sent and not yet confirmed."""

import contextlib
import os
import re
import shutil
import time
from pathlib import Path

from textcat_workbench.store import Missing, Store

TOKEN = "^[0-9a-f]{16}$"
LIMIT = 200_000_000
"""In bytes."""
KEPT_SECONDS = 3600
"""After its last preview."""


def find(store: Store, token: str) -> Path:
    for path in store.folder.glob(f"uploads/{token}/*"):
        os.utime(path)
        return path
    raise Missing("That upload is gone. Choose the file again.")


def discard(store: Store, token: str) -> None:
    shutil.rmtree(store.folder / "uploads" / token, ignore_errors=True)


def expire(store: Store) -> None:
    for path in list(store.folder.glob("uploads/*/*")):
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                discard(store, path.parent.name)


def safe_name(name: str) -> str:
    """The file's own name, as far as every file system takes it. Its ending tells its format."""
    last = re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", re.split(r"[/\\]", name)[-1])
    return last.encode()[-200:].decode(errors="ignore").strip(" .") or "upload"
