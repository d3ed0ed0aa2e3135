"""Scoring undecided texts: which are accepted, which spot-checked, and the queue's order."""

import json
import math
import random
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from textcat_core import DataError, Pipeline
from textcat_workbench import fields
from textcat_workbench.question_order import order_questions
from textcat_workbench.review_queue import settled_by
from textcat_workbench.store import Store, put_setting, setting

SUGGESTIONS = 9
SPOT_CHECK_SHARE = 0.05
SPOT_CHECKS = 20, 100
"""The fewest and the most of one round."""

_TEXTS_PER_ROUND = 20_000
_TEXTS_AT_ONCE = 1000
_UNSCORED = "FROM texts INDEXED BY unscored WHERE model IS NULL AND source != 'person' AND rows > 0"

Records = Sequence[dict[str, Any]]


def put_in_use(db: sqlite3.Connection, model: int) -> None:
    """Switch models. Accepted texts become open, last in the queue, until they are rescored."""
    if setting(db, "model") != model:
        put_setting(db, "model", model)
        db.execute(
            "UPDATE texts SET model = NULL, accepted = 0, spot_check = 0, "
            "priority = CASE WHEN NOT accepted THEN priority END"
        )


def count_unscored(store: Store) -> int:
    with store.reading() as db:
        return db.execute(f"SELECT count(*) {_UNSCORED}").fetchone()[0]


def score_some(
    store: Store, model: int, pipeline: Pipeline, advance: Callable[[int], None]
) -> bool:
    """Score one round of texts and store it whole, so that its spot checks are a fair sample.

    Gives False, and stores nothing, if another model has been put in use meanwhile.
    """
    with store.reading() as db:
        found = db.execute(
            f"SELECT id, text, rows, fields {_UNSCORED} LIMIT ?", [_TEXTS_PER_ROUND]
        ).fetchall()
        decided = [text for [text] in db.execute("SELECT text FROM texts WHERE source = 'person'")]
        [had_examples] = db.execute(
            "SELECT EXISTS (SELECT 1 FROM models WHERE origin = 'given') "
            "OR EXISTS (SELECT 1 FROM files WHERE kind = 'examples' AND NOT removed)"
        ).fetchone()
    if not found:
        return True
    ids, texts, rows, packed = zip(*found, strict=True)
    values = list(map(fields.unpacked, packed))
    records: list[dict[str, Any]] = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        records += _predict(pipeline, texts[part], values[part])
        advance(len(records) - start)
    accepted = [record.get("status") == "accept" for record in records]
    asked = [at for at, is_accepted in enumerate(accepted) if not is_accepted]
    if had_examples:
        asked.sort(key=lambda at: _confidence(records[at]))
    else:
        some: list[Any] = [[each[at] for at in asked] for each in (texts, records, rows)]
        asked = [asked[at] for at in order_questions(some[0], some[1], some[2], decided)]
    rng = random.Random(f"{model} {ids[0]}")
    promised = [at for at, record in enumerate(records) if accepted[at] and not settled_by(record)]
    checks = _spot_checks(promised, rows, rng)
    priority = {at: place / len(asked) for place, at in enumerate(asked)}
    # Checks are spread over the start of the queue, so that their verdict comes early.
    priority |= {at: rng.random() * min(1, 4 * len(checks) / max(1, len(asked))) for at in checks}
    updates = [
        (model, _packed(records[at]), accepted[at], at in checks, priority.get(at), id_)
        for at, id_ in enumerate(ids)
    ]
    with store.writing() as db:
        if in_use := setting(db, "model") == model:
            db.executemany(
                "UPDATE texts SET model = ?, record = ?, accepted = ?, spot_check = ?, "
                "priority = ? WHERE id = ? AND source != 'person'",
                updates,
            )
    return in_use


def _predict(pipeline: Pipeline, texts: Sequence[str], values: Sequence[fields.Values]) -> Records:
    """A row with a field that the model cannot read goes to a person, and holds no other up."""
    names = pipeline.info()["fields"]
    try:
        return pipeline.predict(texts, fields=fields.as_columns(values, names), top=SUGGESTIONS)
    except DataError:
        if not (names and any(values)):
            raise
    if half := len(texts) // 2:
        halves = slice(half), slice(half, None)
        return [record for at in halves for record in _predict(pipeline, texts[at], values[at])]
    [record] = _predict(pipeline, texts, [{}])
    return [record | {"status": "review", "reason": "unfamiliar"}]


def _confidence(record: dict[str, Any]) -> float:
    return record.get("confidence", max((s["score"] for s in record["suggestions"]), default=0))


def _spot_checks(accepted: list[int], rows: Sequence[int], rng: random.Random) -> set[int]:
    """Draw accepted texts at random, weighted by their rows, so that the figure is per row."""
    counts = [rows[at] for at in accepted]
    fewest, most = SPOT_CHECKS
    wanted = min(most, max(fewest, math.ceil(SPOT_CHECK_SHARE * sum(counts))), sum(counts))
    return set(rng.sample(accepted, wanted, counts=counts)) if wanted else set()


def _packed(record: dict[str, Any]) -> str:
    """The record as JSON, without the id, text and titles, which other tables hold."""
    kept = {key: value for key, value in record.items() if key not in ("id", "text")}
    kept["suggestions"] = [{"label": s["label"], "score": s["score"]} for s in kept["suggestions"]]
    return json.dumps(kept, separators=(",", ":"))
