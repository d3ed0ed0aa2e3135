"""`textcat train`, `predict` and `learn`."""

import os
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TYPE_CHECKING, Any

import click

from textcat_core.cli import options
from textcat_core.cli.output import Output
from textcat_core.cli.running import Running, cluster_options, running_options
from textcat_core.cli.training_data import Training
from textcat_core.errors import ConfigError, ModelError, note
from textcat_core.files import check_output
from textcat_core.plugin.spec import Spec
from textcat_core.plugin.step import Step

if TYPE_CHECKING:
    from textcat_core.data.corpus import Corpus
    from textcat_core.model.pipeline import Pipeline

Records = list[dict[str, Any]]

_BATCHES_IN_FLIGHT = 32
_STANDARD_INPUT = 0


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@options.model_options
@options.reading_options
@cluster_options
def train(data: tuple[str, ...], output: str, **groups: Any) -> None:
    """Train a model and save it.

    Where several DATA files have the same id, the later file wins.
    """
    from textcat_core.data.merging import merge
    from textcat_core.data.reading import is_data_file

    training = Training(**groups)
    check_output(output, [*data, *training.inputs])
    if is_data_file(output):
        raise ConfigError(f"Refusing to overwrite {output} with a model: it looks like data.")
    pipeline = training.pipeline()
    decision = pipeline._plan.setting("decision")
    if decision and Step.create("decision", decision).declares("reads_truth"):
        raise ConfigError(
            f"The decision '{decision}' reads the truth, so a saved model cannot use it."
        )
    first = training.read(data[0])
    later = [training.read(source, like=first) for source in data[1:]]
    start = time.perf_counter()
    pipeline.fit(merge([first, *later])[0] if later else first).save(output)
    info = pipeline.info()
    note(f"Saved {output}: {_size(info)}, trained in {time.perf_counter() - start:.1f} s.")
    if (acceptance := info["acceptance"]) and acceptance["cutoff"] is not None:
        note(
            "Accepting at confidence {cutoff:.3f} and above: {accepted:.1%} of held-out documents, "
            "of which {accuracy:.1%} were right.".format(**acceptance)
        )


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
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help="A .jsonl, .csv or .xlsx file.  [default: JSON Lines on standard output]",
)
@options.reading_options
@cluster_options
def predict(
    model: str,
    file: str | None,
    texts: tuple[str, ...],
    top: int,
    explain: bool,
    output: str,
    reading: dict[str, Any],
    running: Running,
) -> None:
    """Label new documents with a saved model.

    FILE is a table, JSON Lines, plain lines or a folder; - is standard input.
    """
    from textcat_core.data.contracts import PredictedBatches
    from textcat_core.data.corpus import Corpus
    from textcat_core.data.reading import stream_corpus

    if (file and texts) or not (file or texts or not sys.stdin.isatty()):
        raise ConfigError("Give either a FILE, - for standard input, or --text.")
    source = file or "-"
    inputs = [model, _STANDARD_INPUT if source == "-" and not texts else file]
    target = Output(
        "predictions", output, inputs=inputs, suffix=".jsonl" if output == "-" else None
    )
    pipeline = running.load(model)
    batches = (
        [Corpus(texts=list(texts))]
        if texts
        else stream_corpus(source, **reading, **reading_like(pipeline))
    )
    tally: Counter[str] = Counter()

    def counted() -> Iterator[tuple["Corpus", Records]]:
        for batch, records in _predict_batches(pipeline, batches, running.executor, top, explain):
            tally.update(record.get("status", "") for record in records)
            if output != "-":
                running.progress("Documents", tally.total(), tally.total() + len(batch))
            yield batch, records

    target.write(PredictedBatches(counted(), pipeline.table))
    if output != "-":
        running.progress("Documents", 1, 1)
        review = f"; {tally['accept']:,} accepted, {tally['review']:,} to review" * bool(
            pipeline.config.accept
        )
        note(f"Wrote {output}: {tally.total():,} documents{review}.")


def _predict_batches(
    pipeline: "Pipeline",
    batches: Iterable["Corpus"],
    executor: Executor | None,
    top: int,
    explain: bool,
) -> Iterator[tuple["Corpus", Records]]:
    if executor is None:
        yield from ((batch, _predict(pipeline, batch, top, explain)) for batch in batches)
        return
    # An executor may offer `share`, to send the model to each worker once.
    shared = executor.share(pipeline) if hasattr(executor, "share") else pipeline
    waiting: deque[tuple[Corpus, Future[Records]]] = deque()
    for batch in batches:
        waiting.append((batch, executor.submit(_predict, shared, batch, top, explain)))
        if len(waiting) >= _BATCHES_IN_FLIGHT:
            oldest, future = waiting.popleft()
            yield oldest, future.result()
    yield from ((batch, future.result()) for batch, future in waiting)


def _predict(pipeline: "Pipeline", batch: "Corpus", top: int, explain: bool) -> Records:
    return pipeline.predict(batch, top=top, explain=explain)


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--labels", metavar="TABLE", help="A table with new or changed titles.")
@options.reading_options
@running_options
def learn(
    model: str, data: str, labels: str | None, reading: dict[str, Any], running: Running
) -> None:
    """Add documents to a saved VG-RAM or kNN model, in place."""
    from textcat_core.data.reading import read_corpus
    from textcat_core.model.building import remembered

    stamp = _stamp(model)
    pipeline = running.load(model)
    remembered(pipeline._fitted)
    before = _size(pipeline.info())
    pipeline.learn(read_corpus(data, **reading, **reading_like(pipeline)), table=labels)
    if _stamp(model) != stamp:
        raise ModelError(f"{model} was changed by something else meanwhile. Run learn again.")
    pipeline.save(model)
    note(f"Saved {model}: {_size(pipeline.info())} (before: {before}).")


def reading_like(pipeline: "Pipeline") -> dict[str, Any]:
    """Reading options that a model implies: its training file's columns, and its language."""
    specs = [Spec.parse(spec) for member in pipeline.config.members for spec in member.pre]
    languages = (s.parameters.get("lang") or s.name.partition("lemma-")[2] for s in specs)
    return {"hints": pipeline.info()["reading"], "lang": next(filter(None, languages), None)}


def _size(info: dict[str, Any]) -> str:
    return f"{info['documents']:,} documents, {info['labels']:,} labels"


def _stamp(path: str) -> int | None:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else None
