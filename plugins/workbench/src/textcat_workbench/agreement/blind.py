"""What a person may see of a row whose coding is measured, and what a lead needs to settle one."""

import json
import random
import sqlite3
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from textcat_serve.app import Codes
from textcat_workbench.agreement import comments
from textcat_workbench.codes.moves import Mover
from textcat_workbench.documents import Document
from textcat_workbench.scoring import SUGGESTIONS

SECOND = -1
"""The `version` of a second coder's document. The row's own would tell of its past, and with this
one, a late second answer can never replace the first."""

_SAFE = "id", "text", "fields", "rows", "closed", "version", "can_share"
_WITHHELD = "basis", "decided_by", "decided_at", "decided_scope", "reused_from"
_OF_MODEL = "confidence", "because", "fallback"


class Asker(NamedTuple):
    who: str
    session: str
    is_lead: bool = False
    stays_blind: bool = False
    """They are going back over their own work, so a row that was blind still is."""


class Turn(NamedTuple):
    task: Literal["second", "dispute", "referred"] | None = None
    is_blind: bool = False


def turn_of(db: sqlite3.Connection, row: sqlite3.Row, asker: Asker) -> Turn:
    """What this person is to do with the row, beyond what anyone may."""
    if row["closed_at"]:
        return Turn()
    found = db.execute(
        "SELECT tasks.kind, not_for, first, settled, own.who AS decider, other.who AS seconder, "
        "coalesce(doubles.place, sample_rows.drawn, kept.drawn) IS NOT NULL AS is_drawn FROM rows "
        "JOIN files ON files.id = rows.file LEFT JOIN tasks ON tasks.row = rows.id "
        "LEFT JOIN doubles ON doubles.row = rows.id LEFT JOIN sample_rows "
        "ON sample_rows.sample = files.sample AND sample_rows.row = rows.id LEFT JOIN "
        "sample_rows AS kept ON kept.sample = enlarged_sample AND kept.row = rows.id "
        "LEFT JOIN events AS own ON own.id = event LEFT JOIN events AS other ON other.id = second "
        "WHERE rows.id = ?",
        [row["id"]],
    ).fetchone()
    kind = found["kind"]
    task = kind if asker.is_lead and kind != "second" else None
    stays_blind = asker.stays_blind and not task and not found["settled"]
    has_seconded = found["seconder"] == asker.who and found["first"] == row["event"]
    if (kind == "second" and found["not_for"] != asker.who) or (has_seconded and stays_blind):
        return Turn("second", is_blind=True)
    if row["source"] == "person":
        is_blind = stays_blind and found["decider"] == asker.who
    else:  # a row that was reopened, or has lost its code, comes before the drawn ones
        is_asked = kind == "referred" or (row["place"] is not None and row["place"] >= 0)
        is_blind = is_asked and not row["event"]
    return Turn(task, bool(is_blind and found["is_drawn"]))


def as_seen(
    db: sqlite3.Connection, row: sqlite3.Row, document: Document, asker: Asker, codes: Codes
) -> Document:
    """The document with its `comments`, this person's `task`, and whether it is `blind`."""
    turn, said = turn_of(db, row, asker), comments.of_row(db, row["id"])
    codings = _codings(db, row, codes)
    if turn.is_blind:
        document = _veiled(db, row, document, asker.who, codes)
        said = [each for each in said if turn.task == "referred" or each["who"] == asker.who]
        codings = [each for each in codings if each["who"] == asker.who]
    if turn.task == "second":
        document |= {"version": SECOND, "can_share": False}
        for own in codings:
            document |= {"source": "person", "labels": own["labels"], "can_undo": True}
            document |= {"decided_by": own["who"], "decided_at": own["at"]}
    added = {"comments": said, "codings": [] if turn.is_blind else codings}
    return document | added | {"task": turn.task, "blind": turn.is_blind}


def _veiled(
    db: sqlite3.Connection, row: sqlite3.Row, document: Document, who: str, codes: Codes
) -> Document:
    """Only what is named here passes, so that a new key of a document cannot give a hint."""
    uncoded: Document = {"source": "open", "labels": []}
    reason = row["reason"] if row["reason"] in ("empty", "by-row") else "spot-check"
    veiled = {key: document[key] for key in _SAFE}
    veiled |= dict.fromkeys([*_WITHHELD, *_OF_MODEL]) | uncoded
    if document["decided_by"] == who:
        own = "source", "labels", "decided_by", "decided_at", "decided_scope"
        veiled |= {key: document[key] for key in own}
    return veiled | {
        "reason": reason,
        "lost": [],
        "can_undo": document["decided_by"] == who,
        "suggestions": list(map(codes.named, _shortlist(db, row, codes))),
        "history": [event for event in document["history"] if event["who"] == who],
        "first_row": document["first_row"] | uncoded,
        "others": [other | uncoded for other in document["others"]],
    }


def _shortlist(db: sqlite3.Connection, row: sqlite3.Row, codes: Codes) -> list[str]:
    """The model's suggestions in code order. Too few would give its answer away, so codes from
    near the first fill the list up."""
    query = "SELECT record, model FROM texts WHERE id = ?"
    record, model = db.execute(query, [row["text"]]).fetchone()
    suggested = Mover(db).suggestions(json.loads(record or "{}"), model)
    labels = [each["label"] for each in suggested[:SUGGESTIONS]]
    above: Any = codes.placed(labels[0])["path"] if labels else []
    rng = random.Random(row["id"])
    for parent in [*(each["label"] for each in reversed(above)), None]:
        if (lacking := SUGGESTIONS - len(labels)) > 0:
            near = [label for label in _leaves(codes, parent) if label not in labels]
            if labels or len(near) <= lacking:  # with nothing to go by, only a whole list helps
                labels += rng.sample(near, min(lacking, len(near)))
    return codes.in_order(labels)


def _leaves(codes: Codes, parent: str | None) -> Iterator[str]:
    for label in codes.children(parent):
        yield from _leaves(codes, label) if codes.children(label) else [label]


def _codings(db: sqlite3.Connection, row: sqlite3.Row, codes: Codes) -> list[dict[str, Any]]:
    """The two answers to a row of an open batch that was coded twice."""
    found = db.execute(
        "SELECT who, at, labels, edition FROM doubles CROSS JOIN events "
        "ON events.id IN (first, second) WHERE doubles.row = ? ORDER BY events.id",
        [None if row["closed_at"] else row["id"]],
    ).fetchall()

    def coding(event: sqlite3.Row) -> dict[str, Any]:
        moved = Mover(db).labels(json.loads(event["labels"]), event["edition"])
        labels = list(map(codes.named, moved.labels))
        return {"who": event["who"], "at": event["at"], "labels": labels}

    return list(map(coding, found))
