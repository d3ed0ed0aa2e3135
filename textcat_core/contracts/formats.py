"""What readers and writers are given; `provisional.py` has what they must do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The reading flags. Whatever is left out, a reader guesses or asks for."""

    format: str | None = None
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    id_column: str | None = None
    title_column: str | None = None
    group_column: str | None = None
    weight_column: str | None = None
    field_columns: tuple[str, ...] = ()
    """Further columns for `Corpus.fields`, which a model learns from."""
    carried_columns: tuple[str, ...] = ()
    """Columns for `Corpus.fields`, under these very names, that a model does not learn from."""
    label_sep: str | tuple[str, ...] | None = None
    """Several only if the option was repeated."""
    verdict_column: str | None = None
    delimiter: str | None = None
    quoting: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_rows: int | None = None
    """How many rows stand above the first document; 0 for a table with no header."""
    missing: tuple[str, ...] = ()
    """What a label cell holds in place of a label, such as NA; `none` for nothing."""
    known_labels: Collection[str] = ()
    """The labels of the label table or the model, as evidence of how to read label cells."""
    labels_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a label table: a role's columns, by name or by number from 1; empty for none."""
    labels_sheet: str | None = None
    labels_header_rows: int | None = None
    """For a label table, these two take the place of `sheet` and `header_rows`."""
    lang: str | None = None
    replace: bool = False
    """Whether only the last of an id's texts is kept."""
    label_map: str | None = None
    fold_labels: bool = False
    """These two are applied to what a reader returns, so it need not look at them."""
    hints: Mapping[str, Any] = field(default_factory=dict)
    """`Corpus.reading` of a model's training file: its columns, where found, beat a guess."""


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """A small table whose columns the caller gives a meaning, such as an index or rules."""

    name: str
    header: Sequence[str]
    """Blank names where the table has no header."""
    places: Sequence[str]
    """Where each row is, for a message: `rules.csv, line 7`."""
    columns: Sequence[Sequence[str]]
    """Each column's cells, as their owner sees them. The items of a list have a line each."""
    numeric: frozenset[str] = frozenset()
    """The cells that were numbers in the file, and so may have lost zeros."""


class FormattedNumber(float):
    """A spreadsheet's number with its format and, as its `str`, what that shows: 06.10, 25%."""

    def __new__(cls, value: float, format: str, shown: str) -> Self:
        return super().__new__(cls, value)

    def __init__(self, value: float, format: str, shown: str) -> None:
        self.format, self.shown = format, shown

    def __str__(self) -> str:
        return self.shown

    def __getnewargs__(self) -> tuple[float, str, str]:  # type: ignore[override]
        return float(self), self.format, self.shown


@dataclass(frozen=True, kw_only=True)
class TableOrigin:
    """Where a streamed batch stands in the user's table, for the output to give that back whole."""

    path: str | None = None
    """The file, if it can be opened again."""
    top: Sequence[Sequence[Any]] = ()
    """Every row above the first document, as it was: title lines and header rows."""
    names_at: int | None = None
    """The position in `top` of the row that names the columns, if there is one."""
    margin: int = 0
    """How many empty columns of a sheet stand to the left of the cells."""
    lines: Sequence[int] = ()
    """Each row's line in the file, or its number in the sheet, from 1."""
    not_documents: Sequence[int] = ()
    """The positions in the batch of totals, notes and repeated headers, which get no label."""
