"""What themes are found in, and with: the rows, their language, and the encoder."""

import json
import re
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from textcat_core.unicode import folded
from textcat_discover.discovering import ENGLISH_ENCODER, chosen_encoder
from textcat_discover.languages import language_of
from textcat_workbench.store import project_language

_UNCODED = (
    "FROM rows JOIN texts ON texts.id = rows.text "
    "WHERE source = 'open' OR source != '' AND labels = '[]'"
)
_TEXTS_FOR_LANGUAGE = 2000
_ENGLISH_MB, _MULTILINGUAL_MB = 90, 480


class Method(NamedTuple):
    lang: str | None
    encoder: str | None = None
    """None without the extra."""
    download_mb: int = 0
    """0 if the encoder is on this machine."""


def count_codes(db: sqlite3.Connection) -> int:
    return db.execute("SELECT count(*) FROM codes WHERE NOT retired").fetchone()[0]


def batches(db: sqlite3.Connection) -> list[int]:
    query = "SELECT id FROM files WHERE kind = 'batch' AND NOT removed ORDER BY id"
    return [file for [file] in db.execute(query)]


def uncoded_rows(db: sqlite3.Connection) -> dict[int, str]:
    """The text of each row that is open, or was saved with no code."""
    return dict(db.execute(f"SELECT rows.id, texts.text {_UNCODED} ORDER BY rows.id").fetchall())


def texts_of(db: sqlite3.Connection, rows: Sequence[int]) -> dict[int, str]:
    found = db.execute(
        "SELECT rows.id, texts.text FROM json_each(?) JOIN rows ON rows.id = value "
        "JOIN texts ON texts.id = rows.text",
        [json.dumps(rows)],
    )
    return dict(found.fetchall())


def language(db: sqlite3.Connection) -> str | None:
    """The project's, or else that of its texts. Keys are hashes, so the first are a fair sample."""
    if own := project_language(db):
        return own
    texts = db.execute("SELECT text FROM texts ORDER BY key LIMIT ?", [_TEXTS_FOR_LANGUAGE])
    return language_of(word for [text] in texts for word in re.findall(r"\w+", folded(text[:1000])))


def method(db: sqlite3.Connection) -> Method:
    """What `discover` would choose. Nothing is downloaded to find that out."""
    lang = language(db)
    if not (encoder := chosen_encoder("auto", lang)):
        return Method(lang)
    size = _ENGLISH_MB if encoder.model == ENGLISH_ENCODER else _MULTILINGUAL_MB
    return Method(lang, encoder.model, size if encoder.needs_download() else 0)
