"""The `rank` combiner: a blend picks candidates, and trees shared by all labels judge them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from textcat_core import Context, DataError, MemberScores, check_parameters, param
from textcat_core.checks import check_fitted, reading_state
from textcat_core.compute import as_indicator, run_chunks
from textcat_ensemble import candidates, habits
from textcat_ensemble.blend import Blend, Floats, choose_floor
from textcat_ensemble.candidates import Candidates
from textcat_ensemble.habits import Habits
from textcat_ensemble.trees import LARGEST, Forest, grow
from textcat_ensemble.voting import check_member_count

_MOST_PAIRS = 150_000
_HABIT_FOLDS = 5
_CELLS_PER_CHUNK = 1 << 19
_LOG_ODDS = -60, 15
"""Within these bounds a float32 chance is neither 0 nor 1."""


@dataclass(kw_only=True)
class Rank:
    trees: int = param(200, "boosting rounds; 0 leaves the logistic blend alone", min=0, max=10_000)
    leaves: int = param(24, "most leaves in a tree", min=2, max=1024)
    rate: float = param(0.07, "learning rate", above=0, max=1)

    state_version: ClassVar[int] = 1

    def fit(self, members: MemberScores, Y: Any, context: Context | None = None) -> Self:
        check_parameters(self)
        context = context or Context()
        shape = members.scores[0].shape
        Y = as_indicator(Y, rows=shape[0])
        if Y.shape != shape or not all(shape):
            raise DataError(f"rank cannot learn from scores of shape {shape} and labels {Y.shape}.")
        rng = np.random.default_rng(context.seed)
        self._blend = Blend.fit(members.scores, Y, rng)
        log_odds = self._blend.log_odds(members.scores)
        self._floor = choose_floor(log_odds, Y, _MOST_PAIRS)
        pairs = Candidates.of(log_odds, self._floor)
        self._habits = Habits.count(pairs, Y)
        models = []
        if self.trees:
            groups = np.arange(shape[0]) if context.groups is None else context.groups
            unseen = _unseen_habits(pairs, Y, groups, rng, context.threads)
            models = grow(
                _table(pairs.features(members, self._floor), unseen),
                pairs.pick(Y) > 0,
                pairs.log_odds,
                trees=self.trees,
                leaves=self.leaves,
                rate=self.rate,
                seed=context.seed,
                threads=context.threads,
            )
        self._forest = Forest.parse(models)
        return self

    def combine(self, members: MemberScores, context: Context | None = None) -> Floats:
        check_fitted(self, "_forest")
        check_member_count(members, len(self._blend.weights))
        documents, labels = members.scores[0].shape
        if labels < (fitted := self._habits.totals.shape[1]):
            raise DataError(f"rank was fitted on {fitted} labels; got {labels}.")
        known = self._habits.widened(labels)
        combined = np.empty((documents, labels), dtype=np.float32)

        def judge(start: int, stop: int) -> None:
            part = members.take(np.arange(start, stop))
            log_odds = self._blend.log_odds(part.scores)
            pairs = Candidates.of(log_odds, self._floor)
            X = _table(pairs.features(part, self._floor), known.features(pairs))
            log_odds[pairs.rows, pairs.labels] += self._forest.predict(X)
            combined[start:stop] = expit(log_odds.clip(*_LOG_ODDS))

        size, threads = max(1, _CELLS_PER_CHUNK // labels), (context or Context()).threads
        run_chunks(judge, documents, size=size, threads=threads)
        return combined

    def get_state(self) -> dict[str, Any]:
        parts = {"blend": self._blend, "habits": self._habits, "forest": self._forest}
        return {key: dict(vars(part)) for key, part in parts.items()} | {"floor": self._floor}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._blend = Blend.checked(state["blend"])
            self._habits = Habits.checked(state["habits"])
            self._floor = float(state["floor"])
            if not abs(self._floor) < LARGEST:
                raise DataError(f"Its floor is {self._floor}.")
            own = candidates.FEATURES + candidates.FEATURES_PER_MEMBER * len(self._blend.weights)
            self._forest = Forest.checked(state["forest"], own + habits.FEATURES)


def _unseen_habits(
    pairs: Candidates, Y: sparse.csr_matrix, groups: Any, rng: np.random.Generator, threads: int
) -> Floats:
    """Features × pairs, each counted without its own document, whose labels it would give away."""
    distinct, group = np.unique(groups, return_inverse=True)
    folds = rng.permutation(len(distinct))[group] % _HABIT_FOLDS
    features = np.zeros((habits.FEATURES, len(pairs.rows)), dtype=np.float32)

    def fill(fold: int, _: int) -> None:
        held = folds == fold
        if held.any() and not held.all():
            counted = Habits.count(pairs.take(~held), Y[~held])
            features[:, held[pairs.rows]] = list(counted.features(pairs.take(held)))

    run_chunks(fill, _HABIT_FOLDS, size=1, threads=threads)
    return features


def _table(*groups: Iterable[Any]) -> Floats:
    return np.stack([column for group in groups for column in group], axis=1, dtype=np.float32)
