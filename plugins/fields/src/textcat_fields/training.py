"""Weighing the fields' evidence against the text's scores, on held-out documents."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, FieldExamples, Shortlist
from textcat_fields import fusion
from textcat_fields.cases import Cases
from textcat_fields.columns import Column
from textcat_fields.fusion import Floats, Sample
from textcat_fields.reliance import Reliance
from textcat_fields.tables import Tables, layout

FOLDS = 4
CANDIDATES = 24
"""The labels of a document that the weights are fitted on."""
_CELLS_AT_ONCE = 1 << 19
_MOST_DOCUMENTS = 10_000
_WITHOUT_FIELDS = 0.1
"""How much the documents count once more with no field, so that those stay well scored."""
_DOCUMENTS_PER_CELL = 30
_CROSSES_BY = 0.2
"""What the crosses must save in log loss to be kept, over the root of the number of documents."""


def rescore(
    scores: Shortlist, cases: Cases, tables: Tables, parameters: Floats
) -> NDArray[np.float32]:
    chances = np.empty(scores.values.shape, np.float32)
    for rows in _chunks(np.arange(len(scores)), scores):
        merits, features = np.zeros(1), _features(scores[rows], cases.take(rows), tables)
        for weight, feature in zip(parameters, features, strict=False):
            merits = merits + weight * feature
        chances[rows] = fusion.chances(merits, parameters)
    return chances * _is_listed(scores)


class Fitted(NamedTuple):
    tables: Tables
    parameters: Floats
    reliance: list[Reliance]
    rescored: NDArray[np.float32]
    """The held-out documents' new scores, each from fits that did not see its group."""


def fit(
    scores: Shortlist,
    examples: FieldExamples,
    cases: Cases,
    columns: Sequence[Column],
    context: Context,
) -> Fitted:
    held, taught = examples.held, np.flatnonzero(examples.is_example)
    final = Tables.fit(cases.take(taught), examples.Y[taught])
    crossed = [] if scores.is_cut else _to_cross(cases, columns, final)
    prior = np.array([1, 1, *(0.5 / columns[at].views for at, _ in layout(columns)), 0, 0.5, 0])
    distinct, group = np.unique(examples.groups[held], return_inverse=True)
    folds = np.random.default_rng(context.seed).permutation(len(distinct))[group] % FOLDS
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    tables = _tables_without(parts, examples, cases, crossed, context)

    weights, samples = _weights(scores, examples), []
    for rows, own in zip(parts, tables, strict=True):
        rows = rows[weights[rows] > 0][:: math.ceil(len(held) / _MOST_DOCUMENTS)]
        for some in _chunks(rows, scores):
            given = scores[some], cases.take(held[some]), own, examples.Y[held[some]]
            samples.append(_sample(*given, weights[some], prior, folds[some]))
    sample = Sample.joined(samples or [_no_sample(len(prior) - 2)])
    plain = sample.only(np.arange(len(sample.features)) < len(sample.features) - 1)
    parameters = _fit(plain, prior, prior)
    better = _fit(sample, prior, parameters) if crossed else parameters
    gain = (
        fusion.loss_and_gradient(parameters, plain)[0] - fusion.loss_and_gradient(better, sample)[0]
    )
    if gain > _CROSSES_BY * (1 + math.sqrt(sample.weights.sum())):
        final = final.crossed(cases.take(taught), examples.Y[taught], crossed, context)
        parameters = better
    else:
        sample, tables = plain, [dataclasses.replace(each, crosses=None) for each in tables]

    rescored = scores.values.copy()
    for rows, own in zip(parts, tables, strict=True) if final.owners(columns).any() else ():
        without = _fit(sample.take(sample.folds != folds[rows[0]]), prior, parameters)
        rescored[rows] = rescore(scores[rows], cases.take(held[rows]), own, without)
    every = zip(final.owners(columns), columns, examples.fields[taught].columns, strict=True)
    reliance = [
        Reliance.measure(sample, parameters, *each, examples.groups[taught]) for each in every
    ]
    return Fitted(final, parameters, reliance, rescored)


