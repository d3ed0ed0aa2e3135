"""What the model would give: its combiner and decision, on the members' held-out scores."""

import dataclasses

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Config, ConfigError, Context, MemberScores, Prediction, Shortlist, registry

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
    scores = _combine(members, Y, teaches, config, context)
    scores = scores.with_values(scores.values * members.known[:, None])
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
) -> Shortlist:
    """A combiner that learns scores each half of the texts after a fit on the other half."""
    if not config.combiner:
        return members.shortlists[0]
    combiner, k = registry.create("combiner", config.combiner), config.shortlist or None

    def combined(rows: NDArray[np.intp]) -> Shortlist:
        if k and hasattr(combiner, "top_scores"):
            return Shortlist.of(combiner.top_scores(members.take(rows), k, context=context), k)
        return Shortlist.of(combiner.combine(members.take(rows), context=context), k)

    def in_batches(rows: NDArray[np.intp]) -> list[Shortlist]:
        return [combined(rows[at : at + MOST_FITTED]) for at in range(0, len(rows), MOST_FITTED)]

    if not hasattr(combiner, "fit"):
        return Shortlist.stacked(in_batches(np.arange(Y.shape[0])))
    rng, parts = np.random.default_rng(config.seed), []
    keys = members.keys if context.groups is None else context.groups
    first = np.isin(keys, rng.permutation(np.unique(keys[teaches]))[::2])
    for half in first, ~first:
        train = np.sort(rng.permutation(np.flatnonzero(teaches & ~half))[:MOST_FITTED])
        counts = Y[~half].getnnz(axis=0)  # the other half's would give its labels away
        unaware = dataclasses.replace(context, groups=keys[train], label_frequencies=counts)
        combiner.fit(members.take(train), Y[train], context=unaware)
        parts += in_batches(np.flatnonzero(half))
    return Shortlist.stacked(parts)[np.argsort(np.argsort(~first, kind="stable"))]
