"""Data frames as tables: pandas, Polars, PyArrow and Hugging Face's, none of them imported."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core import ConfigError, Corpus, DataError, PredictedBatches, ReadOptions, Sheet
from textcat_formats.cells import Unlabelled, cell_name
from textcat_formats.code_lists.grid import IsName
from textcat_formats.code_lists.sheets import as_sheets
from textcat_formats.labels.label_cells import LabelCells
from textcat_formats.labels.table_corpus import read_table, stream_table
from textcat_formats.tables.table import Body, Table, in_batches
from textcat_formats.writing.frames import extended


@dataclass(kw_only=True)
class FrameReader:
    def read(self, source: Any, options: ReadOptions) -> Corpus:
        return read_table(_table(source), options)

    def stream(self, source: Any, options: ReadOptions) -> Iterator[Corpus]:
        table = _table(source)
        if first := list(itertools.islice(table.batches, 1)):
            table.batches = itertools.chain(first, table.batches)
            yield from stream_table(table, options)

    def read_sheets(self, source: Any, options: ReadOptions, is_name: IsName) -> list[Sheet]:
        return as_sheets([_table(source)], is_name)

    def label(self, corpus: Corpus, labels: Any, options: ReadOptions) -> Corpus:
        """The corpus with labels that come apart from it: a column, or a frame of columns."""
        if sparse.issparse(labels):
            labels = labels.toarray()
        if hasattr(labels, "columns"):
            table = _table(labels, with_index=False)
        else:
            values = labels.to_pylist() if hasattr(labels, "to_pylist") else labels
            feature = getattr(labels, "features", None)
            table = _grid(["labels"], ([_named(value, feature)] for value in values))
        table.name, body = "the labels", Body.of(table.batches)
        body.columns = body.columns or [[]]
        cells = LabelCells(table, body, range(len(body.columns)), options)
        return dataclasses.replace(
            corpus,
            labels=[labels or [] for labels in cells.rows],
            blanks=[labels is None for labels in cells.rows],
            declared_labels=list(cells.declared),
            numeric_labels=frozenset(cells.numeric),
        )

    def extend(self, frame: Any, result: PredictedBatches) -> Any:
        """A frame of the same library, with the columns that a table of predictions adds."""
        return extended(frame, () if frame is None else _table(frame).header, result)


def _table(frame: Any, *, with_index: bool = True) -> Table:
    if isinstance(frame, str):
        raise ConfigError("The format 'frame' is for a data frame in Python, not for a file.")
    if isinstance(frame, Mapping):
        raise DataError(f"These are several data sets; choose one, such as ['{min(frame)}'].")
    if hasattr(frame, "itertuples"):
        # A named index, as `set_index("id")` leaves it, is a column like the others.
        levels = [name for name in frame.index.names if name not in (None, *frame.columns)]
        frame = frame.reset_index(levels) if levels and with_index else frame
        return _grid(frame.columns, frame.itertuples(index=False, name=None))
    if hasattr(frame, "lazy"):
        frame = frame.lazy().collect()
        return _grid(frame.columns, frame.iter_rows())
    if hasattr(frame, "to_pylist"):
        return _grid(frame.column_names, (record.values() for record in frame.to_pylist()))
    if not hasattr(frame, "with_format"):
        raise DataError(f"A {type(frame).__name__} is no frame of pandas, Polars or Hugging Face.")
    records, features = frame.with_format(None), frame.features or {}
    names = list(features or next(iter(records), ()))
    return _grid(names, ([_named(r.get(n), features.get(n)) for n in names] for r in records))


def _grid(names: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Table:
    def cells(row: Iterable[Any]) -> list[Any]:  # True keeps Python's spelling, as in pandas' CSV
        return [str(cell) if type(cell) is bool else cell for cell in map(_cell, row)]

    return Table(
        name="the frame",
        header=[cell_name(name) for name in names],
        batches=in_batches(enumerate(map(cells, rows), 1)),
        reading={"format": "frame"},
        unit="row",
    )


def _named(value: Any, feature: Any) -> Any:
    """Hugging Face keeps a `ClassLabel` as its number, and -1 for none."""
    if value is not None and hasattr(feature, "int2str"):
        return [feature.int2str(int(value))] if value >= 0 else Unlabelled()
    inner: Any = getattr(feature, "feature", None)
    if isinstance(value, list) and hasattr(inner, "int2str"):
        return [inner.int2str(int(item)) for item in value if item >= 0]
    return value


def _cell(value: Any) -> Any:
    """A value as JSON would have held it."""
    if type(value) in (str, Unlabelled):
        return value
    if isinstance(value, np.ndarray | np.generic) or hasattr(value, "to_list"):
        value = value.tolist() if hasattr(value, "tolist") else value.to_list()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_cell(item) for item in value]
    if isinstance(value, dict):  # a column of structs gives every row all the keys
        return {key: cell for key, item in value.items() if (cell := _cell(item)) is not None}
    is_missing = type(value).__name__ in ("NAType", "NaTType") or value != value
    return None if is_missing else value
