"""Several corpora as one, and a corpus in the form of another."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.compute import as_csr
from textcat_core.data.corpus import Corpus
from textcat_core.data.identity import Keys, mostly_unrelated
from textcat_core.data.labels import LabelTable
from textcat_core.data.spelling import warn_of_spellings
from textcat_core.data.splits import Rows
from textcat_core.errors import DataError, note, some

_REPEAT = re.compile(r"#[0-9]+$")


def concatenate(parts: Sequence[Corpus]) -> Corpus:
    """All the documents of all the parts, in order."""
    first = parts[0]
    if len({part.texts is None for part in parts}) > 1:
        raise DataError(f"Cannot mix texts and ready features: {some(p.name for p in parts)}.")
    features = None
    if first.texts is None:
        width = max(part.features.shape[1] for part in parts)
        blocks = [_fitted_to(part, width, first.feature_names) for part in parts]
        dense = not any(map(sparse.issparse, blocks))
        features = np.vstack(blocks) if dense else sparse.vstack(list(map(as_csr, blocks)), "csr")
    table = None
    for part in parts:
        table = (table or LabelTable()) | part.table if part.table else table
    counted = [Counter(part.spellings) for part in parts if part.spellings is not None]
    return dataclasses.replace(
        first,
        spellings=sum(counted, Counter[str]()) if counted else None,
        texts=None if first.texts is None else [t for part in parts for t in part.texts or ()],
        features=features,
        labels=[labels for part in parts for labels in part.labels],
        ids=[id_ for part in parts for id_ in part.ids],
        groups=_joined(parts, "groups", ""),
        weights=_joined(parts, "weights", 1.0),
        table=table,
        declared_labels=sorted({label for part in parts for label in part.declared_labels}),
        numeric_labels=frozenset().union(*(part.numeric_labels for part in parts)),
    )


def _joined(parts: Sequence[Corpus], field: str, default: Any) -> list[Any]:
    """An optional value per document; a part that has none gets the default."""
    if not any(getattr(part, field) for part in parts):
        return []
    return [value for part in parts for value in getattr(part, field) or [default] * len(part)]


def merge_corpora(parts: Sequence[Corpus], *, replace: bool = False) -> Corpus:
    """One corpus, in which a later document replaces an earlier part's of the same id.

    Where most of a part's shared ids have unrelated texts, the numbering merely collides: only
    equal texts are replaced, unless `replace`. The same holds for feedback. Row numbers are no
    ids: a part without ids replaces nothing.
    """
    if not parts:
        raise DataError("There is no corpus to merge.")
    return merge(parts, [part.document_keys() for part in parts], replace)[0]


def merge(parts: Sequence[Corpus], keys: Sequence[Keys], replace: bool) -> tuple[Corpus, Rows]:
    """The merged corpus, and which of all the rows it kept. `keys` tell equal documents."""
    whole = _spelt_alike(parts)
    all_keys = np.concatenate(keys).tolist()
    texts = whole.texts
    ids, replaced = list(whole.ids), set()
    holders: dict[str, list[int]] = defaultdict(list)
    """The rows of the earlier parts, by id."""
    stop = 0
    for part in parts:
        rows = range(stop, stop := stop + len(part))
        shared = [(old, row) for row in rows for old in holders.get(ids[row], ())[-1:]]
        by_id = part.has_ids and (replace or not part.is_feedback)
        if by_id and not replace and texts:
            by_id = not mostly_unrelated([(texts[old], texts[row]) for old, row in shared])
        elif by_id and not replace:
            by_id = sum(all_keys[old] == all_keys[row] for old, row in shared) >= len(shared) / 2
        renamed = 0
        for row in rows:
            if not part.has_ids:
                ids[row] = f"{part.name}:{ids[row]}"
            elif part.is_feedback:  # an id that comes again with another text is read as ID#2
                written = _REPEAT.sub("", ids[row])
                if any(all_keys[old] == all_keys[row] for old in holders.get(written, ())[-1:]):
                    ids[row] = written
            while olds := holders.get(ids[row]):
                if part.has_ids and (by_id or all_keys[olds[-1]] == all_keys[row]):
                    replaced.update(olds)
                    break
                first_try = part.has_ids and ids[row] == whole.ids[row]
                renamed += first_try
                ids[row] = f"{part.name}:{ids[row]}" if first_try else f"{ids[row]}+"
        for row in rows:
            holders[ids[row]].append(row)
        if renamed:
            note(
                f"{part.name}: {renamed:,} id(s) also belong to earlier documents with other "
                f"texts. Both are kept, these as {part.name}:ID; --replace keeps only these."
            )
    if replaced:
        note(f"{len(replaced)} earlier document(s) were replaced by later ones with the same id.")
    kept = np.setdiff1d(np.arange(len(ids)), list(replaced))
    merged = dataclasses.replace(whole, ids=ids, has_ids=True, is_feedback=False, cells=())
    return merged.take(kept), kept


def _spelt_alike(parts: Sequence[Corpus]) -> Corpus:
    """The parts as one. Folded labels take the spelling that is commonest in all of them."""
    known = {label for part in parts for label in set(part.label_names()) - part.numeric_labels}
    parts = [part.restore_zeros(known) for part in parts]
    first = set(parts[0].label_names())
    whole = concatenate([parts[0], *(part.restore_zeros(first) for part in parts[1:])])
    if whole.spellings is not None:
        return whole.respell(set(whole.label_names()) - set(whole.spellings))
    earlier: set[str] = set()
    for part in parts:
        warn_of_spellings(part.name, part.label_names(), earlier)
        earlier.update(part.label_names())
    return whole


def conform(corpus: Corpus, features: int | None, names: Sequence[str]) -> Corpus:
    """The corpus in the form that was trained on: texts, or so many ready features."""
    has = "ready features" if corpus.texts is None else "texts"
    needs = "texts" if features is None else "ready features"
    if has != needs:
        raise DataError(f"The model reads {needs}, but {corpus.name} has {has}.")
    if features is None:
        return corpus
    return dataclasses.replace(corpus, features=_fitted_to(corpus, features, names))


def _fitted_to(corpus: Corpus, width: int, names: Sequence[str]) -> Any:
    """Its features in `width` columns. They are taken by position, so any names must agree."""
    for at, (name, wanted) in enumerate(zip(corpus.feature_names, names, strict=False), 1):
        if name != wanted:
            raise DataError(
                f"Feature {at} of {corpus.name} is '{name}', where '{wanted}' is expected."
            )
    n, has = corpus.features.shape
    if has == width:
        return corpus.features
    if not sparse.issparse(corpus.features):
        raise DataError(f"{corpus.name} has {has} features, where {width} are expected.")
    resized = corpus.features.copy()  # a sparse file only reveals the columns that it uses
    resized.resize(n, width)
    return resized
