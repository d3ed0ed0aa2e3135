from types import SimpleNamespace

import numpy as np

from textcat_core import Prediction
from textcat_core.evaluation.targets import Retargeted


def test_a_lower_cutoff_accepts_only_what_the_cutoff_held_back():
    reasons = [None, "unsure", "misspelt", "unfamiliar", "no-label", "rule", "unsure"]
    scores = np.eye(2, dtype=np.float32)[[0, 0, 0, 0, 0, 0, 1]]
    judged = Prediction(
        scores,
        scores > 0,
        confidence=np.array([0.95, *[0.8] * 6]),
        reasons=np.array(reasons, object),
        fallbacks=np.full(7, None),
    )
    guesses_the_last_label = SimpleNamespace(data={"guessed": [1]})
    verdicts = Retargeted.of(judged, guesses_the_last_label, {0.7: 0.8, 0.9: 0.9}.get)
    accepted = [np.flatnonzero(verdicts.accepted(target)).tolist() for target in (0.7, 0.9, 0.99)]
    assert accepted == [[0, 1, 2], [0], []]
