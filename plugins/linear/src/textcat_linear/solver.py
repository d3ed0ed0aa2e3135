"""Dual coordinate descent (Hsieh et al., 2008; Yu et al., 2011) for 16 labels at once.

Weights are laid out features × 16, so one pass over a row gives 16 margins, and one more moves 16
hyperplanes. A row leaves the active list when none of the 16 labels needs it; the solver stops
only after a sweep over all rows has found every gradient within the tolerance.

The bias is found by the proximal method: within a sweep it is `centre + stiffness · Σ yα`, and
between sweeps the centre follows it. That solves for a bias without a penalty, which plain dual
descent cannot, and even with the penalty it takes fewer sweeps than a constant feature does.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from textcat_core.compute import kernel
from textcat_linear.lanes import LANES, any_above, fill, get, if_above, prefetch, put

Array = NDArray[Any]

_MOST_SWEEPS = 2000
_SWEEPS_ON_POSITIVES = 2
_WORTH_A_STEP = 0.25  # of the tolerance
_SETTLED_BIAS = 0.1  # of the tolerance
_ROWS_AHEAD = 2
_PER_CACHE_LINE = 16

_step = kernel(error_model="numpy", inline="always")
# A loop that allocates nothing needs no reference counts, which cost as much as a short row does.
_loop = kernel(error_model="numpy", _nrt=False)


class Problem(NamedTuple):
    """What all blocks share. Indices are unsigned, which spares a test for negative ones."""

    indptr: NDArray[np.uint64]
    features: NDArray[np.uint32]
    values: NDArray[np.float32]
    squared_norms: NDArray[np.float32]
    logistic: bool
    costs: NDArray[np.float64]
    """Each row's c, or one for all."""
    tolerance: float
    stiffness: float
    bias_penalty: float


class Block(NamedTuple):
    """Tables with a column for each of 16 labels."""

    signs: Array
    """Rows: y, +1 or -1."""
    duals: Array
    """Rows: α; for the logistic loss logit(α / c), which is precise near both bounds."""
    weights: Array
    """Features: w = Σ yαx."""
    bias: Array
    """One row: a first guess, and then the result."""
    scratch: Array
    """One row."""


@kernel(error_model="numpy")
def solve(problem: Problem, block: Block, seed: int) -> bool:
    """Fill in the block's weights and bias, and tell whether they met the tolerance."""
    n, state = len(block.signs), uint64(seed)
    centre, balance = get(block.bias, 0), fill(0)
    stiffness, settled = fill(problem.stiffness), fill(_SETTLED_BIAS * problem.tolerance)
    active = np.empty(n, np.uint32)
    # With the positives placed, the first full sweep steps only on the hard negatives.
    size, done = _list_positives(block.signs, active), False
    for sweep in range(-_SWEEPS_ON_POSITIVES, _MOST_SWEEPS):
        if sweep == 0 or done:  # in storage order, which is twice as fast to read
            size = n
            for row in range(n):
                active[row] = row
        else:
            state = _shuffle(active, size, state)
        kept, balance, done = _sweep(problem, block, active[:size], centre, balance)
        if sweep >= 0:
            bias = centre + stiffness * balance
            shift = stiffness * (balance - fill(problem.bias_penalty) * bias)
            done = done and not any_above(shift * shift, settled * settled)
            centre = centre + shift
            put(block.bias, 0, bias)
        if sweep >= 0 and done and size == n:
            return True
        size, done = kept, done and sweep >= 0
    return False


