"""Dual coordinate descent with shrinking for the squared hinge (Hsieh et al., 2008)."""

from typing import Any

import numpy as np

from textcat_core.compute import kernel


@kernel(fastmath=True)
def solve(X: Any, norms: Any, positive: Any, d: int, c: float, tolerance: float) -> Any:
    indptr, indices, values = X
    n, ridge = len(norms), 0.5 / c
    W = np.zeros((len(positive), d), np.float32)
    for label in range(len(positive)):
        if not positive[label].any():
            continue
        w, alpha, order, size, state = W[label], np.zeros(n), np.arange(n), n, 1
        for _ in range(1000):
            for i in range(size):
                state = (state * 48271) % 2147483647
                j = i + state % (size - i)
                order[i], order[j] = order[j], order[i]
            kept, high, low, full = 0, 0.0, 0.0, size == n
            for at in range(size):
                i = order[at]
                y, margin = 1.0 if positive[label, i] else -1.0, np.float32(0)
                for k in range(indptr[i], indptr[i + 1]):
                    margin += w[indices[k]] * values[k]
                gradient = y * margin - 1 + ridge * alpha[i]
                if alpha[i] == 0 and gradient > 0.05:
                    continue
                order[at], order[kept] = order[kept], i
                kept += 1
                if alpha[i] == 0 and gradient >= 0:
                    continue
                high, low = max(high, gradient), min(low, gradient)
                new = max(alpha[i] - gradient / (norms[i] + ridge), 0.0)
                step, alpha[i] = np.float32((new - alpha[i]) * y), new
                for k in range(indptr[i], indptr[i + 1]):
                    w[indices[k]] += step * values[k]
            if high - low <= tolerance and full:
                break
            size = n if high - low <= tolerance else kept
    return W
