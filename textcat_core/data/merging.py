"""Several corpora as one, and a corpus in the form of another."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.compute import as_csr
from textcat_core.data.corpus import Corpus
from textcat_core.data.identity import Keys
from textcat_core.data.labels import LabelMap, LabelTable
from textcat_core.errors import DataError, note, some
from textcat_core.splits import Rows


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
    return dataclasses.replace(
        first,
        written_labels=_joined(parts, "written_labels", ()),
        fixed_spellings=frozenset().union(*(part.fixed_spellings for part in parts)),
        folds_accents=any(part.folds_accents for part in parts),
        label_map=_joined_maps([part.label_map for part in parts if part.label_map]),
        texts=None if first.texts is None else [t for part in parts for t in part.texts or ()],
        features=features,
        labels=[labels for part in parts for labels in part.labels],
        ids=[id_ for part in parts for id_ in part.ids],
        original_ids={new: old for part in parts for new, old in part.original_ids.items()},
        blanks=_joined(parts, "blanks", False),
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


def _joined_maps(maps: Sequence[LabelMap]) -> LabelMap | None:
    """Each file's copy of a map has the labels that it met and the map lacks."""
    if not maps:
        return None
    targets = {old: new for each in maps for old, new in each.targets.items()}
    return dataclasses.replace(maps[-1], targets=targets)


def merge_corpora(parts: Sequence[Corpus], *, replace: bool = False) -> Corpus:
    """One corpus, in which a document replaces an earlier part's of the same id and text.

    With `replace`, the same id is enough. Row numbers are no ids: a part without ids replaces
    nothing. Nor does a document whose labels are blank.
    """
    if not parts:
        raise DataError("There is no corpus to merge.")
    return merge(parts, [part.document_keys() for part in parts], replace)[0]


def merge(parts: Sequence[Corpus], keys: Sequence[Keys], replace: bool) -> tuple[Corpus, Rows]:
    """The merged corpus, and which of all the rows it kept. `keys` tell equal documents."""
    whole = _spelt_alike(parts)
    ids, written = list(whole.ids), list(whole.ids)
    key = np.concatenate(keys).tolist()
    by_id: dict[str, list[int]] = defaultdict(list)
    by_id_and_text: dict[tuple[str, int], list[int]] = defaultdict(list)
    taken: set[str] = set()
    replaced: set[int] = set()
    stop = 0
    for part in parts:
        rows = range(stop, stop := stop + len(part))
        heirs = {}  # the rows that take the place of an equal document, with its id
        for row in rows:
            ids[row] = ids[row] if part.has_ids else f"{part.name}:{ids[row]}"
            written[row] = part.original_ids.get(ids[row], ids[row])
        replacing = [r for r in rows if part.has_ids and not (whole.blanks and whole.blanks[r])]
        for row in replacing:
            names = written[row], ids[row], f"{part.name}:{ids[row]}"
            olds = {old for name in names for old in by_id_and_text.pop((name, key[row]), ())}
            if olds := olds - replaced:
                heirs[row] = ids[min(olds)]
            replaced |= olds
        for row in replacing if replace else ():
            olds = set(by_id.pop(written[row], ())) - replaced
            taken -= {ids[old] for old in olds}
            replaced |= olds
        clashing = [row for row in rows if row not in heirs and ids[row] in taken]
        for row in clashing:
            ids[row] = f"{part.name}:{ids[row]}" if part.has_ids else ids[row]
            while ids[row] in taken:
                ids[row] += "+"
        for row in rows:
            ids[row] = heirs.get(row, ids[row])
            taken.add(ids[row])
            by_id[written[row]].append(row)
            for name in {written[row], ids[row]}:
                by_id_and_text[name, key[row]].append(row)
        if clashing and part.has_ids:
            note(
                f"{part.name}: {len(clashing):,} id(s) also belong to earlier documents with other "
                f"texts. Both are kept, these as {part.name}:ID; --replace keeps only these."
            )
    if replaced:
        same = "id" if replace else "id and text"
        note(
            f"{len(replaced):,} earlier document(s) were replaced by later ones of the same {same}."
        )
    kept = np.setdiff1d(np.arange(len(ids)), list(replaced))
    original = {ids[row]: written[row] for row in kept.tolist() if ids[row] != written[row]}
    merged = dataclasses.replace(whole, ids=ids, original_ids=original, has_ids=True, cells=())
    return merged.take(kept), kept


def _spelt_alike(parts: Sequence[Corpus]) -> Corpus:
    """The parts as one. Labels take the spelling that is commonest in all of them."""
    known = {label for part in parts for label in set(part.label_names()) - part.numeric_labels}
    parts = [part.restore_zeros(known) for part in parts]
    first = set(parts[0].label_names())
    whole = concatenate([parts[0], *(part.restore_zeros(first) for part in parts[1:])])
    return whole.respell()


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
