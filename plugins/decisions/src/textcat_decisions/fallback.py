"""A coarser label when no label is sure enough: the deepest ancestor that is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import LabelSpace, Prediction, Shortlist
from textcat_decisions.evidence import Floats, logit, score_profile
from textcat_decisions.promise import HeldOut, Mask, Promise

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
        held: HeldOut,
    ) -> Self:
        """Each level is calibrated on the documents that the deeper ones `left`."""
        sharpness = max(_SHARPNESS, key=lambda power: _likelihood(prediction, Y, power))
        shares, levels = _shares(prediction, sharpness), []
        rows, true = Y.nonzero()
        for _, above in reversed(list(_ancestors(labels))):
            best, evidence = _best(prediction, shares, above)
            right = np.bincount(rows, above[true] == best[rows], len(best)) > 0
            promise, coded, _ = Promise.fit(evidence, right, left, target, held)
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

    def choose(
        self, prediction: Prediction, labels: LabelSpace, doubt: Floats
    ) -> list[dict[str, Any] | None]:
        found: list[dict[str, Any] | None] = [None] * prediction.shape[0]
        shares = _shares(prediction, self.sharpness)
        # A table that `learn` was given may have more levels than were calibrated.
        levels = zip(self.levels, _ancestors(labels), strict=False)
        for level, (promise, (names, above)) in enumerate(levels, 1):
            if promise.cutoff is not None:
                best, evidence = _best(prediction, shares, above)
                confidence = promise.confidence(evidence, doubt)
                for row in np.flatnonzero(confidence >= promise.cutoff):
                    label, chance = names[best[row]], float(confidence[row])
                    found[row] = {"label": label, "level": level, "confidence": chance}
        return found


def _ancestors(labels: LabelSpace) -> Iterator[tuple[list[str], NDArray[np.intp]]]:
    """For each level from the top: its parents, and the number of each label's, or -1."""
    parents = set(labels.table.parents.values())
    for level in range(max(map(len, labels.lineages)) - 1):
        found = {
            row: line[level]
            for row, line in enumerate(labels.lineages)
            if len(line) > level and line[level] in parents
        }
        above = np.full(len(labels), -1)
        names, above[list(found)] = np.unique(list(found.values()), return_inverse=True)
        yield names.tolist(), above


def _shares(prediction: Prediction, sharpness: float) -> Shortlist:
    scores = prediction.shortlist.values.astype(np.float64)
    odds = (scores / (1 - scores).clip(min=1e-4)) ** sharpness
    return prediction.shortlist.with_values(odds / odds.sum(1, keepdims=True).clip(min=1e-300))


def _likelihood(prediction: Prediction, Y: sparse.csr_matrix, sharpness: float) -> float:
    some = slice(0, None, 1 + Y.shape[0] // 1000)
    shares = _shares(prediction.take(some), sharpness)
    return float(np.log(shares.at(*Y[some].nonzero()) + 1e-4).sum())


def _best(
    prediction: Prediction, shares: Shortlist, above: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Floats]:
    """Each document's likeliest parent, and what speaks for it."""
    parents, rows = shares.merged(above, np.add), np.arange(len(shares))
    summed = parents.values
    place = summed.argmax(axis=1)
    best, share = parents.label_table[rows, place], summed[rows, place]
    summed[rows, place] = 0
    under = prediction.shortlist.values * (shares.spread(above) == best[:, None])
    strongest, total = under.max(axis=1), under.sum(axis=1, dtype=np.float64)
    own = [share, logit(share), logit(summed.max(axis=1)), logit(strongest), np.log(total + 1e-4)]
    return best, np.column_stack([*own, score_profile(prediction, 1)])
