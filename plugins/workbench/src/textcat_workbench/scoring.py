"""Putting a model in use, and having it score the texts that lack its answer."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from textcat_core import DataError, Pipeline
from textcat_workbench import answers, fields, samples
from textcat_workbench.agreement.drawing import draw_share
from textcat_workbench.question_order import order_questions
from textcat_workbench.store import Store, put_setting, setting, usable_model
from textcat_workbench.themes import quotes

SUGGESTIONS = 9

_TEXTS_PER_ROUND = 20_000
_TEXTS_AT_ONCE = 1000
_UNSCORED = "FROM texts INDEXED BY wanted_texts WHERE wanted AND (model < :model OR model > :model)"

Records = Sequence[dict[str, Any]]


def put_in_use(db: sqlite3.Connection, model: int) -> None:
    """Switch models. Accepted rows become open, last in the queue, until they are scored again."""
    if setting(db, "model") != model:
        put_setting(db, "model", model)
        settle_accepted(db)


def settle_accepted(db: sqlite3.Connection) -> None:
    accepted = "SELECT id FROM texts WHERE wanted AND priority >= 1"
    answers.settle_texts(db, [text for [text] in db.execute(accepted)])


def count_unscored(db: sqlite3.Connection, model: int) -> int:
    return db.execute(f"SELECT count(*) {_UNSCORED}", {"model": model}).fetchone()[0]


def has_work(db: sqlite3.Connection, model: int) -> bool:
    is_unscored = db.execute(f"SELECT 1 {_UNSCORED}", {"model": model}).fetchone()
    return bool(is_unscored or samples.batches_without_sample(db, model))


def score_some(
    store: Store, model: int, pipeline: Pipeline, advance: Callable[[int], None]
) -> None:
    """Score one round of texts. With the last, draw the spot checks, in the same transaction.

    Nothing is stored if another model has been put in use meanwhile.
    """
    with store.reading() as db:
        found = db.execute(
            "SELECT id, key, text, fields, (SELECT count(*) FROM rows WHERE rows.text = texts.id) "
            f"{_UNSCORED} LIMIT :limit",
            {"model": model, "limit": _TEXTS_PER_ROUND},
        ).fetchall()
        decided = _decided_if_teaching(db) if found else None
        quoted = quotes.texts_in(db, pipeline.table)
    ids, keys, texts, packed, rows = zip(*found, strict=True) if found else [()] * 5
    values = list(map(fields.unpacked, packed))
    records: list[dict[str, Any]] = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        records += _predict(pipeline, texts[part], values[part])
        advance(len(records) - start)
    records = [_held_back(r) if id_ in quoted else r for id_, r in zip(ids, records, strict=True)]
    priorities = _priorities(texts, records, rows, decided)
    with store.writing() as db:
        if usable_model(db) != model:
            return
        # A text that was removed and added again meanwhile has another id, and is scored again.
        scored = zip(map(_packed, records), priorities, ids, keys, strict=True)
        db.executemany(
            "UPDATE texts SET model = ?, record = ?, priority = ? WHERE id = ? AND key = ?",
            ((model, *each) for each in scored),
        )
        answers.settle_texts(db, ids)
        if not count_unscored(db, model):
            for file in samples.batches_without_sample(db, model):
                samples.start_sample(db, file, model, pipeline)
                draw_share(db, file)


def _decided_if_teaching(db: sqlite3.Connection) -> list[str] | None:
    """The decided texts, in a project that began with no examples."""
    [had_examples] = db.execute(
        "SELECT EXISTS (SELECT 1 FROM models WHERE origin = 'given') "
        "OR EXISTS (SELECT 1 FROM files WHERE kind = 'examples' AND NOT removed)"
    ).fetchone()
    decided = "SELECT text FROM rows WHERE source IN ('person', 'file')"
    query = f"SELECT text FROM texts WHERE id IN ({decided})"
    return None if had_examples else [text for [text] in db.execute(query)]


def _priorities(
    texts: Sequence[str], records: Records, rows: Sequence[int], decided: list[str] | None
) -> list[float]:
    """From 0 up to 1 for the texts to ask about. Accepted ones follow, should they be reopened."""
    asked = [at for at, record in enumerate(records) if record.get("status") != "accept"]
    if decided is None:
        asked.sort(key=lambda at: _confidence(records[at]))
    else:
        some: list[Any] = [[each[at] for at in asked] for each in (texts, records, rows)]
        asked = [asked[at] for at in order_questions(some[0], some[1], some[2], decided)]
    places = {at: place / len(asked) for place, at in enumerate(asked)}
    return [places.get(at, 1 + max(0, _confidence(record))) for at, record in enumerate(records)]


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


def _held_back(record: dict[str, Any]) -> dict[str, Any]:
    """A model is sure of a text that it has as a note, but its promise was tested on others."""
    is_own = record.get("status") == "accept" and not answers.settled_by(record)
    return record | {"status": "review", "reason": "example"} if is_own else record


def _confidence(record: dict[str, Any]) -> float:
    return record.get("confidence", max((s["score"] for s in record["suggestions"]), default=0))


def _packed(record: dict[str, Any]) -> str:
    """The record as JSON, without the id, text and titles, which other tables hold."""
    kept = {key: value for key, value in record.items() if key not in ("id", "text")}
    kept["suggestions"] = [{"label": s["label"], "score": s["score"]} for s in kept["suggestions"]]
    return json.dumps(kept, separators=(",", ":"))
