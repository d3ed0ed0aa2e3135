"""What the tested documents show beyond the metrics: labels, confusions, thresholds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Evaluation

MOST_LABELS = 2000
MISTAKES_PER_LABEL = 4
MOST_PAIRS = 12
MOST_DOCUMENTS = 25
THRESHOLDS = 80

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Counts:
    """True, given and rightly given labels: per label, per document or per threshold."""

    true: Values
    given: Values
    right: Values

    @property
    def precision(self) -> Values:
        return self.right / np.maximum(self.given, 1)

    @property
    def recall(self) -> Values:
        return self.right / np.maximum(self.true, 1)

    @property
    def f1(self) -> Values:
        return 2 * self.right / np.maximum(self.true + self.given, 1)


def count(result: Evaluation, axis: int | None) -> Counts:
    assert result.outcome
    truth, sets = result.outcome.truth, result.outcome.prediction.sets
    matrices = truth, sets, truth.multiply(sets)
    return Counts(*(np.ravel(matrix.astype(np.float64).sum(axis=axis)) for matrix in matrices))


def mistakes(result: Evaluation, labels: Iterable[str]) -> dict[str, dict[str, list[Any]]]:
    """For each label, its `missed` documents of lowest score and `spurious` ones of highest."""
    outcome = result.outcome
    assert outcome
    truth, sets, scores = outcome.truth, outcome.prediction.sets, outcome.prediction.shortlist
    found: dict[str, dict[str, list[Any]]] = {k: {"missed": [], "spurious": []} for k in labels}
    for kind, errors, sign in ("missed", truth > sets, 1), ("spurious", sets > truth, -1):
        rows, columns = errors.nonzero()
        values = scores.at(rows, columns)
        for at in np.argsort(sign * values, kind="stable").tolist():
            listed = found.get(outcome.labels[columns[at]], {}).get(kind)
            if listed is not None and len(listed) < MISTAKES_PER_LABEL:
                text = "" if outcome.texts is None else outcome.texts[rows[at]]
                listed.append((outcome.ids[rows[at]], text, float(values[at])))
    return found


def confusions(result: Evaluation) -> list[dict[str, Any]]:
    """The pairs of which, in one document, the first was missed and the second wrongly given."""
    assert result.outcome
    truth, sets = result.outcome.truth, result.outcome.prediction.sets
    pairs = sparse.coo_matrix((truth > sets).T.astype(np.int32) @ (sets > truth).astype(np.int32))
    true = count(result, axis=0).true
    return [
        {
            "missed": result.outcome.labels[pairs.row[at]],
            "given": result.outcome.labels[pairs.col[at]],
            "documents": int(pairs.data[at]),
            "of": int(true[pairs.row[at]]),
        }
        for at in np.lexsort((pairs.col, pairs.row, -pairs.data))[:MOST_PAIRS]
    ]


def worst_documents(result: Evaluation) -> list[dict[str, Any]]:
    """By lowest F1, and then by the highest score of a wrong label; each text once."""
    outcome = result.outcome
    assert outcome
    truth, sets, scores = outcome.truth, outcome.prediction.sets, outcome.prediction.shortlist
    counts = count(result, axis=1)
    surest = (scores.pick(sets > truth) * scores.values).max(axis=1)
    order = np.lexsort((-surest, counts.f1))
    found: dict[Any, dict[str, Any]] = {}
    for row in order[(counts.true + counts.given > 2 * counts.right)[order]]:
        true, given = set(truth[row].indices), set(sets[row].indices)
        kinds = {"spurious": given - true, "missed": true - given, "right": true & given}
        text = outcome.texts[row] if outcome.texts is not None else None
        document: dict[str, Any] = {"id": outcome.ids[row], "text": text}
        for kind, columns in kinds.items():
            scored = ((outcome.labels[at], float(scores.at(row, at))) for at in columns)
            document[kind] = sorted(scored, key=lambda pair: (-pair[1], pair[0]))
        found.setdefault(text or row, document)
        if len(found) == MOST_DOCUMENTS:
            break
    return list(found.values())


def by_threshold(result: Evaluation) -> tuple[Values, Counts]:
    """Ascending thresholds, with the pooled counts when every score at or above one is given."""
    assert result.outcome
    truth, listed = result.outcome.truth, result.outcome.prediction.shortlist
    scores, hits = listed.values, np.sort(listed.at(*truth.nonzero()))
    hits = hits[hits > 0]
    # Even steps in recall, so the curve is smooth whatever the scale of the scores.
    cuts = np.unique(hits[np.linspace(0, len(hits) - 1, min(len(hits), THRESHOLDS)).astype(int)])
    ordered = np.sort(scores[scores >= cuts.min(initial=np.inf)])
    given, right = (len(part) - np.searchsorted(part, cuts) for part in (ordered, hits))
    true = np.full(len(cuts), truth.nnz)
    return cuts.astype(np.float64), Counts(*(c.astype(np.float64) for c in (true, given, right)))
