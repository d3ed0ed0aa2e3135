"""What a project's models learn from: its files of examples and its decisions, in today's codes."""

import dataclasses
import itertools
import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textcat_core import Corpus, merge_corpora, note, read_corpus, some
from textcat_workbench import fields
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.rulebook import ruled_columns
from textcat_workbench.codes.table import all_codes
from textcat_workbench.readings import reading_of
from textcat_workbench.store import Store, setting, text_key


class Decision(NamedTuple):
    event: int
    text: str
    labels: list[str]
    values: fields.Values
    file: int | None
    """The batch that the labels came in, unless a person gave them."""


@dataclass(frozen=True)
class Examples:
    name: str
    files: dict[int, Corpus]
    decisions: list[Decision]
    learned: list[str]
    """The fields to learn from."""
    carried: list[str]
    """The further ones that rules look at."""

    @classmethod
    def of(cls, store: Store, db: sqlite3.Connection) -> "Examples":
        mover, codes = Mover(db), all_codes(db)
        unlabelled, files = setting(db, "options", {}).get("unlabelled") or "skip", {}
        for file in db.execute("SELECT * FROM files WHERE kind = 'examples' AND NOT removed"):
            reading = reading_of(store, file)
            part = read_corpus(store.locate(file["path"]), **reading)
            # First as when it was added: a cell's 111 stays 0111, though the list now has a 111.
            part = part.match_labels(reading["known_labels"] or codes).match_labels(codes)
            part = part.without_blanks(unlabelled)
            files[file["id"]] = _moved(part, mover, file["edition"])
        parents = {code.parent for code in codes.values() if not code.retired}
        decisions = [each for each in _decisions(db, mover) if parents.isdisjoint(each.labels)]
        learned = fields.project_fields(db)
        carried = [name for name in ruled_columns(db) if name not in learned]
        return cls(store.folder.name, files, decisions, learned, carried)

    def known_to(self, model: sqlite3.Row) -> "Examples":
        """Those that were there when the model was trained."""
        files = {id_: part for id_, part in self.files.items() if id_ <= model["last_file"]}
        decisions = [each for each in self.decisions if each.event <= model["last_event"]]
        return dataclasses.replace(self, files=files, decisions=decisions)

    def sources(self) -> set[int]:
        """The files whose labels these are."""
        return {*self.files, *(each.file for each in self.decisions if each.file)}

    def text_keys(self) -> set[bytes]:
        in_files = (text for part in self.files.values() for text in part.texts or ())
        return set(map(text_key, itertools.chain(in_files, (d.text for d in self.decisions))))

    def corpus(self) -> Corpus:
        """A decision replaces the files' examples of its text."""
        distinct = {}
        for each in self.decisions:
            key = fields.document_key(each.text, each.values)
            distinct[key, frozenset(each.labels)] = each
        decided, decisions = {key for key, _ in distinct}, list(distinct.values())
        parts = [part for part in self.files.values() if len(part)]
        merged = merge_corpora(parts) if parts else Corpus(texts=[])
        keys = fields.document_keys(merged)
        merged = merged.take(row for row, key in enumerate(keys) if key not in decided)
        ids = [*merged.ids, *(f"decision {each.event}" for each in decisions)]
        texts = [*(merged.texts or ()), *(each.text for each in decisions)]
        labels = [*merged.labels, *(each.labels for each in decisions)]
        corpus = Corpus(texts=texts, labels=labels, ids=ids, name=self.name)
        values = [*fields.values_of(merged), *(each.values for each in decisions)]
        corpus.fields = fields.as_columns(values, [*self.learned, *self.carried]) if values else {}
        carried = {"carried_columns": self.carried} if self.carried else {}
        corpus.reading = merged.reading | carried
        corpus.groups = merged.groups and [*merged.groups, *[""] * len(decisions)]
        corpus.weights = merged.weights and [*merged.weights, *[1.0] * len(decisions)]
        corpus.splits = merged.splits and [*merged.splits, *[()] * len(decisions)]
        return corpus


def _decisions(db: sqlite3.Connection, mover: Mover) -> Iterable[Decision]:
    """Those in force that have a text, and one code today for each of their labels."""
    for event, text, labels, edition, values, file in db.execute(
        "SELECT event, texts.text, events.labels, edition, fields, CASE action WHEN 'import' THEN "
        "file END FROM rows JOIN events ON events.id = event JOIN texts ON texts.id = rows.text "
        "WHERE action != 'reopen' ORDER BY event"
    ):
        moved = mover.labels(json.loads(labels), edition)
        if text.strip() and not moved.lost:
            yield Decision(event, text, moved.labels, fields.unpacked(values), file)


def _moved(part: Corpus, mover: Mover, edition: int) -> Corpus:
    """In today's codes. The text chooses for a split one; an example of a lost one is left out."""

    def ends(labels: Sequence[str]) -> tuple[str, ...]:
        moved = mover.labels(labels, edition)
        return (*moved.labels, *moved.candidates)

    labels, splits, kept, lost = [], [], [], set()
    for row, own in enumerate(part.labels):
        moved = mover.labels(own, edition)
        earlier = part.splits[row] if part.splits else ()
        labels.append(moved.labels)
        splits.append(
            tuple((old, ends(new)) for old, new in [*earlier, *((k, [k]) for k in moved.lost)])
        )
        if gone := [old for old, new in splits[-1] if len(new) < 2]:
            lost.update(gone)
        else:
            kept.append(row)
    if lost:
        note(
            f"{part.name}: left out {len(part) - len(kept):,} example(s) with a label that the "
            f"code list lacks: {some(sorted(lost))}."
        )
    whole = dataclasses.replace(part, labels=labels, splits=splits if any(splits) else ())
    return dataclasses.replace(whole, table=None, declared_labels=(), written_labels=()).take(kept)
