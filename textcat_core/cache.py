"""Where plugins keep what they can make or download again."""

import os
from pathlib import Path

import platformdirs

__all__ = ["cache_folder"]


def cache_folder(name: str) -> Path:
    """The folder of that name in TEXTCAT_CACHE, or in the user's cache. It may not exist yet."""
    root = os.environ.get("TEXTCAT_CACHE") or platformdirs.user_cache_dir("textcat")
    return Path(root).expanduser() / name
