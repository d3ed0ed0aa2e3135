"""A discovery as files: the code list, and a record for each row."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from textcat_core import Corpus, OutputTable, PredictedBatches
from textcat_discover.results import Discovery

_HEADER = ["label", "title", "parent", "size", "phrases", "examples"]


def code_list(found: Discovery, delimiter: str) -> OutputTable:
    """Each group, and under it its themes. `--labels` reads the examples as notes, a line each."""
    rows = [
        [
            each.code,
            each.title,
            each.parent or "",
            each.size,
            "; ".join(each.phrases),
            "" if each in found.groups else "\n".join(each.quotes),
        ]
        for each in found.outline()
    ]
    return OutputTable(own=_HEADER, added=[], batches=[rows], delimiter=delimiter, sheet="Themes")


def assignments(found: Discovery, batches: Sequence[Corpus]) -> PredictedBatches:
    """Records like those of `predict`, for the batches whose documents were the rows."""
    table = found.label_table()
    reasons = {row: reason for reason, rows in found.set_apart.items() for row in rows}
    numbers = itertools.count()

    def records(batch: Corpus) -> Iterator[dict[str, Any]]:
        skipped = totals_of(batch)
        for at, id_ in enumerate(batch.ids):
            if at in skipped:
                yield {"id": id_, "labels": [], "suggestions": []}
                continue
            row = next(numbers)
            scored = zip(found.rows[row], found.scores[row], strict=True)
            best = [{"label": k, "score": score, "title": table.titles[k]} for k, score in scored]
            record = {"id": id_, "labels": found.rows[row], "suggestions": best}
            verdict = {"status": "set_apart", "reason": reasons[row]} if row in reasons else {}
            yield record | {"status": "proposed"} | verdict

    return PredictedBatches([(batch, list(records(batch))) for batch in batches], table)


def totals_of(batch: Corpus) -> set[int]:
    """The rows of a table that are no documents."""
    return set(batch.origin.not_documents if batch.origin else ())
