"""Several methods on the same folds, with a significance test for each metric and pair."""

import functools
import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from textcat_core import ConfigError, Corpus, Evaluation, Pipeline, cross_validate
from textcat_experiments import verdicts
from textcat_experiments.methods import Method, Methods, list_methods
from textcat_experiments.verdicts import ALPHA, BETTER, PairTest, Standing

TESTS = {
    "paired-t": "two-tailed paired t-test over the folds",
    "corrected": "t-test with Nadeau and Bengio's variance and Holm's correction",
    "bootstrap": "paired bootstrap over the tested documents",
}
_UNLIKE = {
    "seed": "All get the folds of the first, but each draws its other choices by its own.",
    "dev": "They tune on different documents, and a count or file is set aside for all of them.",
}
_ENDINGS = {1: "st", 2: "nd", 3: "rd"}
_LONGEST_LIST = 30


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    methods: dict[str, Evaluation]
    short_names: dict[str, str]
    """What tables call each method: `1`, `2`, `average(1+2)`."""
    significance: str
    tests: list[PairTest]
    order: list[Standing]
    """Best first."""

    @classmethod
    def of(cls, methods: Sequence[Method], results: Sequence[Evaluation], test: str) -> Self:
        named = {method.name: result for method, result in zip(methods, results, strict=True)}
        short_names = {method.name: method.short_name for method in methods}
        tests = verdicts.judge_pairs(named, test)
        comparison = cls(named, short_names, test, tests, verdicts.total_order(list(named), tests))
        for caution in comparison.cautions():
            warnings.warn(caution, stacklevel=2)
        return comparison

    def __repr__(self) -> str:
        return f"<Comparison {', '.join(f'{s.method} {s.score:+d}' for s in self.order)}>"

    @property
    def first(self) -> Evaluation:
        """The first method's evaluation, for what all share: the data and the metrics."""
        return next(iter(self.methods.values()))

    @property
    def test_description(self) -> str:
        return f"{TESTS[self.significance]}, at {ALPHA:.0%}"

    def best(self, metric: str) -> list[str]:
        """The method with the best mean, and any that equal it."""
        means = {name: result.mean(metric) for name, result in self.methods.items()}
        top = (max if self.first.higher_is_better[metric] else min)(means.values())
        return [name for name, mean in means.items() if math.isclose(mean, top)]

    def place(self, method: str) -> str:
        """`1st`, `2nd`, …; methods with one score share theirs."""
        scores = {standing.method: standing.score for standing in self.order}
        n = 1 + sum(score > scores[method] for score in scores.values())
        return f"{n}{'th' if n % 100 in (11, 12, 13) else _ENDINGS.get(n % 10, 'th')}"

    def tied_with(self, method: str) -> list[str]:
        """The other methods that share its place."""
        scores = {standing.method: standing.score for standing in self.order}
        return [name for name in scores if name != method and scores[name] == scores[method]]

    def listed_name(self, method: str) -> str:
        """`knn (2)`, or `average(1+2)` for a combination."""
        short = self.short_names[method]
        return f"{method} ({short})" if short.isdigit() else short

    def describe_tie(self) -> str:
        """A remark that names the methods which share the first place; empty if one has it."""
        first = self.order[0].method
        names = list(map(self.listed_name, [first, *self.tied_with(first)]))
        return f"{len(names)} methods tie for first place: {'; '.join(names)}." if names[1:] else ""

    def describe_wins(self, method: str, metric: str) -> str:
        """The methods that it is significantly better than; of many, their number."""
        beaten = [self.short_names[name] for name in self._beaten[method, metric]]
        if len(", ".join(beaten)) > _LONGEST_LIST:
            return f"{BETTER} {len(beaten)} methods"
        return f"{BETTER} {', '.join(beaten)}" if beaten else "–"

    @functools.cached_property
    def _beaten(self) -> defaultdict[tuple[str, str], list[str]]:
        beaten = defaultdict(list)
        for metric, winner, loser in verdicts.wins_in(self.tests):
            beaten[winner, metric].append(loser)
        return beaten

    def cautions(self) -> list[str]:
        """Where the methods were not treated alike, and which missed their target."""
        found = []
        for key, outcome in _UNLIKE.items():
            values = [getattr(result.config, key) for result in self.methods.values()]
            if len(distinct := dict.fromkeys(values)) > 1:
                shown = ", ".join("none" if value is None else str(value) for value in distinct)
                found.append(f"The methods differ in {key} ({shown}). {outcome}")
        missed = ((self.short_names[name], r.shortfall()) for name, r in self.methods.items())
        return found + [f"Method {name}: {remark}" for name, remark in missed if remark]

    def to_rows(self) -> list[dict[str, Any]]:
        """A row per method and metric; `score` is its wins less its losses on that metric."""
        scores: Counter[tuple[str, str]] = Counter()
        for metric, winner, loser in verdicts.wins_in(self.tests):
            scores[winner, metric] += 1
            scores[loser, metric] -= 1
        return [
            {"method": name, **row, "score": scores[name, row["metric"]]}
            for name, result in self.methods.items()
            for row in result.to_rows()
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "methods": {name: result.to_dict() for name, result in self.methods.items()},
            "significance": self.significance,
            "tests": [dict(vars(test)) for test in self.tests],
            "order": [dict(vars(standing)) for standing in self.order],
        }


def compare(
    corpus: Corpus,
    methods: Methods,
    *,
    combiners: str | Sequence[str] = (),
    subsets: bool = False,
    folds: int | None = None,
    test: Corpus | None = None,
    metrics: str | Sequence[str] = "default",
    significance: str | None = None,
    **options: Any,
) -> Comparison:
    """Evaluate `methods` on the same folds or test part, and test every pair on every metric.

    A method is a `--clf` value, a `Config` or a `Pipeline`; a dict gives them names. `options`
    are those of `Pipeline` (`lang`, `decision`, …), for every method that is not one already.
    Each of `combiners` adds the combination of all methods, or with `subsets` of every subset.
    """
    combiners = [combiners] if isinstance(combiners, str) else combiners
    listed = list_methods(methods, combiners, subsets, functools.partial(Pipeline, **options))
    chosen = choose_test(significance, folds is None and (test or corpus.test) is not None)
    pipelines = [method.pipeline for method in listed]
    results = cross_validate(corpus, pipelines, folds=folds, test=test, metrics=metrics)
    return Comparison.of(listed, results, chosen)


def choose_test(name: str | None, fixed_test_part: bool) -> str:
    if name is None:
        return "bootstrap" if fixed_test_part else "corrected"
    if name not in TESTS:
        raise ConfigError(f"Unknown significance test '{name}'. Available: {', '.join(TESTS)}.")
    if fixed_test_part and name != "bootstrap":
        raise ConfigError(
            f"The test '{name}' needs folds, and there is one fixed test part. "
            "Use --significance bootstrap, or --folds without --test."
        )
    return name
