"""Choosing metrics by name, and applying them to one test part."""

import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat_core.data.labels import LabelTable
from textcat_core.errors import ConfigError
from textcat_core.evaluation.outcome import Outcome
from textcat_core.model.prediction import Prediction
from textcat_core.plugin.registry import registry
from textcat_core.plugin.spec import split_commas
from textcat_core.plugin.step import Step

Metrics = str | Sequence[str]


def choose_metrics(metrics: Metrics) -> dict[str, Step]:
    """Metrics by the names that results will use. A group, such as `all`, stands for several."""
    specs: list[str] = []
    for item in split_commas(metrics) if isinstance(metrics, str) else metrics:
        if "=" in item and ":" not in item and specs:  # one more parameter of the metric before
            specs[-1] += f",{item}"
            continue
        group = [e for e in registry.entries("metric") if item in e.record.tags]
        specs += map(registry.shortest_name, group) if group else [item]
    if not specs:
        raise ConfigError("No metric was named: try --metrics all.")
    return {spec: Step.create("metric", spec) for spec in specs}


@dataclass(frozen=True, eq=False)
class Figures:
    """What was measured on one test part."""

    values: dict[str, float]
    levels: list[dict[str, float]]
    labels: int
    macro_ceiling: float
    unlabelled: int


def measure(
    outcome: Outcome, space: Iterable[str], metrics: dict[str, Step], table: LabelTable, seed: int
) -> Figures:
    outcome = outcome.within(space)
    depth = max(len(table.lineage(label)) for label in outcome.labels)
    return Figures(
        values=_values(metrics, outcome.truth, outcome.prediction),
        levels=[_values(metrics, *outcome.at_level(table, n, seed)) for n in range(1, depth)],
        labels=len(outcome.labels),
        macro_ceiling=len(np.unique(outcome.truth.indices)) / len(outcome.labels),
        unlabelled=int(np.sum(np.diff(outcome.truth.indptr) == 0)),
    )


def _values(
    metrics: dict[str, Step], truth: sparse.csr_matrix, prediction: Prediction
) -> dict[str, float]:
    values = {}
    for name, metric in metrics.items():
        value = metric.call("__call__", truth, prediction)
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise metric.fault(f"returned {value!r}; a metric must be a finite number")
        values[name] = float(value)
    return values
