"""A project's fields. Rows of one text are one document only where their fields agree too."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from textcat_core import ConfigError, Corpus, some
from textcat_core.unicode import plain_form
from textcat_workbench.store import put_setting, setting, text_key

Values = Mapping[str, str]
"""A document's fields that are not empty."""


def project_fields(db: sqlite3.Connection) -> list[str]:
    """The fields to learn from, which every batch and every file of examples must have."""
    return list(setting(db, "fields", []))


def use_fields(db: sqlite3.Connection, names: Sequence[str]) -> None:
    """Add to the project's fields, unless it has rows that were read without them."""
    known = project_fields(db)
    if new := [name for name in names if name not in known]:
        rows = db.execute("SELECT name FROM files WHERE kind != 'labels' AND NOT removed")
        if files := [name for [name] in rows]:
            raise ConfigError(
                f"The project has {some(files)} without the field(s) {some(map(repr, new))}. "
                "Remove those files and add them again, or start a new project."
            )
        put_setting(db, "fields", known + new)


def values_of(corpus: Corpus) -> list[Values]:
    columns = corpus.fields.items()
    return [{name: own[row] for name, own in columns if own[row]} for row in range(len(corpus))]


def packed(values: Values) -> str | None:
    """For the column `fields` of the table `texts`."""
    return json.dumps(values) if values else None


def unpacked(stored: str | None) -> Values:
    return dict(json.loads(stored or "{}"))


def as_columns(rows: Sequence[Values], names: Iterable[str]) -> dict[str, list[str]]:
    return {name: [row.get(name, "") for row in rows] for name in names}


def document_key(text: str, values: Values) -> bytes:
    """Projects hold these. Without values, it is the text's own key."""
    parts = (f"\0{name}\0{plain_form(value)}" for name, value in sorted(values.items()))
    return text_key(plain_form(text) + "".join(parts) if values else text)


def document_keys(corpus: Corpus) -> list[bytes]:
    return list(map(document_key, corpus.texts or (), values_of(corpus)))
