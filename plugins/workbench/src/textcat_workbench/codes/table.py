"""The code list as the database holds it. A code is never deleted, only retired."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from textcat_core import Corpus, LabelTable, OutputTable


class Code(NamedTuple):
    title: str = ""
    parent: str | None = None
    synonyms: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    retired: bool = False

    def with_notes_of(self, old: "Code") -> "Code":
        """With what an earlier entry of the same meaning has, where this one has nothing."""
        return self._replace(
            title=self.title or old.title,
            synonyms=tuple(dict.fromkeys([*old.synonyms, *self.synonyms])),
            notes=self.notes or old.notes,
            excludes=self.excludes or old.excludes,
        )


CodeList = dict[str, Code]


def current_edition(db: sqlite3.Connection) -> int:
    return db.execute("SELECT ifnull(max(id), 0) FROM changes").fetchone()[0]


def all_codes(db: sqlite3.Connection, only: str | None = None) -> CodeList:
    """The retired ones too; or `only` the one with that label."""

    def texts(packed: str | None) -> tuple[str, ...]:
        return tuple(json.loads(packed)) if packed else ()

    query = f"SELECT label, {', '.join(Code._fields)} FROM codes WHERE label = ifnull(?, label)"
    rows = db.execute(f"{query} ORDER BY rowid", [only])
    return {
        label: Code(title, parent, texts(synonyms), texts(notes), texts(excludes), bool(retired))
        for label, title, parent, synonyms, notes, excludes, retired in rows
    }


def active(codes: CodeList) -> CodeList:
    return {label: code for label, code in codes.items() if not code.retired}


def put_codes(db: sqlite3.Connection, codes: CodeList) -> None:
    def values(label: str, code: Code) -> list[object]:
        texts = code.synonyms, code.notes, code.excludes
        packed = (json.dumps(own) if own else None for own in texts)
        return [label, code.title, code.parent, *packed, code.retired]

    columns = ", ".join(Code._fields)
    db.executemany(
        f"INSERT INTO codes (label, {columns}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
        f"ON CONFLICT (label) DO UPDATE SET ({columns}) = (?2, ?3, ?4, ?5, ?6, ?7)",
        (values(*item) for item in codes.items()),
    )


def label_table(db: sqlite3.Connection) -> LabelTable:
    """The codes in use."""
    return as_table(active(all_codes(db)))


def as_table(codes: CodeList) -> LabelTable:
    def filled(key: str) -> dict[str, tuple[str, ...]]:
        return {label: own for label, code in codes.items() if (own := getattr(code, key))}

    titles = {label: code.title for label, code in codes.items()}
    parents = {label: code.parent for label, code in codes.items() if code.parent}
    return LabelTable(titles, parents, *map(filled, ("synonyms", "notes", "excludes")))


def codes_of(table: LabelTable, others: Iterable[str] = ()) -> CodeList:
    """A table's codes, with any parent that it only names, and `others`."""
    labels = dict.fromkeys([*table.titles, *table.parents, *table.parents.values(), *others])
    return {
        label: Code(
            table.titles.get(label, ""),
            table.parents.get(label),
            table.synonyms.get(label, ()),
            table.notes.get(label, ()),
            table.excludes.get(label, ()),
        )
        for label in labels
    }


def spelt_as(labels: Iterable[str], known: Iterable[str]) -> Mapping[str, str]:
    """Each label as a known code is written, if it is one: `111` may be `01.11`."""
    own = sorted(set(labels))
    numbers = frozenset(filter(str.isdigit, own))
    corpus = Corpus(texts=[""] * len(own), labels=[[k] for k in own], numeric_labels=numbers)
    return {old: new for old, [new] in zip(own, corpus.match_labels(known).labels, strict=True)}


def as_output(table: LabelTable) -> OutputTable:
    """A table that `--labels` reads, with each code after its parent."""
    place = {label: at for at, label in enumerate(table.titles)}
    labels = sorted(table.titles, key=lambda label: [place[k] for k in table.lineage(label)])
    rows = [
        [
            label,
            table.titles[label],
            table.parents.get(label, ""),
            *(
                "\n".join(own.get(label, ()))
                for own in (table.synonyms, table.notes, table.excludes)
            ),
        ]
        for label in labels
    ]
    header = ["label", "title", "parent", "synonyms", "notes", "excludes"]
    return OutputTable(own=[], added=header, batches=[rows], label_columns=[0, 2], sheet="Codes")
