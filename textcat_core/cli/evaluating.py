"""`textcat pipeline` and `textcat evaluate`."""

import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

import textcat_core
from textcat_core.cli import options
from textcat_core.cli.experiment import Experiment, experiment_options
from textcat_core.cli.output import print_fields, print_json, print_table, print_text
from textcat_core.cli.provenance import this_run
from textcat_core.cli.running import Running, running_options
from textcat_core.data.writing import Output, OutputTable
from textcat_core.errors import note
from textcat_core.plugin.step import Step

if TYPE_CHECKING:
    from textcat_core.evaluation.results import Evaluation
    from textcat_core.model.config import Config


@click.command()
@options.by_label_option
@experiment_options
def pipeline(experiment: Experiment, by_label: str | None) -> None:
    """Evaluate a pipeline by cross-validation or on a test file.

    DATA is a file, a folder or a data set's name. Without it, a small model-written,
    model-labelled demo is used.
    """
    report = experiment.output("evaluation", experiment.report) if experiment.report else None
    table = experiment.output("table", by_label) if by_label else None
    [result] = experiment.run([experiment.pipeline()])
    _show(result, experiment.as_json, report, table)


@click.command()
@click.argument("model")
@click.argument("data")
@options.metrics_option
@options.json_option
@options.report_option
@options.by_label_option
@options.unlabelled_option
@options.label_edition_option
@options.reading_options
@running_options
def evaluate(
    model: str,
    data: str,
    metrics: str,
    as_json: bool,
    report: str | None,
    by_label: str | None,
    reading: dict[str, Any],
    running: Running,
    **labelling: Any,
) -> None:
    """Measure a saved model on labelled documents."""
    from textcat_core.evaluation.scoring import choose_metrics

    choose_metrics(metrics)
    inputs = model, data, reading.get("label_map")
    output = Output("evaluation", report, inputs=inputs) if report else None
    table = Output("table", by_label, inputs=inputs) if by_label else None
    fitted = running.load(model)
    result = textcat_core.evaluate(
        fitted, fitted.read(data, **reading), metrics=metrics, **labelling
    )
    result.run.update(this_run(inputs) if report else {})
    _show(result, as_json, output, table)


def _show(result: "Evaluation", as_json: bool, report: Output | None, table: Output | None) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        _print_evaluation(result)
    if report:
        report.write(result)
        note(f"Wrote {report.path}.")
    if table:
        rows = result.by_label()
        cells = [[list(row.values()) for row in rows]]
        header = list(rows[0]) if rows else ["label"]
        table.write(OutputTable(own=[], added=header, batches=cells, label_columns=[0]))
        note(f"Wrote {table.path}.")


def _print_evaluation(result: "Evaluation") -> None:
    data = result.data
    about = [("Data", f"{data['name']}: {result.describe_data()}"), *_steps(result.config)]
    if sizes := data["vocabulary"]:
        per_fold = " per fold" if len(sizes) > 1 else ""
        about.append(("Features", _mean_and_deviation(sizes, "{:,.0f}") + per_fold))
    about.append(("Seconds", "fit {fit:.1f}, predict {predict:.1f}".format(**result.seconds)))
    print_fields(about)

    levels = [f"level {n}" for n in range(1, len(result.levels) + 1)]
    rows = []
    for name, folds in result.metrics.items():
        better = "higher" if result.higher_is_better[name] else "lower"
        by_level = [f"{statistics.fmean(level[name]):.4f}" for level in result.levels]
        rows.append([name, _mean_and_deviation(folds, "{:.4f}"), better, *by_level])
    print_text()
    value = "mean ± deviation" if data["folds"] > 1 else "value"
    print_table(["metric", value, "better", *levels], rows)
    if remarks := result.remarks():
        print_text("\n" + "\n".join(remarks))
    for table in result.tables():
        print_text()
        print_table(*table)
    if result.rules:
        _print_rules(result.rules)
    if result.acceptance:
        _print_acceptance(result.acceptance, result.by_target())


def _print_rules(rules: list[dict[str, Any]]) -> None:
    rows = [
        [name, f"{fired:,}", f"{right:,}", f"{right / fired:.1%}" if fired else "–"]
        for name, fired, right in ((r["rule"], r["fired"], r["right"]) for r in rules)
    ]
    print_text()
    print_table(["rule", "fired", "right", "share"], rows)


def _print_acceptance(acceptance: dict[str, Any], by_target: list[dict[str, Any]]) -> None:
    what = "label set" if acceptance["on"] == "set" else "first label"
    accuracy = acceptance["accuracy"]
    right = "" if accuracy is None else f"; their {what} is right in {accuracy:.1%}"
    left = acceptance.get("left_to_model")
    documents = f"{left:,} documents left to the model" if left else "documents"
    print_text(
        f"\nAccepted {acceptance['accepted']:.1%} of the {documents}{right} "
        f"(target {acceptance['target']:.1%}).\n"
    )
    if left and acceptance["overall"]["accepted"]:
        overall = "With the index and rules, {accepted:.1%} of all are accepted, and {accuracy:.1%}"
        print_text(f"{overall.format(**acceptance['overall'])} of those are right.\n")
    if reasons := acceptance["reasons"]:
        print_text(f"To review: {', '.join(f'{n:,} {why}' for why, n in reasons.items())}.\n")
    if "levels" in acceptance:
        levels = [*acceptance["levels"], acceptance["any_level"]]
        names = ["accepted", *(f"level {level['level']}" for level in levels[1:-1]), "any level"]
        rows = [
            [name, f"{row['coded']:.1%}", f"{row['accuracy']:.1%}" if row["coded"] else "–"]
            for name, row in zip(names, levels, strict=True)
        ]
        print_table(["coded as", "share", "right"], rows)
        print_text()
    rows = [
        [
            f"{r['target']:g}",
            f"{r['accepted']:.1%}",
            f"{r['accuracy']:.1%}" if r["accepted"] else "–",
        ]
        for r in by_target
    ]
    if rows[1:]:
        print_table(["trained with --accept", "accepted", f"{what} right"], rows)


def _steps(config: "Config") -> list[tuple[str, str]]:
    summary = Step.create("decision", config.decision).entry.record.summary.rstrip(".")
    endings = [", with titles" if member.titles else "" for member in config.members]
    described = config.describe()
    endings += [""] * (len(described) - len(endings) - 1) + [f" ({summary})"]
    lines = zip(described, endings, strict=True)
    return [(name, " → ".join(steps) + ending) for (name, steps), ending in lines]


def _mean_and_deviation(values: Sequence[float], style: str) -> str:
    parts = [statistics.fmean(values)] + ([statistics.stdev(values)] if len(values) > 1 else [])
    return " ± ".join(map(style.format, parts))
