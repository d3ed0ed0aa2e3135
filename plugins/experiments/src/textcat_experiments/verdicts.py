"""Which method beats which on each metric, and the total order that follows from it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textcat_core import Evaluation
from textcat_experiments import bootstrap, significance

ALPHA = 0.05
BETTER, SAME, WORSE = "≻", "≡", "≺"


@dataclass(frozen=True)
class PairTest:
    metric: str
    a: str
    b: str
    difference: float
    """The mean of `a` minus that of `b`."""
    p: float
    verdict: str
    """≻ when `a` is significantly better, ≺ when worse, and ≡ otherwise."""


@dataclass(frozen=True)
class Standing:
    method: str
    score: int
    wins: int
    losses: int

    @property
    def signed(self) -> str:
        """The score, written so that it is not taken for a place."""
        return f"{self.score:+d}" if self.score else "0"


def judge_pairs(evaluations: Mapping[str, Evaluation], test: str) -> list[PairTest]:
    names, results = list(evaluations), list(evaluations.values())
    first, (a, b) = results[0], np.triu_indices(len(names), 1)
    resampled = bootstrap.resample(results, first.config.seed) if test == "bootstrap" else {}
    sizes = sum(first.data["test_documents"]) / sum(first.data["train_documents"])
    tests = []
    for metric, higher in first.higher_is_better.items():
        folds = np.array([result.metrics[metric] for result in results])
        differences = folds[a] - folds[b]
        if test == "bootstrap":
            draws = resampled[metric]
            rows = [significance.percentile(draws[i] - draws[i + 1 :]) for i in range(len(draws))]
            p = np.concatenate(rows)
        elif test == "corrected":
            p = significance.holm(significance.paired_t(differences, sizes))
        else:
            p = significance.paired_t(differences)
        for i, j, gap, chance in zip(a, b, differences.mean(1).tolist(), p.tolist(), strict=True):
            verdict = (
                SAME if chance >= ALPHA or not gap else BETTER if (gap > 0) == higher else WORSE
            )
            tests.append(PairTest(metric, names[i], names[j], gap, chance, verdict))
    return tests


def wins_in(tests: Iterable[PairTest]) -> Iterator[tuple[str, str, str]]:
    """The metric, the winner and the loser of each significant difference."""
    for test in tests:
        if test.verdict != SAME:
            winner, loser = (test.a, test.b) if test.verdict == BETTER else (test.b, test.a)
            yield test.metric, winner, loser


def total_order(methods: Sequence[str], tests: Sequence[PairTest]) -> list[Standing]:
    """+1 for each win and −1 for each loss; methods with one score stay in their given order."""
    wins = Counter(winner for _, winner, _ in wins_in(tests))
    losses = Counter(loser for _, _, loser in wins_in(tests))
    standings = [Standing(m, wins[m] - losses[m], wins[m], losses[m]) for m in methods]
    return sorted(standings, key=lambda standing: -standing.score)
