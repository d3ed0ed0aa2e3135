"""Predictions as a table: the user's own cells, and the columns that we add."""

import dataclasses
import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from textcat_core import Corpus, LabelTable, OutputTable, PredictedBatches, PredictedColumns
from textcat_formats.writing.output_table import Rows, free_name, stored

_SCORES = np.array([f" ({n / 100:.2f})" for n in range(101)] + [""], object)


def as_table(result: PredictedBatches | OutputTable) -> OutputTable:
    if isinstance(result, OutputTable):
        return result
    batches = result.columns()
    ahead = list(itertools.islice(batches, 1))
    first, columns = ahead[0] if ahead else (Corpus(texts=[]), PredictedColumns.of([]))
    own = list(first.header) or (["id"] if first.texts is None else ["id", "text"])
    added = added_names(columns, result.table)
    header, lines = first.header, list[int]()

    def rows(corpus: Corpus, columns: PredictedColumns) -> Rows:
        nonlocal header
        header = corpus.header
        if corpus.origin and not corpus.reading.get("delimiter"):  # a CSV file may have no end
            lines.extend(corpus.origin.lines)
        ours = zip(*(added_column(name, columns, result.table) for name in added), strict=True)
        return list(map(operator.add, map(tuple, _own_cells(corpus, columns.ids)), ours))

    body: Iterable[Rows] = itertools.starmap(rows, itertools.chain(ahead, batches))
    origin = first.origin and dataclasses.replace(first.origin, lines=lines)
    if _is_json(first):  # a key may first appear in the last record
        body, own, origin, count = stored(body), ["id", "text"], None, len(added)
        for i in _extra_keys(header, first.reading):
            own.append(free_name(header[i], own) if header[i] in own else header[i])
        gap = (None,) * (len(own) + count)
        body = ([(*r[:-count], *gap[len(r) :], *r[-count:]) for r in some] for some in body)
    typed = [name for name in ("predicted_labels", "main", "fallback_label") if name in added]
    return OutputTable(
        own=own,
        added=added,
        batches=body,
        label_columns=[len(own) + added.index(name) for name in typed],
        delimiter=first.reading.get("delimiter") or ",",
        sheet="Predictions",
        origin=origin,
        reading=first.reading,
    )


def added_names(columns: PredictedColumns, table: LabelTable) -> list[str]:
    """A reason and a fallback get their columns whenever there is a `status`."""
    names = ["predicted_labels"] + (["predicted_titles"] if any(table.titles.values()) else [])
    names += [key for key in ("main", "confidence") if key in columns.verdicts]
    if "status" in columns.verdicts:
        fallback = [f"fallback_{key}" for key in ("label", "title", "level", "confidence")]
        can_fall_back = table.parents and "confidence" in columns.verdicts
        names += ["status", "reason"] + (fallback if can_fall_back else [])
    names += [key for key in ("basis", "because") if key in columns.verdicts]
    return [*names, "suggestions"]


def added_column(name: str, columns: PredictedColumns, table: LabelTable) -> Sequence[Any]:
    titles = table.titles
    match name:
        case "predicted_labels":
            return columns.labels
        case "predicted_titles":
            return [" | ".join([titles.get(one) or one for one in own]) for own in columns.labels]
        case "suggestions":
            return _suggestions(columns, titles)
    key, _, part = name.partition("_")
    values = columns.verdicts.get(key) or [None] * len(columns.ids)
    return [value and value[part] for value in values] if part else values


def _suggestions(columns: PredictedColumns, titles: Mapping[str, str]) -> list[str]:
    """`label title (0.93) | …`, joined from pieces that are each made once."""
    filled = columns.suggested >= 0
    used = np.flatnonzero(np.bincount(columns.suggested[filled]))
    names = np.full(len(columns.names) + 1, "", object)
    labels = (columns.names[at] for at in used.tolist())
    names[used] = [f"{one} {titles[one]}" if titles.get(one) else one for one in labels]
    scores = _SCORES[np.where(filled, columns.hundredths(), -1)]
    if columns.explanations:
        scores[filled] = list(map(_explained, scores[filled], columns.explanations))
    later = names.copy()
    later[used] = " | " + names[used]
    pieces = [[""] * len(filled)]
    for place, (suggested, shown) in enumerate(zip(columns.suggested.T, scores.T, strict=True)):
        pieces += (later if place else names)[suggested].tolist(), shown.tolist()
    return list(map("".join, zip(*pieces, strict=True)))


def _explained(score: str, explanation: Mapping[str, Any]) -> str:
    keys = filter(explanation.get, ("words", "fields", "neighbours", "phrases"))
    details = "".join(f"; {key}: {', '.join(map(str, explanation[key]))}" for key in keys)
    details += f'; quote: "{quote}"' if (quote := explanation.get("quote")) else ""
    return f"{score[:-1]}{details})"


def _own_cells(corpus: Corpus, ids: Sequence[str]) -> Iterable[Sequence[Any]]:
    if corpus.header and not _is_json(corpus):
        return corpus.cells
    extra = _extra_keys(corpus.header, corpus.reading)
    texts = [] if corpus.texts is None else [corpus.texts]
    return zip(ids, *texts, *([row[i] for row in corpus.cells] for i in extra), strict=True)


def _is_json(corpus: Corpus) -> bool:
    return bool(corpus.header) and corpus.reading.get("format") in ("json", "jsonl")


def _extra_keys(header: Sequence[str], reading: dict[str, Any]) -> list[int]:
    texts = reading.get("text_columns", [])
    shown = [reading.get("id_column"), *(texts if len(texts) == 1 else [])]
    return [i for i, key in enumerate(header) if key not in shown]
