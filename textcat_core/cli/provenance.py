"""What a report needs to say how it can be made again."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

ARGUMENTS = "textcat.arguments"


def this_run(inputs: Iterable[str | None]) -> dict[str, Any]:
    """The command's arguments, and the SHA-256 of each of those inputs that is on disk."""
    paths = {name: Path(name) for name in inputs if name}
    checksums = {name: _checksum(p) for name, p in paths.items() if p.is_file() or p.is_dir()}
    return {"arguments": click.get_current_context().meta.get(ARGUMENTS), "checksums": checksums}


def _checksum(path: Path) -> str:
    """Of a folder: that of its files' names and checksums."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    files = sorted(each for each in path.rglob("*") if each.is_file())
    lines = (f"{_checksum(each)}  {each.relative_to(path).as_posix()}\n" for each in files)
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