def _to_cross(cases: Cases, columns: Sequence[Column], tables: Tables) -> list[int]:
    """The columns with interplay beside some one term; failing those, all with few cells."""
    kinds = zip(layout(columns), tables.evidence, strict=True)
    found = sorted({at for (at, is_interplay), table in kinds if is_interplay and len(table)})
    cells = {at: len(np.unique(views[0])) for at, views in enumerate(cases.cells) if views}
    few = [at for at, count in cells.items() if 1 < count <= len(cases) / _DOCUMENTS_PER_CELL]
    return [] if cases.words is None else found or few


def _tables_without(
    parts: Sequence[NDArray[np.intp]],
    examples: FieldExamples,
    cases: Cases,
    crossed: Sequence[int],
    context: Context,
) -> list[Tables]:
    """For each part of the held-out documents, tables that saw no document of its groups."""

    def fit_without(part: NDArray[np.intp]) -> Tables:
        is_out = np.isin(examples.groups, examples.groups[examples.held[part]])
        rows = np.flatnonzero(examples.is_example & ~is_out)
        given = cases.take(rows), examples.Y[rows]
        return Tables.fit(*given).crossed(*given, crossed, context)

    if parts and FOLDS * len(examples.held) <= len(cases):  # so few that one fit can spare them all
        return [fit_without(np.concatenate(parts))] * len(parts)
    return list(map(fit_without, parts))


def _features(scores: Shortlist, cases: Cases, tables: Tables) -> Iterator[NDArray[np.float32]]:
    yield from fusion.text_features(scores.values)
    yield from tables.features(cases, scores)


def _is_listed(scores: Shortlist) -> NDArray[np.bool_]:
    """Zeros only fill a shortlist up, and a document with no score at all gets none."""
    scored = scores.values > 0
    return scored if scores.is_cut else np.asarray(scored.any(axis=1, keepdims=True))


def _weights(scores: Shortlist, examples: FieldExamples) -> Floats:
    """Copies count once. A document whose labels no other group has teaches nothing."""
    held, Y = examples.held, examples.Y
    _, copy, copies = np.unique(examples.copies[held], return_inverse=True, return_counts=True)
    found = Y.tocoo()
    distinct = np.unique([found.col.astype(np.uint64), examples.groups[found.row]], axis=1)
    is_shared = np.bincount(distinct[0].astype(np.intp), minlength=Y.shape[1]) > 1
    teaches = (Y[held] @ is_shared > 0) | (Y[held].getnnz(axis=1) == 0)
    teaches &= examples.is_example[held] & (scores.values > 0).any(axis=1)
    return np.asarray(teaches / copies[copy])


def _chunks(rows: NDArray[np.intp], scores: Shortlist) -> list[NDArray[np.intp]]:
    size = max(1, _CELLS_AT_ONCE // scores.values.shape[1])
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _no_sample(count: int) -> Sample:
    features = np.zeros((count, 0, 1), np.float32)
    return Sample(features, np.zeros((0, 1), bool), np.zeros(0), np.zeros(0, np.intp))


def _sample(
    scores: Shortlist,
    cases: Cases,
    tables: Tables,
    Y: sparse.csr_matrix,
    weights: Floats,
    prior: Floats,
    folds: NDArray[np.intp],
) -> Sample:
    """The documents, each with the labels that the `prior` parameters make likeliest."""
    features = np.array(list(_features(scores, cases, tables)))
    places = np.argsort(-fusion.merits_of(features, prior), axis=1, kind="stable")[:, :CANDIDATES]
    truth = np.take_along_axis(scores.pick(Y) > 0, places, 1)
    return Sample(np.take_along_axis(features, places[None], 2), truth, weights, folds)


def _fit(sample: Sample, prior: Floats, start: Floats) -> Floats:
    step = 1 + len(sample.weights) // 1000
    bare = sample.take(slice(None, None, step)).only(np.arange(len(prior) - 2) < fusion.OF_TEXT)
    bare = bare._replace(weights=bare.weights * step * _WITHOUT_FIELDS)
    return fusion.fit(Sample.joined([sample, bare]), prior, start)
