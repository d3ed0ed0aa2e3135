"""Predictions as further columns of a data frame, whose types do not depend on the rows."""

import importlib
from collections.abc import Sequence
from typing import Any

from textcat_core import ConfigError, OutputTable, PredictedBatches
from textcat_formats.writing.output_table import header_of
from textcat_formats.writing.predictions import added_column, added_names

_TYPES: dict[str, Any] = {
    "predicted_labels": list[str],
    "confidence": float,
    "fallback_confidence": float,
    "fallback_level": int,
}
"""The other columns are text."""


def extended(frame: Any, own: Sequence[str], result: PredictedBatches) -> Any:
    """A frame of the same library as `frame`, whose columns are `own`; for None, of pandas."""
    [(corpus, columns)] = result.columns()
    if frame is None:
        texts = {"id": corpus.ids} | ({} if corpus.texts is None else {"text": corpus.texts})
        frame, own = _pandas().DataFrame(texts, dtype=str), list(texts)
    keys = added_names(columns, result.table)
    names = header_of(OutputTable(own=own, added=keys, batches=()))[len(own) :]
    frame = frame.lazy().collect() if hasattr(type(frame), "lazy") else frame
    for name, key in zip(names, keys, strict=True):
        kind, values = _TYPES.get(key, str), added_column(key, columns, result.table)
        frame = _with_column(
            frame, name, kind, [*map(list, values)] if kind == list[str] else values
        )
    return frame


def _with_column(frame: Any, name: str, kind: Any, values: Sequence[Any]) -> Any:
    if hasattr(frame, "assign"):
        kind = {list[str]: object, int: "Int64"}.get(kind, kind)
        return frame.assign(**{name: _pandas().Series(values, frame.index, kind)})
    if hasattr(frame, "hstack"):
        return frame.hstack(type(frame)({name: values}, schema={name: kind}))
    arrow = importlib.import_module("pyarrow")  # which both of the others are built on
    types = {str: "string", float: "float64", int: "int64", list[str]: arrow.list_(arrow.string())}
    add = frame.append_column if hasattr(frame, "append_column") else frame.add_column
    return add(name, arrow.array(values, types[kind]))


def _pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ImportError:
        raise ConfigError("A frame of plain texts needs pandas: pip install pandas") from None
