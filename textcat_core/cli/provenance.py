"""What a report needs to say how it can be made again."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

ARGUMENTS = "textcat.arguments"


def this_run(inputs: Iterable[str | None]) -> dict[str, Any]:
    """The command's arguments, and the SHA-256 of each input on disk and each named data set."""
    from textcat_core.data.reading import is_dataset, read_corpus

    checksums = {}
    for name in filter(None, inputs):
        if Path(name).is_file() or Path(name).is_dir():
            checksums[name] = _checksum(Path(name))
        elif is_dataset(name):
            corpus = read_corpus(name)
            parts = [[part.texts, part.labels] for part in (corpus, corpus.test) if part]
            checksums[name] = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
    return {"arguments": click.get_current_context().meta.get(ARGUMENTS), "checksums": checksums}


def _checksum(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's file names and checksums."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    files = sorted(each for each in path.rglob("*") if each.is_file())
    lines = (f"{_checksum(each)}  {each.relative_to(path).as_posix()}\n" for each in files)
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
