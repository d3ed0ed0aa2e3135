"""`textcat train`, `predict` and `learn`."""

import os
import sys
import time
from collections.abc import Iterator
from typing import Any

import click

import textcat_core
from textcat_core.cli import options
from textcat_core.cli.experiment import training_options
from textcat_core.cli.running import Running, cluster_options, running_options
from textcat_core.cli.training_data import Training
from textcat_core.data.writing import Output
from textcat_core.errors import ConfigError, note
from textcat_core.files import check_output
from textcat_core.plugin.step import Step

_STANDARD_INPUT = 0


@click.command()
@click.argument("data", nargs=-1)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@options.replace_option
@training_options
def train(data: tuple[str, ...], output: str, replace: bool, training: Training) -> None:
    """Train a model and save it.

    A later document replaces an earlier one of the same id and text. With no DATA, the titles in
    --labels make a first model.
    """
    from textcat_core.data.reading import is_data_file

    check_output(output, [*data, *training.inputs])
    if is_data_file(output):
        raise ConfigError(f"Refusing to overwrite {output} with a model: it looks like data.")
    own: dict[str, Any] = {}
    if not data and (files := training.model["uncoded"]):  # the reading flags are theirs
        own["uncoded"] = (textcat_core.stream_corpus(file, **training.reading) for file in files)
    elif not data and training.model["labels"]:
        options.read_as_only_file(training.model["labels"], training.reading)
    pipeline = training.pipeline(**own)
    corpus = training.merged(data, replace)
    decision = Step.create("decision", pipeline.resolve(corpus).decision)
    if decision.abilities.reads_truth:
        raise ConfigError(
            f"The decision '{decision.brief}' reads the truth, so a saved model cannot use it."
        )
    start = time.perf_counter()
    pipeline.fit(corpus).save(output)
    note(f"Saved {output}: {_size(pipeline)}, trained in {time.perf_counter() - start:.1f} s.")
    for sentence in pipeline.promises():
        note(sentence)


@click.command()
@click.argument("model")
@click.argument("file", required=False)
@click.option(
    "--text", "texts", multiple=True, help="A text to label, instead of FILE; repeatable."
)
@click.option(
    "--top", default=5, type=click.IntRange(0), show_default=True, help="Suggestions per document."
)
@click.option(
    "--explain", is_flag=True, help="Add the words and training documents behind each suggestion."
)
@click.option("--decision", metavar="SPEC", help="Decide otherwise: threshold:at=X or top:k=N.")
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help="A .jsonl, .csv, .xlsx, .parquet or .sav file.  [default: JSON Lines on standard output]",
)
@options.reading_options
@cluster_options
def predict(
    model: str,
    file: str | None,
    texts: tuple[str, ...],
    output: str,
    reading: dict[str, Any],
    running: Running,
    **predicting: Any,
) -> None:
    """Label new documents with a saved model.

    FILE is a table, JSON Lines, plain lines or a folder; - is standard input.
    """
    if (file and texts) or not (file or texts or not sys.stdin.isatty()):
        raise ConfigError("Give either a FILE, - for standard input, or --text.")
    source = file or "-"
    read = _STANDARD_INPUT if source == "-" and not texts else file
    inputs = model, read, reading.get("label_map")
    target = Output(
        "predictions", output, inputs=inputs, suffix=".jsonl" if output == "-" else None
    )
    pipeline = running.load(model)
    given = [textcat_core.Corpus(texts=list(texts))] if texts else source
    fork = os.path.isfile(source)  # reading ahead in a pipe would hold answers back
    result = pipeline.stream(given, fork=fork, **predicting, **reading)
    if output == "-":
        target.write(result)
        return
    done = 0

    def counted() -> Iterator[Any]:
        nonlocal done
        for batch, columns in result.columns():
            done += len(batch)
            running.progress("Documents", done, done + len(batch))
            yield batch, columns
        running.progress("Documents", 1, 1)

    target.write(textcat_core.PredictedBatches.of_columns(counted(), result.table))
    note(f"Wrote {output}: {done:,} documents.")


@click.command()
@click.argument("model")
@click.argument("data")
@options.labels_options("table", "A table with new or changed titles.")
@options.unlabelled_option
@options.label_edition_option
@options.replace_option
@options.reading_options
@running_options
def learn(
    model: str, data: str, reading: dict[str, Any], running: Running, **learning: Any
) -> None:
    """Add documents to a saved model that keeps them, such as a VG-RAM, in place."""
    with textcat_core.Pipeline.updating(model, jobs=running.jobs, device=running.device) as fitted:
        before = _size(fitted)
        if learning["table"]:
            table = textcat_core.read_label_table(learning["table"], lang=fitted.info()["lang"])
            learning["table"] = table
            reading["known_labels"] = {*table.titles, *fitted.table.titles, *fitted.label_names}
        fitted.learn(fitted.read(data, **reading, replace=learning["replace"]), **learning)
    note(f"Saved {model}: {_size(fitted)} (before: {before}).")
    for sentence in fitted.promises():
        note(sentence)


def _size(pipeline: "textcat_core.Pipeline") -> str:
    return "{documents:,} documents, {labels:,} labels".format(**pipeline.info())
