"""The tested documents that a page quotes: a label's errors, confused pairs, and the worst."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat_core import Evaluation
from textcat_report.findings import count

MISTAKES_PER_LABEL = 4
MOST_PAIRS = 12
DOCUMENTS_PER_PAIR = 100
MOST_DOCUMENTS = 25
_CHARACTERS_PER_SECTION, _LEAST_ROOM = 3_000_000, 500
_WORTH_FOLDING = 40

Scored = list[tuple[str, float]]
"""Labels with their scores, the highest first."""


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    spurious: Scored
    missed: Scored
    right: Scored


@dataclass(frozen=True)
class Pair:
    """In `count` of the `of` documents of the label `missed`, `given` was wrongly given."""

    missed: str
    given: str
    count: int
    of: int
    documents: list[Document]


class Folded(NamedTuple):
    start: str
    rest: str
    left_out: int
    """The number of characters after the rest."""


def fold(text: str, shown: int, quotes: int) -> Folded:
    """About `shown` characters and the rest, as one of so many `quotes` that share a section."""
    if len(text) <= shown + _WORTH_FOLDING:
        return Folded(text, "", 0)
    space = re.search(r"\s", text[shown - _WORTH_FOLDING // 2 : shown + _WORTH_FOLDING // 2])
    cut = shown - _WORTH_FOLDING // 2 + space.start() if space else shown
    room = max(_LEAST_ROOM, _CHARACTERS_PER_SECTION // quotes)
    return Folded(text[:cut], text[cut:room], max(0, len(text) - room))


def mistakes(result: Evaluation, labels: Iterable[str]) -> dict[str, dict[str, list[Document]]]:
    """For each label, its `missed` documents of lowest score and `spurious` ones of highest."""
    outcome = result.outcome
    assert outcome
    truth, sets, scores = outcome.truth, outcome.prediction.sets, outcome.prediction.shortlist
    found: dict[str, dict[str, list[Document]]] = {
        label: {"missed": [], "spurious": []} for label in labels
    }
    for kind, errors, sign in ("missed", truth > sets, 1), ("spurious", sets > truth, -1):
        rows, columns = errors.nonzero()
        for at in np.argsort(sign * scores.at(rows, columns), kind="stable").tolist():
            listed = found.get(outcome.labels[columns[at]], {}).get(kind)
            if listed is not None and len(listed) < MISTAKES_PER_LABEL:
                listed.append(_document(result, rows[at]))
    return found


def confusions(result: Evaluation) -> list[Pair]:
    """The commonest pairs, each with its documents from the surest wrong answer down."""
    outcome = result.outcome
    assert outcome
    truth, sets, scores = outcome.truth, outcome.prediction.sets, outcome.prediction.shortlist
    missed, spurious = (truth > sets).tocsc(), (sets > truth).tocsc()
    pairs = sparse.coo_matrix(missed.T.astype(np.int32) @ spurious.astype(np.int32))
    true, found = truth.getnnz(axis=0), []
    for at in np.lexsort((pairs.col, pairs.row, -pairs.data))[:MOST_PAIRS]:
        due, given = pairs.row[at], pairs.col[at]
        rows = np.intersect1d(missed[:, due].indices, spurious[:, given].indices)
        order = np.argsort(-scores.at(rows, np.full(len(rows), given)), kind="stable")
        documents = [_document(result, row) for row in rows[order[:DOCUMENTS_PER_PAIR]]]
        names = outcome.labels[due], outcome.labels[given]
        found.append(Pair(*names, len(rows), int(true[due]), documents))
    return found


def worst_documents(result: Evaluation) -> list[Document]:
    """By lowest F1, and then by the highest score of a wrong label; each text once."""
    outcome = result.outcome
    assert outcome
    truth, sets, scores = outcome.truth, outcome.prediction.sets, outcome.prediction.shortlist
    counts = count(result, axis=1)
    surest = (scores.pick(sets > truth) * scores.values).max(axis=1)
    order = np.lexsort((-surest, counts.f1))
    found: dict[str | int, Document] = {}
    for row in order[(counts.true + counts.given > 2 * counts.right)[order]]:
        document = _document(result, row)
        found.setdefault(document.text or row, document)
        if len(found) == MOST_DOCUMENTS:
            break
    return list(found.values())


def _document(result: Evaluation, row: int) -> Document:
    outcome = result.outcome
    assert outcome
    true, given = (
        set(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist())
        for matrix in (outcome.truth, outcome.prediction.sets)
    )
    columns = np.array(list(true | given), np.intp)
    values = outcome.prediction.shortlist.at(np.full(len(columns), row), columns)
    scores = dict(zip(columns.tolist(), values.tolist(), strict=True))

    def scored(some: set[int]) -> Scored:
        pairs = ((outcome.labels[at], scores[at]) for at in some)
        return sorted(pairs, key=lambda pair: (-pair[1], pair[0]))

    text = "" if outcome.texts is None else outcome.texts[row]
    kinds = given - true, true - given, true & given
    return Document(outcome.ids[row], text, *map(scored, kinds))
