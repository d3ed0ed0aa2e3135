"""`textcat discover`."""

import os
from pathlib import Path
from typing import Any

import click

from textcat_core import (
    Corpus,
    DataError,
    LabelTable,
    concatenate,
    note,
    read_corpus,
    read_label_table,
    stream_corpus,
)
from textcat_core.cli import (
    Output,
    Running,
    labels_options,
    print_table,
    reading_options,
    running_options,
)
from textcat_discover import discovering
from textcat_discover.languages import LANGUAGES
from textcat_discover.page import Page
from textcat_discover.results import REASONS, Discovery
from textcat_discover.tables import assignments, code_list, totals_of


@click.command()
@click.argument("data")
@click.option(
    "--themes",
    type=click.IntRange(2, discovering.MOST_THEMES),
    metavar="N",
    help="How many to find.  [default: as many as the texts bear out]",
)
@labels_options("labels", "A code list that you have; only themes that it lacks are proposed.")
@click.option(
    "--coded",
    multiple=True,
    metavar="FILE",
    help="Rows that are coded with that list, besides any in DATA; repeatable.",
)
@click.option(
    "-o", "--output", "path", required=True, metavar="TABLE", help="The code list: .xlsx or .csv."
)
@click.option("--assign", metavar="FILE", help="Also write each row's themes, as `predict` would.")
@click.option("--report", metavar="FILE.html", help="Also write a page with a map and examples.")
@click.option("--lang", metavar="XX", help="The texts' language.  [default: en, pt or cs if clear]")
@click.option(
    "--encoder",
    default="auto",
    metavar="MODEL",
    help="A hub name, a folder, or `none`.  [default: the language's, if the extra is installed]",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed.  [default: 0]")
@reading_options
@running_options
def discover(
    data: str,
    labels: Any,
    coded: tuple[str, ...],
    path: str,
    assign: str | None,
    report: str | None,
    encoder: str,
    reading: dict[str, Any],
    running: Running,
    **options: Any,
) -> None:
    """Propose a code list for texts that have none.

    The table has themes in groups, with titles and examples, and is ready for --labels. With the
    encoders extra, a pretrained encoder is used, and downloaded the first time.
    """
    if coded and not labels:
        raise click.UsageError("--coded needs the code list of those rows, as --labels TABLE.")
    targets = [os.path.realpath(each) for each in (path, assign, report) if each]
    if len(set(targets)) < len(targets):
        raise click.UsageError("-o, --assign and --report each need a file of their own.")
    inputs = [data, labels and os.fspath(labels), reading["label_map"], *coded]
    output = Output("table", path, inputs=inputs)
    assigned = Output("predictions", assign, inputs=inputs) if assign else None
    page = Output("themes", report, inputs=inputs) if report else None

    table = read_label_table(labels, lang=options["lang"]) if labels else None
    batches = list(stream_corpus(data, **reading))
    texts = [text for batch in batches for text in _texts(batch)]
    found = discovering.discover(
        texts,
        labels=table,
        examples=_examples(data, coded, table, reading) if table else None,
        encoder=None if encoder == "none" else encoder,
        jobs=running.jobs,
        device=running.device,
        progress=running.progress,
        **options,
    )
    output.write(code_list(found, batches[0].reading.get("delimiter") or ","))
    if assigned:
        assigned.write(assignments(found, batches))
    if page:
        page.write(Page(Path(batches[0].name).name, found, texts))
    _show(found)
    note(_method(found, options["lang"], encoder))
    note(f"{found.summary()} Wrote {', '.join(filter(None, [path, assign, report]))}.")


def _texts(batch: Corpus) -> list[str]:
    if batch.texts is None:
        raise DataError(f"Themes are found in texts, and {batch.name} has ready features.")
    skipped = totals_of(batch)
    return [text for at, text in enumerate(batch.texts) if at not in skipped]


def _examples(
    data: str, coded: tuple[str, ...], table: LabelTable, reading: dict[str, Any]
) -> Corpus | None:
    """The rows of DATA that have the list's codes, if it has any, and the --coded files."""
    parts, known = [], {"known_labels": table.titles}
    try:
        if os.path.isfile(data):  # a pipe cannot be read again
            parts.append(read_corpus(data, **reading, **known))
    except DataError:
        if reading["label_columns"]:
            raise
    hints = parts[0].reading if parts else {}
    parts += [read_corpus(file, hints=hints, **known) for file in coded]
    if not parts:
        note("No row is coded, so the list is known by its titles and notes alone.")
        return None
    examples = concatenate([part.match_labels(table.titles) for part in parts])
    count = sum(not table.titles.keys().isdisjoint(own) for own in examples.labels)
    if not count and (coded or reading["label_columns"]):
        raise DataError("No coded row has a label of the code list. Is it the right list?")
    note(f"{count:,} rows have a code of the list, and serve as its examples.")
    return examples


def _show(found: Discovery) -> None:
    rows = [
        [each.code, f"  {each.title}" if each.parent else each.title, f"{each.size:,}"]
        for each in found.outline()
    ]
    rows += [["", REASONS[reason], f"{len(own):,}"] for reason, own in found.set_apart.items()]
    print_table(["code", "title", "rows"], rows)


def _method(found: Discovery, given_lang: str | None, asked: str) -> str:
    if found.encoder:
        method = f"Compared the texts by the encoder {found.encoder}."
    else:
        better = "" if asked == "none" else " The encoders extra finds better themes."
        method = f"Compared the texts by their words and character n-grams.{better}"
    if given_lang:
        return method
    if found.lang:
        return f"Took the texts for {LANGUAGES[found.lang].name}. {method}"
    return f"The texts' language is not clear; --lang gives better titles. {method}"
