"""Accept or review: what may be accepted at all, how sure it is, and what to fall back on."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.special import bdtrc

from textcat_core import Context, MemberScores, Prediction, Shortlist, check_parameters, param
from textcat_core.checks import reading_state
from textcat_core.compute import as_indicator
from textcat_decisions.evidence import Floats, logit, score_profile
from textcat_decisions.fallback import Fallback
from textcat_decisions.familiarity import Familiarity
from textcat_decisions.fixed import marked
from textcat_decisions.hashing import Sample, conceal
from textcat_decisions.promise import HeldOut, Mask, Promise
from textcat_decisions.spelling import Spelling
from textcat_decisions.wording import Wording

DEPTH = 3
FEWEST_EMPTY = 5
"""Held-out documents rightly given no label, before an empty answer can be accepted."""
_USUALLY_UNFAMILIAR, _DRIFT = 0.1, 0.03
_BY_CHANCE = 0.01
"""A batch is odd when so many unfamiliar texts would seldom come by chance, at the usual share or
at the held-out documents' and some drift, whichever is more."""
_OUTDATED = (
    "This model's cut-off is of an early kind, which accepts unrelated texts",
    "Train it again",
)


@dataclass(kw_only=True)
class Calibrated:
    """Logistic regression on how clearly the chosen labels stand out from the rest."""

    accept: float = param(0.9, "wanted accuracy of accepted documents", above=0, below=1)
    on: Literal["set", "top"] = param("set", "what must be right: all labels, or the first")

    state_version: ClassVar[int] = 3

    def fit(
        self,
        prediction: Prediction,
        Y: Any,
        context: Context | None = None,
        members: MemberScores | None = None,
    ) -> Self:
        check_parameters(self)
        context, Y = context or Context(), as_indicator(Y)
        self._promise: Promise | None = None
        self._familiarity: Familiarity | None = None
        self._wording: Wording | None = None
        self._spelling: Spelling | None = None
        self._fallback: Fallback | None = None
        self.accepts_empty = False
        self.cutoff_for: Callable[[float], float | None] | None = None
        if not (n := Y.shape[0]):
            _warn("With no examples to hold out, this model promises nothing", "Train it with some")
            return self
        shortfall, doubt = self._fit_to_texts(prediction, context)
        right, empty = prediction.is_right(Y, self.on), np.diff(prediction.sets.indptr) == 0
        self.accepts_empty = bool(np.sum(empty & right) >= FEWEST_EMPTY)
        scores = _scores(prediction, members)
        known = prediction.shortlist.values.max(axis=1) > 0
        self._familiarity, familiar = Familiarity.fit(
            scores, Y, shortfall, right, known, self._needs_topic(prediction)
        )
        keys = np.arange(n) if prediction.document_keys is None else prediction.document_keys
        copies = keys if context.copies is None else context.copies
        held = HeldOut.of(
            copies, keys if context.groups is None else context.groups, doubt, context.seed
        )
        eligible = familiar & (self.accepts_empty | ~empty)
        self._promise, taken, self.cutoff_for = Promise.fit(
            _evidence(prediction), right, eligible, self.accept, held
        )
        if context.labels and context.labels.table.parents:
            left = familiar & ~taken
            self._fallback = Fallback.fit(prediction, Y, context.labels, left, self.accept, held)
        if self.cutoff is None:
            _warn(
                f"An accuracy of {self.accept:.1%} is unreachable: {right.mean():.1%} of the {n:,} "
                "held-out documents were right, and too few of them stand out to vouch for more",
                f"Lower --accept{', try --accept-on top' * (self.on == 'set')}, or add documents",
            )
        return self

    def _fit_to_texts(self, prediction: Prediction, context: Context) -> tuple[Floats, Floats]:
        """Learn wording and spelling, and give the held-out documents' shortfalls and doubts."""
        if context.texts is None or prediction.texts is None:
            return np.zeros(prediction.shape[0]), np.zeros(prediction.shape[0])
        titles = context.labels.table.titles.values() if context.labels else ()
        sample = Sample.of(list(context.texts), context.text_groups, titles)
        self._wording, wording = Wording.fit(sample)
        self._spelling, spelling = Spelling.fit(sample)
        texts = prediction.texts.tolist()
        return wording.shortfall(texts), spelling.doubt(texts)

    @property
    def cutoff(self) -> float | None:
        return self._promise.cutoff if self._promise else None

    def confidence(self, prediction: Prediction) -> Floats:
        if self._promise is None:
            return np.zeros(prediction.shape[0])
        return self._promise.confidence(_evidence(prediction), self._doubt(prediction))

    def misspelt(self, prediction: Prediction) -> Mask:
        """Of documents under the cut-off: those that only their typing errors keep there."""
        if self._promise is None or self.cutoff is None or self._spelling is None:
            return np.zeros(prediction.shape[0], bool)
        return self._promise.confidence(_evidence(prediction), 0.0) >= self.cutoff

    def familiar(self, prediction: Prediction, members: MemberScores | None = None) -> Mask:
        count, texts = prediction.shape[0], prediction.texts
        # A model of state version 1 that `learn` saved again has a cut-off and no test of wording.
        if texts is not None and self.cutoff is not None and not self._wording:
            _warn(*_OUTDATED)
            return np.zeros(count, bool)
        if not self._familiarity:
            return np.ones(count, bool)
        shortfall = np.zeros(count)
        if texts is not None and self._wording:
            shortfall = self._wording.shortfall(texts.tolist())
        scores = _scores(prediction, members)
        return self._familiarity.holds(scores, shortfall, self._needs_topic(prediction))

    def _needs_topic(self, prediction: Prediction) -> Mask:
        """Where an empty answer can be right, it is no fault that no label fits."""
        return np.asarray((np.diff(prediction.sets.indptr) > 0) | (not self.accepts_empty))

    def _doubt(self, prediction: Prediction) -> Floats:
        if prediction.texts is None or self._spelling is None:
            return np.zeros(prediction.shape[0])
        return self._spelling.doubt(prediction.texts.tolist())

    def conceal(self, texts: Sequence[str]) -> list[bytes]:
        return list(map(conceal, texts))

    def fallback(self, prediction: Prediction, context: Context) -> list[dict[str, Any] | None]:
        if self._fallback is None or context.labels is None:
            return [None] * prediction.shape[0]
        return self._fallback.choose(prediction, context.labels, self._doubt(prediction))

    def summary(self) -> dict[str, Any]:
        """The target, and what the cut-offs gave on held-out documents."""
        promise = self._promise or Promise(np.zeros(1), None)
        levels = enumerate(self._fallback.levels if self._fallback else (), 1)
        return {
            "target": self.accept,
            "on": self.on,
            **promise.summary(),
            "unfamiliar": self._familiarity.share if self._familiarity else None,
            "levels": [{"level": number, **level.summary()} for number, level in levels],
        }

    def describe(self) -> list[str]:
        """What each cut-off gave on held-out documents, in words."""
        summary = self.summary()
        fared = "{accepted:.1%} of held-out documents, of which {accuracy:.1%} were right."
        lines = [("Accepting at confidence {cutoff:.3f} and above: ", summary)]
        lines += [("Falling back to level {level}: another ", x) for x in summary["levels"][::-1]]
        return [(start + fared).format(**x) for start, x in lines if x["cutoff"] is not None]

    def check_batch(self, documents: int, unfamiliar: int) -> None:
        """Warn if more of a batch is unfamiliar than chance can explain."""
        held_out = self._familiarity.share if self._familiarity else 0.0
        usual = max(_USUALLY_UNFAMILIAR, held_out + _DRIFT)
        if unfamiliar and bdtrc(unfamiliar - 1, documents, usual) < _BY_CHANCE:
            warnings.warn(
                f"This batch looks unlike the training data: {unfamiliar / documents:.0%} of its "
                f"texts are unfamiliar, against {held_out:.0%} in training. It may have topics "
                "that no label covers. Check some of the accepted ones too.",
                stacklevel=2,
            )

    def get_state(self) -> dict[str, Any]:
        return {
            "promise": self._promise and dataclasses.asdict(self._promise),
            "accepts_empty": self.accepts_empty,
            "familiarity": self._familiarity and dict(vars(self._familiarity)),
            "wording": self._wording and dict(vars(self._wording)),
            "spelling": self._spelling and dict(vars(self._spelling)),
            "fallback": self._fallback and self._fallback.state(),
        }

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            if version == 1:  # a cut-off with neither the bound nor the test of wording
                void = {"cutoff": None, "accepted": 0.0, "accuracy": 0.0}
                state = {"promise": {**state, **void}, "accepts_empty": True}
                _warn(*_OUTDATED)
            if version == 2 and state.get("familiarity"):
                alone = vars(Familiarity.of_wording_alone())
                state = {**state, "wording": state["familiarity"], "familiarity": alone}
            promise, familiarity, fallback = map(state.get, ("promise", "familiarity", "fallback"))
            wording, spelling = map(state.get, ("wording", "spelling"))
            self._promise = Promise.checked(promise) if promise else None
            self._familiarity = Familiarity.checked(familiarity) if familiarity else None
            self._wording = Wording.checked(wording) if wording else None
            self._spelling = Spelling.checked(spelling) if spelling else None
            self._fallback = Fallback.checked(fallback) if fallback else None
            self.accepts_empty = bool(state["accepts_empty"])


def _warn(what: str, advice: str) -> None:
    warnings.warn(f"{what}. Every document will go to review. {advice}.", stacklevel=3)


def _scores(prediction: Prediction, members: MemberScores | None) -> list[Shortlist]:
    return [prediction.shortlist] if members is None else members.shortlists


def _evidence(prediction: Prediction) -> Floats:
    scores, chosen = prediction.shortlist.values, marked(prediction, prediction.sets)
    size = chosen.sum(axis=1)
    weakest_in = np.min(scores, axis=1, where=chosen, initial=1)
    strongest_out = np.max(scores, axis=1, where=~chosen, initial=0)
    # The log-chance that every single decision is right, were the scores probabilities.
    each = np.where(chosen, scores, 1 - scores).clip(1e-4, 1)
    all_right = np.log(each).sum(axis=1, dtype=np.float64)
    profile = score_profile(prediction, DEPTH)
    return np.column_stack(
        [
            profile,
            profile[:, 1] / np.maximum(profile[:, 0], 1e-9),
            weakest_in,
            logit(weakest_in),
            strongest_out,
            logit(strongest_out),
            logit(np.exp(all_right)),
            np.log1p(size),
            size == 0,
            size == 1,
        ]
    )
