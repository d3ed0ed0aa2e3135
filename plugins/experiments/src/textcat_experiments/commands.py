"""`textcat compare` and `textcat tune`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from textcat_core import note
from textcat_core.cli import (
    Experiment,
    Output,
    experiment_options,
    print_json,
    print_table,
    print_text,
)

if TYPE_CHECKING:
    from textcat_experiments.tables import Table


def _output_option(what: str) -> Any:
    return click.option(
        "-o", "--output", "paths", multiple=True, metavar="FILE", help=f"{what}; repeatable."
    )


@click.command()
@click.option("--subsets", is_flag=True, help="Combine every subset of the methods, not only all.")
@click.option(
    "--significance",
    type=click.Choice(["paired-t", "corrected", "bootstrap"]),
    help="The test.  [default: corrected on folds, bootstrap on a fixed test part]",
)
@_output_option("Also write the result as .json, .csv, .md or .tex")
@experiment_options
def compare(
    experiment: Experiment, subsets: bool, significance: str | None, paths: tuple[str, ...]
) -> None:
    """Compare methods on the same folds, with significance tests.

    Each --clf is one method: a classifier, a preset or a .toml config. Each --combiner adds
    their combination as one more.

    \b
    textcat compare --clf vgram-cor --clf vgram --clf mlknn:k=100 --metrics all
    """
    from textcat_experiments import tables
    from textcat_experiments.comparison import Comparison, choose_test
    from textcat_experiments.methods import list_methods

    outputs = _outputs(experiment, "comparison", paths)
    model = experiment.model
    methods = list_methods(model["clf"], model["combiner"], subsets, experiment.pipeline)
    fixed = not experiment.folds and bool(experiment.test or experiment.corpus.test)
    test = choose_test(significance, fixed)
    # Every method's scores for every document take room, so they are kept only when read.
    details = test == "bootstrap" or experiment.as_json or bool(outputs)
    pipelines = [method.pipeline for method in methods]
    details = details or any(each.resolve(experiment.corpus).accept for each in pipelines)
    results = experiment.run(pipelines, details=details)
    comparison = Comparison.of(methods, results, test)
    if experiment.as_json:
        print_json(comparison.to_dict())
    else:
        _print_tables(tables.comparison_tables(comparison), tables.comparison_remarks(comparison))
    _write(outputs, comparison)


@click.command()
@click.option(
    "--grid",
    multiple=True,
    required=True,
    metavar="STEP.PARAMETER=A,B",
    help="Values to try; repeatable. STEP is pre, rep, clf, combiner or decision; "
    "clf2 is the second member's.",
)
@click.option("--metric", default="ranking-loss", show_default=True, help="What is to be best.")
@click.option(
    "--validation",
    type=float,
    metavar="SHARE",
    help="The part of DATA that judges the points, unless --folds do.  [default: 0.2]",
)
@_output_option("Write the best config as .toml, or every point as .json or .csv")
@experiment_options
def tune(
    experiment: Experiment,
    grid: tuple[str, ...],
    metric: str,
    validation: float | None,
    paths: tuple[str, ...],
) -> None:
    """Search a grid of parameters on the training data.

    Test documents never judge a point. With --test, the best point alone is measured there.

    \b
    textcat tune --clf mlknn --grid clf.k=1,10,100 -o best.toml
    textcat pipeline --config best.toml
    """
    from textcat_experiments import tables
    from textcat_experiments.grid import parse_grid
    from textcat_experiments.tuning import Search

    outputs = _outputs(experiment, "tuning", paths)
    search = Search(parse_grid(grid), metric, experiment.metrics, validation, experiment.folds)
    experiment.pipeline()  # a slip in the model options should not wait for the data
    corpus = experiment.corpus
    test = experiment.read(experiment.test, like=corpus) if experiment.test else None
    tuning = search.run(corpus, test and (test.test or test), experiment.pipeline, experiment.model)
    experiment.sign([tuning.best.evaluation])
    if experiment.as_json:
        print_json(tuning.to_dict())
    else:
        _print_tables(tables.tuning_tables(tuning), tables.tuning_remarks(tuning))
    _write(outputs, tuning)


def _outputs(experiment: Experiment, result: str, paths: Sequence[str]) -> list[Output]:
    wanted = dict.fromkeys([*paths, experiment.report])
    return [experiment.output(result, path) for path in wanted if path]


def _write(outputs: Sequence[Output], result: Any) -> None:
    for output in outputs:
        output.write(result)
        note(f"Wrote {output.path}.")


def _print_tables(tables: Sequence["Table"], remarks: Sequence[str]) -> None:
    from textcat_experiments.tables import Best

    for number, table in enumerate(tables):
        rows = [[f"* {c}" if isinstance(c, Best) else c for c in row] for row in table.rows]
        caption = table.caption if rows == table.rows else f"{table.caption}; * best"
        print_text(f"\n{caption}.\n" if number else f"{caption}.\n")
        header, *rows = _flush_right([table.header, *rows], table.text_columns)
        print_table(header, rows)
    if remarks:
        print_text("\n" + "\n".join(remarks))


def _flush_right(rows: list[list[str]], first: int) -> list[list[str]]:
    """`print_table` does this for plain numbers, but a starred one is text to it."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[c.rjust(widths[at]) if at >= first else c for at, c in enumerate(r)] for r in rows]
