"""What the model would give: its combiner and decision, on the members' held-out scores."""

import dataclasses

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Config, ConfigError, Context, MemberScores, Prediction, registry

MOST_FITTED = 10_000
"""Documents that a combiner is fitted on, as in training."""


def check_decision(config: Config) -> None:
    if getattr(registry.create("decision", config.decision), "reads_truth", False):
        raise ConfigError("An audit cannot use a decision that reads the truth.")


def predict(
    members: MemberScores,
    Y: sparse.csr_matrix,
    teaches: NDArray[np.bool_],
    config: Config,
    context: Context,
) -> Prediction:
    assert context.labels
    scores = _combine(members, Y, teaches, config, context) * members.known[:, None]
    prediction = Prediction(scores, None, members.lengths, members.keys, context.labels.keys)
    decision, rows = registry.create("decision", config.decision), np.flatnonzero(teaches)
    if hasattr(decision, "fit"):
        decision.fit(prediction.take(rows), Y[rows], context=context)
    return prediction.with_sets(decision.decide(prediction))


def _combine(
    members: MemberScores,
    Y: sparse.csr_matrix,
    teaches: NDArray[np.bool_],
    config: Config,
    context: Context,
) -> NDArray[np.float32]:
    """A combiner that learns scores each half of the texts after a fit on the other half."""
    if not config.combiner:
        return members.scores[0]
    if not hasattr(combiner := registry.create("combiner", config.combiner), "fit"):
        return combiner.combine(members, context=context)
    rng = np.random.default_rng(config.seed)
    keys = members.keys if context.groups is None else context.groups
    first = np.isin(keys, rng.permutation(np.unique(keys[teaches]))[::2])
    scores = np.empty(Y.shape, dtype=np.float32)
    for half in first, ~first:
        train = np.sort(rng.permutation(np.flatnonzero(teaches & ~half))[:MOST_FITTED])
        grouped = dataclasses.replace(context, groups=keys[train])
        combiner.fit(members.take(train), Y[train], context=grouped)
        scores[half] = combiner.combine(members.take(np.flatnonzero(half)), context=context)
    return scores
