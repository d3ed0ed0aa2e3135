"""`textcat review` and `textcat export`."""

import contextlib
import os
import sqlite3
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textcat_core import ConfigError, DataError, note
from textcat_core.cli import (
    Output,
    Running,
    labels_reading_options,
    reading_options,
    running_options,
)
from textcat_serve.listening import Listening, listening_options
from textcat_serve.permissions import PRIVATE_FILE

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from textcat_workbench.store import Store

LEASE_VARIABLE = "TEXTCAT_LEASE_SECONDS"
LEASE_SECONDS = 300.0

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("project", type=_PATH)
@click.option("--model", type=_PATH, metavar="MODEL", help="A model to start from.")
@click.option("--labels", type=_PATH, metavar="TABLE", help="The code list, or its new edition.")
@labels_reading_options
@click.option(
    "--add", "batches", type=_PATH, multiple=True, metavar="FILE", help="Rows to code; repeatable."
)
@click.option(
    "--train",
    "examples",
    type=_PATH,
    multiple=True,
    metavar="FILE",
    help="Coded rows to train on; repeatable.",
)
@click.option(
    "--index", type=_PATH, metavar="TABLE", help="Phrases whose code is certain, or `none`."
)
@click.option("--rules", type=_PATH, metavar="TABLE", help="House rules, or `none`.")
@click.option("--lang", metavar="XX", help="The texts' language.")
@click.option("--clf", multiple=True, metavar="SPEC", help="What to train.  [default: auto]")
@click.option(
    "--accept",
    type=float,
    metavar="P",
    help="The share of accepted rows to be right.  [default: 0.9]",
)
@click.option("--accept-on", type=click.Choice(["set", "top"]), help="What must be right.")
@click.option("--single/--no-single", default=None, help="Whether each row has exactly one code.")
@click.option("--no-serve", is_flag=True, help="Add the files, train and score, and then stop.")
@click.option(
    "--unlabelled",
    type=click.Choice(["negative", "skip"]),
    help="What a blank label means in a --train file.  [default: skip]",
)
@reading_options
@listening_options
@running_options
def review(
    project: Path,
    model: Path | None,
    labels: Path | None,
    labels_reading: dict[str, Any],
    batches: tuple[Path, ...],
    examples: tuple[Path, ...],
    index: Path | None,
    rules: Path | None,
    no_serve: bool,
    reading: dict[str, Any],
    listening: Listening,
    running: Running,
    **options: Any,
) -> None:
    """Code spreadsheets in the browser, with a model that does most of the work.

    PROJECT is a folder, which is made if need be. It keeps the files, decisions and models, and the
    options for training. Everything that the flags add can also be added in the page. If the
    project is being served already, they add it there.
    """
    from textcat_workbench.people import links_of
    from textcat_workbench.routes import project_app
    from textcat_workbench.starting import Additions
    from textcat_workbench.workbench import Workbench

    options = {key: value for key, value in options.items() if value not in (None, (), "")}
    tables = {key: path for key, path in (("index", index), ("rules", rules)) if path}
    additions = Additions(
        model, labels, labels_reading, examples, batches, tables, reading, options
    )
    additions.check()
    lease = click.FloatRange(0, min_open=True)(os.environ.get(LEASE_VARIABLE, LEASE_SECONDS))
    warnings.simplefilter("always", UserWarning)  # each preview shows its own
    with contextlib.ExitStack() as stack:
        is_beside = _is_served(project)
        if is_beside and not (additions.files() or tables):
            raise ConfigError(f"{project} is being served already: use that server.")
        run = None if is_beside or no_serve else stack.enter_context(listening.bind(closed=True))
        store = stack.enter_context(opened(project, create=True))
        with _lock(project, "adding"):  # a starting server would sweep away a half-added file
            if not (is_beside := not _takes(_lock(project, "server"), stack)):
                store.recover()
            additions.settle_options(store)
            bench = Workbench(store, lease, running.jobs, running.device)
            is_added = additions.add_to(bench)
        if is_beside:
            bench.score()  # so that an export may follow; any training is the server's
        elif is_added or no_serve:
            note("Preparing the model and its answers.")
            bench.worker.run()
        found = bench.overview()
        note(f"{project}: {_by_source(found['sources'])}; {found['queue']:,} to review.")
        if found["rows"]["total"] and not found["labels"]:
            note("It has no codes yet. The page proposes some from the texts, or takes your list.")
        if is_beside:
            doing = f", and is {found['job']['kind']} now" if found["job"] else ""
            note(f"The project's server has all of it{doing}.")
        elif run:
            bench.start()
            run(project_app(bench), str(project), links_of(store))
        elif found["problem"]:
            raise DataError(found["problem"])


def _lock(project: Path, name: str) -> "BaseFileLock":
    import filelock

    return filelock.FileLock(project / f"{name}.lock", mode=PRIVATE_FILE)


def _takes(lock: "BaseFileLock", stack: contextlib.ExitStack) -> bool:
    """Hold the lock until the stack closes, unless another process has it."""
    try:
        stack.enter_context(lock.acquire(blocking=False))
    except TimeoutError:
        return False
    return True


def _is_served(project: Path) -> bool:
    from textcat_workbench.store import DATABASE

    with contextlib.ExitStack() as stack:
        is_live = (project / f"{DATABASE}-shm").exists()  # else the folder is left untouched
        return is_live and not _takes(_lock(project, "server"), stack)


@click.command()
@click.argument("project", type=_PATH)
@click.option("--batch", metavar="NAME", help="One of the files that were added.  [default: all]")
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A .xlsx, .csv, .jsonl or .sav file."
)
@click.option("--best-guess", is_flag=True, help="Add the model's best guess for each open row.")
@click.option("--one-hot", is_flag=True, help="Add a 0/1 column for each code.")
def export(project: Path, batch: str | None, output: str, best_guess: bool, one_hot: bool) -> None:
    """Write a project's rows, in order, with their final labels.

    The project's server may be running, and its folder may be read-only.
    """
    from textcat_workbench.batches import batches
    from textcat_workbench.copying import readable
    from textcat_workbench.export import finished_table

    target = Output("table", output, inputs=[*project.glob("project.sqlite*"), project / "files"])
    tally: Counter[str] = Counter()
    with readable(project) as folder, opened(folder) as store, store.reading() as db:
        files = batches(db, batch)
        target.write(finished_table(store, db, files, tally, guess=best_guess, one_hot=one_hot))
    note(f"Wrote {output}: {_by_source(tally)}.")


@contextlib.contextmanager
def opened(project: Path, *, create: bool = False) -> Iterator["Store"]:
    from textcat_workbench.store import Store

    with contextlib.closing(Store(project, create=create)) as store:
        try:
            yield store
        except sqlite3.Error as error:
            raise DataError(f"Cannot use the database of {project}: {error}.") from error


def _by_source(given: Mapping[str, int]) -> str:
    rows = Counter(given)
    others = {
        "by the index and rules": rows["index"] + rows["rule"],
        "in their file": rows["file"],
        "as the same text": rows["same-text"],
    }
    return (
        f"{rows.total() - rows['']:,} rows, {rows['model']:,} coded by the model, "
        + "".join(f"{count:,} {how}, " for how, count in others.items() if count)
        + f"{rows['person']:,} by people and {rows['open']:,} open"
    )
