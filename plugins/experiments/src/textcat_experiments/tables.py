"""Results laid out as tables of text, for the terminal, Markdown and LaTeX alike."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from textcat_core import Evaluation
from textcat_experiments.comparison import Comparison
from textcat_experiments.tuning import Tuning

FEW_METHODS = 4
"""Up to here methods are columns and every pair is shown; beyond, methods are rows."""
METRICS_ACROSS = 5
SPREADS_ACROSS = 3
"""As many as fit a terminal or a page: of plain values, and of means with deviations."""
BESIDE_THE_TUNED = ("ranking-loss", "avg-precision", "micro-f1", "macro-f1")
_ACCEPTANCE = "accepted", "right"


class Best(str):
    """A cell that holds the best value of its metric."""


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """How many columns come before the figures."""


def comparison_tables(comparison: Comparison) -> list[Table]:
    if len(comparison.methods) <= FEW_METHODS:
        body = [_metrics_down(comparison), _verdicts(comparison)]
    else:
        body = [*_metrics_across(comparison), *_wins(comparison)]
    return [_legend(comparison), *body, *_acceptance(comparison), _order(comparison)]


def tuning_tables(tuning: Tuning) -> list[Table]:
    best, metric = tuning.best.evaluation, tuning.metric
    beside = [name for name in BESIDE_THE_TUNED if name in best.metrics and name != metric]
    if len(best.metrics) <= METRICS_ACROSS:
        beside = list(best.metrics)[1:]
    rows = [
        [
            *point.written.values(),
            (Best if point in (tuning.best, *tuning.ties) else str)(
                spread(point.evaluation.metrics[metric])
            ),
            *(f"{point.evaluation.mean(name):.4f}" for name in beside),
            *_accepted_and_right(point.evaluation),
            f"{sum(point.evaluation.seconds.values()):.1f}",
        ]
        for point in tuning.points
    ]
    keys = list(tuning.best.parameters)
    header = [*keys, *(directed(name, best) for name in [metric, *beside])]
    header += [*(_ACCEPTANCE if best.acceptance else ()), "seconds"]
    tables = [Table(describe_data(best), header, rows, text_columns=len(keys))]
    if test := tuning.test:
        rows = [[directed(name, test), spread(folds)] for name, folds in test.metrics.items()]
        rows += map(list, zip(_ACCEPTANCE, _accepted_and_right(test), strict=False))
        tables.append(Table(f"The best point, on {describe_data(test)}", ["metric", "value"], rows))
    return tables


def tuning_remarks(tuning: Tuning) -> list[str]:
    found = remarks([tuning.test]) if tuning.test else [tuning.best.evaluation.shortfall()]
    best = f"Best by {tuning.metric}: {tuning.best.name}"
    return [*filter(None, [*found, tuning.describe_ties()]), best]


def comparison_remarks(comparison: Comparison) -> list[str]:
    return [*remarks(list(comparison.methods.values())), *filter(None, [comparison.describe_tie()])]


def describe_data(result: Evaluation) -> str:
    return f"{result.data['name']}: {result.describe_data()}"


def remarks(results: Sequence[Evaluation]) -> list[str]:
    """The remarks of one method: one that reads the truth, else the highest macro ceiling."""
    chosen = max(results, key=lambda r: (r.data["reads_truth"], r.data["macro_ceiling"]))
    return [r for r in chosen.remarks() if len(results) == 1 or r != chosen.shortfall()]


def spread(folds: Sequence[float]) -> str:
    deviation = f" ± {statistics.stdev(folds):.4f}" if len(folds) > 1 else ""
    return f"{statistics.fmean(folds):.4f}{deviation}"


def directed(metric: str, result: Evaluation) -> str:
    return metric if result.higher_is_better[metric] else f"{metric} ↓"


def _legend(comparison: Comparison) -> Table:
    rows = [
        [short, name, *(f"{comparison.methods[name].seconds[k]:.1f}" for k in ("fit", "predict"))]
        for name, short in comparison.short_names.items()
        if short.isdigit()
    ]
    header = ["", "method", "fit seconds", "predict seconds"]
    return Table(describe_data(comparison.first), header, rows, text_columns=2)


def _cells(comparison: Comparison, metric: str) -> list[str]:
    best = comparison.best(metric)
    return [
        (Best if name in best else str)(spread(result.metrics[metric]))
        for name, result in comparison.methods.items()
    ]


def _metrics_caption(first: Evaluation) -> str:
    what = "Mean ± deviation over the folds" if first.data["folds"] > 1 else "On the test part"
    return what + ("" if all(first.higher_is_better.values()) else "; ↓ lower is better")


def _metrics_down(comparison: Comparison) -> Table:
    first = comparison.first
    rows = [[directed(metric, first), *_cells(comparison, metric)] for metric in first.metrics]
    return Table(_metrics_caption(first), ["metric", *comparison.short_names.values()], rows)


def _metrics_across(comparison: Comparison) -> list[Table]:
    first, tables = comparison.first, []
    metrics = list(first.metrics)
    across = SPREADS_ACROSS if first.data["folds"] > 1 else METRICS_ACROSS
    for start in range(0, len(metrics), across):
        part = metrics[start : start + across]
        columns = [comparison.short_names.values(), *(_cells(comparison, name) for name in part)]
        header = ["method", *(directed(name, first) for name in part)]
        rows = [list(row) for row in zip(*columns, strict=True)]
        tables.append(Table("Continued" if start else _metrics_caption(first), header, rows))
    return tables


def _verdicts(comparison: Comparison) -> Table:
    short = comparison.short_names
    pairs: dict[str, None] = {}
    rows = {metric: [metric] for metric in comparison.first.metrics}
    for test in comparison.tests:
        pairs[f"{short[test.a]} × {short[test.b]}"] = None
        rows[test.metric].append(f"{short[test.a]} {test.verdict} {short[test.b]}")
    caption = f"≻ better, ≺ worse, ≡ no significant difference: {comparison.test_description}"
    return Table(caption, ["metric", *pairs], list(rows.values()), text_columns=1 + len(pairs))


def _wins(comparison: Comparison) -> list[Table]:
    metrics, tables = list(comparison.first.metrics), []
    caption = f"What each method is significantly better than: {comparison.test_description}"
    for start in range(0, len(metrics), METRICS_ACROSS):
        part = metrics[start : start + METRICS_ACROSS]
        rows = [
            [short, *(comparison.describe_wins(name, metric) for metric in part)]
            for name, short in comparison.short_names.items()
        ]
        title = "Continued" if start else caption
        tables.append(Table(title, ["method", *part], rows, text_columns=1 + len(part)))
    return tables


def _accepted_and_right(result: Evaluation) -> list[str]:
    if not (row := result.at_own_target):
        return []
    right = f"{row['accuracy']:.1%}" if row["documents"] else "–"
    return [f"{row['accepted']:.1%}", f"missed: {right}" if row["missed"] else right]


def _acceptance(comparison: Comparison) -> list[Table]:
    rows = [
        [comparison.listed_name(name), f"{result.config.accept:.1%}", *_accepted_and_right(result)]
        for name, result in comparison.methods.items()
        if result.acceptance
    ]
    return [Table("Accept or review", ["method", "target", *_ACCEPTANCE], rows)] if rows else []


def _order(comparison: Comparison) -> Table:
    rows = []
    for standing in comparison.order:
        name = comparison.listed_name(standing.method)
        counts = str(standing.wins), str(standing.losses), standing.signed
        rows.append([comparison.place(standing.method), name, *counts])
    caption = "Total order: +1 for each significant win, -1 for each loss"
    return Table(caption, ["place", "method", "wins", "losses", "score"], rows, text_columns=2)
