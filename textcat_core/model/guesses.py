"""Keeping the labels that were guessed for split codes out of the promise of `accept`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.prediction import Prediction


def guessed_labels(Y: sparse.csr_matrix, is_guess: NDArray[np.bool_]) -> list[int]:
    """The columns of which half the documents or more are guesses. Nobody can vouch for these."""
    guesses, total = Y[is_guess].getnnz(axis=0), Y.getnnz(axis=0)
    return np.flatnonzero((guesses > 0) & (2 * guesses >= total)).tolist()


def can_be_judged(
    decided: Prediction, Y: sparse.csr_matrix, is_guess: NDArray[np.bool_], guessed: Sequence[int]
) -> NDArray[np.bool_]:
    """The held-out answers that a confidence learns from.

    To agree with a guess proves nothing. To disagree counts as an error, which is the safe side.
    """
    agrees = decided.sets.multiply(Y).getnnz(axis=1) > 0
    return np.asarray(~(is_guess & agrees) & ~_has_any(decided, guessed))


def with_guessed_in_review(judged: Prediction, guessed: Sequence[int]) -> Prediction:
    """An answer that has one of the `guessed` columns is never accepted, and has no fallback."""
    if not guessed or judged.accepted is None or judged.reasons is None:
        return judged
    has = _has_any(judged, guessed)
    return judged.replace(
        accepted=judged.accepted & ~has,
        reasons=np.where(has & judged.accepted, "unsure", judged.reasons),
        fallbacks=np.where(has, np.array(None), np.asarray(judged.fallbacks)),
    )


def _has_any(prediction: Prediction, columns: Sequence[int]) -> NDArray[np.bool_]:
    return np.asarray(prediction.sets @ np.isin(np.arange(prediction.shape[1]), columns) > 0)
