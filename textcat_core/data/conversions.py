"""A corpus's texts, labels, groups, weights and features, from the forms that a caller has."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np
import scipy  # which loads scipy.sparse only when it is used

from textcat_core.compute import as_csr
from textcat_core.errors import DataError

MAX_CHARACTERS = 10_000_000


def listed(values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise DataError(f"Expected one item per document, in a list; got {type(values).__name__}.")
    if not isinstance(values, list | tuple) and _is_matrix(values):
        raise DataError("Labels are names, one list per document; got a matrix of numbers.")
    if hasattr(values, "to_pylist"):  # PyArrow
        return list(values.to_pylist())
    return list(np.asarray(values) if hasattr(values, "columns") else values)


def _is_matrix(values: Any) -> bool:
    return scipy.sparse.issparse(values) or (
        getattr(values, "ndim", 1) == 2 and np.asarray(values).dtype.kind in "biuf"
    )


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def as_texts(texts: list[Any]) -> list[str]:
    if {str}.issuperset(map(type, texts)) and max(map(len, texts), default=0) <= MAX_CHARACTERS:
        return texts
    return [_as_text(text, row) for row, text in enumerate(texts, 1)]


def _as_text(text: Any, row: int) -> str:
    if type(text) is not str and _is_missing(text):
        return ""
    if not isinstance(text, str):
        raise DataError(f"Document {row} is not text but {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise DataError(
            f"Document {row} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        )
    return str(text)


def as_label_sets(given: list[Any]) -> list[list[str]]:
    """Lists of distinct names, as readers give them, are checked together and only copied."""
    if {list, type(None)}.issuperset(map(type, given)):
        rows = [[] if labels is None else [*labels] for labels in given]
        with contextlib.suppress(TypeError):  # of a value that has no hash
            names = set(itertools.chain.from_iterable(rows))
            if all(type(name) is str and name for name in names):
                repeats = sum(map(len, rows)) > sum(map(len, map(set, rows)))
                return [list(dict.fromkeys(labels)) for labels in rows] if repeats else rows
    return list(map(_as_label_set, given))


def _as_label_set(labels: Any) -> list[str]:
    if isinstance(labels, set | frozenset):
        labels = sorted(labels, key=str)
    elif isinstance(labels, str) or not isinstance(labels, Iterable):
        labels = [labels]
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in labels)
    return list(dict.fromkeys(str(v) for v in whole if not _is_missing(v) and str(v)))


def is_blank_label(labels: Any) -> bool:
    """Whether a value that gave no label is a blank: anything but an empty collection is."""
    return isinstance(labels, str) or not isinstance(labels, Sized) or len(labels) > 0


def as_group(group: Any) -> str:
    return group.strip() if type(group) is str else "".join(_as_label_set([group])).strip()


def as_weight(weight: Any, row: int) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if 0 <= float(weight) < math.inf:
            return float(weight)
    raise DataError(f"The weight of document {row} is {weight}; it must be a number, 0 or more.")


def as_features(features: Any) -> Any:
    if scipy.sparse.issparse(features):
        return as_csr(features, dtype=np.float64 if features.dtype == np.float64 else np.float32)
    matrix = np.asarray(features)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not np.isfinite(matrix).all():
        raise DataError("Features must be a matrix of finite numbers; give texts as one column.")
    return matrix if matrix.dtype == np.float64 else matrix.astype(np.float32, copy=False)
