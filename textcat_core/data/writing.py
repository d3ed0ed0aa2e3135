"""From a result to a file, through whichever writer claims it."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textcat_core.contracts.formats import TableOrigin
from textcat_core.errors import ConfigError
from textcat_core.files import FilePath, atomic_write, check_output, writing_to_pipe
from textcat_core.plugin.registry import registry
from textcat_core.plugin.step import Step


@dataclass(frozen=True, kw_only=True)
class OutputTable:
    """The result that `table` writers get: the user's own columns, and then a command's."""

    own: Sequence[str]
    added: Sequence[str]
    """A writer numbers those whose name is taken: `status` becomes `status_2`."""
    batches: Iterable[Sequence[Sequence[Any]]]
    """Lists of rows, each written as it comes. A tuple in a cell is a set of labels."""
    label_columns: Sequence[int] = ()
    """The positions where people type labels, which must keep their leading zeros."""
    delimiter: str = ","
    sheet: str = "Table"
    origin: TableOrigin | None = None
    """Where the own columns come from, for a writer to keep what stands around their values.
    Its `lines` are those of all the rows, and may be whole only once `batches` has been read."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """How that file was read."""


class Output:
    """A place for one type of result, checked before the work that fills it is done."""

    def __init__(
        self, result: str, path: FilePath, *, inputs: Iterable[Any] = (), suffix: str | None = None
    ) -> None:
        """`path` may be `-`, for standard output; then `suffix` picks the writer."""
        writers = [entry for entry in registry.entries("writer") if result in entry.record.tags]
        wanted = suffix or Path(path).suffix.lower()
        found = [entry for entry in writers if wanted in entry.record.suffixes]
        if path != "-":
            check_output(path, inputs)
        if not found:
            known = ", ".join(sorted({s for entry in writers for s in entry.record.suffixes}))
            advice = f"end its name with one of {known}" if known else "no plugin writes that"
            raise ConfigError(f"Cannot write {result} to {path}: {advice}.{registry.faults()}")
        if len(found) > 1:
            raise ConfigError(f"Several plugins write {wanted}: {'; '.join(map(str, found))}.")
        self._writer = Step(found[0], {})
        self.path = os.fspath(path)

    def write(self, result: Any) -> None:
        if self.path == "-":
            with writing_to_pipe():
                sys.stdout.flush()
                self._writer.call("write", result, sys.stdout.buffer)
            return
        with atomic_write(self.path) as file:
            self._writer.call("write", result, file)
