"""Several corpora as one, and a corpus in the form of another."""

import dataclasses
import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # which loads scipy.sparse only when it is used

from textcat_core.compute import as_csr
from textcat_core.data.corpus import OPTIONAL, Corpus
from textcat_core.data.identity import Keys
from textcat_core.data.labels import LabelTable
from textcat_core.data.reconciler import has_reconciler, reconcile
from textcat_core.errors import DataError, some
from textcat_core.splits import Rows


def concatenate(parts: Sequence[Corpus]) -> Corpus:
    """All the documents of all the parts, in order."""
    first = parts[0]
    if len({part.texts is None for part in parts}) > 1:
        raise DataError(f"Cannot mix texts and ready features: {some(p.name for p in parts)}.")
    features = None
    if first.texts is None:
        width = max(part.features.shape[1] for part in parts)
        blocks = [_resized(part, width, first.feature_names) for part in parts]
        dense = not any(map(scipy.sparse.issparse, blocks))
        features = (
            np.vstack(blocks) if dense else scipy.sparse.vstack(list(map(as_csr, blocks)), "csr")
        )
    tables = [part.table for part in parts if part.table]
    optional: dict[str, Any] = {name: _joined(parts, name) for name in OPTIONAL}
    return dataclasses.replace(
        first,
        texts=None if first.texts is None else [t for part in parts for t in part.texts or ()],
        features=features,
        fields={
            name: [v for part in parts for v in part.fields.get(name) or [""] * len(part)]
            for name in dict.fromkeys(name for part in parts for name in part.fields)
        },
        labels=[labels for part in parts for labels in part.labels],
        ids=[id_ for part in parts for id_ in part.ids],
        original_ids={new: old for part in parts for new, old in part.original_ids.items()},
        table=functools.reduce(operator.or_, tables, LabelTable()) if tables else None,
        declared_labels=sorted({label for part in parts for label in part.declared_labels}),
        numeric_labels=frozenset().union(*(part.numeric_labels for part in parts)),
        label_rules=functools.reduce(operator.or_, (part.label_rules for part in parts)),
        **optional,
    )


def _joined(parts: Sequence[Corpus], field: str) -> list[Any]:
    """One of the `OPTIONAL` fields, filled in for the parts that lack it."""
    if not any(getattr(part, field) for part in parts):
        return []
    return [v for part in parts for v in getattr(part, field) or [OPTIONAL[field]] * len(part)]


def check_same_fields(first: Corpus, later: Corpus) -> None:
    """Refuse to join documents of which only some have a field."""
    names = first.learned_fields().keys() ^ later.learned_fields().keys()
    if names and len(first) and len(later):
        raise DataError(
            f"Only one of {first.name} and {later.name} has the field(s) "
            f"{some(map(repr, sorted(names)))}. Give both the same ones; a cell may be empty."
        )


def merge_corpora(parts: Sequence[Corpus], *, replace: bool = False) -> Corpus:
    """One corpus, in which a document replaces an earlier part's of the same id and text.

    With `replace`, the same id is enough. Row numbers are no ids: a part without ids replaces
    nothing. Nor does a document whose labels are blank.
    """
    if not parts:
        raise DataError("There is no corpus to merge.")
    for part in parts[1:]:
        check_same_fields(parts[0], part)
    return merge(parts, [part.document_keys() for part in parts], replace)[0]


def merge(parts: Sequence[Corpus], keys: Sequence[Keys], replace: bool) -> tuple[Corpus, Rows]:
    """The merged corpus, and which of all the rows it kept. `keys` tell equal documents."""
    if replace or has_reconciler():
        return reconcile("merge", parts, keys, replace)
    whole = concatenate(parts)
    return whole, np.arange(len(whole))


def conform(corpus: Corpus, features: int | None, names: Sequence[str]) -> Corpus:
    """The corpus in the form that was trained on: texts, or so many ready features."""
    has = "ready features" if corpus.texts is None else "texts"
    needs = "texts" if features is None else "ready features"
    if has != needs:
        raise DataError(f"The model reads {needs}, but {corpus.name} has {has}.")
    if features is None:
        return corpus
    return dataclasses.replace(corpus, features=_resized(corpus, features, names))


def _resized(corpus: Corpus, width: int, names: Sequence[str]) -> Any:
    """Its features in `width` columns. They are taken by position, so any names must agree."""
    for at, (name, wanted) in enumerate(zip(corpus.feature_names, names, strict=False), 1):
        if name != wanted:
            raise DataError(
                f"Feature {at} of {corpus.name} is '{name}', where '{wanted}' is expected."
            )
    n, has = corpus.features.shape
    if has == width:
        return corpus.features
    if not scipy.sparse.issparse(corpus.features):
        raise DataError(f"{corpus.name} has {has} features, where {width} are expected.")
    resized = corpus.features.copy()  # a sparse file only reveals the columns that it uses
    resized.resize(n, width)
    return resized
