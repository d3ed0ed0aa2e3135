"""Labels are solved in blocks of 16, the blocks spread over threads, and their weights pruned."""

import itertools
import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, DataError
from textcat_core.compute import check_memory, kernel, run_chunks
from textcat_linear.columns import Merged, merge_columns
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
    n = X.shape[0]
    check_memory(4 * LANES * (X.shape[1] + 2 * n), f"Training linear on {X.shape[1]:,} features")
    # Full sweeps read the rows in storage order, and a corpus sorted by label would slow descent.
    order = np.random.default_rng(context.seed % 2**63).permutation(n)
    merged = merge_columns(X[order])
    costs = settings.c * (np.ones(1) if context.weights is None else context.weights[order])
    problem, width = _problem(merged, settings, costs), len(merged.roots)
    positives = Y[order].T.tocsr()
    frequencies = np.diff(positives.indptr)
    labels = _solving_order(frequencies, n)
    bias = np.where(frequencies == n, _CERTAIN, 0).astype(np.float32)
    finished, reporting = itertools.count(1), threading.Lock()

    def solve_block(start: int, stop: int) -> tuple[Any, bool]:
        own = labels[start:stop]
        block = _block(positives, own, width, settings.logistic)
        converged = solve(problem, block, start)
        bias[own] = block.bias[0, : len(own)]
        kept = _prune(block.weights, merged.roots, merged.peaks, settings.prune, own)
        with reporting:
            context.progress("Labels", next(finished), -(-len(labels) // LANES))
        return kept, converged

    results = run_chunks(solve_block, len(labels), size=LANES, threads=context.threads)
    weights = _assemble([kept for kept, _ in results], width, Y.shape[1])[merged.places]
    return Hyperplanes(weights, bias, frequencies > 0), all(met for _, met in results)


def _problem(X: Merged, settings: Settings, costs: Array) -> Problem:
    if X.squared_norms.max() > _LONGEST_ROW**2:
        raise DataError(f"A feature value of {X.peaks.max():g} is too large for linear: scale it.")
    ridge = (4 if settings.logistic else 0.5) / float(costs.mean())
    penalty = float(settings.penalize_bias)
    stiffness = 1 / (penalty + 1 / (_BIAS_STIFFNESS * (float(X.squared_norms.mean()) + ridge)))
    options = settings.logistic, costs, settings.tolerance, stiffness, penalty
    return Problem(X.indptr, X.features, X.values, X.squared_norms.astype(np.float32), *options)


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


@kernel(error_model="numpy")
def _prune(
    table: Array, roots: Array, peaks: Array, least: float, labels: Array
) -> tuple[Array, Array, Array]:
    """The feature, label and unmerged value of each weight that moves a training margin enough."""
    room = len(table) * len(labels) + 1
    features, owners = np.empty(room, np.int32), np.empty(room, np.int32)
    weights, count = np.empty(room, np.float32), 0
    for feature in range(len(table)):
        share = np.float32(1) / roots[feature]
        bar = np.float32(least * roots[feature] / peaks[feature])
        row = get(table, feature)
        if any_above(row, fill(bar)) or any_above(fill(-bar), row):
            for lane in range(len(labels)):  # writing every lane beats a branch that is often wrong
                weight = table[feature, lane]
                features[count], owners[count] = feature, labels[lane]
                weights[count] = weight * share
                count += abs(weight) > bar
    return features[:count].copy(), owners[:count].copy(), weights[:count].copy()
