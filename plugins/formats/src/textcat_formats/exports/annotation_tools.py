"""The columns that Label Studio, Argilla, doccano, Prodigy and our workbench export."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from textcat_core import ReadingError, note
from textcat_formats.cells import Unlabelled, as_flag, cell_name, quoted
from textcat_formats.tables.column_names import name_key
from textcat_formats.tables.nested_records import ANNOTATION
from textcat_formats.tables.table import Body, Table

_BOOKKEEPING = re.compile(
    "annotation_id|annotator|lead_time|(created|updated)_at|__index_level_0__"
    "|_(input|task)_hash|_(view|session|annotator)_id|_timestamp|_is_binary"
    "|is_(valid|train|test)|kfold|example_very_unclear|split|_server_id"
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


def questions(table: Table, body: Body) -> list[str]:
    """The columns of the answers to Argilla's or Label Studio's questions, among imported ones."""
    if not is_label_studio(table):
        return [name for name in table.header if name.endswith(".responses")]
    chosen = (any(_CHOICES.match(cell_name(cell)) for cell in cells) for cells in body.columns)
    return [name for name, is_question in zip(table.header, chosen, strict=True) if is_question]


def keep_last_responses(table: Table, columns: Iterable[int], body: Body) -> None:
    """Argilla lists each annotator's response. Put the last submitted one in the list's place."""
    for i in columns:
        name, cells, disputed = table.header[i], body.columns[i], 0
        if not (name.endswith(".responses") or name.startswith("responses.")):
            continue
        states = [body.columns[j] for j, n in enumerate(table.header) if n == f"{name}.status"]
        for at, cell in enumerate(cells):
            answers = _submitted(cell, states[0][at] if states else None)
            disputed += len({frozenset(map(cell_name, answer)) for answer in answers}) > 1
            if answers or isinstance(cell, list) or not cell:
                cells[at] = answers[-1] if answers else Unlabelled()
        if disputed:
            note(f"{table.name}: annotators disagree on {disputed:,} record(s). The last counts.")


def _submitted(responses: Any, states: Any) -> list[list[Any]]:
    """Each submitted response's labels. A nested export has objects, and a flat one two lists."""
    answers = []
    for at, response in enumerate(responses if isinstance(responses, list) else ()):
        state = states[at] if isinstance(states, list) and at < len(states) else "submitted"
        if isinstance(response, dict):
            state, response = response.get("status", state), response.get("value")
        if state == "submitted" and response is not None:
            answers.append(response if isinstance(response, list) else [response])
    return answers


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


def find_verdict(table: Table, columns: Iterable[int], body: Body) -> list[int]:
    """The column that accepts or rejects each row's label, as Prodigy's `answer` does."""
    for i in columns:
        name, cells = table.header[i], body.columns[i]
        words = (cell_name(cell).lower() for cell in cells)
        is_spelt = any(cells) and all(word in _VERDICTS or word in _NO_VERDICT for word in words)
        if is_spelt and name.lower() in ("answer", "verdict"):
            return [i]
        may_be_verdicts = is_spelt or _JUDGEMENT.fullmatch(name_key(name))
        for at, cell in enumerate(cells if may_be_verdicts else ()):
            if _VERDICTS.get(word := cell_name(cell).lower(), as_flag(word)) is False:
                raise ReadingError(  # a grant or a paper can be rejected too
                    f"{table.at(body.lines[at])}: {name!r} says {word}. Is that about the label?",
                    ({"verdict_column": name}, "if it is"),
                    ({"verdict_column": "none"}, "if it is not"),
                )
    return []


def verdict_of(value: Any, table: Table, line: int) -> bool | None:
    """True for accept, False for reject, and None where the annotator skipped the row."""
    word = cell_name(value).lower()
    verdict = _VERDICTS.get(word, as_flag(word))
    if verdict is None and word not in _NO_VERDICT:
        raise ReadingError(
            f"{table.at(line)}: the verdict is {quoted([word])}, not accept, reject or ignore.",
            ({"verdict_column": "none"}, "if the column holds no verdicts"),
        )
    return verdict
