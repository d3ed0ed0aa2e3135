"""What the table writers share: predictions as a table, free column names, label sets as text."""

import itertools
import json
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from textcat_core import Corpus, LabelTable, OutputTable, PredictedBatches
from textcat_formats.tables.column_names import name_key

_FALLBACK = [f"fallback_{key}" for key in ("label", "title", "level", "confidence")]


def as_table(result: PredictedBatches | OutputTable) -> OutputTable:
    return result if isinstance(result, OutputTable) else _tabulate(result)


def header_of(table: OutputTable) -> list[str]:
    header = list(table.own)
    for name in table.added:
        header.append(free_name(name, header))
    return header


def distinct_header(table: OutputTable) -> list[str]:
    """The header with repeated names numbered, for formats whose keys must be unique."""
    keys: list[str] = []
    for name in header_of(table):
        keys.append(free_name(name, [*keys, *table.own]) if name in keys else name)
    return keys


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

    header: Sequence[str] = first.header

    def rows(corpus: Corpus, records: list[dict[str, Any]]) -> list[list[Any]]:
        nonlocal header
        header = corpus.header
        return [
            [*own, *(_cell(name, record, titles) for name in added)]
            for own, record in zip(_own_cells(corpus, records), records, strict=True)
        ]

    body: Iterable[list[list[Any]]] = itertools.starmap(rows, itertools.chain(ahead, batches))
    if _is_json(first):  # a key may first appear in the last record
        stored = _stored(body)
        own = ["id", "text"]
        for i in _extra_keys(header, first.reading):
            own.append(free_name(header[i], own) if header[i] in own else header[i])
        body = _padded(stored, len(own), len(added))
    typed = [name for name in ("predicted_labels", "main", "fallback_label") if name in added]
    return OutputTable(
        own=own,
        added=added,
        batches=body,
        label_columns=[len(own) + added.index(name) for name in typed],
        delimiter=first.reading.get("delimiter") or ",",
        sheet="Predictions",
    )


def _columns(record: dict[str, Any], table: LabelTable) -> list[str]:
    """The columns to add. A reason and a fallback get theirs whenever there is a `status`."""
    columns = ["predicted_labels"] + (["predicted_titles"] if any(table.titles.values()) else [])
    columns += [key for key in ("main", "confidence") if key in record]
    if "status" in record:
        columns += ["status", "reason"] + (_FALLBACK if table.parents else [])
    return [*columns, "suggestions"]


def _own_cells(corpus: Corpus, records: list[dict[str, Any]]) -> Iterable[Sequence[Any]]:
    if corpus.header and not _is_json(corpus):
        return corpus.cells
    if corpus.texts is None:
        return ([record["id"]] for record in records)
    extra = _extra_keys(corpus.header, corpus.reading)
    return (
        [record["id"], text, *(corpus.cells[row][i] for i in extra)]
        for row, (record, text) in enumerate(zip(records, corpus.texts, strict=True))
    )


def _is_json(corpus: Corpus) -> bool:
    return bool(corpus.header) and corpus.reading.get("format") in ("json", "jsonl")


def _extra_keys(header: Sequence[str], reading: dict[str, Any]) -> list[int]:
    texts = reading.get("text_columns", [])
    shown = [reading.get("id_column"), *(texts if len(texts) == 1 else [])]
    return [i for i, key in enumerate(header) if key not in shown]


def _stored(batches: Iterable[list[list[Any]]]) -> Iterator[list[list[Any]]]:
    """Run through all the batches, keep them in a temporary file, and return them again."""

    def replayed() -> Iterator[Any]:
        with tempfile.TemporaryFile() as file:
            count = 0
            for rows in batches:
                pickle.dump(rows, file)
                count += 1
            file.seek(0)
            yield None
            yield from (pickle.load(file) for _ in range(count))

    next(stored := replayed())
    return stored


def _padded(batches: Iterable[list[list[Any]]], own: int, added: int) -> Iterator[list[list[Any]]]:
    for rows in batches:
        yield [row[:-added] + [None] * (own + added - len(row)) + row[-added:] for row in rows]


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
