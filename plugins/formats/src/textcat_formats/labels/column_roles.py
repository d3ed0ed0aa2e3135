"""Which columns hold what: the flags first, then the training file's columns, then a guess."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcat_core import DataError, ReadOptions
from textcat_formats.cells import is_blank, quoted
from textcat_formats.exports.annotation_tools import (
    doccano_text,
    final_labels,
    find_verdict,
    is_bookkeeping,
    is_label_studio,
    label_studio_questions,
)
from textcat_formats.labels.label_cells import SAMPLE_ROWS, flag_of, flag_share
from textcat_formats.labels.nested_values import bits_of
from textcat_formats.tables.column_names import columns_for, find_name, known_columns
from textcat_formats.tables.table import Row, Table

_FEWEST_ROWS = 4
"""In fewer, a label may well be on every one."""


@dataclass
class Columns:
    """Positions in a table's header, by role."""

    table: Table
    hints: Mapping[str, Any] = field(default_factory=dict)
    roles: dict[str, list[int]] = field(default_factory=dict)

    def __getitem__(self, role: str) -> list[int]:
        return self.roles.get(role, [])

    def names(self, role: str) -> list[str]:
        return [self.table.header[i] or str(i + 1) for i in self[role]]

    def taken(self) -> list[int]:
        return [i for columns in self.roles.values() for i in columns]

    def free(self) -> list[int]:
        taken = set(self.taken())
        named = ((i, name) for i, name in enumerate(self.table.header) if name and i not in taken)
        return [i for i, name in named if not is_bookkeeping(name, self.table)]

    def reading(self) -> dict[str, Any]:
        several = {f"{role}_columns": self.names(role) for role in ("text", "label") if self[role]}
        single = (role for role in ("id", "title", "verdict", "group", "weight") if self[role])
        return several | {f"{role}_column": self.names(role)[0] for role in single}

    def assign(self, role: str, names: Sequence[str | None]) -> None:
        """Take the columns that a flag names.

        One set of flags serves all of a command's files. Those that fitted the training file do
        not bind another, such as a feedback file, that lacks the columns.
        """
        earlier = self.hints.get(f"{role}_columns") or [self.hints.get(f"{role}_column") or ""]
        if all(n and find_name(n, earlier) and not find_name(n, self.table.header) for n in names):
            return
        found = list(dict.fromkeys(i for n in names if n for i in self._locate(role, n)))
        if role == "label" and (both := set(found) & set(self["text"])):
            name = self.table.header[min(both)]
            raise DataError(f"{self.table.name}: {name!r} cannot be both text and label.")
        self.roles[role] = found

    def recall(self, role: str, names: Sequence[str | None]) -> None:
        """Take the columns of those names, if the role is open and all of them are there."""
        found = [find_name(name, self.table.header) for name in names if name]
        columns = list(dict.fromkeys(i for each in found for i in each))
        if not self[role] and all(found) and not set(columns) & set(self.taken()):
            self.roles[role] = columns

    def guess(self, role: str, *, single: bool = False) -> None:
        """Take the columns with a usual name, if the role is open."""
        if self[role]:
            return
        groups = known_columns(role, self.table.header, self.taken())
        rivals = [self.table.header[i] for group in groups for i in group]
        is_twice = role != "label" and len(set(rivals)) < len(rivals)
        if len(groups) > 1 or (single and len(rivals) > 1) or is_twice:
            raise self.error(f"the {role} could be in any of {quoted(rivals)}", role)
        self.roles[role] = groups[0] if groups else []

    def error(self, problem: str, *roles: str) -> DataError:
        flags = " and ".join(f"--{role}-column NAME" for role in roles if role != "parent")
        advice = f"Pass {flags}" if flags else "Rename one"
        if self.table.is_grid and flags:
            advice += " (or a number from 1, if the table has no header)"
        kind = "columns" if self.table.is_grid else "keys"
        header = quoted(self.table.header, 30)
        return DataError(f"{self.table.name}: {problem}. Its {kind} are {header}. {advice}.")

    def _locate(self, role: str, name: str) -> list[int]:
        header = self.table.header
        found = find_name(name, header)
        if not found and name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(header):
            return [int(name) - 1]
        if not found:
            raise self.error(f"there is no column {name!r}", role)
        if len(found) > 1 and role != "label":
            numbers = " or ".join(f"--{role}-column {i + 1}" for i in found)
            raise DataError(f"{self.table.name}: several columns are {name!r}. Pass {numbers}.")
        return found


def training_columns(table: Table, rows: Sequence[Row], options: ReadOptions) -> Columns:
    columns = Columns(table, options.hints)
    columns.assign("text", options.text_columns)
    columns.assign("label", options.label_columns)
    columns.assign("title", [options.title_column])
    for role, name in ("group", options.group_column), ("weight", options.weight_column):
        columns.assign(role, [name])
        columns.recall(role, [options.hints.get(f"{role}_column")])
    columns.recall("label", final_labels(table))
    columns.recall("label", options.hints.get("label_columns") or ())
    has_verdicts = options.verdict_column != "none"
    columns.assign("verdict", [options.verdict_column if has_verdicts else None])
    _find_text_and_id(columns, options)
    if not columns["label"]:
        _guess_labels(columns, rows)
    if has_verdicts and not columns["verdict"]:
        columns.recall("verdict", [options.hints.get("verdict_column")])
        columns.roles["verdict"] = columns["verdict"] or find_verdict(table, columns.free(), rows)
    missing = [role for role in ("text", "label") if not columns[role]]
    if missing == ["text"] and len(columns.free()) == 1:
        columns.roles["text"] = columns.free()
    elif missing:
        raise columns.error(f"cannot tell where the {' and the '.join(missing)} is", *missing)
    return columns


