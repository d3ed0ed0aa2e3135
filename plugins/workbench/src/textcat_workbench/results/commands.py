"""`textcat statement`, and the project behind `textcat count PROJECT`."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textcat_core import ConfigError, note

if TYPE_CHECKING:
    from textcat_count.results import Counts


def count_folder(folder: Path, **question: Any) -> "Counts":
    """A `textcat_count.projects.Source`."""
    from textcat_workbench.results.counting import Question, count

    with _reading(folder) as db:
        return count(db, Question(**question), folder.resolve().name).counts


@click.command()
@click.argument("project", type=click.Path(path_type=Path))
@click.option("--batch", metavar="NAME", help="One of the files that were added, if several were.")
@click.option("-o", "--output", required=True, metavar="FILE.html", help="The page to write.")
@click.option(
    "--lang",
    type=click.Choice(["en", "pt", "cs"]),
    default="en",
    show_default=True,
    help="The page's language.",
)
def statement(project: Path, batch: str | None, output: str, lang: str) -> None:
    """Write a batch's quality statement: one page, with no row's text and no coder's name.

    The project's server may be running, and its folder may be read-only.
    """
    from textcat_core import Output
    from textcat_workbench.batches import batches
    from textcat_workbench.results.statement import facts_of

    target = Output("statement", output, inputs=[*project.glob("*.sqlite*"), project / "files"])
    with _reading(project) as db:
        if len(files := batches(db, batch)) > 1:
            names = ", ".join(file["name"] for file in files)
            raise ConfigError(f"A statement is about one batch. Pass --batch with one of: {names}.")
        facts = facts_of(db, files[0]["id"])
        target.write(facts | {"lang": lang})
    has_drifted = facts["drift"] and facts["drift"]["has_drifted"]
    drift = " The texts have drifted from the training data." if has_drifted else ""
    note(f"Wrote {output}.{drift}")


@contextlib.contextmanager
def _reading(project: Path) -> Iterator[sqlite3.Connection]:
    from textcat_workbench.commands import opened
    from textcat_workbench.copying import readable

    with readable(project) as folder, opened(folder) as store, store.reading() as db:
        yield db
