"""Labels are solved in blocks of 16, the blocks spread over threads, and their weights pruned."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, DataError
from textcat_core.compute import check_memory, kernel, run_chunks
from textcat_linear.lanes import LANES, any_above, fill, get, new_table
from textcat_linear.scoring import Hyperplanes
from textcat_linear.solver import Block, Problem, solve

Array = NDArray[Any]

_LONGEST_ROW = 1e12
_CERTAIN = 40.0  # a margin or logit whose sigmoid rounds to 1
_RARE_SHARE = 0.005
_BIAS_STIFFNESS = 0.12  # of a row's curvature: more slows the weights, less the bias


class Settings(NamedTuple):
    logistic: bool
    c: float
    tolerance: float
    prune: float
    penalize_bias: bool


def train(
    X: sparse.csr_matrix, Y: sparse.csr_matrix, settings: Settings, context: Context
) -> tuple[Hyperplanes, bool]:
    """The hyperplanes, and whether all of them met the tolerance."""
    (n, width), count = X.shape, Y.shape[1]
    check_memory(4 * LANES * (width + 2 * n), f"Training linear on {width:,} features")
    # Full sweeps read the rows in storage order, and a corpus sorted by label would slow descent.
    order = np.random.default_rng(context.seed % 2**63).permutation(n)
    problem, peaks = _problem(X[order], settings)
    positives = Y[order].T.tocsr()
    frequencies = np.diff(positives.indptr)
    labels = _solving_order(frequencies, n)
    bias = np.where(frequencies == n, _CERTAIN, 0).astype(np.float32)
    finished = itertools.count(1)

    def solve_block(start: int, stop: int) -> tuple[Any, bool]:
        own = labels[start:stop].copy()
        block = _block(positives, own, width, settings.logistic)
        converged = solve(problem, block, start)
        bias[own] = block.bias[0, : len(own)]
        kept = _prune(block.weights, peaks, settings.prune, own)
        context.progress("Labels", next(finished), -(-len(labels) // LANES))
        return kept, converged

    results = run_chunks(solve_block, len(labels), size=LANES, threads=context.threads)
    weights = _assemble([kept for kept, _ in results], width, count)
    return Hyperplanes(weights, bias, frequencies > 0), all(met for _, met in results)


def _problem(X: sparse.csr_matrix, settings: Settings) -> tuple[Problem, Array]:
    """The solver's view of `X`, and each feature's largest magnitude."""
    rows = X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data
    squared_norms, peaks = _measure(*rows, X.shape[1])
    if squared_norms.max() > _LONGEST_ROW**2:
        raise DataError(f"A feature value of {peaks.max():g} is too large for linear: scale it.")
    ridge = (4 if settings.logistic else 0.5) / settings.c
    penalty = float(settings.penalize_bias)
    stiffness = 1 / (penalty + 1 / (_BIAS_STIFFNESS * (float(squared_norms.mean()) + ridge)))
    options = settings.logistic, settings.c, settings.tolerance, stiffness, penalty
    return Problem(*rows, squared_norms.astype(np.float32), *options), peaks


def _solving_order(frequencies: Array, n: int) -> Array:
    """The labels with both kinds of example, so ordered that a block shares most of its rows.

    Frequent labels need many rows, so they go together, and first, which balances the threads.
    Rare ones keep their order, since in a code list neighbours are alike.
    """
    labels = np.flatnonzero((frequencies > 0) & (frequencies < n)).astype(np.int32)
    return labels[np.argsort(-np.maximum(frequencies[labels], _RARE_SHARE * n), kind="stable")]


def _block(positives: sparse.csr_matrix, labels: Array, width: int, logistic: bool) -> Block:
    """A cold start. Spare lanes repeat the last label, so that they cost no further step."""
    n = positives.shape[1]
    block = Block(*map(new_table, (n, n, width, 1, 1)))
    block.signs[:] = -1
    for lane in range(LANES):
        label = labels[min(lane, len(labels) - 1)]
        rows = positives.indices[positives.indptr[label] : positives.indptr[label + 1]]
        block.signs[rows, lane] = 1
        share = len(rows) / n
        block.bias[0, lane] = np.log(share / (1 - share)) if logistic else 2 * share - 1
    if logistic:
        block.duals[:] = -_CERTAIN
    return block


def _assemble(parts: list[tuple[Array, Array, Array]], width: int, count: int) -> sparse.csr_matrix:
    if not parts:
        return sparse.csr_matrix((width, count), dtype=np.float32)
    features, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    return sparse.csr_matrix((weights, (features, labels)), shape=(width, count))


@kernel()
def _measure(indptr: Array, features: Array, values: Array, width: int) -> tuple[Array, Array]:
    squared_norms, peaks = np.zeros(len(indptr) - 1), np.zeros(width, np.float32)
    for row in range(len(squared_norms)):
        total = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            total += np.float64(values[at]) ** 2
            peaks[features[at]] = max(peaks[features[at]], abs(values[at]))
        squared_norms[row] = total
    return squared_norms, peaks


@kernel()
def _prune(table: Array, peaks: Array, least: float, labels: Array) -> tuple[Array, Array, Array]:
    """The feature, label and value of each weight that moves some training margin enough."""
    room = len(table) * len(labels) + 1
    features, owners = np.empty(room, np.int32), np.empty(room, np.int32)
    weights, count, bar = np.empty(room, np.float32), 0, fill(least)
    for feature in range(len(table)):
        terms = get(table, feature) * fill(peaks[feature])
        if any_above(terms, bar) or any_above(fill(0) - terms, bar):
            for lane in range(len(labels)):  # writing every lane beats a branch that is often wrong
                weight = table[feature, lane]
                features[count], owners[count], weights[count] = feature, labels[lane], weight
                count += abs(weight * peaks[feature]) > np.float32(least)
    return features[:count].copy(), owners[:count].copy(), weights[:count].copy()
