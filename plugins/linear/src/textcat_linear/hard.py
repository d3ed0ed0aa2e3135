"""Many labels: each SVM sees only its examples, the rows most like them, and a few at random.

The labels' centroids find those rows, and stay in the weights, where they steady a label with
few examples. A label that has only titles keeps its centroid and is not trained.
"""

import itertools
import threading
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context
from textcat_core.compute import kernel, run_chunks
from textcat_core.retrieval import largest, rows_of, top_products
from textcat_linear.lanes import prefetch
from textcat_linear.scoring import FIXED_BIAS, Hyperplanes
from textcat_linear.training import Settings

Array = NDArray[Any]

_CENTROID_FEATURES = 60
"""For one example. They grow with the square root of the examples, up to the next."""
_MOST_CENTROID_FEATURES = 1000
_QUERY_FEATURES = 40
_LABELS_PER_FEATURE = 1000
_RIVALS = 20
"""Labels for which a document is a hard negative."""
_RANDOM_ROWS = 4
"""For each example."""
_POSITIVE_COST = 0.4
"""The negatives that are left out would have weighed against the positives."""
_SWEEPS = 3
_DAMPING = 0.1
"""A label's learned weights shrink with this power of its examples, as its negatives grow few."""
_PRUNING = 20
"""Times `prune`: whitened weights are of another size, and the centroid makes up for the loss."""
_LABELS_PER_TASK = 256
_PER_CACHE_LINE = 16


class Lessons(NamedTuple):
    """The rows to learn from, and CSR arrays that have a row per label."""

    rows: Any
    squared_norms: Array
    costs: Array
    scales: Array
    """From a weight on the whitened rows to one on the features."""
    documents: int
    is_taught: Array
    positives: Any
    negatives: Any
    centroids: Any


