"""What the table writers share: predictions as a table, free column names, label sets as text."""

import itertools
import json
from collections.abc import Sequence
from typing import Any

from textcat_core import Corpus, LabelTable, OutputTable, PredictedBatches
from textcat_formats.names import name_key

_FALLBACK = [f"fallback_{key}" for key in ("label", "title", "level", "confidence")]


def as_table(result: PredictedBatches | OutputTable) -> OutputTable:
    return result if isinstance(result, OutputTable) else _tabulate(result)


def header_of(table: OutputTable) -> list[str]:
    header = list(table.own)
    for name in table.added:
        header.append(free_name(name, header))
    return header


def free_name(name: str, taken: Sequence[str]) -> str:
    keys = set(map(name_key, taken))
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if name_key(each) not in keys)


def join_labels(labels: Sequence[str]) -> str:
    is_plain = not any(";" in label for label in labels)
    return ";".join(labels) if is_plain else json.dumps(labels, ensure_ascii=False)


def _tabulate(result: PredictedBatches) -> OutputTable:
    batches = iter(result.batches)
    ahead = list(itertools.islice(batches, 1))
    first, records = ahead[0] if ahead else (Corpus(texts=[]), [])
    titles = result.table.titles
    own = list(first.header) or (["id"] if first.texts is None else ["id", "text"])
    added = _columns(records[0] if records else {}, result.table)

    def rows(corpus: Corpus, records: list[dict[str, Any]]) -> list[list[Any]]:
        return [
            [*_own_cells(corpus, i, record), *(_cell(name, record, titles) for name in added)]
            for i, record in enumerate(records)
        ]

    typed = [name for name in ("predicted_labels", "main", "fallback_label") if name in added]
    return OutputTable(
        own=own,
        added=added,
        batches=itertools.starmap(rows, itertools.chain(ahead, batches)),
        label_columns=[len(own) + added.index(name) for name in typed],
        delimiter=first.reading.get("delimiter") or ",",
        sheet="Predictions",
    )


def _columns(record: dict[str, Any], table: LabelTable) -> list[str]:
    """Only some records have a reason or a fallback, so their columns go by `status`."""
    columns = ["predicted_labels"] + ["predicted_titles"] * any(table.titles.values())
    columns += [key for key in ("main", "confidence") if key in record]
    if "status" in record:
        columns += ["status", "reason"] + _FALLBACK * bool(table.parents)
    return [*columns, "suggestions"]


def _own_cells(corpus: Corpus, row: int, record: dict[str, Any]) -> list[Any]:
    if corpus.header:
        return list(corpus.cells[row])
    return [record["id"]] if corpus.texts is None else [record["id"], corpus.texts[row]]


def _cell(column: str, record: dict[str, Any], titles: dict[str, str]) -> Any:
    match column:
        case "predicted_labels":
            return tuple(record["labels"])
        case "predicted_titles":
            return " | ".join(titles.get(label) or label for label in record["labels"])
        case "suggestions":
            return " | ".join(_describe(each, titles) for each in record["suggestions"])
    if column in _FALLBACK:
        return (record.get("fallback") or {}).get(column.removeprefix("fallback_"))
    return record.get(column)


def _describe(suggestion: dict[str, Any], titles: dict[str, str]) -> str:
    label = suggestion["label"]
    details = [f"{suggestion['score']:.2f}"]
    for key in "words", "neighbours":
        if suggestion.get(key):
            details.append(f"{key}: {', '.join(map(str, suggestion[key]))}")
    title = suggestion.get("title") or titles.get(label)
    return " ".join(filter(None, [label, title, f"({'; '.join(details)})"]))
