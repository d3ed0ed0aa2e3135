"""Whether held-out scores know more than how common each label is."""

from typing import Any

import numpy as np
from scipy import special

from textcat_core import Prediction
from textcat_decisions.fixed import Mask, best

SIGNAL, DOUBT = 3.0, 2.0
"""In standard deviations above chance: sure signal, and too much to call it none."""
_CHOSEN = 1.0
"""What a threshold gains by being the best of many on these very documents."""
_FEWEST_DOCUMENTS, _FEWEST_PAIRS, _FEWEST_EXAMPLES = 80, 100, 5
_USELESS_F1 = 0.05


def lead_over_chance(prediction: Prediction, truth: Mask, given: Mask) -> float:
    """Standard deviations by which the scores beat those of other documents, in the best test."""
    f1 = 2 * np.count_nonzero(given & truth) / max(1, given.sum() + truth.sum())
    # Stratified folds hint at where a rare label lies, and a learned combiner picks that up.
    if f1 < min(_USELESS_F1, 2 * _blind_f1(truth)):
        return 0.0
    lead = _lead_in_hits(given, truth) - _CHOSEN
    if lead >= SIGNAL:
        return lead
    top = best(prediction, usual_count(truth))
    return max(lead, _lead_in_hits(top, truth), _lead_in_scores(prediction.scores, truth))


def would_show_signal(truth: Mask) -> bool:
    """Whether there are enough documents, with labels that vary, for no lead to mean no signal."""
    true = truth.sum(axis=0)
    # A label with one example was seldom trained on when that example was scored.
    pairs = np.where(true == 1, 0.25, np.minimum(true, len(truth) - true)).sum()
    enough = _FEWEST_PAIRS if len(truth) >= _FEWEST_DOCUMENTS else 5 * _FEWEST_PAIRS
    return bool(pairs >= enough)


def usual_count(truth: Mask) -> int:
    return max(1, round(truth.sum() / max(1, len(truth))))


def _blind_f1(truth: Mask) -> float:
    """The best micro-F1 of giving every document the same labels."""
    right = np.cumsum(np.sort(truth.sum(axis=0))[::-1])
    given = len(truth) * np.arange(1, len(right) + 1)
    return float(np.max(2 * right / np.maximum(1, given + truth.sum()), initial=0))


def _lead_in_hits(given: Mask, truth: Mask) -> float:
    """By chance, each label's hits are hypergeometric. The deviance allows for small counts."""
    n, hits = len(truth), np.count_nonzero(given & truth)
    g, t = (mask.sum(axis=0) / max(1, n) for mask in (given, truth))
    expected, variance = n * np.sum(g * t), n * np.sum(g * (1 - g) * t * (1 - t))
    if hits <= expected or not variance:
        return 0.0
    return float(np.sqrt(2 * special.kl_div(hits, expected) * expected / variance))


def _lead_in_scores(scores: Any, truth: Mask) -> float:
    """Whether the commoner labels score higher on their own documents, given or not."""
    true, spread = truth.sum(axis=0), scores.std(axis=0)
    columns = np.flatnonzero((true >= _FEWEST_EXAMPLES) & (true < len(truth)) & (spread > 1e-6))
    if not len(columns):
        return 0.0
    scores, true = scores[:, columns], true[columns]
    standard = (scores - scores.mean(axis=0, dtype=np.float64)) / spread[columns]
    variance = np.sum(true * (len(truth) - true) / (len(truth) - 1))
    return float(standard[truth[:, columns]].sum() / np.sqrt(variance))
