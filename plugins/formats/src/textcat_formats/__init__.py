"""Readers, writers and data sets for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_readers() -> list[Component]:
    readers = [
        ("csv", "Csv", ".csv .tsv .tab", "A table split by commas, semicolons, tabs or pipes"),
        ("jsonl", "Json", ".jsonl .ndjson", "JSON Lines: an object a line"),
    ]
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_formats.readers:{kind}Reader",
            suffixes=tuple(suffixes.split()),
        )
        for name, kind, suffixes, summary in readers
    ]


@hookimpl
def textcat_writers() -> list[Component]:
    writers = [
        ("jsonl", "writers:JsonLinesWriter", "Predictions as JSON Lines"),
    ]
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_formats.{target}",
            tags=("predictions",),
            suffixes=(f".{name}",),
        )
        for name, target, summary in writers
    ]


@hookimpl
def textcat_datasets() -> list[Component]:
    return [
        Component(
            name="demo",
            summary="Portuguese company descriptions with CNAE codes: a model-written, "
            "model-labelled demo on which no accuracy claim rests",
            target="textcat_formats.datasets:Demo",
        ),
    ]
