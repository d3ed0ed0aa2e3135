"""Applying rulings: to the scores before the decision, and to the labels and verdicts after it."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from textcat_core.compute import as_indicator
from textcat_core.contracts.prediction import Prediction
from textcat_core.contracts.ruling import Ruling, Rulings
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.data.labels import LabelSpace

_BELOW_GIVEN = 0.999
_STEP = 2.0**-24
"""The least between two scores near 1. It keeps given labels in their order."""


def overrule_scores(scores: Shortlist, rulings: Rulings, labels: LabelSpace) -> Shortlist:
    """A forbidden label scores 0, and a given one 1, ahead of all others."""
    given, forbidden = _given(rulings, labels), _forbidden(rulings, labels)
    if not given.nnz + forbidden.nnz:
        return scores
    values, has_given = scores.values.copy(), np.diff(given.indptr) > 0
    places = scores.places(forbidden.row, forbidden.col)
    values[forbidden.row[places >= 0], places[places >= 0]] = 0
    values[has_given] = np.minimum(values[has_given], _BELOW_GIVEN)
    if scores.is_cut:  # a given label may have had no place
        return Shortlist.of(scores.matrix(values).maximum(given), values.shape[1])
    values[given.tocoo().coords] = given.data
    return scores.with_values(values)


def overrule_sets(prediction: Prediction, labels: LabelSpace) -> Prediction:
    """Whatever the decision made of the scores, the label sets obey the rulings."""
    if (rulings := prediction.rulings) is None:
        return prediction
    is_open = np.array([not (each and each.is_complete) for each in rulings.tolist()], dtype=bool)
    own = as_indicator(prediction.sets.multiply(is_open[:, None]))
    allowed = own > _forbidden(rulings, labels).tocsr()
    return prediction.with_sets(allowed + (_given(rulings, labels) > 0))


def overrule_verdicts(prediction: Prediction, accept_on: str) -> Prediction:
    """With a confidence: what a ruling settles is accepted, and what it sends to review is not."""
    if prediction.rulings is None or prediction.confidence is None:
        return prediction
    names = "confidence", "accepted", "reasons", "fallbacks"
    confidence, accepted, reasons, fallbacks = (getattr(prediction, n).copy() for n in names)
    for row, ruling in enumerate(prediction.rulings.tolist()):
        if ruling and (status := ruling.status(accept_on)):
            accepted[row], reasons[row], fallbacks[row] = status == "accept", ruling.reason, None
            confidence[row] = 1.0 if status == "accept" else confidence[row]
    return prediction.replace(
        confidence=confidence, accepted=accepted, reasons=reasons, fallbacks=fallbacks
    )


def _given(rulings: Rulings, labels: LabelSpace) -> sparse.csr_matrix:
    def scores(ruling: Ruling) -> Iterable[tuple[int, float]]:
        return ((labels.columns[label], 1 - _STEP * at) for at, label in enumerate(ruling.given))

    return _matrix(rulings, len(labels), scores).tocsr()


def _forbidden(rulings: Rulings, labels: LabelSpace) -> sparse.coo_matrix:
    def marks(ruling: Ruling) -> Iterable[tuple[int, float]]:
        return ((at, 1) for code in ruling.forbidden for at in labels.under.get(code, ()))

    return _matrix(rulings, len(labels), marks)


def _matrix(
    rulings: Rulings, width: int, entries: Callable[[Ruling], Iterable[tuple[int, float]]]
) -> sparse.coo_matrix:
    """Documents × labels, from each ruling's (column, value) pairs."""
    listed = enumerate(rulings.tolist())
    cells = [(row, *entry) for row, ruling in listed if ruling for entry in entries(ruling)]
    rows, columns, values = zip(*cells, strict=True) if cells else ((), (), ())
    return sparse.coo_matrix((values, (rows, columns)), (len(rulings), width), np.float32)
