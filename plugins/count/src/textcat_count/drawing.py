"""Rows at random, for people to code."""

import heapq
import random
from collections import Counter
from typing import Any

from textcat_core import ConfigError, DataError, Pipeline, note
from textcat_count.matching import Matcher
from textcat_count.results import Record
from textcat_count.rows import Data, Place
from textcat_count.samples import read_samples


def draw(
    model: Pipeline,
    data: Any,
    size: int,
    *,
    sample: Any = None,
    seed: int = 0,
    by: str | None = None,
    weight_column: str | None = None,
    **reading: Any,
) -> list[Record]:
    """Draw rows with equal chances, in random order. The model only says which columns to read.

    Args:
        model: A fitted pipeline.
        data: A file of any size, a data frame or a `Corpus`.
        size: How many rows.
        sample: Earlier draws, as for `count`, whose rows are not drawn again.
        seed: With the same one, a larger draw starts with the rows of a smaller one.
        by: The column of groups, which is only checked before anyone starts to code.
        weight_column: Likewise.
        **reading: As for `count`.

    Returns:
        A record for each row, with `id`, `text`, the model's fields, and `labels` as None.
    """
    if size < 1:
        raise ConfigError(f"A draw takes at least one row; got {size}.")
    rows = Data(model, data, by, weight_column, reading)
    earlier = read_samples(sample, rows, model.table, reading)
    matcher: Matcher[None] = Matcher(earlier)
    # Not the bare seed, whose numbers may be those that made or shuffled the file.
    lots, best = random.Random(f"count {seed}"), list[tuple[float, Place]]()
    for batch in rows.places():
        for place, _ in batch:
            matcher.offer(place, None)
            is_full = len(best) == size + len(earlier)
            (heapq.heappushpop if is_full else heapq.heappush)(best, (lots.random(), place))
    taken = {place.position for _, place, _ in matcher.pairs(rows.name)}
    drawn = [place for _, place in sorted(best, reverse=True) if place.position not in taken][:size]
    if not drawn:
        raise DataError(f"Every row of {rows.name} is in the sample already.")
    if len(drawn) < size:
        note(f"{rows.name} has only {len(drawn):,} rows to draw, so all are taken.")
    records, seen = [], Counter[tuple[str, str]]()
    seen.update((row.id, row.key) for row in earlier if row.id)
    for place in drawn:
        # Rows of equal id and text would be read back as one.
        seen[place.id, place.key] += 1
        times = seen[place.id, place.key]
        own = {"id": place.id if times == 1 else f"{place.id}#{place.position + 1}"}
        own["text"] = place.text
        fields = {k: place.cells[k] for k in rows.info["fields"] if k not in (*own, "labels")}
        records.append({**own, **fields, "labels": None})
    return records
