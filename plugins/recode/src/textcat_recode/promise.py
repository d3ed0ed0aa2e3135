"""Which choices to accept, measured on documents that people coded in the new edition."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import Context, Corpus, Pipeline, Prediction, cross_predict, note, registry
from textcat_core.unicode import plain_form
from textcat_formats.reconciling.choosing import Floats, Split, posterior

_FEWEST_EXAMPLES = 20
_DEPTH = 3
"""A confidence reads so many of the best chances."""


@dataclass(frozen=True)
class Promise:
    confidence: Any
    """The component that `--accept` uses, fitted on the held-out choices."""

    @classmethod
    def fit(
        cls,
        method: Pipeline,
        examples: Corpus,
        splits: Mapping[str, Split],
        accept: float,
        seed: int,
    ) -> Self | None:
        """None where there is too little to hold out."""
        keys = examples.split_keys() if len(examples) else np.zeros(0, np.uint64)
        if (count := len(np.unique(keys))) < _FEWEST_EXAMPLES:
            note(
                f"{count} distinct document(s) have a candidate in the new edition, too few to "
                "measure the choices, so none is accepted. Code a few hundred, and pass --coded."
            )
            return None
        trials = list(_held_out_choices(method, examples, splits, np.random.default_rng(seed)))
        best = np.vstack([_best_first(chances[None]) for chances, _ in trials])
        truth = np.eye(_DEPTH)[[0 if is_right else 1 for _, is_right in trials]]
        confidence = registry.create("confidence", f"calibrated:accept={accept},on=top")
        confidence.fit(_answers(best), truth, Context(seed=seed, groups=keys, copies=keys))
        for sentence in confidence.describe():
            note(sentence)
        return cls(confidence)

    def judge(self, chances: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """For each row of chances: that its best is right, and whether that is enough."""
        values = self.confidence.confidence(_answers(_best_first(chances)))
        cutoff = self.confidence.cutoff
        return values, values >= (np.inf if cutoff is None else cutoff)


def _held_out_choices(
    method: Pipeline, examples: Corpus, splits: Mapping[str, Split], rng: np.random.Generator
) -> Iterator[tuple[Floats, bool]]:
    """Each example's chances from a model that did not see it, and whether the best is right.

    An example's old code is that of the document with its text. Without one, it is drawn among
    the splits that lead to its label, by the number of texts that each may have there: half as
    estimated and half spread evenly, since the estimate alone would vouch for itself.
    """
    [held] = cross_predict(examples, method)
    column = {label: at for at, label in enumerate(held.labels.names)}
    chances = {old: split.chances() for old, split in splits.items()}
    counts = {old: own.sum(axis=0) for old, own in chances.items()}
    sources: dict[str, list[tuple[Split, float]]] = defaultdict(list)
    for old, split in splits.items():
        for label, count in zip(split.candidates, counts[old] + counts[old].mean(), strict=True):
            sources[label].append((split, count))
    rows = zip(examples.texts or (), examples.labels, held.prediction.scores, strict=True)
    for text, labels, scores in rows:
        key, options = plain_form(text), [each for label in labels for each in sources[label]]
        options = [each for each in options if key in each[0].texts] or options
        weights = np.array([weight for _, weight in options])
        split = options[rng.choice(len(options), p=weights / weights.sum())][0]
        others = counts[split.old] - (
            chances[split.old][split.texts[key]] if key in split.texts else 0
        )
        own = posterior(scores[[column[label] for label in split.candidates]], others)
        yield own, split.candidates[own.argmax()] in labels


def _best_first(chances: Floats) -> Floats:
    return -np.sort(-np.pad(chances, ((0, 0), (0, _DEPTH))), axis=1)[:, :_DEPTH]


def _answers(best: Floats) -> Prediction:
    """A prediction whose columns are ranks, and whose answer is always the first."""
    return Prediction(best.astype(np.float32), np.eye(_DEPTH)[np.zeros(len(best), np.intp)])
