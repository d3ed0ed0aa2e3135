"""What people's answers to the drawn rows say about the model that accepted them."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from typing import Any

from textcat_count.intervals import proportion
from textcat_workbench import history
from textcat_workbench.codes.moves import Mover

FEWEST_FOR_VERDICT = 10


def is_answered(stratum: str, source: str) -> bool:
    """A decision about its text answers a drawn row, unless such a decision is what is checked."""
    return source in ("person", "file") or source == "same-text" != stratum


def note_agreement(
    db: sqlite3.Connection, row: sqlite3.Row, truth: list[str] | None, mover: Mover
) -> bool:
    """Store whether a drawn row's answer was right, and say whether that is news."""
    agreed = None
    if truth is not None:
        query = "SELECT edition, on_top FROM samples WHERE id = ?"
        edition, on_top = db.execute(query, [row["sample"]]).fetchone()
        given = mover.labels(json.loads(row["checked"]), edition)
        if given.lost:  # the verdict from before its code was split or retired stands
            return False
        is_on_top = on_top and row["stratum"] == "model" and given.labels
        agreed = given.labels[0] in truth if is_on_top else {*given.labels} == {*truth}
    if agreed == row["agreed"]:
        return False
    update = "UPDATE sample_rows SET agreed = ? WHERE sample = ? AND row = ?"
    db.execute(update, [agreed, row["sample"], row["id"]])
    return True


def judge(db: sqlite3.Connection, samples: Iterable[int]) -> list[int]:
    """Store whether each sample shows that its target is missed. Gives the files where that is new,
    or no longer so."""
    files = []
    for id_ in samples:
        sample = db.execute(
            "SELECT *, (SELECT name FROM files WHERE id = file) AS name FROM samples WHERE id = ?",
            [id_],
        ).fetchone()
        found = outcome(db, [id_])
        is_enough = found["checked"] >= min(FEWEST_FOR_VERDICT, found["drawn"] or 1)
        missed = bool(is_enough and sample["target"] and found["high"] < sample["target"])
        if missed != sample["missed"]:
            db.execute("UPDATE samples SET missed = ? WHERE id = ?", [missed, id_])
            about = {key: found[key] for key in ("checked", "right")}
            what = "checks-missed" if missed else "checks-hold"
            history.record(db, "", what, name=sample["name"], model=sample["model"], **about)
            files.append(sample["file"])
    return files


def outcome(
    db: sqlite3.Connection, samples: Collection[int], stratum: str = "model"
) -> dict[str, Any]:
    """How many rows were `drawn`, `checked` and `right`, with Wilson's 95% interval."""
    drawn, n, right = db.execute(
        "SELECT count(*), count(agreed), ifnull(sum(agreed), 0) FROM sample_rows "
        "INDEXED BY drawn_rows WHERE sample IN (SELECT value FROM json_each(?)) AND stratum = ? "
        "AND drawn IS NOT NULL",
        [json.dumps(list(samples)), stratum],
    ).fetchone()
    _, low, high = proportion(right, n) or (None, None, None)
    return {"drawn": drawn, "checked": n, "right": right, "low": low, "high": high}
