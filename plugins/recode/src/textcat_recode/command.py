"""`textcat recode`."""

import os
from pathlib import Path
from typing import Any

import click

from textcat_core import (
    ConfigError,
    Corpus,
    concatenate,
    note,
    preview_table,
    read_corpus,
    read_label_table,
    stream_corpus,
)
from textcat_core.cli import Output, Running, labels_options, reading_options, running_options
from textcat_recode import recoding
from textcat_recode.tables import as_records, as_sheet


@click.command()
@click.argument("data")
@labels_options("labels", "The new edition's code list, with its titles and notes.")
@click.option(
    "-o",
    "--output",
    "path",
    default="-",
    metavar="FILE",
    help="Your table with the new codes, as .xlsx or .csv; or records, as .jsonl.  [default: -]",
)
@click.option(
    "--coded",
    multiple=True,
    metavar="FILE",
    help="Rows that people have coded in the new edition; repeatable.",
)
@click.option("--coded-column", metavar="C", help="Their column of labels.  [default: as in DATA]")
@click.option(
    "--accept",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=recoding.DEFAULT_ACCEPT,
    show_default=True,
    metavar="P",
    help="Accept choices as far as this share of them is right.",
)
@click.option("--clf", metavar="PRESET", help="`semantic` adds an encoder.  [default: auto]")
@click.option("--lang", metavar="XX", help="The texts' language.")
@click.option("--seed", type=int, metavar="N", help="Seed of every random choice.  [default: 0]")
@reading_options
@running_options
def recode(
    data: str,
    labels: Any,
    path: str,
    coded: tuple[str, ...],
    coded_column: str | None,
    lang: str | None,
    reading: dict[str, Any],
    running: Running,
    **options: Any,
) -> None:
    """Move coded rows to a new edition of the code list, through --label-map.

    A row with one possible code is `mapped`. Where an old code splits, the text chooses, and the
    row is marked `accept` or `review`.
    """
    label_map = reading.pop("label_map")
    if not (label_map and labels):
        raise ConfigError("recode needs --label-map TABLE, and the new code list as --labels.")
    suffix = ".jsonl" if path == "-" else Path(path).suffix.lower()
    inputs = [data, label_map, os.fspath(labels), *coded]
    output = Output("table", path, inputs=inputs, suffix=suffix)
    if suffix != ".jsonl" and (data == "-" or Path(data).is_fifo()):
        raise ConfigError("A table is given back from its file. Save the input, or write .jsonl.")
    table = read_label_table(labels, lang=lang)
    corpus = read_corpus(data, **reading, lang=lang)
    like = {"hints": corpus.reading, "known_labels": table.titles, "lang": lang}
    examples = [_read_coded(file, coded_column, like) for file in coded]
    records = recoding.recode(
        corpus,
        label_map,
        table,
        coded=concatenate(examples) if examples else None,
        lang=lang,
        **options,
        jobs=running.jobs,
        device=running.device,
        progress=running.progress,
    )
    if suffix == ".jsonl":
        output.write(as_records(records))
    else:
        is_table = "text_columns" in corpus.reading and "json" not in corpus.reading["format"]
        batches = (
            stream_corpus(data, **reading, lang=lang, hints=corpus.reading) if is_table else ()
        )
        output.write(as_sheet(records, list(batches), table.titles))
    if path != "-":
        note(f"Wrote {output.path}.")


def _read_coded(file: str, column: str | None, like: dict[str, Any]) -> Corpus:
    if not column and "new_labels" in preview_table(file)["header"]:
        raise ConfigError(
            f"{file} has recode's own new_labels beside the old codes. Name the column that people "
            "filled in or checked with --coded-column, and keep only the rows that they saw."
        )
    return read_corpus(file, label_column=column, **like)
