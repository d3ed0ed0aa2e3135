"""`textcat review` and `textcat export`."""

import contextlib
import getpass
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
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
    from textcat_workbench.store import Store
    from textcat_workbench.workbench import Workbench

LEASE_VARIABLE = "TEXTCAT_LEASE_SECONDS"
LEASE_SECONDS = 300.0

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("project", type=_PATH)
@click.option("--model", type=_PATH, metavar="MODEL", help="A model to start from.")
@click.option("--labels", type=_PATH, metavar="TABLE", help="The code list; enough to start from.")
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
    reading: dict[str, Any],
    listening: Listening,
    running: Running,
    **options: Any,
) -> None:
    """Code spreadsheets in the browser, with a model that does most of the work.

    PROJECT is a folder, which is made if need be. It keeps the files, decisions and models, and the
    options for training. Everything that the flags add can also be added in the page.
    """
    from textcat_core import Pipeline
    from textcat_workbench.fields import project_fields, use_fields
    from textcat_workbench.people import links_of
    from textcat_workbench.routes import project_app
    from textcat_workbench.rulebook import NONE, replace_tables, use_columns
    from textcat_workbench.workbench import Workbench

    options = {key: value for key, value in options.items() if value}
    Pipeline(**options)  # check them before they are stored
    tables = {key: path for key, path in (("index", index), ("rules", rules)) if path}
    for path in filter(None, [model, labels, *examples, *batches, *{*tables.values()} - {NONE}]):
        if not path.is_file():
            raise DataError(f"No such file: {path}.")
    lease = click.FloatRange(0, min_open=True)(os.environ.get(LEASE_VARIABLE, LEASE_SECONDS))
    with listening.bind(closed=True) as run, _opened(project, serving=True) as store:
        loaded = running.load(str(model)) if model else None
        info = loaded.info() if loaded else {"lang": None, "reading": {}}
        _store_options(store, {"lang": info["lang"]} if info["lang"] else {}, options)
        with store.writing() as db:
            use_fields(db, info["reading"].get("field_columns", ()))
            if not (examples or batches or project_fields(db)):  # else the files name them
                use_fields(db, reading["field_columns"])
            use_columns(db, rules, loaded)
        bench = Workbench(store, lease, running.jobs, running.device)
        alone = {} if examples or batches else {k: reading[k] for k in ("sheet", "header_rows")}
        given = {k: v for k, v in (alone | labels_reading).items() if v not in (None, ())}
        added = _add(bench, "labels", [labels] if labels else [], given)
        added += _add(bench, "examples", examples, reading)
        added += bool(model and bench.trainer.import_model(model, _user()))
        added += replace_tables(store, tables, _user())
        bench.reload()
        # With --train, the label flags are for those files.
        for_batches = reading | {"label_columns": ()} if examples else reading
        if added + _add(bench, "batch", batches, for_batches):
            note("Preparing the model and its answers; the page opens when they are ready.")
            bench.worker.run()
        found = bench.overview()
        bench.start()
        note(f"{project}: {_by_source(found['rows'])}; {found['queue']:,} to review.")
        run(project_app(bench), str(project), links_of(store))


def _store_options(store: "Store", implied: dict[str, str], given: dict[str, object]) -> None:
    """Store the training options, and retry a first training that failed: they may mend it."""
    from textcat_workbench import training_requests
    from textcat_workbench.store import put_setting, setting

    with store.writing() as db:
        put_setting(db, "options", implied | setting(db, "options", {}) | given)
        if training_requests.failure(db) and not setting(db, "model"):
            training_requests.add(db, _user())


def _add(bench: "Workbench", kind: str, paths: Iterable[Path], reading: dict[str, Any]) -> int:
    """Add the files that the project has never had, and count them."""
    from textcat_workbench import importing
    from textcat_workbench.store import Conflict

    given = bench.reading(kind, reading)
    added = 0
    for path in paths:
        if importing.was_removed(bench.store, path, kind, given):
            note(f"{path} was removed from the project. To have it back, upload it in the page.")
            continue
        with contextlib.suppress(Conflict):
            importing.add_file(bench.store, path, kind, given, _user())
            added += 1
    return added


@click.command()
@click.argument("project", type=_PATH)
@click.option("--batch", metavar="NAME", help="One of the files that were added.  [default: all]")
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A .xlsx, .csv, .jsonl or .sav file."
)
def export(project: Path, batch: str | None, output: str) -> None:
    """Write a project's rows, in order, with their final labels.

    The project's server may be running, and its folder may be read-only.
    """
    from textcat_workbench.copying import readable
    from textcat_workbench.export import batches, finished_table

    target = Output("table", output, inputs=[*project.glob("project.sqlite*"), project / "files"])
    tally: Counter[str] = Counter()
    with readable(project) as folder, _opened(folder) as store, store.reading() as db:
        target.write(finished_table(store, db, batches(db, batch), tally))
    note(f"Wrote {output}: {_by_source(tally)}.")


@contextlib.contextmanager
def _opened(project: Path, *, serving: bool = False) -> Iterator["Store"]:
    import filelock

    from textcat_workbench.store import Store

    with contextlib.ExitStack() as stack:
        store = stack.enter_context(contextlib.closing(Store(project, create=serving)))
        try:
            if serving:
                lock = filelock.FileLock(project / "server.lock", mode=PRIVATE_FILE, blocking=False)
                stack.enter_context(lock)
                store.recover()
            yield store
        except filelock.Timeout:
            raise ConfigError(f"{project} is being served already: use that server.") from None
        except sqlite3.Error as error:
            raise DataError(f"Cannot use the database of {project}: {error}.") from error


def _by_source(rows: Mapping[str, int]) -> str:
    person, model, left = (rows[source] for source in ("person", "model", "open"))
    ruled = rows.get("index", 0) + rows.get("rule", 0)
    by_rules = f"{ruled:,} by the index and rules, " if ruled else ""
    return (
        f"{person + model + ruled + left:,} rows, {model:,} coded by the model, {by_rules}"
        f"{person:,} by people "
        f"and {left:,} open"
    )


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "command line"
