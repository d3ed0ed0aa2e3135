"""The counts of a folder, from whichever installed package keeps its rows there."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol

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
        since: str | None,
    ) -> Counts | None:
        """The folder's counts, or None if it is not one of this package's.

        With `since`, they have the changes from the batch of that name.
        """


def count_project(folder: Path, **how: Any) -> Counts:
    """`how` is as for a `Source`."""
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        source: Source = point.load()
        if (found := source(folder, **how)) is not None:
            return found
    raise ConfigError(f"{folder} is not a project that an installed plugin can count.")
