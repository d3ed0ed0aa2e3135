"""The `rank` combiner: a blend picks candidates, and trees shared by all labels judge them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from textcat_core import Context, DataError, MemberScores, Shortlist, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import as_indicator, run_chunks
from textcat_ensemble import candidates, label_statistics
from textcat_ensemble.blend import Blend, Floats, choose_floor
from textcat_ensemble.candidates import Candidates
from textcat_ensemble.false_claims import FalseClaims
from textcat_ensemble.forest import LARGEST, Forest
from textcat_ensemble.label_statistics import LabelStatistics
from textcat_ensemble.relatives import ancestors_of, relatives_shares
from textcat_ensemble.trees import grow
from textcat_ensemble.voting import TableCombiner, check_member_count

_MOST_PAIRS = 150_000
_CUT_PAIRS_PER_DOCUMENT = 30
"""Where that is more: among many labels, more of the true ones are long shots."""
_STATISTICS_FOLDS = 5
_CELLS_PER_CHUNK = 1 << 19
_LOG_ODDS = -60, 15
"""Within these bounds a float32 chance is neither 0 nor 1."""


@dataclass(kw_only=True)
class Rank(TableCombiner):
    trees: int = param(200, "boosting rounds; 0 leaves the logistic blend alone", min=0, max=10_000)
    leaves: int = param(24, "most leaves in a tree", min=2, max=1024)
    rate: float = param(0.07, "learning rate", above=0, max=1)

    default_decision: ClassVar[str] = "tuned:steady=true"
    state_version: ClassVar[int] = 2

    @property
    def cross_fits(self) -> int:
        """The blend alone is quick, and serves so few documents that half of them would mislead."""
        return 2 if self.trees else 5

    def fit(self, members: MemberScores, Y: Any, context: Context | None = None) -> Self:
        check_parameters(self)
        context = context or Context()
        shape = members.shortlists[0].shape
        Y = as_indicator(Y, rows=shape[0])
        if Y.shape != shape or not all(shape):
            raise DataError(f"rank cannot learn from scores of shape {shape} and labels {Y.shape}.")
        groups = np.arange(shape[0]) if context.groups is None else context.groups
        rng = np.random.default_rng(context.seed)
        if not (teaches := _teaches(Y, groups, context)).all() and teaches.any():
            members, Y, groups = members.take(np.flatnonzero(teaches)), Y[teaches], groups[teaches]
        lists = Shortlist.aligned(members.shortlists)
        self._blend = Blend.fit(lists, Y, rng) if teaches.any() else Blend.even(len(lists))
        log_odds = self._blend.log_odds(lists)
        most = max(_MOST_PAIRS, _CUT_PAIRS_PER_DOCUMENT * Y.shape[0] * log_odds.is_cut)
        self._floor = choose_floor(log_odds, Y, most)
        pairs = Candidates.of(log_odds, self._floor)
        claims = FalseClaims.of_documents(members.shortlists, Y) if log_odds.is_cut else None

        def count_claims(shares: Floats) -> FalseClaims | None:
            return FalseClaims.count(claims, shares, Y, context) if claims else None

        # The trees learn from counts that lack a fold, so new documents get counts of that size.
        share = 1 - 1 / _STATISTICS_FOLDS
        self._statistics = LabelStatistics.count(pairs, Y).scaled(share)
        self._claims = count_claims(np.full(Y.shape[0], share, np.float32))
        self._ancestors = ancestors_of(context.labels, Y.shape[1])
        self._forest = Forest.parse([])
        if not (self.trees and teaches.any()):
            return self

        distinct, group = np.unique(groups, return_inverse=True)
        folds = rng.permutation(len(distinct))[group] % _STATISTICS_FOLDS
        X = np.zeros((len(pairs.rows), len(self._directions)), np.float32)

        def fill(fold: int, _: int) -> None:
            if (held := folds == fold).any() and not held.all():
                statistics = LabelStatistics.count(pairs.take(~held), Y[~held])
                counted = statistics, count_claims((~held).astype(np.float32))
                own = pairs.take(held), [each[held] for each in lists], members.lengths[held]
                X[held[pairs.rows]] = self._features(*own, *counted)

        run_chunks(fill, _STATISTICS_FOLDS, size=1, threads=context.threads)
        truth = pairs.pick(Y) > 0
        boosters = grow(
            X,
            truth,
            pairs.log_odds,
            trees=self.trees,
            leaves=self.leaves,
            rate=self.rate,
            seed=context.seed,
            threads=context.threads,
            directions=self._directions,
        )
        self._forest = Forest.parse(boosters)
        return self

    def combined(self, members: MemberScores, context: Context) -> Shortlist:
        check_fitted(self, "_forest")
        check_member_count(members, len(self._blend.weights))
        lists = Shortlist.aligned(members.shortlists)
        (documents, labels), width = lists[0].shape, lists[0].values.shape[1]
        if labels < (fitted := self._statistics.totals.shape[1]):
            raise DataError(f"rank was fitted on {fitted} labels; got {labels}.")
        known = self._statistics.widened(labels)
        combined = np.empty((documents, width), dtype=np.float32)

        def judge(start: int, stop: int) -> None:
            part = [each[start:stop] for each in lists]
            log_odds = self._blend.log_odds(part)
            pairs, values = Candidates.of(log_odds, self._floor), log_odds.values
            X = self._features(pairs, part, members.lengths[start:stop], known, self._claims)
            values[pairs.rows, pairs.places] += self._forest.predict(X)
            combined[start:stop] = expit(values.clip(*_LOG_ODDS)) * (values > -np.inf)

        size = max(1, _CELLS_PER_CHUNK // width)
        run_chunks(judge, documents, size=size, threads=context.threads)
        return lists[0].with_values(combined)

    def _features(
        self,
        pairs: Candidates,
        lists: list[Shortlist],
        lengths: NDArray[np.int64],
        statistics: LabelStatistics,
        claims: FalseClaims | None,
    ) -> Floats:
        """Pairs × features."""
        of_labels = list(statistics.features(pairs))
        columns = [*pairs.features(lists, lengths, self._floor), *of_labels]
        columns += claims.features(pairs, of_labels[0]) if claims else ()
        columns += relatives_shares(pairs, self._ancestors)
        return np.stack(columns, axis=1, dtype=np.float32)

    @property
    def _directions(self) -> list[int]:
        of_claims = self._claims.directions if self._claims else []
        own = candidates.FEATURES + candidates.FEATURES_PER_MEMBER * len(self._blend.weights)
        counted = [*label_statistics.DIRECTIONS, *of_claims]
        return [*[0] * own, *counted, *[0] * len(self._ancestors)]

    def get_state(self) -> dict[str, Any]:
        parts = {"blend": self._blend, "habits": self._statistics, "forest": self._forest}
        state: dict[str, Any] = {
            key: {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}  # type: ignore[arg-type]
            for key, part in parts.items()
        }
        facts = {"facts": self._claims.table} if self._claims else {}
        return state | facts | {"floor": self._floor, "ancestors": self._ancestors}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._blend = Blend.checked(state["blend"])
            statistics = state["habits"] | ({"pair_prior": 0.1} if version == 1 else {})
            self._statistics = LabelStatistics.checked(statistics)
            self._floor = float(state["floor"])
            if not abs(self._floor) < LARGEST:
                raise DataError(f"Its floor is {self._floor}.")
            members, labels = len(self._blend.weights), self._statistics.totals.shape[1]
            self._claims = FalseClaims.checked(state, members, labels) if "facts" in state else None
            self._ancestors = ancestors_of(None, labels)
            if version > 1:
                self._ancestors = saved_array(state, "ancestors", np.int32, (None, labels))
            self._forest = Forest.checked(state["forest"], len(self._directions))


def _teaches(Y: sparse.csr_matrix, groups: NDArray[Any], context: Context) -> NDArray[np.bool_]:
    """All documents but those whose labels each have several documents, all in this one group.

    The members scored such a document without ever having seen its labels, and only because of
    the split. Where each label has one template, it would teach that the members are always wrong.
    """
    _, group = np.unique(groups, return_inverse=True)
    counts = Y.getnnz(axis=0) if context.label_frequencies is None else context.label_frequencies
    in_one_group = (sparse.csr_matrix((np.ones(len(group)), (group, range(len(group))))) @ Y).max(0)
    is_hidden = (in_one_group.toarray().ravel() == counts) & (counts > 1)
    return (Y @ ~is_hidden > 0) | (Y.getnnz(axis=1) == 0)
