"""Drawing rows of a batch at random, for people to code.

Each model starts a sample of each open batch that it has scored. The rows that have no labels of
their own are put in strata by their source, with the answer and scores that they have at that
moment. So the model cannot have learned from any of them.
"""

import json
import math
import random
import sqlite3
from collections import Counter
from collections.abc import Mapping

from textcat_core import Config
from textcat_workbench import answers
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.table import current_edition
from textcat_workbench.store import insert

SPOT_CHECK_SHARE = 0.05
SPOT_CHECKS = 20, 100
"""The fewest and the most of a batch."""
REUSED_SHARE = 0.25
"""The most of them that go to reused decisions."""


def batches_without_sample(db: sqlite3.Connection, model: int) -> list[int]:
    found = db.execute(
        "SELECT files.id FROM files LEFT JOIN samples ON samples.id = sample WHERE kind = 'batch' "
        "AND NOT removed AND closed_at IS NULL AND samples.model IS NOT ?",
        [model],
    )
    return [file for [file] in found]


def start_sample(db: sqlite3.Connection, file: int, model: int, config: Config) -> None:
    """For a batch that `model` has scored whole, with its spot checks."""
    promise = {"target": config.accept, "on_top": config.accept_on == "top"}
    sample = insert(db, "samples", file=file, model=model, edition=current_edition(db), **promise)
    found = db.execute(
        "SELECT rows.id, source, basis, labels, guess, record, texts.model FROM rows JOIN texts "
        "ON texts.id = rows.text WHERE file = ? AND source IN ('same-text', 'model', 'open')",
        [file],
    ).fetchall()
    mover = Mover(db)
    members = [(sample, row["id"], *_member(row, mover)) for row in found]
    db.executemany("INSERT INTO sample_rows VALUES (?, ?, ?, ?, ?, NULL, NULL)", members)
    earlier = db.execute("SELECT sample FROM files WHERE id = ?", [file]).fetchone()[0]
    db.execute("UPDATE files SET sample = ? WHERE id = ?", [sample, file])
    _keep_largest_earlier(db, file, sample)
    waiting = "SELECT row FROM sample_rows WHERE sample = ? AND drawn IS NOT NULL"
    undrawn = [row for [row] in db.execute(waiting, [earlier])]
    answers.settle_texts(db, answers.texts_of(db, undrawn))
    draw(db, sample, _spot_checks(Counter(member[2] for member in members)))


def _member(row: sqlite3.Row, mover: Mover) -> tuple[str, str, str]:
    """Its stratum, labels and scores."""
    labels = row["guess"] or "[]" if row["source"] == "open" else row["labels"]
    if row["source"] == "same-text" or row["basis"]:
        scores = dict.fromkeys(json.loads(labels), 1)
    else:
        suggestions = mover.suggestions(json.loads(row["record"] or "{}"), row["model"])
        scores = {each["label"]: round(each["score"], 4) for each in suggestions}
    stratum = "ruled" if row["basis"] else row["source"]
    return stratum, labels, json.dumps(scores, separators=(",", ":"))


def _keep_largest_earlier(db: sqlite3.Connection, file: int, current: int) -> None:
    """Of the earlier samples, only the one with the most answers may be the best to count by."""
    earlier = db.execute(
        "SELECT id FROM samples WHERE file = ? AND id != ? ORDER BY (SELECT count(agreed) "
        "FROM sample_rows WHERE sample = id AND drawn IS NOT NULL) DESC, id DESC",
        [file, current],
    ).fetchall()
    db.executemany("DELETE FROM sample_rows WHERE sample = ?", map(tuple, earlier[1:]))


def _spot_checks(sizes: Mapping[str, int]) -> dict[str, int]:
    """The model's rows alone say how many, so that repeats cost no more work."""
    fewest, most = SPOT_CHECKS
    accepted, reused = sizes["model"], sizes["same-text"]
    count = min(most, max(fewest, math.ceil(SPOT_CHECK_SHARE * accepted)), accepted)
    of_reused = math.floor(count * min(REUSED_SHARE, reused / max(1, accepted + reused)))
    return {"model": count - of_reused, "same-text": of_reused}


def draw(db: sqlite3.Connection, sample: int, counts: Mapping[str, int]) -> int:
    """Draw that many more rows of each stratum, or all that are left, and queue them.

    They are spread over the start of the queue, so that their verdict comes early.
    """
    [queued] = db.execute("SELECT ifnull(sum(queued), 0) FROM totals").fetchone()
    drawn: list[int] = []
    for stratum, count in counts.items():
        left = "SELECT row FROM sample_rows WHERE sample = ? AND stratum = ? AND drawn IS NULL"
        rows = [row for [row] in db.execute(left, [sample, stratum])]
        rng = random.Random(f"{sample} {stratum} {len(rows)}")
        drawn += rng.sample(rows, min(count, len(rows)))
    rng, reach = random.Random(f"{sample} {drawn}"), min(1, 4 * len(drawn) / max(1, queued))
    places = [(rng.random() * reach, sample, row) for row in drawn]
    db.executemany("UPDATE sample_rows SET drawn = ? WHERE sample = ? AND row = ?", places)
    answers.settle_texts(db, answers.texts_of(db, drawn))
    return len(drawn)
