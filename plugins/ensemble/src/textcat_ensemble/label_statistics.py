"""Per-label counts that `rank` uses as features: frequency, co-occurrence and the blend's errors.

In training they are counted on other folds. That alone does not hide the truth: in a sample of
about ten examples a label, a label that is short of its ten elsewhere has one here. Such a leak
always runs backwards, so every feature rises with the label's count or ignores it, and the trees
may only raise a label's chance with a feature.
"""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat_core import DataError
from textcat_core.checks import saved_array, saved_matrix
from textcat_core.compute import as_csr
from textcat_ensemble.blend import Floats
from textcat_ensemble.candidates import Candidates
from textcat_ensemble.forest import LARGEST

DIRECTIONS = [1] * 11
_LIKELY = 0.1
"""The chance from which a label counts as company for a document's other candidates."""


@dataclass(frozen=True, eq=False)
class LabelStatistics:
    """Sums over documents. The matrices are labels × labels."""

    totals: Floats
    """For each label: true documents, then the blend's errors, their variance, and its chances."""
    together: sparse.csr_matrix
    """Documents that have both labels; the diagonal is empty."""
    errors: sparse.csr_matrix
    """The blend's errors on the column's label, where the row's label was likely."""
    variances: sparse.csr_matrix
    pair_prior: float = 0.0
    """Added to a count of pairs. Above 0, as in state version 1, it shows the labels' counts."""

    @classmethod
    def count(cls, candidates: Candidates, Y: sparse.csr_matrix) -> Self:
        p = candidates.chances
        errors = candidates.matrix(candidates.pick(Y) - p)
        variances = candidates.matrix(p * (1 - p))
        summed = Y, errors, variances, candidates.matrix(p)
        totals = np.array([np.asarray(matrix.sum(axis=0)).ravel() for matrix in summed])
        likely = _likely(candidates).T.tocsr()
        pairs = Y.T @ Y - sparse.diags(totals[0]), likely @ errors, likely @ variances
        return cls(totals.astype(np.float32), *map(as_csr, pairs))

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        totals = saved_array(state, "totals", np.float32, (4, None), below=LARGEST)
        together, errors, variances = (
            saved_matrix(state, key, np.float32, (totals.shape[1],) * 2)
            for key in ("together", "errors", "variances")
        )
        if any((values < 0).any() for values in (totals[[0, 2, 3]], together.data, variances.data)):
            raise DataError("A count or a variance is negative.")
        return cls(totals, together, errors, variances, float(state["pair_prior"]))

    def scaled(self, share: float) -> Self:
        """As if only that share of the documents had been counted."""
        sums = self.totals, self.together, self.errors, self.variances
        totals, together, errors, variances = (each * np.float32(share) for each in sums)
        return type(self)(totals, together, errors, variances)

    def widened(self, labels: int) -> Self:
        """With more labels, of which nothing is known."""
        if labels == self.totals.shape[1]:
            return self
        matrices = [matrix.copy() for matrix in (self.together, self.errors, self.variances)]
        for matrix in matrices:
            matrix.resize(labels, labels)
        totals = np.pad(self.totals, [(0, 0), (0, labels - self.totals.shape[1])])
        together, errors, variances = matrices
        return type(self)(totals, together, errors, variances, self.pair_prior)

    def features(self, candidates: Candidates) -> Iterator[Any]:
        """The constants smooth each ratio, so that a rare label says little."""
        labels = candidates.labels
        true, errors, variances, expected = self.totals[:, labels]
        yield true
        yield errors / (variances + 2)
        yield (true + 1) / (expected + 1)
        yield self._companions[labels] / (true + 1)

        likely, product = _likely(candidates), candidates.pick_product
        own = candidates.pick(likely)
        company = candidates.total(own) - own + _LIKELY
        rarely = likely.copy()
        rarely.data *= 1 / (self.totals[0, likely.indices] + 2)
        follows = product(rarely, self.together)
        implies = product(likely, self.together) / (true + 2)
        yield from (follows, follows / company, implies, implies / company)
        yield product(likely, self.errors) / (product(likely, self.variances) + 1)

        is_top = np.arange(len(labels)) == (first := candidates.starts[candidates.rows])
        tops = candidates.matrix(is_top)
        tops.eliminate_zeros()
        with_top = product(tops, self.together) + self.pair_prior
        yield np.where(is_top, -1, with_top / (true[first] + 2))
        yield np.where(is_top, -1, with_top / (true + 2))

    @functools.cached_property
    def _companions(self) -> Floats:
        return np.asarray(self.together.sum(axis=1)).ravel()


def _likely(candidates: Candidates) -> sparse.csr_matrix:
    chances = candidates.chances
    matrix = candidates.matrix(chances * (chances >= _LIKELY))
    matrix.eliminate_zeros()
    return matrix
