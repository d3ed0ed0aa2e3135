"""Results on standard output. Whatever came from the user's data stays text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from textcat_core.files import writing_to_pipe
from textcat_core.unicode import printable

_NUMBER = re.compile(r"[-+−]?[\d.,]+( ?%| ± [\d.,]+)?[ *]*|–|")
_PIPED_WIDTH = 10_000


def print_text(text: str = "") -> None:
    _echo(printable(text))


def print_json(value: Any) -> None:
    _echo(json.dumps(value, indent=2))


def print_fields(fields: Sequence[tuple[str, Any]]) -> None:
    width = max(len(name) for name, _ in fields)
    for name, value in fields:
        print_text(f"{name:<{width}}  {value}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A table; columns of numbers, other than the first, are set flush right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for at, title in enumerate(header):
        numeric = at > 0 and all(_NUMBER.fullmatch(row[at]) for row in cells)
        table.add_column(
            Text(printable(title)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH, highlight=False)
    with writing_to_pipe(), console.capture() as captured:
        console.print(table)
    _echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _echo(text: str) -> None:
    with writing_to_pipe():
        click.echo(text)
