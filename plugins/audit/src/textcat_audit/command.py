"""`textcat audit`."""

import contextlib
import logging
import os
import shlex
import shutil
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from textcat_audit import auditing
from textcat_audit.rows import gather_rows
from textcat_audit.tables import as_records, as_sheet, describe
from textcat_core import Corpus, DataError, note, stream_corpus
from textcat_core.cli import Output, Training, print_text, training_options
from textcat_core.temporary import temporary_folder

SHOWN = 20
_SHOWN_CHARACTERS = 200


@click.command()
@click.argument("data")
@click.option(
    "-o",
    "--output",
    "path",
    metavar="FILE",
    help="Write every document: .xlsx, .csv, .jsonl or -.  [default: print the first few]",
)
@click.option(
    "--folds",
    type=click.IntRange(2),
    default=auditing.DEFAULT_FOLDS,
    show_default=True,
    metavar="K",
    help="Folds.",
)
@training_options
def audit(data: str, path: str | None, folds: int, training: Training) -> None:
    """List the documents whose labels look wrong, likeliest first.

    Each is judged by a model that did not see its text. A spreadsheet keeps your own columns:
    correct the labels in it, and train on it.
    """
    training.pipeline(dev=None)  # a slip in the options should not wait for the data
    suffix = ".jsonl" if path == "-" else Path(path or "").suffix.lower()
    inputs = [data, *training.inputs]
    output = Output("table", path, inputs=inputs, suffix=suffix) if path else None
    is_sheet = output is not None and suffix != ".jsonl"
    with _rereadable(data) if is_sheet else contextlib.nullcontext(data) as source:
        corpus = training.read(source)
        with _quiet():
            reading = training.reading | {"lang": training.model["lang"], "hints": corpus.reading}
            is_table = is_sheet and "text_columns" in corpus.reading
            rows = gather_rows(corpus, stream_corpus(source, **reading)) if is_table else None
    running = training.running
    result = auditing.audit(
        corpus,
        folds=folds,
        **training.model
        | {"combiner": next(iter(training.model["combiner"]), None)}
        | {"uncoded": training.model["uncoded"] or None},
        jobs=running.jobs,
        device=running.device,
        executor=running.executor,
        progress=running.progress,
    )
    note(_summary(result))
    if output:
        output.write(as_sheet(result, corpus, rows) if is_sheet else as_records(result, corpus))
    else:
        _print_first(result)
    if output and path != "-":
        note(f"Wrote {output.path}.")
        if rows and (column := corpus.reading.get("title_column")):
            note(f"Where you correct a label, correct or clear its title in {column!r} too.")
        if is_sheet and corpus.texts is not None:
            _check_trainable(output.path, corpus, result, training)
    elif not output and result.suspects:
        note("For all of them, in a spreadsheet to correct, pass -o FILE.xlsx.")


def _summary(result: auditing.Audit) -> str:
    reasons = Counter(record["reason"] for record in result.suspects)
    details = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
    counts = f"{reasons.total():,} of {len(result.records):,} documents look wrong"
    return f"{counts} ({details})." if details else f"{counts}."


def _print_first(result: auditing.Audit) -> None:
    titles = result.table.titles
    for record in result.suspects[:SHOWN]:
        print_text(f"{record['suspicion']:.2f}  {record['reason']}  id {record['id']}")
        text = " ".join((record["text"] or "").split())
        if len(text) > _SHOWN_CHARACTERS:
            text = text[: _SHOWN_CHARACTERS - 1] + "…"
        lines = [("text", text)] if text else []
        lines += [(key, describe(record[key], titles)) for key in ("labels", "suggested")]
        lines += [
            ("same text", f"id {other['id']}: {describe(other['labels'], titles) or '–'}")
            for other in record["conflicts"]
        ]
        for name, value in lines:
            print_text(f"      {name:<9}  {value or '–'}")
        print_text()


def _check_trainable(path: str, corpus: Corpus, result: auditing.Audit, training: Training) -> None:
    """Warn if the same flags would not read the written file back with the same labels."""
    try:
        with _quiet():
            again = training.read(path)
    except DataError as error:
        flags = [
            f"--{role}-column {shlex.quote(name)}"
            for role in ("text", "label")
            for name in corpus.reading.get(f"{role}_columns", ())
            if not training.reading[f"{role}_columns"]
        ]
        advice = f"Add {' '.join(flags)}." if flags else error
        warnings.warn(f"Training on {path} will need other flags. {advice}", stacklevel=2)
        return
    found = Counter(map(frozenset, again.labels))
    given = corpus.labels, [record["labels"] for record in result.records]
    if all(found != Counter(map(frozenset, labels)) for labels in given):
        warnings.warn(
            f"{path} is not read back with the labels of {corpus.name}. CSV puts an apostrophe "
            "before a label that starts like a formula; xlsx and .jsonl do not.",
            stacklevel=2,
        )


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hide the notes and warnings of a second reading, which repeat those of the first."""
    logger = logging.getLogger("textcat")
    before = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(before)


@contextlib.contextmanager
def _rereadable(data: str) -> Iterator[str]:
    """A table is read twice, as documents and as rows, which a pipe does not allow."""
    if data != "-" and not Path(data).is_fifo():
        yield data
        return
    with temporary_folder() as folder:
        copy = folder / ("standard input" if data == "-" else os.path.basename(data))
        with click.open_file(data, "rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield str(copy)
