"""The words of the label table that lie behind a suggestion."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.context import Features
from textcat_core.model.documents import preprocess
from textcat_core.model.members import featurize
from textcat_core.model.model import Model
from textcat_core.model.runner import Runner

_VECTORS = "sparse", "dense"
_PAIRS_AT_ONCE = 1 << 14


def nearest_quotes(
    model: Model, features: list[Features], pairs: NDArray[np.intp], runner: Runner
) -> list[str | None]:
    """For each (document, label): the label's title, synonym or passage of notes that is most like
    the document, by the sum of the cosines in the members' features. None if none is like it."""
    labels, wanted = model.labels, set(pairs[:, 1].tolist())
    titles = [(at, labels.table.titles.get(labels.names[at], "")) for at in sorted(wanted)]
    notes = labels.notes if any(member.config.notes for member in model.members) else []
    quotes = [(at, text) for at, text in [*titles, *labels.synonyms, *notes] if at in wanted]
    if not (quotes := [(at, text) for at, text in quotes if text]):
        return [None] * len(pairs)
    owners, texts = zip(*quotes, strict=True)
    places = owners, range(len(owners))
    of_label = sparse.csr_matrix((np.ones(len(owners)), places), (len(labels), len(owners)))
    pair, quote = of_label[pairs[:, 1]].nonzero()
    preprocessed, likeness = preprocess(model.chains, texts), np.zeros(len(pair))
    readers = {m.config.feature_key: (m, X) for m, X in zip(model.members, features, strict=True)}
    for member, X in readers.values():
        if member.rep and member.config.titles and member.rep.abilities.output in _VECTORS:
            own = featurize(member.rep, preprocessed[member.config.pre], model.context(runner))
            likeness += _cosines(X, pairs[pair, 0], own, quote)
    found: list[str | None] = [None] * len(pairs)
    for at in np.lexsort((-quote, likeness))[np.count_nonzero(likeness <= 0) :].tolist():
        found[pair[at]] = texts[quote[at]]
    return found


def _cosines(
    A: Features, left: NDArray[np.intp], B: Features, right: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Of the rows `left` of one matrix with the rows `right` of the other."""
    a, b = sparse.csr_matrix(A, dtype=np.float32), sparse.csr_matrix(B, dtype=np.float32)
    cuts = np.arange(_PAIRS_AT_ONCE, len(left), _PAIRS_AT_ONCE)
    chunks = zip(np.split(left, cuts), np.split(right, cuts), strict=True)
    products = np.concatenate([a[i].multiply(b[j]).sum(axis=1).A1 for i, j in chunks])
    squares = a.power(2).sum(axis=1).A1[left] * b.power(2).sum(axis=1).A1[right]
    return np.asarray(products / np.sqrt(squares.clip(min=1e-12)), np.float64)
