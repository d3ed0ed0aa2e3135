"""The `datasets` command."""

import json
import textwrap
from typing import Any

import click

from textcat_core import PluginError, registry


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def datasets(as_json: bool) -> None:
    """List the data sets that can be named as DATA, with their terms."""
    records = [_describe(entry) for entry in registry.entries("dataset")]
    if as_json:
        click.echo(json.dumps(records, indent=2, ensure_ascii=False))
        return
    for record in records:
        click.echo(f"{click.style(record['name'], bold=True)}  ({_state(record)})")
        terms = record["terms"] and f"Terms: {record['terms']}"
        for paragraph in filter(None, (record["summary"], terms, record["error"])):
            click.echo(textwrap.indent(textwrap.fill(paragraph, 78), "  "))


def _describe(entry: Any) -> dict[str, Any]:
    """One data set's entry in the list. Its `terms` and `cache_path` are optional."""
    dataset: Any = None
    error = None
    try:
        dataset = entry.load()
    except PluginError as fault:
        error = str(fault)
    path = dataset.cache_path() if hasattr(dataset, "cache_path") else None
    return {
        "name": registry.shortest_name(entry),
        "summary": entry.record.summary,
        "lang": getattr(dataset, "lang", None),
        "terms": getattr(dataset, "terms", None),
        "cached": path.is_file() if path else None,
        "path": str(path) if path else None,
        "error": error,
    }


def _state(record: dict[str, Any]) -> str:
    if record["error"]:
        return "broken"
    if record["path"] is None:
        return "installed"
    return f"cached at {record['path']}" if record["cached"] else "downloaded on first use"
