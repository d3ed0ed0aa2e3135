"""From what a Python caller has to a corpus: texts, features or a frame, with their labels."""

import dataclasses
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.data.corpus import Corpus
from textcat_core.data.merging import concatenate
from textcat_core.data.reading import (
    check_reading,
    is_frame,
    read_corpus,
    read_labels_of,
    relabel,
    stream_corpus,
)
from textcat_core.errors import ConfigError, DataError

_COLUMNS = {
    "labels": "label_column",
    "ids": "id_column",
    "groups": "group_column",
    "weights": "weight_column",
}


def as_corpus(
    documents: Any,
    given: Mapping[str, Any],
    reading: Mapping[str, Any],
    known: Mapping[str, Any],
) -> Corpus:
    """`given` has ids and, to learn from, labels, groups and weights: values, or columns' names.

    `reading` has the caller's reading options, and `known` those that a model suggests.
    """
    check_reading(reading, given)
    values = {key: value for key, value in given.items() if value is not None}
    if isinstance(names := values.get("fields"), str) or (
        is_frame(documents) and _are_names(names)
    ):
        reading = {**reading, "field_columns": values.pop("fields")}
    options = {**known, **reading}
    named = {key: value for key, value in values.items() if isinstance(value, str)}
    # pandas makes numbers of a column of texts that are all missing.
    expects_texts = known.get("hints", {}).get("text_columns")
    if isinstance(documents, Corpus) and reading and "labels" in given.keys() - values.keys():
        documents = relabel(documents, **options)
    if is_table(documents) or (expects_texts and is_frame(documents)):
        options |= {_COLUMNS[key]: values.pop(key) for key in named}
        if "labels" in given and "labels" not in values:
            documents = read_corpus(documents, **options)
            _check_rows(documents, values)
        elif options.get("group_column") or options.get("weight_column"):
            raise ConfigError("With labels apart from the frame, give groups and weights so too.")
        else:
            parts = list(stream_corpus(documents, **options)) or [Corpus(texts=[])]
            documents = dataclasses.replace(concatenate(parts), header=(), cells=())
    elif unused := [key for key in reading if "column" in key]:
        raise ConfigError(f"{unused[0]} names a column, and the documents are no frame of texts.")
    elif named:
        raise DataError(
            f"Expected {next(iter(named))} in a list; got str. Only a frame of texts has columns."
        )
    elif is_frame(documents):
        documents = np.asarray(documents)
    labels = values.get("labels")
    if labels is None or not (reading or _needs_reading(labels)):
        return Corpus.of(documents, **values)
    if not _is_column(labels):
        options = {"label_sep": "none"} | options
    return read_labels_of(Corpus.of(documents, **values | {"labels": None}), labels, **options)


def is_table(documents: Any) -> bool:
    """A frame that holds only numbers is ready features instead."""
    if not is_frame(documents) or not hasattr(documents, "to_numpy"):
        return is_frame(documents)
    return bool(documents.head(1).to_numpy().dtype.kind not in "biuf")


def _are_names(fields: Any) -> bool:
    return isinstance(fields, list | tuple) and all(isinstance(name, str) for name in fields)


def _check_rows(corpus: Corpus, values: Mapping[str, Any]) -> None:
    for key, given in values.items():
        if key != "fields" and isinstance(given, Sized) and len(given) != len(corpus):
            raise DataError(
                f"There are {len(given)} {key} for the frame's {len(corpus)} documents, whose rows "
                f"are joined by id. Put them in the frame, and pass {key}=COLUMN."
            )


def _is_column(labels: Any) -> bool:
    marks = "to_frame", "to_pylist", "features"  # pandas and Polars, PyArrow, Hugging Face
    return is_frame(labels) or any(hasattr(labels, name) for name in marks)


def _needs_reading(labels: Any) -> bool:
    """A frame's column is read as a file's is. In a list, a plain string or number is one label."""
    if _is_column(labels) or sparse.issparse(labels):
        return True
    if not isinstance(labels, list | tuple | np.ndarray):
        return False
    if any(isinstance(v, dict) or (isinstance(v, str) and v[:1] in "[{" and v) for v in labels):
        return True
    lists = [v for v in labels if isinstance(v, list | tuple | np.ndarray)]
    return bool(lists) and all(not isinstance(x, str) and x in (0, 1) for v in lists for x in v)
