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

from textcat_core import Pipeline
from textcat_workbench import answers
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.table import current_edition
from textcat_workbench.store import insert

SPOT_CHECK_SHARE = 0.05
SPOT_CHECKS = 20, 100
"""The fewest and the most of a batch."""
REUSED_SHARE = 0.25
"""The most of them that go to reused decisions."""
FEW_RULED = 20
FEW_RULED_SHARE = 0.02
"""Counts can do without checks of so many rows of the index and rules, or of this share."""

_FRONT = 1e-9


def batches_without_sample(db: sqlite3.Connection, model: int) -> list[int]:
    found = db.execute(
        "SELECT files.id FROM files LEFT JOIN samples ON samples.id = sample WHERE kind = 'batch' "
        "AND NOT removed AND closed_at IS NULL AND samples.model IS NOT ?",
        [model],
    )
    return [file for [file] in found]


def start_sample(db: sqlite3.Connection, file: int, model: int, pipeline: Pipeline) -> None:
    """For a batch that `model` has scored whole, with its spot checks."""
    config = pipeline.config
    promise = {"target": config.accept, "on_top": config.accept_on == "top"}
    sample = insert(db, "samples", file=file, model=model, edition=current_edition(db), **promise)
    found = db.execute(
        "SELECT rows.id, source, basis, labels, guess, record, texts.model FROM rows JOIN texts "
        "ON texts.id = rows.text WHERE file = ? AND source IN ('same-text', 'model', 'open')",
        [file],
    ).fetchall()
    mover = Mover(db)
    members = [(sample, row["id"], *_member(row, mover)) for row in found]
    add = "INSERT INTO sample_rows (sample, row, stratum, labels, scores) VALUES (?, ?, ?, ?, ?)"
    db.executemany(add, members)
    _note_familiarity(db, file, sample, model, pipeline)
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


def _note_familiarity(
    db: sqlite3.Connection, file: int, sample: int, model: int, pipeline: Pipeline
) -> None:
    """How the model finds the batch's texts. Once people have taken the hard ones out, a later
    model's figures would flatter the batch, and are noted only if there are no others."""
    usual = (pipeline.info()["acceptance"] or {}).get("unfamiliar")
    [is_late] = db.execute(
        "SELECT EXISTS (SELECT 1 FROM totals WHERE file = :file AND source = 'person' AND rows) "
        "AND EXISTS (SELECT 1 FROM samples WHERE file = :file AND texts)",
        {"file": file},
    ).fetchone()
    if usual is not None and not is_late:
        db.execute(
            "UPDATE samples SET usually_unfamiliar = :usual, (texts, unfamiliar) = (SELECT "
            "count(*), ifnull(sum(json_extract(record, '$.reason') = 'unfamiliar'), 0) FROM texts "
            "WHERE model = :model AND trim(text) != '' AND id IN (SELECT text FROM rows "
            "WHERE file = :file AND source IN ('model', 'open'))) WHERE id = :sample",
            {"usual": usual, "model": model, "file": file, "sample": sample},
        )


def _keep_largest_earlier(db: sqlite3.Connection, file: int, current: int) -> None:
    """Of the earlier samples, only the one with the most answers, or with the most to come, may
    be the best to count by."""
    earlier = db.execute(
        "SELECT samples.id FROM samples JOIN files ON files.id = file WHERE file = ? AND "
        "samples.id != ? ORDER BY (SELECT count(*) FROM sample_rows AS own WHERE own.sample = "
        "samples.id AND drawn IS NOT NULL AND (agreed IS NOT NULL OR own.sample = enlarged_sample)"
        ") DESC, samples.id DESC",
        [file, current],
    ).fetchall()
    db.executemany("DELETE FROM sample_rows WHERE sample = ?", map(tuple, earlier[1:]))


def _spot_checks(sizes: Mapping[str, int]) -> dict[str, int]:
    """The model's rows alone say how many, so that repeats cost no more work."""
    fewest, most = SPOT_CHECKS
    accepted, reused = sizes["model"], sizes["same-text"]
    count = min(most, max(fewest, math.ceil(SPOT_CHECK_SHARE * accepted)), accepted)
    of_reused = math.floor(count * min(REUSED_SHARE, reused / max(1, accepted + reused)))
    ruled, rows = sizes["ruled"], sum(sizes.values())
    is_few = ruled <= max(FEW_RULED, FEW_RULED_SHARE * rows)
    of_ruled = 0 if is_few else math.ceil(min(SPOT_CHECK_SHARE, most / rows) * ruled)
    of_ruled = of_ruled and max(of_ruled, fewest // 2)
    return {"model": count - of_reused, "same-text": of_reused, "ruled": of_ruled}


def draw(
    db: sqlite3.Connection, sample: int, counts: Mapping[str, int], *, first: bool = False
) -> int:
    """Draw that many more rows of each stratum, or all that are left, and queue them.

    They are spread over the start of the queue, so that their verdict comes early. Or else
    they come `first`, with those that were drawn before.
    """
    [queued] = db.execute("SELECT ifnull(sum(queued), 0) FROM totals").fetchone()
    drawn: list[int] = []
    for stratum, count in counts.items():
        left = "SELECT row FROM sample_rows WHERE sample = ? AND stratum = ? AND drawn IS NULL"
        rows = [row for [row] in db.execute(left, [sample, stratum])]
        rng = random.Random(f"{sample} {stratum} {len(rows)}")
        drawn += rng.sample(rows, min(count, len(rows)))
    rng, reach = random.Random(f"{sample} {drawn}"), min(1, 4 * len(drawn) / max(1, queued))
    latest = "SELECT ifnull(max(round), 0) FROM sample_rows WHERE sample = ? AND drawn IS NOT NULL"
    round_ = db.execute(latest, [sample]).fetchone()[0] + 1
    places = [(rng.random() * reach, round_, sample, row) for row in drawn]
    put = "UPDATE sample_rows SET drawn = ?, round = ? WHERE sample = ? AND row = ?"
    db.executemany(put, places)
    brought = _bring_forward(db, sample) if first else []
    answers.settle_texts(db, answers.texts_of(db, [*drawn, *brought]))
    return len(drawn)


def _bring_forward(db: sqlite3.Connection, sample: int) -> list[int]:
    """Each draw keeps its order. Gives all the drawn rows."""
    drawn = "sample_rows WHERE sample = :sample AND drawn IS NOT NULL"
    db.execute(
        "UPDATE sample_rows SET drawn = drawn * :front WHERE sample = :sample AND drawn IS NOT "
        f"NULL AND round IN (SELECT round FROM {drawn} AND drawn > :front)",
        {"sample": sample, "front": _FRONT},
    )
    return [row for [row] in db.execute(f"SELECT row FROM {drawn}", {"sample": sample})]
