"""The columns of annotation tools' exports: Label Studio, doccano, Prodigy and our workbench."""

import itertools
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from textcat_core import DataError
from textcat_formats.cells import as_flag, cell_name, quoted
from textcat_formats.tables.column_names import name_key
from textcat_formats.tables.nested_records import ANNOTATION
from textcat_formats.tables.table import Row, Table

_BOOKKEEPING = re.compile(
    "annotation_id|annotator|lead_time|(created|updated)_at|__index_level_0__"
    "|_(input|task)_hash|_(view|session|annotator)_id|_timestamp|_is_binary"
    "|is_(valid|train|test)|kfold|example_very_unclear"
)
_FINAL_LABELS = re.compile(r"final_labels(_\d+)?")
_SOURCE = re.compile(r"source(_\d+)?")

_VERDICTS = {"accept": True, "accepted": True, "reject": False, "rejected": False}
_NO_VERDICT = "ignore", "ignored", "skip", "skipped", ""
_JUDGEMENT = re.compile("(is|label)?(correct|accept(ed)?|approved|answer|verdict|correto)")
_CHOICES = re.compile(r"""\[?\{["'](choices|taxonomy)["']""")


def is_label_studio(table: Table) -> bool:
    return ANNOTATION in table.header and "annotator" in table.header


def is_bookkeeping(name: str, table: Table) -> bool:
    return bool(_BOOKKEEPING.fullmatch(name)) or (name == "agreement" and is_label_studio(table))


def doccano_text(table: Table) -> list[str]:
    """doccano calls the text `data`, beside the annotators' `Comments`."""
    names = set(table.header)
    return ["data"] if {"id", "data", "label", "Comments"} <= names and "text" not in names else []


def label_studio_questions(table: Table, rows: Sequence[Row]) -> list[str]:
    """Label Studio's questions. Its flat exports mix them with the columns that were imported."""
    if not is_label_studio(table):
        return []
    return [
        name
        for i, name in enumerate(table.header)
        if any(_CHOICES.match(cell_name(cells[i])) for _, cells in rows)
    ]


def final_labels(table: Table) -> list[str]:
    """The labels of an export of our workbench; of one that was exported twice, the later."""
    found = [name for i, name in enumerate(table.header) if source_column(table, [i])]
    return found[-1:]


def source_column(table: Table, labels: Sequence[int]) -> list[int]:
    """Beside the workbench's final labels, the column that says who gave them, or `open`."""
    header = table.header
    if len(labels) != 1 or not _FINAL_LABELS.fullmatch(header[labels[0]]):
        return []
    return [i for i in range(labels[0], len(header)) if _SOURCE.fullmatch(header[i])][:1]


def find_verdict(table: Table, columns: Iterable[int], rows: Sequence[Row]) -> list[int]:
    """The column that accepts or rejects each row's label, as Prodigy's `answer` does."""
    for i in columns:
        name = table.header[i]
        if not (_JUDGEMENT.fullmatch(name_key(name)) or any(row[1][i] for row in rows[:100])):
            continue
        words = (cell_name(cells[i]).lower() for _, cells in rows)
        is_spelt = all(word in _VERDICTS or word in _NO_VERDICT for word in words)
        if is_spelt and name.lower() in ("answer", "verdict") and any(row[1][i] for row in rows):
            return [i]
        if not (is_spelt or _JUDGEMENT.fullmatch(name_key(name))):
            continue
        said = ((line, cell_name(cells[i]).lower()) for line, cells in rows)
        refusals = (each for each in said if _VERDICTS.get(each[1], as_flag(each[1])) is False)
        for line, word in itertools.islice(refusals, 1):  # a grant or a paper can be rejected too
            warnings.warn(
                f"{table.at(line)}: {name!r} says {word}, and the row's label still counts. If "
                f"that is about the label, pass --verdict-column {name!r}; if not, "
                "--verdict-column none.",
                stacklevel=2,
            )
    return []


def verdict_of(value: Any, table: Table, line: int) -> bool | None:
    """True for accept, False for reject, and None where the annotator skipped the row."""
    word = cell_name(value).lower()
    verdict = _VERDICTS.get(word, as_flag(word))
    if verdict is None and word not in _NO_VERDICT:
        raise DataError(
            f"{table.at(line)}: the verdict is {quoted([word])}, not accept, reject or ignore. "
            "Is --verdict-column right?"
        )
    return verdict
