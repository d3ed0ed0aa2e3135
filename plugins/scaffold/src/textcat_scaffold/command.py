"""The `new-plugin` command."""

from pathlib import Path

import click

from textcat_scaffold.project import KINDS, Project


@click.command("new-plugin")
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(list(KINDS)),
    default="classifier",
    show_default=True,
    help="The kind of component.",
)
def new_plugin(name: str, kind: str) -> None:
    """Write the folder NAME: a small working plugin whose component is called NAME."""
    project = Project(name, kind)
    project.check_name()
    project.write(Path(name))
    click.echo(
        f"Wrote the {kind} '{name}'. Its code is {name}/src/{project.module}/{kind}.py. Next:\n"
        f"  pip install --no-deps -e ./{name}\n"
        f"  textcat plugins --check {name}\n"
        f"  {project.usage}"
    )
