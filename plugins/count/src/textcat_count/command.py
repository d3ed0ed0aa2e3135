"""`textcat count`."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from textcat_core import ConfigError, DataError, OutputTable, note, stream_corpus
from textcat_core.cli import (
    Output,
    Running,
    labels_options,
    print_json,
    print_text,
    reading_options,
    running_options,
)
from textcat_count import counting, drawing, wording
from textcat_count.planning import least_margin, more_checks, widest_margin
from textcat_count.projects import count_project
from textcat_count.results import Counts
from textcat_count.tables import as_table, print_counts

_NOT_FOR_DRAW = "report", "as_json", "change", "since", "margin", "population", "unlabelled"
_NOT_FOR_PROJECT = "size", "samples", "unlabelled", "seed"


@click.command()
@click.argument("model", metavar="MODEL|PROJECT")
@click.argument("data", required=False)
@click.option(
    "--draw",
    "size",
    type=click.IntRange(1),
    metavar="N",
    help="Write N random rows to -o, for people to code.",
)
@click.option(
    "--sample",
    "samples",
    multiple=True,
    metavar="FILE",
    help="Coded rows that were drawn at random from DATA; repeatable.",
)
@click.option("--by", metavar="C", help="Also count within each value of this column.")
@click.option("-o", "--output", "path", metavar="FILE", help="Write the table: .xlsx or .csv.")
@click.option("--report", metavar="FILE.html", help="Write a page with bars and example texts.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--change", nargs=2, metavar="A B", help="Add the change from group A to group B.")
@click.option(
    "--since",
    metavar="FILE|NAME",
    help="Add the change since other rows' saved --json, or since another batch of a project.",
)
@click.option(
    "--margin",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="P",
    help="Say how many more checks give this half-width, such as 0.02.",
)
@click.option("--population", is_flag=True, help="The rows are a random sample: add its error.")
@click.option("--batch", metavar="NAME", help="Count one batch of a project.")
@click.option(
    "--unlabelled",
    type=click.Choice(["negative", "skip"]),
    help="A blank label in the sample says that none applies, or its row is left out.",
)
@labels_options("labels", "A code list, which adds codes, titles and parents to the model's.")
@click.option("--seed", type=int, metavar="N", help="Seed of the draw.  [default: 0]")
@reading_options
@running_options
def count(
    model: str, data: str | None, reading: dict[str, Any], running: Running, **given: Any
) -> None:
    """Give each code's share and number of rows, with a 95% interval.

    First --draw rows of DATA, have people code them, and then pass that file as --sample. With no
    sample, the counts are the model's own, uncorrected.
    """
    _check_options(model, data, given)
    path, samples, since = given["path"], given["samples"], given["since"]
    read = [model, 0 if data == "-" else data, *samples, since, reading["label_map"]]
    read.append(given["labels"] and os.fspath(given["labels"]))
    read += [] if data else [*Path(model).glob("*.sqlite*"), Path(model, "files")]
    suffix = ".jsonl" if path == "-" else None
    table = Output("table", path, inputs=read, suffix=suffix) if path else None
    page = Output("counts", given["report"], inputs=read) if given["report"] else None
    if table and given["size"]:
        _check_uncoded(table.path)
        _draw(running, model, data, table, given, reading)
        return
    earlier = _read_json(since) if since and data else {}
    how = {"by": given["by"], "population": given["population"]}
    if data is None:
        how |= {"batch": given["batch"], "since": since, "weight_column": reading["weight_column"]}
        counts = count_project(Path(model), **how)
    else:
        how |= {"labels": given["labels"], "unlabelled": given["unlabelled"]}
        how["progress"] = lambda rows: running.progress("Rows", rows, rows + 1)
        counts = counting.count(running.load(model), data, samples, **how, **reading)
        running.progress("Rows", 1, 1)
        counts = counts.since(earlier, Path(since).name) if since else counts
    if not since and (given["change"] or len(counts.groups) == 2):
        counts = counts.with_change(*given["change"] or [part.group for part in counts.groups])
    _show(counts, table, page, given)


def _check_options(model: str, data: str | None, given: Mapping[str, Any]) -> None:
    flags = {p.name: p.opts[-1] for p in click.get_current_context().command.params}

    def refuse(names: tuple[str, ...], why: str) -> None:
        for name in (name for name in names if given[name]):
            raise ConfigError(f"{flags[name]} {why}.")

    if data is not None:
        refuse(("batch",), "is for a project. For the batches of a file, pass --by")
    elif os.path.isdir(model):
        refuse(_NOT_FOR_PROJECT, "is for MODEL DATA: a project has its own sample")
    else:
        raise ConfigError(f"Give MODEL and DATA, or a project's folder. {model} is no folder.")
    if given["size"]:
        refuse(_NOT_FOR_DRAW, "is for counting, which follows --draw in a command of its own")
        if not given["path"]:
            raise ConfigError("--draw needs -o FILE, for the rows that people are to code.")
    if given["since"]:
        refuse(("change",), "and --since each give a change: pass one")
    if given["path"] == "-":
        refuse(("as_json",), "and -o - both print: pass one")
    if data is not None and not given["by"]:
        refuse(("change",), "needs --by, the column that holds the two groups")


def _check_uncoded(path: str) -> None:
    """A command that is run again must not cost people's work."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    with contextlib.suppress(DataError):
        batches = stream_corpus(path, text_column="text", carried_columns=["labels"])
        if not any(any(batch.fields["labels"]) for batch in batches):
            return
    raise ConfigError(
        f"{path} may have people's labels, and a draw would overwrite it. Give -o another name. "
        "To add rows to a sample, also pass that as --sample."
    )


