"""Each chart of the report, from a result."""

import statistics
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from textcat_core import Evaluation
from textcat_report import findings
from textcat_report.charts import Chart, Mark, Scale, Series
from textcat_report.findings import Values

MOST_SERIES = 6
"""As many as there are colours that stay apart."""


def bar_scale(values: Sequence[float] = ()) -> Scale:
    """From 0 to 1, and further if the values go further."""
    return Scale.over("", [0, 1, *values])


def shared_scale(results: Mapping[str, Evaluation], metric: str) -> Scale:
    """From 0 to just past the largest value of any method, so that small losses show."""
    return Scale.over("", [0, *(v for result in results.values() for v in result.metrics[metric])])


def precision_recall(results: Mapping[str, Evaluation]) -> Chart:
    series = []
    for name, result in results.items():
        cuts, counts = findings.by_threshold(result)
        marks = [
            Mark(recall, precision, f"threshold {cut:.3g}: " + _rates(precision, recall))
            for cut, precision, recall in zip(cuts, counts.precision, counts.recall, strict=True)
        ]
        decided = findings.count(result, axis=None)
        precision, recall = decided.precision[0], decided.recall[0]
        ring = Mark(recall, precision, "the decision: " + _rates(precision, recall))
        series.append(Series(name, marks, rings=[ring]))
    return Chart(
        "Precision against recall", Scale.shares("recall"), Scale.shares("precision"), series
    )


def _rates(precision: float, recall: float) -> str:
    return f"precision {precision:.1%}, recall {recall:.1%}"


def thresholds(result: Evaluation) -> Chart:
    cuts, counts = findings.by_threshold(result)
    rates = {"F1": counts.f1, "precision": counts.precision, "recall": counts.recall}
    return _over_thresholds("By threshold", {name: (cuts, v) for name, v in rates.items()})


def f1_by_threshold(results: Mapping[str, Evaluation]) -> Chart:
    swept = {name: findings.by_threshold(result) for name, result in results.items()}
    curves = {name: (cuts, counts.f1) for name, (cuts, counts) in swept.items()}
    return _over_thresholds("Micro-F1 by threshold", curves)


def _over_thresholds(title: str, curves: Mapping[str, tuple[Values, Values]]) -> Chart:
    series = [
        Series(name, [Mark(t, v, f"{name}: {v:.1%} at {t:.3g}") for t, v in zip(*xy, strict=True)])
        for name, xy in curves.items()
    ]
    x = Scale.over("threshold", [0, *(mark.x for line in series for mark in line.marks)])
    return Chart(title, x, Scale.shares(""), series)


def percent(target: float) -> str:
    return f"{target * 100:g}%"


def acceptance(results: Mapping[str, Evaluation]) -> Chart | None:
    """A dot for each target that accepts anything, and a ring for the one that was asked."""
    series = []
    for name, result in results.items():
        marks = {row["target"]: _target_mark(row) for row in result.by_target() if row["documents"]}
        rings = [mark for target, mark in marks.items() if target == result.config.accept]
        series.append(Series(name, list(marks.values()), "dots", rings))
    heights = [mark.y for line in series for mark in line.marks]
    if len(heights) < 2:
        return None
    asked = sorted({result.config.accept for result in results.values() if result.config.accept})
    return Chart(
        "Accuracy against the share accepted, a dot for each target",
        Scale.shares("share accepted"),
        Scale.over("right among the accepted", [0.9, 1, *asked, *heights], "{:.0%}"),
        series,
        [(target, f"target {percent(target)}") for target in asked],
    )


def _target_mark(row: Mapping[str, Any]) -> Mark:
    share, accuracy = row["accepted"], row["accuracy"]
    tip = f"target {percent(row['target'])}: {share:.1%} accepted, {accuracy:.1%} right"
    return Mark(share, accuracy, tip)