def prediction_columns(table: Table, options: ReadOptions) -> Columns:
    columns = Columns(table)
    columns.assign("text", options.text_columns)
    columns.recall("title", [options.title_column or options.hints.get("title_column")])
    _find_text_and_id(columns, options)
    columns.roles.pop("title", None)
    if not columns["text"]:
        labels, answers = (set(columns_for(role, table.header)) for role in ("label", "answer"))
        free = [i for i in columns.free() if i not in labels]
        free = [i for i in free if i not in answers] or free
        if len(free) != 1:
            error = columns.error("cannot tell where the text is", "text")
            raise DataError(f"{error} For one text a line, pass --format lines.")
        columns.roles["text"] = free
    return columns


def _find_text_and_id(columns: Columns, options: ReadOptions) -> None:
    no_ids = options.id_column == "none" and not find_name("none", columns.table.header)
    columns.assign("id", [None if no_ids else options.id_column])
    columns.recall("text", options.hints.get("text_columns") or ())
    if not no_ids:
        columns.recall("id", [options.hints.get("id_column")])
        columns.guess("id", single=True)
    columns.recall("text", columns.table.suggested.get("text") or doccano_text(columns.table))
    columns.guess("text")


def _guess_labels(columns: Columns, rows: Sequence[Row]) -> None:
    """Find the label columns by the file's form, their names, or their 0/1 values."""
    header = columns.table.header
    suggested = columns.table.suggested.get("label") or label_studio_questions(columns.table, rows)
    if len(suggested) > 1:
        raise columns.error(f"the labels could be in any of {quoted(suggested)}", "label")
    columns.recall("label", suggested)
    if columns["label"]:
        return
    candidates = columns.free()
    columns.guess("label")
    sample = [cells[i] for _, cells in rows[:SAMPLE_ROWS] for i in columns["label"]]
    are_names = any(not is_blank(v) and flag_of(v) is None and not bits_of(v) for v in sample)
    # Beside a column of names, 0/1 columns do not matter.
    flags = [] if are_names and flag_share(sample) <= 0.5 else _flag_columns(candidates, rows)
    if len(columns["label"]) == 1 and (named := _vector_columns(columns["label"][0], flags, rows)):
        columns.roles["label"] = named
    elif columns["label"] and set(columns["label"]) < set(flags):
        # Among 0/1 columns, one that happens to be called `class` may be just another label.
        names = quoted(header[i] for i in flags)
        raise columns.error(f"the labels could be in any of {names}", "label")
    answers = columns_for("answer", header, columns.taken() + flags)
    if not columns["label"]:
        _guess_unnamed_labels(columns, rows, flags, answers)
    elif answers and is_label_studio(columns.table):
        _warn_of_choice(columns, f"in {quoted(columns.names('label'))}", answers)


def _guess_unnamed_labels(
    columns: Columns, rows: Sequence[Row], flags: list[int], answers: list[int]
) -> None:
    constant = [i for i in flags if all(flag_of(cells[i]) for _, cells in rows)]
    varying = [i for i in flags if i not in constant]
    if len(flags) > 1 and len(rows) < _FEWEST_ROWS and (varying or not answers):
        columns.roles["label"] = flags
    elif len(varying) > 1:
        columns.roles["label"] = varying
        if others := constant + answers:
            _warn_of_choice(columns, "the columns that have both 0 and 1", others)
    elif len(answers) == 1:
        columns.roles["label"] = answers
    elif is_label_studio(columns.table) and columns["text"] and len(columns.free()) == 1:
        columns.roles["label"] = columns.free()


def _warn_of_choice(columns: Columns, chosen: str, others: list[int]) -> None:
    names = quoted(columns.table.header[i] for i in others)
    warnings.warn(
        f"{columns.table.name}: the labels are {chosen}, and not {names}. "
        "To choose otherwise, pass --label-column NAME for each.",
        stacklevel=2,
    )


def _flag_columns(columns: list[int], rows: Sequence[Row]) -> list[int]:
    shares = {i: flag_share(cells[i] for _, cells in rows[:SAMPLE_ROWS]) for i in columns}
    unseen = (i for i in shares if all(is_blank(cells[i]) for _, cells in rows[:SAMPLE_ROWS]))
    shares |= {i: flag_share(cells[i] for _, cells in rows) for i in unseen}
    return [i for i, share in shares.items() if share > 0.5]


def _vector_columns(column: int, flags: list[int], rows: Sequence[Row]) -> list[int]:
    """The 0/1 columns that a column of vectors repeats, and which give its positions names."""
    sample = [cells for _, cells in rows[:SAMPLE_ROWS] if not is_blank(cells[column])]
    vectors = [bits_of(cells[column]) or [] for cells in sample] if len(flags) > 1 else []
    if len(set(map(len, vectors))) != 1 or len(vectors[0]) < 2:
        return []
    left = {i: tuple(bool(flag_of(cells[i])) for cells in sample) for i in flags}
    found = []
    for position in zip(*vectors, strict=True):
        if (match := next((i for i in left if left[i] == position), None)) is None:
            return []
        found.append(match)
        del left[match]
    return found