def _draw(
    running: Running,
    model: str,
    data: str | None,
    table: Output,
    given: Mapping[str, Any],
    reading: Mapping[str, Any],
) -> None:
    how = {"sample": given["samples"], "seed": given["seed"] or 0, "by": given["by"]}
    records = drawing.draw(running.load(model), data, given["size"], **how, **reading)
    *own, labels = records[0]
    rows = [list(record.values()) for record in records]
    table.write(
        OutputTable(
            own=own, added=[labels], batches=[rows], label_columns=[len(own)], sheet="Sample"
        )
    )
    if table.path != "-":
        both = " beside the earlier one" if given["samples"] else ""
        note(
            f"Wrote {table.path}: {len(rows):,} rows. Fill in `labels` from the top, with ; "
            f"between codes and [] for none. Then pass it as --sample{both}."
        )


def _read_json(path: str) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except ValueError:
        raise DataError(f"{path} is not JSON. Save the output of count --json in it.") from None


def _show(
    counts: Counts, table: Output | None, page: Output | None, given: Mapping[str, Any]
) -> None:
    found, advice = counts.to_json(), ""
    if margin := given["margin"]:
        found["more_checks"], advice = _plan(counts, margin)
    if table:
        table.write(as_table(counts))
    if page:
        page.write(counts)
    for output in (each for each in (table, page) if each and each.path != "-"):
        note(f"Wrote {output.path}.")
    if given["as_json"]:
        print_json(found)
    if given["as_json"] or table:
        for sentence in filter(None, [*wording.cautions(counts), advice]):
            note(sentence)
    else:
        print_counts(counts)
        if advice:
            print_text(f"\n{advice}")


def _plan(counts: Counts, margin: float) -> tuple[int | None, str]:
    """How many more rows give every code and group that margin, as a number and a sentence."""
    goal = f"±{100 * margin:g} points for every code{' and group' if counts.groups else ''}"
    groups = [part.group for part in counts.groups] or [None]
    if (least := max(least_margin(counts, group) for group in groups)) > margin:
        return None, f"No checks give {goal}: the rows' own error is ±{100 * least:.1f}."
    plans = [more_checks(counts, margin, group=group) for group in groups]
    more = sum(max(plan.get(name, 0) for plan in plans) for name in counts.overall.strata)
    if not more and any(widest_margin(counts.part(group)) > margin for group in groups):
        return None, f"For {goal}, code the rows that no sample stands for."
    return more, f"About {more:,} more random rows give {goal}." if more else f"You have {goal}."
