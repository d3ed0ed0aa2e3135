"""From the text's scores and the fields' evidence to one chance for each label.

A label's *merit* is a weighted sum of log(score), -log(1 - score) and each piece of evidence. Its
log-odds are `merit - rivalry * log(sum of exp(merit) over the other labels) + bias`. A rivalry of 1
is a softmax, as suits one label a document, and one of 0 judges each label alone.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.float64]

OF_TEXT = 2
"""How many of the features come from the score."""
_EDGE = 1e-4
_NO_RIVAL = -10.0
"""The merit of a label that stands in for rivals where there are none."""
_PULL = 2.0
"""The penalty that holds each parameter to its prior, until documents say otherwise."""
_LEAST_OF_TEXT = 0.1
_LOG_ODDS = -60, 15
"""Within these bounds a float32 chance is neither 0 nor 1."""


class Sample(NamedTuple):
    """Held-out documents, each with some candidate labels."""

    features: NDArray[np.float32]
    """Features × documents × candidates."""
    truth: NDArray[np.bool_]
    weights: Floats
    folds: NDArray[np.intp]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        features, *by_row = zip(*parts, strict=True)
        return cls(np.concatenate(features, axis=1), *map(np.concatenate, by_row))

    def only(self, features: NDArray[np.bool_]) -> Self:
        """With the other features at 0."""
        return self._replace(features=self.features * features[:, None, None])

    def take(self, rows: NDArray[np.bool_] | slice) -> Self:
        by_row = self.truth[rows], self.weights[rows], self.folds[rows]
        return type(self)(self.features[:, rows], *by_row)


def text_features(scores: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    edge = np.float32(_EDGE)
    return [np.log(scores + edge), -np.log(1 - scores + edge)]


def chances(merits: Floats, parameters: Floats) -> Floats:
    """`parameters` are the features' weights, then the rivalry and the bias."""
    return np.asarray(expit(_log_odds(merits, parameters)[0].clip(*_LOG_ODDS)))


def merits_of(features: NDArray[np.float32], parameters: Floats) -> Floats:
    # einsum, unlike BLAS, sums alike at any thread count.
    return np.asarray(np.einsum("f,fdc->dc", parameters[:-2], features))


def loss_and_gradient(parameters: Floats, sample: Sample) -> tuple[float, Floats]:
    """The weighted log loss over every candidate."""
    z, shares, rivals, log_rivals = _log_odds(merits_of(sample.features, parameters), parameters)
    weights = sample.weights[:, None]
    loss = (weights * (np.logaddexp(0, z) - sample.truth * z)).sum()
    errors = weights * (expit(z) - sample.truth)
    of_merits = errors - parameters[-2] * shares * _others(errors / rivals, shares.argmax(axis=1))
    of_weights = np.einsum("fdc,dc->f", sample.features, of_merits)
    return float(loss), np.array([*of_weights, -(errors * log_rivals).sum(), errors.sum()])


def fit(sample: Sample, prior: Floats, start: Floats) -> Floats:
    """The parameters of least loss. No evidence may count against what it says."""
    from scipy.optimize import minimize  # slow to import, and not needed to predict

    # In units in which the loss curves about alike along each parameter.
    spread = np.einsum("fd,d->f", sample.features.var(axis=2), sample.weights)
    unit = 1 / np.sqrt(_PULL + 0.25 * np.append(spread, [sample.weights.sum()] * 2))

    def objective(scaled: Floats) -> tuple[float, Floats]:
        loss, gradient = loss_and_gradient(scaled * unit, sample)
        away = scaled * unit - prior
        return loss + _PULL / 2 * (away**2).sum(), (gradient + _PULL * away) * unit

    low = np.array([*[_LEAST_OF_TEXT] * OF_TEXT, *[0] * (len(prior) - OF_TEXT - 1), -np.inf])
    high = np.array([*[np.inf] * (len(prior) - 2), 1, np.inf])
    bounds = np.column_stack([low, high]) / unit[:, None]
    options = {"ftol": 1e-6, "maxiter": 200}
    found = minimize(objective, start / unit, jac=True, bounds=bounds, options=options)
    return np.asarray(found.x * unit)


def _log_odds(merits: Floats, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Also exp(merit) and its sum over the rivals, both over the best's, and that sum's own log."""
    best = merits.max(axis=1, keepdims=True, initial=_NO_RIVAL).clip(max=600)
    shares = np.exp(merits.clip(max=600) - best)
    rivals = _others(shares, shares.argmax(axis=1)) + np.exp(_NO_RIVAL - best)
    log_rivals = np.log(rivals) + best
    return merits - parameters[-2] * log_rivals + parameters[-1], shares, rivals, log_rivals


def _others(values: Floats, top: NDArray[np.intp]) -> Floats:
    """Each place's sum over the rest of its row. The `top` one's would be lost in a difference."""
    rows, rest = np.arange(len(values)), values.copy()
    rest[rows, top] = 0
    total = rest.sum(axis=1)
    others = (total + values[rows, top])[:, None] - rest
    others[rows, top] = total
    return np.asarray(others)
