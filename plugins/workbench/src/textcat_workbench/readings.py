"""A file's reading as the project records it, and the options that read it in that way again."""

import json
import sqlite3
from typing import Any

from textcat_workbench.store import Store

Reading = dict[str, Any]
"""The keywords of `read_corpus`."""

_AS_TAKEN = "encoding delimiter quoting sheet header_rows text_columns label_columns title_column"
_AS_TAKEN += " group_column weight_column labels_columns"
_ELSE_NONE = "id_column", "verdict_column", "label_sep", "missing"
"""What the reader would look for again, were it not told that there is none."""


def reading_of(store: Store, file: sqlite3.Row) -> Reading:
    """The options with which a file of the project is read again, as it was when it was added."""
    how = json.loads(file["reading"])
    reading = settled(how["taken"]) | how["given"]
    if "label_map" in reading:
        reading["label_map"] = store.locate(reading["label_map"])
    return reading | {"known_labels": how.get("known", ())}


def settled(taken: Reading) -> Reading:
    """The options that leave the reader nothing to decide, from its record of a reading."""
    if line := taken.get("header_line"):  # earlier releases knew one row, under any titles
        taken = {"header_rows": 0 if line == "none" else 1} | taken
    options = {key: taken[key] for key in _AS_TAKEN.split() if taken.get(key) not in (None, [])}
    if options.get("label_columns"):
        options |= {key: taken.get(key) or "none" for key in _ELSE_NONE}
    if taken.get("labels_from"):  # ticks and vectors have no separator, not even none
        options.pop("label_sep", None)
    return options
