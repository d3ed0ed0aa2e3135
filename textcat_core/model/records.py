"""Predictions as the columns of the records that `predict` writes."""

import copy
import dataclasses
import itertools
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcat_core.contracts.predicted import PredictedColumns, Record, rounded
from textcat_core.contracts.prediction import Prediction
from textcat_core.data.corpus import Corpus
from textcat_core.errors import ConfigError
from textcat_core.messages import Counts, add_counts, counted, one_job
from textcat_core.model.explain import explain_pairs
from textcat_core.model.members import batch_size
from textcat_core.model.model import Model, combine
from textcat_core.model.runner import Runner
from textcat_core.model.verdicts import report_batch

_VERDICTS = "confidence", "status", "reason", "fallback", "text"
_RULED = "status", "reason", "basis", "because"


def stream_columns(
    runner: Runner, model: Model, batches: Iterable[Corpus], top: int, explain: bool, fork: bool
) -> Iterator[tuple[Corpus, PredictedColumns]]:
    """With `fork`, other processes may run the model while this one reads and writes."""
    waiting: deque[Corpus] = deque()
    tally: Counter[str] = Counter()
    counts: Counts = {}

    def jobs(shared: Any) -> Iterator[tuple[Any, ...]]:
        for batch in batches:
            waiting.append(batch)
            bare = copy.copy(batch)
            bare.cells = ()  # what the other end has, or does not need, does not travel
            yield shared, bare, top, explain

    def answers(job: tuple[Any, ...], threads: int) -> tuple[PredictedColumns, Counts]:
        return _answers(dataclasses.replace(runner, jobs=threads), model, *job[1:])

    if fork and not runner.executor:
        from textcat_core.forking import map_in_forks

        results = map_in_forks(answers, jobs(None), runner.context().threads)
    else:
        results = runner.map(_answers, jobs(runner.share(model)))
    for columns, found in results:
        add_counts(found, to=counts)
        if verdicts := columns.verdicts:
            tally.update(filter(None, [*verdicts["status"], *verdicts["reason"]]))
            tally["fallback"] += sum(map(bool, verdicts.get("fallback", ())))
            settled = zip(verdicts.get("basis", ()), verdicts["status"], strict=False)
            tally.update(f"by {basis}" for basis, status in settled if basis and status == "accept")
        batch = waiting.popleft()
        yield batch, dataclasses.replace(columns, ids=batch.ids, names=model.labels.names)
    add_counts(counts)
    tally["ruled"] = sum(tally[key] for key in ("by index", "by rule", "rule", "conflict"))
    report_batch(model.confidence, tally)


def _answers(
    runner: Runner, model: Model, corpus: Corpus, top: int, explain: bool
) -> tuple[PredictedColumns, Counts]:
    with counted() as counts:
        columns = make_columns(runner, model, corpus, top, explain)
    return dataclasses.replace(columns, ids=(), names=()), counts