def f1_by_label_count(groups: Sequence[Mapping[str, Any]]) -> Chart:
    series = [
        Series(
            name,
            [
                Mark(at, g[key], f"{g[key]:.1%} on {g['documents']:,} documents")
                for at, g in enumerate(groups)
            ],
            "columns",
        )
        for key, name in (("f1", "as decided"), ("f1_upper_bound", "upper bound"))
    ]
    x = Scale.named("true labels of the document", [group["labels"] for group in groups])
    return Chart("Micro-F1 by number of true labels", x, Scale.shares("micro-F1"), series)


def histogram(unit: str, bins: Sequence[Mapping[str, int]]) -> Chart:
    marks, names = [], [f"{each['from']:,}" for each in bins]
    for at, each in enumerate(bins):
        span = names[at] + (f" to {each['to']:,}" if each["to"] > each["from"] else "")
        marks.append(Mark(at, each["documents"], f"{span} {unit}: {each['documents']:,} documents"))
    if len(bins) > 1 and bins[-1]["to"] >= bins[-1]["from"] + bins[1]["from"]:
        names[-1] += "+"
    y = Scale.over("documents", [0, 5, *(mark.y for mark in marks)], "{:,.0f}")
    title = f"{unit.capitalize()} per document"
    # A column for a range of values stands between their ticks.
    x = Scale.named(unit, names, -0.5 if bins[0]["to"] > bins[0]["from"] else 0)
    return Chart(title, x, y, [Series("", marks, "columns")])


def tuning_curves(tuning: Any) -> list[Chart]:
    """A chart along each parameter, with a curve per value of the next; the rest at their best."""
    values = {
        key: list(dict.fromkeys(point.written[key] for point in tuning.points))
        for key in tuning.best.written
    }
    varied = [key for key in values if len(values[key]) > 1] or list(values)[:1]
    charts = []
    for at, key in enumerate(varied):
        beside = varied[(at + 1) % len(varied)]
        by_curve = beside if beside != key and len(values[beside]) <= MOST_SERIES else None
        charts.append(_tuning_curve(tuning, key, _in_order(values[key]), by_curve))
    return charts


def _in_order(values: list[str]) -> list[str]:
    try:
        return sorted(values, key=float)
    except ValueError:
        return values


def _told_apart(values: list[str]) -> list[str]:
    """A tick has room for 16 characters, so long values lose the start that they share."""
    differs = (at for at, own in enumerate(zip_longest(*values)) if len(set(own)) > 1)
    shared = next(differs, 0) if max(map(len, values)) > 16 else 0
    return [f"…{value[shared:]}" if shared else value for value in values]


def _tuning_curve(tuning: Any, key: str, values: list[str], by_curve: str | None) -> Chart:
    held = {k: v for k, v in tuning.best.written.items() if k not in (key, by_curve)}
    curves: dict[str, list[Mark]] = {}
    best, rings = {tuning.best, *tuning.ties}, set()
    for point in tuning.points:
        if held.items() <= (written := point.written).items():
            folds = point.evaluation.metrics[tuning.metric]
            mean, spread = statistics.fmean(folds), statistics.stdev(folds) if folds[1:] else 0
            tip = ", ".join(f"{k}={v}" for k, v in written.items()) + f": {mean:.4f}"
            mark = Mark(values.index(written[key]), mean, tip, spread)
            name = f"{by_curve}={written[by_curve]}" if by_curve else ""
            curves.setdefault(name, []).append(mark)
            if point in best:
                rings.add(mark)
    series = [
        Series(name, sorted(marks, key=lambda m: m.x), "dots", [m for m in marks if m in rings])
        for name, marks in curves.items()
    ]
    ends = [m.y + side * m.spread for marks in curves.values() for m in marks for side in (-1, 1)]
    title = f"By {key}" + "".join(f", at {k}={v}" for k, v in held.items())
    return Chart(
        title, Scale.named(key, _told_apart(values)), Scale.over(tuning.metric, ends), series
    )
