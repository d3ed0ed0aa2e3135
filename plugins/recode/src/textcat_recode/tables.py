"""The result of `recode` as a table: the user's own rows, or else the records."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from textcat_core import Corpus, OutputTable
from textcat_core.unicode import plain_form
from textcat_recode.recoding import Record

_ADDED = ["new_labels", "new_titles", "old_labels", "status", "confidence"]


def as_records(records: Sequence[Record]) -> OutputTable:
    rows = [list(record.values()) for record in records]
    return OutputTable(own=list(records[0]), added=[], batches=[rows])


def as_sheet(
    records: Sequence[Record], batches: Sequence[Corpus], titles: Mapping[str, str]
) -> OutputTable:
    """Every row of the input, which `batches` has as it was streamed, with our columns after it.

    Input that is no table has no batches, and becomes one of ids and texts.
    """
    if not batches:
        own, rows = ["id", "text"], [[r["id"], r["text"], *_cells(r, titles)] for r in records]
        return OutputTable(own=own, added=_ADDED, batches=[rows], label_columns=[2, 4])
    by_text = {(record["id"], plain_form(record["text"])): record for record in records}
    latest, rows = {record["id"]: record for record in reversed(records)}, []
    for batch in batches:
        skipped = set(batch.origin.not_documents if batch.origin else ())
        streamed = zip(batch.ids, batch.texts or (), batch.cells, strict=True)
        for at, (id_, text, cells) in enumerate(streamed):
            # A row with no text of its own goes with its id's row before it.
            if record := by_text.get((id_, plain_form(text)), latest.get(id_)):
                latest[id_] = record
            ours = _cells(record, titles) if record and at not in skipped else [None] * len(_ADDED)
            rows.append([*cells, *ours])
    first, width = batches[0], len(batches[0].header)
    lines = [line for batch in batches if batch.origin for line in batch.origin.lines]
    return OutputTable(
        own=first.header,
        added=_ADDED,
        batches=[rows],
        label_columns=[width, width + 2],
        delimiter=first.reading.get("delimiter") or ",",
        sheet="Recoded",
        origin=first.origin and dataclasses.replace(first.origin, lines=lines),
        reading=first.reading,
    )


def _cells(record: Record, titles: Mapping[str, str]) -> list[Any]:
    labels, old = tuple(record["labels"] or ()), tuple(record["old_labels"] or ())
    named = " | ".join(titles.get(label) or label for label in labels)
    return [labels, named, old, record["status"], record["confidence"]]
