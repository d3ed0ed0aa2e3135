"""A coarser label when no label is sure enough: the deepest ancestor that is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import LabelSpace, Prediction
from textcat_decisions.evidence import Floats, logit, score_profile
from textcat_decisions.promise import Mask, Promise

_SHARPNESS = 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0


@dataclass(frozen=True, eq=False)
class Fallback:
    sharpness: float
    """A label's share of the belief is in proportion to its odds to this power."""
    levels: list[Promise]
    """From the top level down."""

    @classmethod
    def fit(
        cls,
        prediction: Prediction,
        Y: sparse.csr_matrix,
        labels: LabelSpace,
        left: Mask,
        target: float,
        fold: NDArray[np.intp],
    ) -> Self:
        """Each level is calibrated on the documents that the deeper ones `left`."""
        sharpness = max(_SHARPNESS, key=lambda power: _likelihood(prediction, Y, power))
        shares, levels = _shares(prediction, sharpness), []
        for _, below in reversed(list(_ancestors(labels))):
            best, evidence = _best(prediction, shares, below)
            right = np.asarray((Y @ below)[np.arange(len(best)), best]).ravel() > 0
            promise, coded = Promise.fit(evidence, right, left, target, fold)
            levels.append(promise)
            left = left & ~coded
        return cls(sharpness, levels[::-1])

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        if not 0 < (sharpness := float(state["sharpness"])) <= max(_SHARPNESS):
            raise ValueError(f"the sharpness cannot be {sharpness}")
        return cls(sharpness, list(map(Promise.checked, state["levels"])))

    def state(self) -> dict[str, Any]:
        return {"sharpness": self.sharpness, "levels": [vars(level) for level in self.levels]}

    def choose(self, prediction: Prediction, labels: LabelSpace) -> list[dict[str, Any] | None]:
        found: list[dict[str, Any] | None] = [None] * len(prediction.scores)
        shares = _shares(prediction, self.sharpness)
        # A table that `learn` was given may have more levels than were calibrated.
        levels = zip(self.levels, _ancestors(labels), strict=False)
        for level, (promise, (names, below)) in enumerate(levels, 1):
            if promise.cutoff is not None:
                best, evidence = _best(prediction, shares, below)
                confidence = promise.confidence(evidence)
                for row in np.flatnonzero(confidence >= promise.cutoff):
                    label, chance = names[best[row]], float(confidence[row])
                    found[row] = {"label": label, "level": level, "confidence": chance}
        return found


def _ancestors(labels: LabelSpace) -> Iterator[tuple[list[str], sparse.csr_matrix]]:
    """For each level from the top: its parents, and labels × parents for what lies under them."""
    parents = set(labels.table.parents.values())
    for level in range(max(map(len, labels.lineages)) - 1):
        above = {
            row: line[level]
            for row, line in enumerate(labels.lineages)
            if len(line) > level and line[level] in parents
        }
        names, columns = np.unique(list(above.values()), return_inverse=True)
        entries = np.ones(len(above)), (list(above), columns)
        yield names.tolist(), sparse.csr_matrix(entries, (len(labels), len(names)))


def _shares(prediction: Prediction, sharpness: float) -> Floats:
    scores = prediction.scores.astype(np.float64)
    odds = (scores / (1 - scores).clip(min=1e-4)) ** sharpness
    return odds / odds.sum(axis=1, keepdims=True).clip(min=1e-300)


def _likelihood(prediction: Prediction, Y: sparse.csr_matrix, sharpness: float) -> float:
    some = slice(0, None, 1 + Y.shape[0] // 1000)
    return float(np.log(_shares(prediction.take(some), sharpness)[Y[some].nonzero()] + 1e-4).sum())


def _best(
    prediction: Prediction, shares: Floats, below: sparse.csr_matrix
) -> tuple[NDArray[np.intp], Floats]:
    """Each document's likeliest parent, and what speaks for it."""
    summed, rows = shares @ below, np.arange(len(shares))
    best = summed.argmax(axis=1)
    share = summed[rows, best]
    summed[rows, best] = 0
    under = below.T.tocsr()[best].multiply(prediction.scores).tocsr()
    strongest = under.max(axis=1).toarray().ravel()
    total = np.asarray(under.sum(axis=1)).ravel()
    own = [share, logit(share), logit(summed.max(axis=1)), logit(strongest), np.log(total + 1e-4)]
    return best, np.column_stack([*own, score_profile(prediction, 1)])