@_loop
def _sweep(problem: Problem, block: Block, active: Array, centre: Any, balance: Any) -> Any:
    """Step on each active row and move those still needed to the front; `balance` is Σ yα."""
    indptr, features, values, squared_norms, logistic, costs, tolerance, stiffness, _ = problem
    signs, duals, weights, _, scratch = block
    kept, done, zero = 0, True, fill(0)
    scattered = len(active) < len(signs) or logistic
    for at in range(len(active)):
        if scattered and at + 2 * _ROWS_AHEAD < len(active):
            _prefetch_cells(indptr, squared_norms, signs, duals, active[at + 2 * _ROWS_AHEAD])
            _prefetch_row(indptr, features, values, active[at + _ROWS_AHEAD])
        row = active[at]
        start, stop, y = indptr[row], indptr[row + uint64(1)], get(signs, row)
        bias = centre + fill(stiffness) * balance
        margins = y * (bias + _dot(features, values, start, stop, weights))
        curvature = squared_norms[row] + float32(stiffness)
        c = costs[row] if len(costs) > 1 else costs[0]
        if logistic:
            put(scratch, 0, margins)
            errors = margins + get(duals, row)
            errors = if_above(errors, zero, errors, zero - errors)
        else:
            alpha = get(duals, row)
            if not (any_above(alpha, zero) or any_above(fill(1), margins)):
                continue
            descent = fill(1) - margins - fill(0.5 / c) * alpha
            errors = if_above(descent, zero, descent, if_above(alpha, zero, zero - descent, zero))
        active[kept] = row
        kept += 1
        if not any_above(errors, fill(_WORTH_A_STEP * tolerance)):
            continue
        done = done and not any_above(errors, fill(tolerance))
        if logistic:
            _logistic_steps(duals[row], scratch[0], curvature, c, _WORTH_A_STEP * tolerance)
            steps = get(scratch, 0)
        else:
            steps = descent * fill(1 / (curvature + 0.5 / c))
            steps = if_above(steps, zero - alpha, steps, zero - alpha)
            put(duals, row, alpha + steps)
        balance = balance + y * steps
        _add_row(features, values, start, stop, y * steps, weights)
    return kept, balance, done


@_step
def _dot(features: Array, values: Array, start: Any, stop: Any, weights: Array) -> Any:
    """Two sums, so that one addition need not wait for the last."""
    even, odd, at = fill(0), fill(0), start
    while at + uint64(1) < stop:
        even = even + get(weights, features[at]) * fill(values[at])
        odd = odd + get(weights, features[at + uint64(1)]) * fill(values[at + uint64(1)])
        at += uint64(2)
    if at < stop:
        even = even + get(weights, features[at]) * fill(values[at])
    return even + odd


@_step
def _add_row(features: Array, values: Array, start: Any, stop: Any, by: Any, to: Array) -> None:
    for at in range(start, stop):
        put(to, features[at], get(to, features[at]) + by * fill(values[at]))


@_step
def _prefetch_cells(indptr: Array, norms: Array, signs: Array, duals: Array, row: Any) -> None:
    prefetch(indptr, row)
    prefetch(norms, row)
    prefetch(signs, row * LANES)
    prefetch(duals, row * LANES)


@_step
def _prefetch_row(indptr: Array, features: Array, values: Array, row: Any) -> None:
    for at in range(indptr[row], indptr[row + uint64(1)], uint64(_PER_CACHE_LINE)):
        prefetch(features, at)
        prefetch(values, at)


@_loop
def _logistic_steps(logits: Array, cells: Array, curvature: float, c: float, least: float) -> None:
    """Move each lane's logit to its optimum; `cells` brings the margins and takes the steps in α.

    The optimum is the root of z + margin + curvature · (c·sigmoid(z) - α). That rises, and is
    convex below 0 and concave above, so Newton's method converges if kept on the root's side.
    """
    for lane in range(LANES):
        z: float = np.float64(logits[lane])
        margin = cells[lane]
        cells[lane] = 0
        if abs(z + margin) <= least:
            continue
        before = share = 1 / (1 + math.exp(-z))
        side = -1.0 if margin + curvature * c * (0.5 - before) > 0 else 1.0
        for _ in range(100):
            error = z + margin + curvature * c * (share - before)
            if abs(error) <= 0.5 * least:
                break
            z -= error / (1 + curvature * c * share * (1 - share))
            z = z if z * side > 0 else 0.0
            share = 1 / (1 + math.exp(-z))
        logits[lane], cells[lane] = z, c * (share - before)


@_step
def _list_positives(signs: Array, rows: Array) -> int:
    count = 0
    for row in range(len(signs)):
        if any_above(get(signs, row), fill(0)):
            rows[count] = row
            count += 1
    return count


@_step
def _shuffle(rows: Array, size: int, state: Any) -> Any:
    """Fisher and Yates, drawing from the high bits of Knuth's linear congruential generator."""
    for i in range(1, size):
        state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
        j = ((state >> uint64(32)) * uint64(i + 1)) >> uint64(32)
        rows[i], rows[j] = rows[j], rows[i]
    return state
