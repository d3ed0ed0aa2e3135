"""Reading the rows that people coded, with their labels spelt as the model's."""

import difflib
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    ReadingError,
    preview_table,
    read_corpus,
    some,
)
from textcat_core.unicode import folded
from textcat_count.rows import Data, text_key

_LABEL_OPTIONS = {"label_column", "label_columns", "label_sep", "label_map", "fold_labels"}
_LABEL_OPTIONS |= {"missing", "title_column", "verdict_column"}
_OF_DATA_ONLY = "field_columns", "carried_columns", "weight_column", "group_column"
_ALIKE = 0.82


class Coded(NamedTuple):
    """A row of a sample."""

    file: str
    id: str | None
    text: str
    key: str
    cells: Mapping[str, str]
    """Those that it has of the columns for groups and weights."""
    labels: frozenset[str] | None
    """None if they were left blank."""

    def __str__(self) -> str:
        text = " ".join(self.text.split())
        shown = repr(text if len(text) <= 40 else text[:39] + "…")
        return shown if self.id is None else f"id {self.id} {shown}"


def read_samples(
    sources: Any, data: Data, table: LabelTable, options: Mapping[str, Any]
) -> list[Coded]:
    """Every row of a file, a frame or a corpus, or of a list of them."""
    known, rows = {*table.titles, *data.model.label_names}, []
    listed = sources if isinstance(sources, list | tuple) else [] if sources is None else [sources]
    for source in listed:
        corpus = source if isinstance(source, Corpus) else _read(source, data, known, options)
        corpus = corpus.match_labels(known)
        if corpus.texts is None:
            raise DataError(f"{corpus.name} has no texts, by which its rows are found.")
        if any(corpus.splits):
            raise DataError(f"{corpus.name} has codes that the label map splits. Recode it first.")
        for at, text in enumerate(corpus.texts):
            id_ = corpus.original_ids.get(corpus.ids[at], corpus.ids[at])
            cells = {k: corpus.fields[k][at] for k in data.columns if k in corpus.fields}
            labels = None if corpus.blanks and corpus.blanks[at] else frozenset(corpus.labels[at])
            own_id = id_ if corpus.has_ids else None
            rows.append(Coded(corpus.name, own_id, text, text_key(text), cells, labels))
    return rows


def _read(source: Any, data: Data, known: set[str], given: Mapping[str, Any]) -> Corpus:
    """The flags about labels are the sample's. It takes one of the others only if it must."""
    given = {key: value for key, value in given.items() if value not in (None, (), False)}
    options = {k: v for k, v in given.items() if k in _LABEL_OPTIONS}
    while True:
        try:
            return _read_like(source, data, known, options)
        except ReadingError as error:
            asked = {key for choice, _ in error.choices for key in choice}
            if more := asked & given.keys() - options.keys():
                options |= {key: given[key] for key in more}
            elif "text_columns" in asked:
                advice = "In a sample, name the columns `text` and `labels`."
                raise DataError(f"{error.problem} {advice}") from None
            else:
                raise


def _read_like(source: Any, data: Data, known: set[str], options: Mapping[str, Any]) -> Corpus:
    hints = {k: v for k, v in data.info["reading"].items() if k not in _OF_DATA_ONLY}
    hints |= {k: data.reading[k] for k in ("text_columns", "id_column") if k in data.reading}
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):  # a pipe is read once
        header = preview_table(source, **options)["header"]
    else:
        header = list(getattr(source, "column_names", getattr(source, "columns", ())))
    if "text" in header and not set(hints.get("text_columns") or [None]) <= set(header):
        hints["text_columns"] = ["text"]  # as it was drawn
    carried = [name for name in data.columns if name in header]
    like = {"hints": hints, "known_labels": known, "lang": data.info["lang"]}
    return read_corpus(source, **options, **like, carried_columns=carried)


def without_blanks(rows: Sequence[Coded], unlabelled: str | None) -> list[Coded]:
    """Even a few blanks move a rare code's share, so their meaning is never guessed."""
    if unlabelled not in (None, "negative", "skip"):
        raise ConfigError(f"unlabelled must be negative or skip; got {unlabelled!r}.")
    blank = [row for row in rows if row.labels is None]
    if blank and not unlabelled:
        raise DataError(
            f"{blank[0].file}: {len(blank):,} of the sample's {len(rows):,} rows have a blank "
            f"label ({some(map(str, blank), 2)}). If they are not coded yet, pass --unlabelled "
            "skip; if no label applies to them, --unlabelled negative."
        )
    if unlabelled == "skip":
        return [row for row in rows if row.labels is not None]
    return [row._replace(labels=row.labels or frozenset()) for row in rows]


def new_labels(rows: Sequence[Coded], table: LabelTable, names: Iterable[str]) -> list[str]:
    """The sample's labels that neither the model nor the table has, unless they may be slips."""
    known = {*table.titles, *table.parents.values(), *names}
    used = Counter(label for row in rows for label in sorted(row.labels or ()))
    new = [label for label in used if label not in known]
    if not new:
        return []
    file = next(row.file for row in rows if new[0] in (row.labels or ()))
    if 2 * sum(used[label] for label in new) > used.total():
        raise DataError(
            f"{file}: most labels are not the model's ({some(map(repr, new), 3)}; the model has "
            f"{some(map(repr, sorted(known)), 3)}). Is it another column, or another edition?"
        )
    spellings = {folded(title): label for label, title in table.titles.items() if title}
    spellings |= {folded(label): label for label in known}
    for label in new:
        meant = _meant(label, spellings)
        if meant or table.titles:
            row = next(row for row in rows if label in (row.labels or ()))
            hint = f"Did you mean {meant!r}? " if meant else ""
            others = [repr(other) for other in new if other != label]
            more = f" Also unknown: {some(others)}." if others else ""
            raise DataError(
                f"{row.file}: {label!r} ({row}) is not one of the model's codes. {hint}Correct it; "
                f"or if it is a new code, pass a code list that has it as --labels.{more}"
            )
    warnings.warn(
        f"{file} has {len(new):,} label(s) that the model never saw: {some(map(repr, new))}. "
        "Each is counted as a code of its own, from the sample alone.",
        stacklevel=3,
    )
    return new


def _meant(label: str, spellings: Mapping[str, str]) -> str | None:
    """The code or title that is spelt nearly so. Codes that differ in digits are simply others."""
    digits = re.findall(r"\d", label)
    rivals = [each for each in spellings if re.findall(r"\d", each) == digits]
    close = difflib.get_close_matches(folded(label), rivals, 1, _ALIKE)
    return spellings[close[0]] if close else None
