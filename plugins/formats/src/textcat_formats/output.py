"""Predictions as the rows of a table, beside the user's own columns."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from textcat_core import Corpus, PredictedBatches
from textcat_formats.names import name_key


@dataclass(frozen=True)
class Output:
    header: list[str]
    own_columns: int
    """How many of the columns come from the input."""
    batches: Iterator[list[list[Any]]]
    delimiter: str


def tabulate(result: PredictedBatches) -> Output:
    batches = iter(result.batches)
    ahead = list(itertools.islice(batches, 1))
    first, records = ahead[0] if ahead else (Corpus(texts=[]), [])
    titles = result.table.titles
    own = list(first.header) or (["id"] if first.texts is None else ["id", "text"])
    ours = ["predicted_labels"] + ["predicted_titles"] * any(titles.values())
    ours += [key for key in ("confidence", "status") if any(key in record for record in records)]
    ours += ["suggestions"]

    def rows(corpus: Corpus, records: list[dict[str, Any]]) -> list[list[Any]]:
        return [
            [*_own_cells(corpus, i, record), *(_cell(name, record, titles) for name in ours)]
            for i, record in enumerate(records)
        ]

    return Output(
        header=own + [_free_name(name, own) for name in ours],
        own_columns=len(own),
        batches=itertools.starmap(rows, itertools.chain(ahead, batches)),
        delimiter=first.reading.get("delimiter") or ",",
    )


def _own_cells(corpus: Corpus, row: int, record: dict[str, Any]) -> list[Any]:
    if corpus.header:
        return list(corpus.cells[row])
    return [record["id"]] if corpus.texts is None else [record["id"], corpus.texts[row]]


def _free_name(name: str, taken: list[str]) -> str:
    keys = set(map(name_key, taken))
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if name_key(each) not in keys)


def _cell(column: str, record: dict[str, Any], titles: dict[str, str]) -> Any:
    labels = record["labels"]
    match column:
        case "predicted_labels":
            is_plain = not any(";" in label for label in labels)
            return ";".join(labels) if is_plain else json.dumps(labels, ensure_ascii=False)
        case "predicted_titles":
            return " | ".join(titles.get(label) or label for label in labels)
        case "suggestions":
            return " | ".join(_describe(each, titles) for each in record["suggestions"])
    return record.get(column)


def _describe(suggestion: dict[str, Any], titles: dict[str, str]) -> str:
    label = suggestion["label"]
    details = [f"{suggestion['score']:.2f}"]
    for key in "words", "neighbours":
        if suggestion.get(key):
            details.append(f"{key}: {', '.join(map(str, suggestion[key]))}")
    title = suggestion.get("title") or titles.get(label)
    return " ".join(filter(None, [label, title, f"({'; '.join(details)})"]))
