"""What `pipeline`, and commands such as `compare` and `audit`, take from the command line."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from textcat_core.cli import options
from textcat_core.cli.provenance import this_run
from textcat_core.cli.running import cluster_options
from textcat_core.cli.training_data import Training
from textcat_core.data.writing import Output

if TYPE_CHECKING:
    from textcat_core.data.corpus import Corpus
    from textcat_core.evaluation.results import Evaluation
    from textcat_core.pipeline import Pipeline

DEFAULT_DATA = "demo"
_TRAINING = options.model_options, options.reading_options, cluster_options


@dataclass
class Experiment(Training):
    data: str
    test: str | None
    folds: int | None
    metrics: str
    as_json: bool
    report: str | None

    @functools.cached_property
    def corpus(self) -> "Corpus":
        return self.examples(self.read(self.data))

    def output(self, result: str, path: str) -> Output:
        """Where to write a result, checked now: it has a writer, and is none of the inputs."""
        return Output(result, path, inputs=[self.data, self.test, *self.inputs])

    def run(self, pipelines: Sequence["Pipeline"], *, details: bool = True) -> list["Evaluation"]:
        """Evaluate the pipelines as DATA, --test, --folds and --metrics say."""
        from textcat_core.evaluation.scoring import choose_metrics
        from textcat_core.pipeline import cross_validate

        choose_metrics(self.metrics)  # a slip here should not wait for the data
        corpus = self.corpus
        test = self.read(self.test, like=corpus) if self.test else None
        results = cross_validate(
            corpus,
            pipelines,
            folds=self.folds,
            test=test and (test.test or test),
            metrics=self.metrics,
            details=details,
        )
        self.sign(results)
        return results

    def sign(self, results: Sequence["Evaluation"]) -> None:
        """With --report, record on the results the command and the checksums of its inputs."""
        run = this_run([self.data, self.test, *self.inputs]) if self.report else {}
        for result in results:
            result.run.update(run)


experiment_options = options.option_group(
    "experiment",
    Experiment,
    click.argument("data", default=DEFAULT_DATA),
    click.option("--test", metavar="DATA", help="A fixed test part, instead of folds."),
    click.option(
        "--folds",
        type=click.IntRange(2),
        metavar="K",
        help="Folds.  [default: 10, or a data set's own test part]",
    ),
    options.metrics_option,
    options.json_option,
    options.report_option,
    *_TRAINING,
)
"""Adds DATA and the options of `pipeline`; the command gets an `Experiment` as `experiment`."""

training_options = options.option_group("training", Training, *_TRAINING)
"""Adds the model, reading and running options; the command gets a `Training` as `training`."""
