"""The counts of a folder, from whichever installed package keeps its rows there."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from textcat_core import ConfigError
from textcat_count.results import Counts

GROUP = "textcat.counts"
"""The group of the entry points that name a `Source`."""


class Source(Protocol):
    def __call__(
        self,
        folder: Path,
        *,
        batch: str | None,
        by: str | None,
        weight_column: str | None,
        population: bool,
    ) -> Counts | None:
        """The folder's counts, or None if it is not one of this package's."""


def count_project(
    folder: Path, *, batch: str | None, by: str | None, weight_column: str | None, population: bool
) -> Counts:
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        source: Source = point.load()
        found = source(
            folder, batch=batch, by=by, weight_column=weight_column, population=population
        )
        if found is not None:
            return found
    raise ConfigError(f"{folder} is not a project that an installed plugin can count.")
