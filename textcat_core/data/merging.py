"""Several corpora as one."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.compute import as_csr
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable
from textcat_core.errors import DataError, note, some


def concatenate(parts: Sequence[Corpus]) -> Corpus:
    """All the documents of all the parts, in order."""
    first = parts[0]
    if len({part.texts is None for part in parts}) > 1:
        raise DataError(f"Cannot mix texts and ready features: {some(p.name for p in parts)}.")
    features = None
    if first.texts is None:
        for part in parts:
            check_feature_names(part, first.feature_names)
        width = max(part.features.shape[1] for part in parts)
        blocks = [fit_width(part.features, width, part.name) for part in parts]
        dense = not any(map(sparse.issparse, blocks))
        features = np.vstack(blocks) if dense else sparse.vstack(list(map(as_csr, blocks)), "csr")
    table = None
    for part in parts:
        table = (table or LabelTable()) | part.table if part.table else table
    return dataclasses.replace(
        first,
        texts=None if first.texts is None else [t for part in parts for t in part.texts or ()],
        features=features,
        labels=[labels for part in parts for labels in part.labels],
        ids=[id_ for part in parts for id_ in part.ids],
        table=table,
        declared_labels=sorted({label for part in parts for label in part.declared_labels}),
        numeric_labels=frozenset().union(*(part.numeric_labels for part in parts)),
    )


def merge(parts: Sequence[Corpus]) -> tuple[Corpus, list[int]]:
    """One corpus in which a later part wins per id, and which of all the rows it kept.

    Row numbers are no ids: a part without ids replaces nothing, and nothing replaces it.
    """
    known = {label for part in parts for label in set(part.label_names()) - part.numeric_labels}
    whole = concatenate([part.match_labels(known) for part in parts])
    last_part = {id_: i for i, part in enumerate(parts) if part.has_ids for id_ in part.ids}
    taken = set(last_part)
    ids: list[str] = []
    kept = []
    for i, part in enumerate(parts):
        for id_ in part.ids:
            if not part.has_ids:
                id_ = f"{part.name}:{id_}"
                while id_ in taken:
                    id_ += "+"
                taken.add(id_)
            if last_part.get(id_, i) == i:
                kept.append(len(ids))
            ids.append(id_)
    if replaced := len(ids) - len(kept):
        note(f"{replaced} earlier document(s) were replaced by later ones with the same id.")
    return dataclasses.replace(whole, ids=ids, has_ids=True).take(kept), kept


def check_feature_names(corpus: Corpus, expected: Sequence[str]) -> None:
    """Features are taken by position, so named ones must come in the order trained on."""
    for at, (name, wanted) in enumerate(zip(corpus.feature_names, expected, strict=False), 1):
        if name != wanted:
            raise DataError(
                f"Feature {at} of {corpus.name} is '{name}', where '{wanted}' is expected."
            )


def fit_width(features: Any, width: int, name: str) -> Any:
    """Features with `width` columns. A sparse file only reveals the columns that it uses."""
    if features.shape[1] == width:
        return features
    if not sparse.issparse(features):
        raise DataError(f"{name} has {features.shape[1]} features, where {width} are expected.")
    resized = features.copy()
    resized.resize(features.shape[0], width)
    return resized