def train_hard(
    X: sparse.csr_matrix, Y: sparse.csr_matrix, settings: Settings, context: Context
) -> Hyperplanes:
    documents = X.shape[0] if context.groups is None else len(context.groups)
    positives, threads = Y.T.tocsr(), context.threads
    counts, is_taught = np.diff(positives.indptr), Y[:documents].getnnz(axis=0) > 0
    costs = np.ones(X.shape[0]) if context.weights is None else context.weights
    positives.data = costs[positives.indices].astype(float32)
    centroids = _centroids(X, positives, threads)
    negatives = _confusable(X[:documents], centroids, counts**0.2 * is_taught, threads)
    rows, scales, squared_norms = _whitened(X)
    by_label = map(rows_of, (positives, negatives, centroids))
    lessons = Lessons(
        rows_of(rows), squared_norms, settings.c * costs, scales, documents, is_taught, *by_label
    )
    tasks = -(-len(counts) // _LABELS_PER_TASK)
    finished, reporting = itertools.count(1), threading.Lock()

    def solve(start: int, stop: int) -> tuple[Array, Array, Array]:
        kept = _solve(lessons, start, stop, float32(_PRUNING * settings.prune), context.seed)
        with reporting:
            context.progress("Labels", next(finished), tasks)
        return kept

    parts = run_chunks(solve, len(counts), size=_LABELS_PER_TASK, threads=threads)
    values, features, sizes = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    shape = X.shape[1], Y.shape[1]
    weights = sparse.csc_matrix((values, features, np.append(0, sizes.cumsum())), shape)
    return Hyperplanes(weights.tocsr(), np.full(len(counts), FIXED_BIAS, float32), counts > 0)


def _centroids(X: sparse.csr_matrix, positives: sparse.csr_matrix, threads: int) -> Any:
    """Labels × features: the heaviest features in the sum of each label's rows, at unit length."""
    sums = top_products(positives, X, _MOST_CENTROID_FEATURES, threads)
    centroids = largest(sums, _CENTROID_FEATURES * np.sqrt(np.diff(positives.indptr)))
    lengths = np.sqrt(_row_sums(centroids, centroids.data**2))
    centroids.data /= np.repeat(np.maximum(lengths, 1e-15), np.diff(centroids.indptr))
    return centroids


def _confusable(X: Any, centroids: sparse.csr_matrix, priors: Array, threads: int) -> Any:
    """Labels × rows: the rows that have the label's centroid among their nearest."""
    index = sparse.diags(priors.astype(float32)) @ centroids
    index = largest(index.T.tocsr(), _LABELS_PER_FEATURE)
    return top_products(largest(X, _QUERY_FEATURES), index, _RIVALS, threads).T.tocsr()


def _whitened(X: sparse.csr_matrix) -> tuple[sparse.csr_matrix, Array, Array]:
    """Common features are scaled down, since the few negatives underrate how common they are."""
    scales = ((1 + np.bincount(X.indices, X.data**2, X.shape[1])) ** -0.5).astype(float32)
    values = X.data * scales[X.indices]
    squared_norms = _row_sums(X, values**2)
    factor = float32(1 / max(np.sqrt(squared_norms).mean(), 1e-15))
    values *= factor
    scaled = sparse.csr_matrix((values, X.indices, X.indptr), X.shape)
    return scaled, scales * factor, squared_norms * factor**2


def _row_sums(matrix: sparse.csr_matrix, values: Array) -> Array:
    like = sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(like.sum(axis=1)).ravel()


@kernel(error_model="numpy")
def _solve(
    lessons: Lessons, start: int, stop: int, least: Any, seed: int
) -> tuple[Array, Array, Array]:
    """The labels' weights: their values, their features, and how many each label has."""
    w = np.zeros(len(lessons.scales), float32)
    seen = np.zeros(len(lessons.costs), np.bool_)
    rows, duals = np.empty(len(seen), np.uint32), np.empty(len(seen), float32)
    order = np.empty(len(seen), np.int64)
    values, features = np.empty(2 * len(w), float32), np.empty(2 * len(w), np.int32)
    sizes, total = np.zeros(stop - start, np.int64), 0
    for label in range(start, stop):
        count = int(np.int64(lessons.positives[0][label + 1] - lessons.positives[0][label]))
        size, state = 0, uint64(seed) << uint64(32) | uint64(label)
        if lessons.is_taught[label]:
            size, state = _choose_rows(lessons, label, count, rows, seen, state)
            _descend(lessons, rows[:size], count, duals, order[:size], w, state)
        if total + len(w) > len(values):
            values, features = (
                np.concatenate((values, values)),
                np.concatenate((features, features)),
            )
        damping, out = float32(max(count, 1) ** -_DAMPING), (values[total:], features[total:])
        sizes[label - start] = _collect(lessons, label, rows[:size], duals, w, least, damping, out)
        total += sizes[label - start]
    return values[:total].copy(), features[:total].copy(), sizes


@kernel(_nrt=False)
def _choose_rows(
    lessons: Lessons, label: int, count: int, rows: Array, seen: Array, state: Any
) -> Any:
    """List the label's rows, positives first; return their number and the random state."""
    size = 0
    for starts, listed, _ in (lessons.positives, lessons.negatives):
        for at in range(starts[label], starts[label + 1]):
            size = _offer(listed[at], rows, size, seen)
    for _ in range(_RANDOM_ROWS * (1 + count)):
        state, row = _draw(state, lessons.documents)
        size = _offer(row, rows, size, seen)
    for at in range(size):
        seen[rows[at]] = False
    return size, state


@kernel(inline="always")
def _offer(row: Any, rows: Array, size: int, seen: Array) -> int:
    if seen[row]:
        return size
    rows[size], seen[row] = row, True
    return size + 1


@kernel(inline="always")
def _draw(state: Any, bound: int) -> Any:
    """SplitMix64: the next state, and a number below `bound`."""
    state += uint64(0x9E3779B97F4A7C15)
    bits = (state ^ state >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    return state, np.uint32((bits >> uint64(32)) * uint64(bound) >> uint64(32))


@kernel(error_model="numpy", _nrt=False)
def _descend(
    lessons: Lessons, rows: Array, positives: int, duals: Array, order: Array, w: Array, state: Any
) -> None:
    """A few sweeps of dual coordinate descent on the squared hinge."""
    starts, features, values = lessons.rows
    for at in range(len(rows)):
        order[at], duals[at] = at, -1  # until the row is first stepped on
    for _ in range(_SWEEPS):
        for at in range(len(order) - 1, 0, -1):
            state, other = _draw(state, at + 1)
            order[at], order[other] = order[other], order[at]
        for step in range(len(order)):
            if step + 1 < len(order):
                ahead = rows[order[step + 1]]
                for entry in range(starts[ahead], starts[ahead + 1], _PER_CACHE_LINE):
                    prefetch(features, uint64(entry))
                    prefetch(values, uint64(entry))
            at = order[step]
            first, end = uint64(starts[rows[at]]), uint64(starts[rows[at] + 1])
            sign, cost = (1.0, _POSITIVE_COST) if at < positives else (-1.0, 1.0)
            ridge = 0.5 / (cost * lessons.costs[rows[at]])
            margin = FIXED_BIAS + _dot(w, features, values, first, end)
            old = max(duals[at], 0)
            gradient = sign * margin - 1 + ridge * old
            dual = max(0.0, old - gradient / (lessons.squared_norms[rows[at]] + ridge))
            if dual != old:
                change, duals[at] = float32(sign * (dual - old)), dual
                for entry in range(first, end):
                    w[features[entry]] += change * values[entry]


@kernel(inline="always")
def _dot(w: Array, features: Array, values: Array, first: Any, end: Any) -> Any:
    """Two sums, so that one addition need not wait for the other."""
    even = odd = float32(0)
    one = uint64(1)
    while first + one < end:
        even += w[features[first]] * values[first]
        odd += w[features[first + one]] * values[first + one]
        first += uint64(2)
    if first < end:
        even += w[features[first]] * values[first]
    return even + odd


@kernel(_nrt=False)
def _collect(
    lessons: Lessons,
    label: int,
    rows: Array,
    duals: Array,
    w: Array,
    least: Any,
    damping: Any,
    out: tuple[Array, Array],
) -> int:
    """Write the centroid and the weights that are large enough, clear `w`, and return how many."""
    (values, features), scales, total = out, lessons.scales, 0
    starts, columns, centroid = lessons.centroids
    for at in range(starts[label], starts[label + 1]):
        feature = features[total] = columns[at]
        values[total], w[feature] = centroid[at] + damping * w[feature] * scales[feature], 0
        total += 1
    starts, columns, _ = lessons.rows
    for row in range(len(rows)):
        if duals[row] >= 0:
            for entry in range(starts[rows[row]], starts[rows[row] + 1]):
                feature = columns[entry]
                weight, w[feature] = w[feature], 0
                if abs(weight) > least:
                    features[total], values[total] = feature, damping * weight * scales[feature]
                    total += 1
    return total
