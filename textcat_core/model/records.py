"""Predictions as the records that `predict` writes."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcat_core.contracts.prediction import Prediction
from textcat_core.data.corpus import Corpus
from textcat_core.errors import ConfigError
from textcat_core.model.explain import explain_pairs
from textcat_core.model.members import batch_size
from textcat_core.model.model import Model
from textcat_core.model.runner import Runner
from textcat_core.model.verdicts import report_batch

Record = dict[str, Any]


def stream_records(
    runner: Runner, model: Model, batches: Iterable[Corpus], top: int, explain: bool
) -> Iterator[tuple[Corpus, list[Record]]]:
    waiting: deque[Corpus] = deque()
    tally: Counter[str] = Counter()

    def jobs(shared: Any) -> Iterator[tuple[Any, ...]]:
        for batch in batches:
            waiting.append(batch)
            yield shared, batch, top, explain

    for records in runner.map(make_records, jobs(runner.share(model))):
        for record in records:
            tally.update([record.get("status", ""), record.get("reason", "")])
            tally["fallback"] += "fallback" in record
        yield waiting.popleft(), records
    if model.confidence:
        report_batch(model.confidence, tally)


def make_records(
    runner: Runner, model: Model, corpus: Corpus, top: int, explain: bool
) -> list[Record]:
    if top < 0:
        raise ConfigError(f"top must be at least 0; got {top}.")
    n, size = len(corpus), batch_size(model.config.shortlist or len(model.labels))
    records: list[Record] = []
    for start in range(0, n, size):
        batch = corpus if n <= size else corpus.take(range(start, min(start + size, n)))
        documents = model.prepare(batch)
        features = model.features(documents, runner)
        prediction = model.decide(model.score(documents, runner, features), runner)
        made, pairs = _records(model, batch, prediction, top)
        if explain:
            reasons = iter(explain_pairs(model, batch, features, pairs, runner))
            for suggestion in (each for record in made for each in record["suggestions"]):
                suggestion.update(next(reasons))
        records += made
    return records


def _records(
    model: Model, corpus: Corpus, prediction: Prediction, top: int
) -> tuple[list[Record], NDArray[np.intp]]:
    """The records, and the (document, label) pair of each of their suggestions."""
    scores, sets = prediction.shortlist, prediction.sets
    # Labels are listed in rank order too, as far as the best few reach; the rest by score.
    places = prediction.top_places(max(top, int(np.diff(sets.indptr).max(initial=0))))
    best, best_scores = (
        np.take_along_axis(t, places, 1) for t in (scores.label_table, scores.values)
    )
    chosen_scores = scores.at(*sets.nonzero()).tolist()
    records: list[Record] = []
    for row, (columns, values) in enumerate(zip(best.tolist(), best_scores.tolist(), strict=True)):
        place = {column: at for at, column in enumerate(columns)}
        own = slice(sets.indptr[row], sets.indptr[row + 1])
        score = dict(zip(sets.indices[own].tolist(), chosen_scores[own], strict=True))
        chosen = sorted(score, key=lambda column: (place.get(column, len(place)), -score[column]))
        believed = zip(columns[:top], values, strict=False)
        suggestions = [_suggestion(model, column, value) for column, value in believed if value > 0]
        labels = [model.labels.names[column] for column in chosen]
        records.append({"id": corpus.ids[row], "labels": labels, "suggestions": suggestions})
        if prediction.confidence is not None:
            records[-1] |= _verdict(model, prediction, row, labels)
    rows, places = np.nonzero(best_scores[:, :top] > 0)
    return records, np.column_stack([rows, best[rows, places]])


def _verdict(model: Model, prediction: Any, row: int, labels: list[str]) -> Record:
    verdict: Record = {"main": next(iter(labels), None)} if model.config.accept_on == "top" else {}
    verdict["confidence"] = _rounded(prediction.confidence[row])
    verdict["status"] = "accept" if prediction.accepted[row] else "review"
    if reason := prediction.reasons[row]:
        verdict["reason"] = reason
    if found := prediction.fallbacks[row]:
        verdict["fallback"] = {
            "label": found["label"],
            "title": model.labels.table.titles.get(found["label"], ""),
            "level": found["level"],
            "confidence": _rounded(found["confidence"]),
        }
    if prediction.texts is not None:  # a reviewer has to read it
        verdict["text"] = prediction.texts[row]
    return verdict


def _suggestion(model: Model, column: int, score: float) -> Record:
    label = model.labels.names[column]
    title = model.labels.table.titles.get(label)
    return {"label": label, "score": _rounded(score)} | ({"title": title} if title else {})


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")
