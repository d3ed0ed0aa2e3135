"""How many more checks a wanted precision takes, and drawing them."""

import json
import math
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from textcat_count.planning import least_margin, more_checks, widest_margin
from textcat_workbench import answers, history, samples
from textcat_workbench.batches import batches
from textcat_workbench.results.counting import Result, stratum_name
from textcat_workbench.results.design import ERRORS, Choice, Stratum, choose
from textcat_workbench.store import Conflict

FEWEST = 10
"""A stratum's first draw has this many rows."""

_HALVINGS = 40


class _Pool(NamedTuple):
    """A stratum that more checks would help."""

    file: sqlite3.Row
    sample: int
    stratum: Stratum
    rows: int
    drawn: int

    def more(self, chance: float) -> int:
        """Rows that the model is unsure of get a better chance, since they hold more errors."""
        wanted = math.floor(chance * math.sqrt(ERRORS[self.stratum.name]) * self.rows)
        return max(0, min(self.rows, max(FEWEST, wanted)) - self.drawn)


def _pools(file: sqlite3.Row, choice: Choice) -> list[_Pool]:
    design = choice.design
    if file["closed_at"] or design.sample is None:
        return []
    strata = [*design.sampled, *(each for each in design.bare if each.uncoded and not each.sample)]
    return [
        _Pool(file, design.sample, each, len(each.rows if drawn else each.uncoded), drawn)
        for each in strata
        for drawn in [len(each.drawn)]
    ]


def checks_needed(db: sqlite3.Connection, result: Result, margin: float) -> int | None:
    """The rows still to draw, beside those that wait, for that half-width in every code and group.

    None if no draw gives it.
    """
    counts, files = result.counts, [batches(db, id_)[0] for id_ in result.choices]
    parts = [part for part in counts.groups or [counts.overall] if widest_margin(part) > margin]
    if any(least_margin(counts, part.group) > margin for part in parts):
        return None
    if not parts:
        return 0
    plans = [more_checks(counts, margin, group=part.group) for part in parts]
    more = 0
    for file in files:
        choice = result.choices[file["id"]]
        names = [stratum_name(file["id"], name) for name in (*ERRORS, "rest")]
        wanted = sum(max(plan.get(name, 0) for plan in plans) for name in names) - choice.waiting
        fewest, most = (sum(pool.more(at) for pool in _pools(file, choice)) for at in (0, 1))
        more += min(most, max(fewest, wanted))
    return more if more or "waiting" in result.notes else None


def draw_more(db: sqlite3.Connection, batch: int | None, rows: int, who: str) -> int:
    """Add about that many rows to the samples that the open batches are counted by."""
    files = batches(db, batch)
    if all(file["closed_at"] for file in files):
        raise Conflict(f"{files[-1]['name']} is closed. Reopen it first.")
    pools = [pool for file in files for pool in _pools(file, choose(db, file))]
    counts, total = _shared_out(pools, rows), 0
    for file in files:
        own = {p.stratum.name: (p, n) for p, n in zip(pools, counts, strict=True) if p.file is file}
        if chosen := [pool for pool, n in own.values() if n]:
            sample = chosen[0].sample
            _enlarge(db, file, sample, chosen)
            drawn = samples.draw(db, sample, {name: n for name, (_, n) in own.items()}, first=True)
            history.record(db, who, "draw", name=file["name"], rows=drawn)
            total += drawn
    if not total:
        raise Conflict("There is no row left to draw.")
    return total


def _shared_out(pools: Sequence[_Pool], rows: int) -> list[int]:
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_enough = sum(pool.more(middle) for pool in pools) >= rows
        low, high = (low, middle) if is_enough else (middle, high)
    return [pool.more(high) for pool in pools]


def _enlarge(
    db: sqlite3.Connection, file: sqlite3.Row, sample: int, pools: Sequence[_Pool]
) -> None:
    """Before a stratum's first draw, its coded rows leave the frame, and are exact from then on."""
    coded = [row.id for p in pools if not p.drawn for row in p.stratum.rows if row.is_coded]
    among = "IN (SELECT value FROM json_each(?))"
    leave = f"DELETE FROM sample_rows WHERE sample = ? AND row {among}"
    db.execute(leave, [sample, json.dumps(coded)])
    db.execute("UPDATE files SET enlarged_sample = ? WHERE id = ?", [sample, file["id"]])
    if file["enlarged_sample"] != sample:  # that one's rows leave the queue
        drawn = "SELECT row FROM sample_rows WHERE sample = ? AND drawn IS NOT NULL"
        rows = [row for [row] in db.execute(drawn, [file["enlarged_sample"]])]
        answers.settle_texts(db, answers.texts_of(db, rows))
