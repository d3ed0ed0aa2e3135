"""What `pipeline`, and commands such as `compare` and `audit`, take from the command line."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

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
        """Note on the results which command made them, if a report is to tell."""
        inputs = self.data, self.test, *self.inputs
        run = this_run(inputs) if self.report else {}
        for result in results:
            result.run.update(run)


def experiment_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds DATA and the options of `pipeline`; the command gets an `Experiment` as `experiment`."""

    @click.argument("data", default=DEFAULT_DATA)
    @click.option("--test", metavar="DATA", help="A fixed test part, instead of folds.")
    @click.option(
        "--folds",
        type=click.IntRange(2),
        metavar="K",
        help="Folds.  [default: 10, or a data set's own test part]",
    )
    @options.metrics_option
    @options.json_option
    @options.report_option
    @options.model_options
    @options.reading_options
    @cluster_options
    @functools.wraps(command)
    def gather(**values: Any) -> Any:
        experiment = Experiment(**{key: values.pop(key) for key in Experiment.__match_args__})
        return command(experiment=experiment, **values)

    return gather


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the model, reading and running options; the command gets a `Training` as `training`."""

    @options.model_options
    @options.reading_options
    @cluster_options
    @functools.wraps(command)
    def gather(**values: Any) -> Any:
        training = Training(**{key: values.pop(key) for key in Training.__match_args__})
        return command(training=training, **values)

    return gather