@one_job()
def make_columns(
    runner: Runner, model: Model, corpus: Corpus, top: int, explain: bool
) -> PredictedColumns:
    """The answers for a corpus. A row that is no document, such as a total, gets none."""
    if top < 0:
        raise ConfigError(f"top must be at least 0; got {top}.")
    n, size = len(corpus), batch_size(model.config.shortlist or len(model.labels))
    left_out = np.array(corpus.origin.not_documents if corpus.origin else (), np.intp)
    shape = n, min(top, model.config.shortlist or top, len(model.labels))
    suggested, scores = np.full(shape, -1, np.intp), np.zeros(shape, np.float32)
    labels: list[tuple[str, ...]] = []
    explanations: list[Record] = []
    keys = ["main", *_VERDICTS] if model.config.accept_on == "top" else _VERDICTS
    verdicts: dict[str, list[Any]] = {key: [] for key in keys if model.confidence}
    verdicts |= {key: [] for key in _RULED if model.rulebook}
    for start in range(0, n, size):
        rows = slice(start, min(start + size, n))
        batch = corpus if n <= size else corpus.take(range(n)[rows])
        documents = model.prepare(batch)
        features = model.features(documents, runner)
        members = model.score(documents, runner, features)
        prediction = model.decide(members, runner)
        best, best_scores = _best(prediction, top)
        chosen = _label_sets(prediction, best, model.labels.names)
        scores[rows] = best_scores[:, : shape[1]]
        suggested[rows] = np.where(scores[rows] > 0, best[:, : shape[1]], -1)
        suggested[left_out] = -1
        labels += chosen
        for key, values in verdicts.items():
            values += _verdict(key, model, prediction, chosen, batch)
        if explain:
            filled = suggested[rows] >= 0
            pairs = np.column_stack([np.nonzero(filled)[0], suggested[rows][filled]])
            found = explain_pairs(model, batch, features, pairs, runner)
            if model.rescorer and model.rescorer.abilities.explain:
                of_text = combine(model.combiner, members, model.context(runner))
                named = model.rescorer.call("explain", of_text, members.fields, pairs)
                found = [each | {"fields": names} for each, names in zip(found, named, strict=True)]
            explanations += found
    for row in left_out.tolist():
        labels[row] = ()
        for values in verdicts.values():
            values[row] = None
    return PredictedColumns(
        ids=corpus.ids,
        labels=labels,
        names=model.labels.names,
        suggested=suggested,
        scores=scores,
        explanations=explanations,
        verdicts=verdicts,
    )


def _best(prediction: Prediction, top: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The best labels and their scores: `top` of them, or as many as the largest set has."""
    listed = prediction.shortlist
    places = prediction.top_places(max(top, int(np.diff(prediction.sets.indptr).max(initial=0))))
    rows = np.arange(len(places))[:, None]
    return listed.label_table[rows, places].astype(np.intp), listed.values[rows, places]


def _label_sets(
    prediction: Prediction, best: NDArray[np.intp], names: Sequence[str]
) -> list[tuple[str, ...]]:
    """Each document's labels in rank order, as far as the `best` reach; the rest by score."""
    sets = prediction.sets
    rows, labels = np.repeat(np.arange(sets.shape[0]), np.diff(sets.indptr)), sets.indices
    places = np.full(len(labels), best.shape[1])
    for place, column in enumerate(best.T):
        places[column[rows] == labels] = place
    order = np.lexsort((-prediction.shortlist.at(rows, labels), places, rows))
    every = tuple(map(names.__getitem__, labels[order].tolist()))
    return [every[start:stop] for start, stop in itertools.pairwise(sets.indptr.tolist())]


def _verdict(
    key: str, model: Model, prediction: Any, labels: list[tuple[str, ...]], batch: Corpus
) -> list[Any]:
    match key:
        case "status" if not model.confidence:  # only what a ruling settles has one
            on = model.config.accept_on
            return [each and each.status(on) for each in prediction.rulings.tolist()]
        case "reason" if not model.confidence:
            return [each and each.reason for each in prediction.rulings.tolist()]
        case "basis" | "because":
            return [each and getattr(each, key) for each in prediction.rulings.tolist()]
        case "main":
            return [own[0] if own else None for own in labels]
        case "confidence":
            return rounded(prediction.confidence)
        case "status":
            return ["accept" if is_sure else "review" for is_sure in prediction.accepted.tolist()]
        case "reason":
            return [reason or None for reason in prediction.reasons]
        case "fallback":
            return [_fallback(model, found) if found else None for found in prediction.fallbacks]
    texts = batch.texts  # a reviewer has to read them
    return [None] * len(labels) if texts is None else list(texts)


def _fallback(model: Model, found: Record) -> Record:
    return {
        "label": found["label"],
        "title": model.labels.table.titles.get(found["label"], ""),
        "level": found["level"],
        "confidence": rounded([found["confidence"]])[0],
    }
