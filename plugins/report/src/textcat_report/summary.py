"""A run in words: its data, its steps, and what a reader must know of its figures."""

from collections.abc import Iterable, Mapping
from typing import Any

from textcat_core import Evaluation, Spec, registry

HEADLINE = ("micro-f1", "macro-f1", "exact-match", "avg-precision")


def data_set(name: str) -> str:
    """The summary of the data set of that name, if there is one."""
    found = registry.matches("dataset", name)
    return "".join(f"{entry.record.summary.rstrip('.')}." for entry in found[:1])


def headline(result: Evaluation) -> list[str]:
    """The few metrics to show first."""
    ordered = [name for name in HEADLINE if name in result.metrics] + list(result.metrics)
    return list(dict.fromkeys(ordered))[: len(HEADLINE)]


def meaning(metric: str) -> str:
    return registry.find("metric", Spec.parse(metric).name).record.summary


def reads_truth(results: Iterable[Evaluation]) -> bool:
    return any(result.data["reads_truth"] for result in results)


def passes_bound(groups: Iterable[dict[str, Any]]) -> bool:
    return any(group["f1"] > group["f1_upper_bound"] for group in groups)


def by_target(results: Mapping[str, Evaluation]) -> dict[str, dict[float, dict[str, Any]]]:
    """The rows of each method that has a target."""
    rows = {name: {row["target"]: row for row in r.by_target()} for name, r in results.items()}
    return {name: own for name, own in rows.items() if own}


def verdicts(comparison: Any) -> dict[str, list[Any]]:
    """The tests of each metric, the pairs in the same order in all."""
    by_metric: dict[str, list[Any]] = {}
    for test in comparison.tests:
        by_metric.setdefault(test.metric, []).append(test)
    return by_metric


def standing_against_best(comparison: Any) -> dict[tuple[str, str], str]:
    """`best`, or `level` with the best, for each (metric, method) that is either."""
    marks = {}
    for metric, tests in verdicts(comparison).items():
        best = comparison.best(metric)
        for test in tests:
            if test.verdict == "≡" and best[0] in (test.a, test.b):
                marks[metric, test.a] = marks[metric, test.b] = "level"
        marks |= {(metric, name): "best" for name in best}
    return marks


def by_short_name(comparison: Any, names: Iterable[str]) -> dict[str, Evaluation]:
    """The results by their names in a legend: `1 knn`, or `average(1+2)` for a combination."""
    found = {}
    for name in names:
        short = comparison.short_names[name]
        found[f"{short} {name}" if short.isdigit() else short] = comparison.methods[name]
    return found


def widest_ensemble(comparison: Any) -> str:
    """The method with the most members; of several, the first in the order."""
    names = [standing.method for standing in comparison.order]
    return max(names, key=lambda name: len(comparison.methods[name].config.members))
