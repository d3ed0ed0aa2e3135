"""The rows of the data, batch by batch, with their groups and weights."""

import dataclasses
import itertools
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from textcat_core import ConfigError, Corpus, DataError, Pipeline, stream_corpus
from textcat_core.unicode import plain_form
from textcat_count.groups import GroupNames
from textcat_count.strata import Row
from textcat_formats.cells import WeightColumn

TOP = 10
"""How many of a row's scores are used."""
_KEY_CHARACTERS = 8_000
"""Well under what a spreadsheet's cell holds."""


def text_key(text: str) -> str:
    """Equal for a text and for what a spreadsheet gives back of it."""
    return plain_form(text).lstrip("' ")[:_KEY_CHARACTERS]


class Place(NamedTuple):
    """What tells one row of the data from another."""

    position: int
    id: str
    text: str
    key: str
    cells: Mapping[str, str]
    """Those of the model's columns, and of the columns for groups and weights."""


class Data:
    """A file, a frame or a corpus, which is read once. `reading` says how its top was read."""

    def __init__(
        self,
        model: Pipeline,
        source: Any,
        by: str | None,
        weight_column: str | None,
        options: Mapping[str, Any],
    ) -> None:
        if options.get("group_column"):
            raise ConfigError(
                "count does not cover clusters, so it takes no --group-column. "
                "For counts within groups, pass --by."
            )
        self.model, self.info = model, model.info()
        self.by, self.weight_column = by, weight_column
        self.columns = [name for name in (by, weight_column) if name]
        self._weight_cells = WeightColumn()
        if isinstance(source, Corpus):
            batches = iter([source])
        else:
            ours = {"hints": self.info["reading"], "lang": self.info["lang"]}
            # As a field, a weight is the number that its cell holds and not the one that it shows.
            ours |= {"carried_columns": self.columns, "field_columns": self.columns[bool(by) :]}
            batches = stream_corpus(source, **{**options, **ours})
        if not (first := next(batches, None)):
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The data"
            raise DataError(f"{name} has no rows.")
        if first.texts is None:
            raise DataError(f"{first.name} holds ready features, and people need texts to code.")
        for column in (name for name in self.columns if name not in first.fields):
            raise DataError(f"{first.name} has no column {column!r}.")
        self.name, self.reading = first.name, first.reading
        self._batches = itertools.chain([first], batches)

    def places(self) -> Iterator[list[tuple[Place, float]]]:
        """Each batch's rows with their weights, without the model."""
        return (list(rows.values()) for _, rows in self._read())

    def scored(self) -> Iterator[list[tuple[Place, Row]]]:
        """Each batch's rows with the model's answers, after its index, rules and fields."""
        waiting: deque[dict[int, tuple[Place, float]]] = deque()
        named = GroupNames()

        def for_model() -> Iterator[Corpus]:
            for batch, rows in self._read():
                waiting.append(rows)
                fields = {k: v for k, v in batch.fields.items() if k in self.info["fields"]}
                yield dataclasses.replace(batch, fields=fields)

        for _, answers in self.model.stream(for_model(), top=TOP).columns():
            suggested, scores, rows = answers.suggested.tolist(), answers.scores.tolist(), []
            for at, (place, weight) in waiting.popleft().items():
                pairs = zip(suggested[at], scores[at], strict=True)
                best = {answers.names[column]: score for column, score in pairs if column >= 0}
                group = named(place.cells[self.by]) if self.by else None
                rows.append((place, Row((), answers.labels[at], best, group, weight, place.text)))
            yield rows

    def _read(self) -> Iterator[tuple[Corpus, dict[int, tuple[Place, float]]]]:
        """Each batch, and by their place in it the rows that are no totals or notes."""
        positions = itertools.count()
        for batch in self._batches:
            skipped = set(batch.origin.not_documents if batch.origin else ())
            kept = [at for at in range(len(batch)) if at not in skipped]
            texts, rows = batch.texts or [], {}
            for at, weight in zip(kept, self._weights(batch, kept), strict=True):
                cells = {name: values[at] for name, values in batch.fields.items()}
                place = Place(next(positions), batch.ids[at], texts[at], text_key(texts[at]), cells)
                rows[at] = place, weight
            yield batch, rows

    def _weights(self, batch: Corpus, rows: Sequence[int]) -> list[float]:
        if not self.weight_column:
            return [1.0] * len(rows)
        cells = [batch.fields[self.weight_column][at] for at in rows]
        lines = batch.origin.lines if batch.origin else ()
        where = (f"line {lines[at]}" if lines else f"id {batch.ids[at]}" for at in rows)
        return self._weight_cells.read(cells, (f"{batch.name}, {each}" for each in where))
