"""The last step of training: the model that is kept must do what the held-out figures say.

Those figures come from other fits of the same steps, and any one fit can go wrong.
"""

import math

import numpy as np
from scipy import sparse

from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.ruling import left_to_model
from textcat_core.errors import ModelError
from textcat_core.model.documents import TrainingSet
from textcat_core.model.model import Model
from textcat_core.model.runner import Runner
from textcat_core.splits import Rows

_MOST_DOCUMENTS = 300
_STANDARD_ERRORS = 3
_COMBINER_MAY_LOSE, _MEMBERS_MAY_LOSE = 0.15, 0.5
"""Shares of the micro-F1. A member may score its own training documents unlike any others."""


def check_model(
    model: Model,
    data: TrainingSet,
    rows: Rows,
    held: MemberScores,
    held_sets: sparse.csr_matrix,
    runner: Runner,
) -> None:
    """Raise `ModelError` if the model does far worse than was measured on the held-out `rows`.

    `held` has the members' held-out scores for those rows, and `held_sets` the labels they got.
    """
    some = np.arange(0, len(rows), 1 + (len(rows) - 1) // _MOST_DOCUMENTS)
    documents = data.take(rows[some])
    Y, expected = documents.Y, _f1(held_sets[some], documents.Y)
    noise = _STANDARD_ERRORS * math.sqrt(
        2 * (expected * (1 - expected) + 1 / len(some)) / len(some)
    )
    on_held = model.decide(held.take(some), runner, Y)
    on_own = model.decide(model.score(documents, runner), runner, Y)
    for prediction, may_lose in (on_held, _COMBINER_MAY_LOSE), (on_own, _MEMBERS_MAY_LOSE):
        if (found := _f1(prediction.sets, Y)) < expected - max(may_lose * expected, noise):
            raise _refusal(f"its micro-F1 is {found:.1%}, where {expected:.1%} was measured")
    if on_held.accepted is not None and (target := model.config.accept):
        left = left_to_model(on_held.rulings, model.config.accept_on)
        right = on_held.is_right(Y, model.config.accept_on)[left][on_held.accepted[left]]
        allowed = 2 * (1 - target) * len(right) + 1
        if np.sum(~right) > allowed + _STANDARD_ERRORS * math.sqrt(allowed):
            raise _refusal(f"{right.mean():.1%} of what it accepts is right, not {target:.1%}")


def _f1(given: sparse.csr_matrix, truth: sparse.csr_matrix) -> float:
    return float(2 * given.multiply(truth).nnz / max(1, given.nnz + truth.nnz))


def _refusal(finding: str) -> ModelError:
    return ModelError(
        f"The trained model failed its last check, and is not kept: on a sample of the training "
        f"documents {finding}. Try another --seed or classifier."
    )
