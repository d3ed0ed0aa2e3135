"""Whether held-out scores know more than how common each label is."""

import numpy as np
from scipy.sparse import csr_matrix as Sets

from textcat_core import Prediction, Shortlist
from textcat_decisions.fixed import as_sets, best

SIGNAL, DOUBT = 3.0, 2.0
"""In standard deviations above chance: sure signal, and too much to call it none."""
_CHOSEN = 1.0
"""What a threshold gains by being the best of many on these very documents."""
_FEWEST_DOCUMENTS, _FEWEST_PAIRS, _FEWEST_EXAMPLES = 80, 100, 5
_USELESS_F1 = 0.05


def lead_over_chance(prediction: Prediction, truth: Sets, given: Sets) -> float:
    """Standard deviations by which the scores beat those of other documents, in the best test."""
    f1 = 2 * given.multiply(truth).nnz / max(1, given.nnz + truth.nnz)
    # Stratified folds hint at where a rare label lies, and a learned combiner picks that up.
    if f1 < min(_USELESS_F1, 2 * _blind_f1(truth)):
        return 0.0
    lead = _lead_in_hits(given, truth) - _CHOSEN
    if lead >= SIGNAL:
        return lead
    top = as_sets(prediction, best(prediction, usual_count(truth)))
    return max(lead, _lead_in_hits(top, truth), _lead_in_scores(prediction.shortlist, truth))


def would_show_signal(truth: Sets) -> bool:
    """Whether there are enough documents, with labels that vary, for no lead to mean no signal."""
    n, true = truth.shape[0], truth.getnnz(axis=0)
    # A label with one example was seldom trained on when that example was scored.
    pairs = np.where(true == 1, 0.25, np.minimum(true, n - true)).sum()
    return bool(pairs >= (_FEWEST_PAIRS if n >= _FEWEST_DOCUMENTS else 5 * _FEWEST_PAIRS))


def usual_count(truth: Sets) -> int:
    return max(1, round(truth.nnz / max(1, truth.shape[0])))


def _blind_f1(truth: Sets) -> float:
    """The best micro-F1 of giving every document the same labels."""
    right = np.cumsum(np.sort(truth.getnnz(axis=0))[::-1])
    given = truth.shape[0] * np.arange(1, len(right) + 1)
    return float(np.max(2 * right / np.maximum(1, given + truth.nnz), initial=0))


def _lead_in_hits(given: Sets, truth: Sets) -> float:
    """By chance, each label's hits are hypergeometric. The deviance allows for small counts."""
    n, hits = truth.shape[0], given.multiply(truth).nnz
    g, t = (sets.getnnz(axis=0) / max(1, n) for sets in (given, truth))
    expected, variance = n * np.sum(g * t), n * np.sum(g * (1 - g) * t * (1 - t))
    if hits <= expected or not variance:
        return 0.0
    deviance = 2 * (hits * np.log(hits / expected) - hits + expected)
    return float(np.sqrt(max(deviance, 0) * expected / variance))


def _lead_in_scores(shortlist: Shortlist, truth: Sets) -> float:
    """Whether the commoner labels score higher on their own documents, given or not."""
    n, true, scores = truth.shape[0], truth.getnnz(axis=0), shortlist.matrix().astype(np.float64)
    total, squares, own = (
        m.sum(axis=0).A1 for m in (scores, scores.power(2), scores.multiply(truth))
    )
    spread = np.sqrt((squares / n - (total / n) ** 2).clip(min=0))
    if not (used := (true >= _FEWEST_EXAMPLES) & (true < n) & (spread > 1e-6)).any():
        return 0.0
    lead = (own - true * total / n)[used] / spread[used]
    return float(lead.sum() / np.sqrt(np.sum(true[used] * (n - true[used]) / (n - 1))))
