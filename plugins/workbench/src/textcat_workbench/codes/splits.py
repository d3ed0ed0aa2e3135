"""Ranking the new codes of a split one for each text, as `textcat recode` does."""

import json
import sqlite3
from collections import defaultdict
from typing import Any

from textcat_core import Corpus
from textcat_core.unicode import plain_form
from textcat_formats.reconciling.choosing import matcher, scored_splits
from textcat_workbench.codes.moves import Moved, Mover
from textcat_workbench.codes.table import label_table
from textcat_workbench.store import Store, project_language

EARLIER_ANSWER = """rows JOIN texts ON texts.id = rows.text
    LEFT JOIN events ON events.id = ifnull(rows.event, reuses)"""


def earlier_answer(row: sqlite3.Row, mover: Mover) -> Moved:
    """What a row had, from people or else from a model. `row` has those columns of `EARLIER_ANSWER`
    that `rank_splits` selects."""
    if row["given"]:
        return mover.labels(json.loads(row["given"]), row["edition"])
    return mover.of_model(json.loads(row["record"] or "{}").get("labels", ()), row["scored_by"])


def rank_splits(store: Store, **running: Any) -> None:
    """Give `chances` to the queued texts with a split code whose candidates lack them."""
    with store.reading() as db:
        mover, wanted = Mover(db), defaultdict(set)
        for row in db.execute(
            "SELECT texts.id, texts.text, chances, record, texts.model AS scored_by, edition, "
            f"events.labels AS given FROM {EARLIER_ANSWER} "
            "WHERE place IS NOT NULL AND reason = 'split'"
        ):
            moved = earlier_answer(row, mover)
            if not json.loads(row["chances"] or "{}").keys() >= set(moved.candidates):
                wanted[row["id"], row["text"]].add((str(moved.candidates), tuple(moved.candidates)))
        if not wanted:
            return
        table, lang = label_table(db), project_language(db)
    corpus = Corpus(texts=[text for _, text in wanted], splits=list(map(tuple, wanted.values())))
    chances: dict[str, dict[str, float]] = defaultdict(dict)
    if any(table.titles.values()):
        empty = Corpus(texts=[], declared_labels=corpus.candidates())
        for split in scored_splits(
            corpus, matcher(table, lang=lang, **running).fit(empty)
        ).values():
            for key, own in zip(split.texts, split.chances().round(4).tolist(), strict=True):
                chances[key] |= dict(zip(split.candidates, own, strict=True))
    with store.writing() as db:
        for (id_, text), splits in wanted.items():
            even = {label: 1 / len(new) for _, new in splits for label in new}
            packed = json.dumps(even | chances[plain_form(text)])
            db.execute(
                "UPDATE texts SET chances = ? WHERE id = ? AND text = ?", [packed, id_, text]
            )
