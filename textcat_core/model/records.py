"""Predictions as the records that `predict` writes."""

from typing import Any

import numpy as np

from textcat_core.data.corpus import Corpus
from textcat_core.model.explain import explain_pairs
from textcat_core.model.model import Model
from textcat_core.model.runner import Runner

Record = dict[str, Any]


def make_records(
    model: Model, corpus: Corpus, runner: Runner, top: int, explain: bool
) -> list[Record]:
    documents = model.prepare(corpus)
    decided = model.decide(documents, runner)
    scores, sets = decided.prediction.scores, decided.prediction.sets
    # Labels are listed in rank order too, as far as the best few reach; the rest by score.
    best = decided.prediction.top(max(top, int(np.diff(sets.indptr).max(initial=0))))
    best_scores = np.take_along_axis(scores, best, axis=1)
    records: list[Record] = []
    pairs, suggested = [], []
    for row, (columns, values) in enumerate(zip(best.tolist(), best_scores.tolist(), strict=True)):
        place = {column: at for at, column in enumerate(columns)}
        chosen = sets.indices[sets.indptr[row] : sets.indptr[row + 1]].tolist()
        chosen.sort(key=lambda column: (place.get(column, len(place)), -scores[row, column]))
        believed = [
            (c, value) for c, value in zip(columns[:top], values, strict=False) if value > 0
        ]
        suggestions = [_suggestion(model, column, value) for column, value in believed]
        pairs += [(row, column) for column, _ in believed]
        suggested += suggestions
        labels = [model.labels[column] for column in chosen]
        records.append({"id": corpus.ids[row], "labels": labels, "suggestions": suggestions})
        if decided.confidence is not None and decided.accepted is not None:
            records[-1]["confidence"] = _rounded(decided.confidence[row])
            records[-1]["status"] = "accept" if decided.accepted[row] else "review"
            if corpus.texts is not None:  # a reviewer has to read it
                records[-1]["text"] = corpus.texts[row]
    if explain:
        array = np.array(pairs, dtype=np.intp).reshape(-1, 2)
        reasons = explain_pairs(model, corpus, documents, array, runner)
        for suggestion, reason in zip(suggested, reasons, strict=True):
            suggestion.update(reason)
    return records


def _suggestion(model: Model, column: int, score: float) -> Record:
    label = model.labels[column]
    title = model.table.titles.get(label)
    return {"label": label, "score": _rounded(score)} | ({"title": title} if title else {})


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")
