"""The `rank` combiner: a blend picks candidates, and trees shared by all labels judge them."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from textcat_core import Context, DataError, MemberScores, Shortlist, check_parameters, param
from textcat_core.checks import check_fitted, reading_state
from textcat_core.compute import as_indicator, run_chunks
from textcat_ensemble import candidates, habits
from textcat_ensemble.blend import Blend, Floats, choose_floor
from textcat_ensemble.candidates import Candidates
from textcat_ensemble.facts import Facts
from textcat_ensemble.habits import Habits
from textcat_ensemble.trees import LARGEST, Forest, grow, is_worth_thinning
from textcat_ensemble.voting import TableCombiner, check_member_count

_MOST_PAIRS = 150_000
_CUT_PAIRS_PER_DOCUMENT = 30
"""Where that is more: among many labels, more of the true ones are long shots."""
_HABIT_FOLDS = 5
_FULL_SHARE = 0.2
_FEWEST_FULL = 5
"""Fewer labels with one count may just go together."""
_CELLS_PER_CHUNK = 1 << 19
_LOG_ODDS = -60, 15
"""Within these bounds a float32 chance is neither 0 nor 1."""


@dataclass(kw_only=True)
class Rank(TableCombiner):
    trees: int = param(200, "boosting rounds; 0 leaves the logistic blend alone", min=0, max=10_000)
    leaves: int = param(24, "most leaves in a tree", min=2, max=1024)
    rate: float = param(0.07, "learning rate", above=0, max=1)

    state_version: ClassVar[int] = 1

    def fit(self, members: MemberScores, Y: Any, context: Context | None = None) -> Self:
        check_parameters(self)
        context = context or Context()
        shape = members.shortlists[0].shape
        Y = as_indicator(Y, rows=shape[0])
        if Y.shape != shape or not all(shape):
            raise DataError(f"rank cannot learn from scores of shape {shape} and labels {Y.shape}.")
        rng, lists = np.random.default_rng(context.seed), Shortlist.aligned(members.shortlists)
        self._blend = Blend.fit(lists, Y, rng)
        log_odds = self._blend.log_odds(lists)
        most = max(_MOST_PAIRS, _CUT_PAIRS_PER_DOCUMENT * shape[0] * log_odds.is_cut)
        self._floor = choose_floor(log_odds, Y, most)
        pairs = Candidates.of(log_odds, self._floor)
        self._habits = Habits.count(pairs, Y)
        self._facts = Facts.count(members.shortlists, Y, context) if log_odds.is_cut else None
        models = []
        if self.trees:
            unseen = _unseen_habits(pairs, Y, rng, context)
            truth = pairs.pick(Y) > 0
            models = grow(
                self._table(pairs, lists, members.lengths, unseen, is_counted=True),
                truth,
                pairs.log_odds,
                trees=self.trees,
                leaves=self.leaves,
                rate=self.rate,
                seed=context.seed,
                threads=context.threads,
                thin=is_worth_thinning(truth, log_odds.is_cut),
            )
        self._forest = Forest.parse(models)
        return self

    def combined(self, members: MemberScores, context: Context) -> Shortlist:
        check_fitted(self, "_forest")
        check_member_count(members, len(self._blend.weights))
        lists = Shortlist.aligned(members.shortlists)
        (documents, labels), width = lists[0].shape, lists[0].values.shape[1]
        if labels < (fitted := self._habits.totals.shape[1]):
            raise DataError(f"rank was fitted on {fitted} labels; got {labels}.")
        known = self._habits.widened(labels)
        combined = np.empty((documents, width), dtype=np.float32)

        def judge(start: int, stop: int) -> None:
            part = [each[start:stop] for each in lists]
            log_odds = self._blend.log_odds(part)
            pairs, values = Candidates.of(log_odds, self._floor), log_odds.values
            X = self._table(pairs, part, members.lengths[start:stop], known.features(pairs))
            values[pairs.rows, pairs.places] += self._forest.predict(X)
            combined[start:stop] = expit(values.clip(*_LOG_ODDS)) * (values > -np.inf)

        size = max(1, _CELLS_PER_CHUNK // width)
        run_chunks(judge, documents, size=size, threads=context.threads)
        return lists[0].with_values(combined)

    def _table(
        self,
        pairs: Candidates,
        lists: list[Shortlist],
        lengths: Any,
        of_habits: Iterable[Any],
        is_counted: bool = False,
    ) -> Floats:
        """Pairs × features. `is_counted` says that the facts come from these very documents."""
        of_habits = list(of_habits)
        columns = [*pairs.features(lists, lengths, self._floor), *of_habits]
        if self._facts is not None:
            columns += self._facts.features(pairs, lists, of_habits[0], is_counted)
        return np.stack(columns, axis=1, dtype=np.float32)

    def get_state(self) -> dict[str, Any]:
        parts = {"blend": self._blend, "habits": self._habits, "forest": self._forest}
        state: dict[str, Any] = {
            key: {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}  # type: ignore[arg-type]
            for key, part in parts.items()
        }
        facts = {} if self._facts is None else {"facts": self._facts.table}
        return state | facts | {"floor": self._floor}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._blend = Blend.checked(state["blend"])
            self._habits = Habits.checked(state["habits"])
            self._floor = float(state["floor"])
            if not abs(self._floor) < LARGEST:
                raise DataError(f"Its floor is {self._floor}.")
            members, labels = len(self._blend.weights), self._habits.totals.shape[1]
            own = candidates.FEATURES + candidates.FEATURES_PER_MEMBER * members
            self._facts = Facts.checked(state, members, labels) if "facts" in state else None
            own += self._facts.width if self._facts else 0
            self._forest = Forest.checked(state["forest"], own + habits.FEATURES)


def _is_drawn_by_label(Y: sparse.csr_matrix, context: Context) -> bool:
    """Whether many labels share the highest count, give or take one, as in a ten-shot sample.

    Habits then give the truth away: a label that is short of its ten elsewhere has one here. Trees
    that learn this take every new document, for which no label is short, to have none.
    """
    counts = Y.getnnz(axis=0) if context.label_frequencies is None else context.label_frequencies
    full = np.count_nonzero(counts >= max(1, counts.max() - 1))
    return bool(full >= max(_FEWEST_FULL, _FULL_SHARE * np.count_nonzero(counts)))


def _unseen_habits(
    pairs: Candidates, Y: sparse.csr_matrix, rng: np.random.Generator, context: Context
) -> Floats:
    """Features × pairs, each counted without its own document, whose labels it would give away."""
    features = np.zeros((habits.FEATURES, len(pairs.rows)), dtype=np.float32)
    if _is_drawn_by_label(Y, context):
        return features
    groups = np.arange(Y.shape[0]) if context.groups is None else context.groups
    distinct, group = np.unique(groups, return_inverse=True)
    folds = rng.permutation(len(distinct))[group] % _HABIT_FOLDS

    def fill(fold: int, _: int) -> None:
        held = folds == fold
        if held.any() and not held.all():
            counted = Habits.count(pairs.take(~held), Y[~held])
            features[:, held[pairs.rows]] = list(counted.features(pairs.take(held)))

    run_chunks(fill, _HABIT_FOLDS, size=1, threads=context.threads)
    return features
