"""`textcat backup`."""

from pathlib import Path

import click

from textcat_core import note
from textcat_workbench.copying import back_up


@click.command()
@click.argument("project", type=click.Path(path_type=Path))
@click.argument("target", type=click.Path(path_type=Path))
def backup(project: Path, target: Path) -> None:
    """Copy a review project, as it stands at one moment, to the new folder TARGET.

    The project's server may be running. The copy is a project, which `review` and `export` open.
    """
    back_up(project, target)
    note(f"Backed up {project} to {target}.")
