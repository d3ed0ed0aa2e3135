"""Labels are solved in blocks, and the blocks spread over threads."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textcat_core import Context
from textcat_core.compute import run_chunks
from textcat_linear import hinge
from textcat_linear.scoring import Hyperplanes

LANES = 16


class Settings(NamedTuple):
    loss: str
    c: float
    tolerance: float
    prune: float


def train(X: Any, Y: Any, settings: Settings, context: Context) -> tuple[Hyperplanes, int]:
    n, d = X.shape
    X1 = sparse.hstack([X, np.ones((n, 1), np.float32)], format="csr")
    rows = X1.indptr.astype(np.uint64), X1.indices.astype(np.uint32), X1.data
    norms = X1.multiply(X1).sum(axis=1).A1.astype(np.float32)
    by_label = Y.T.tocsr()

    def solve(start: int, stop: int) -> Any:
        positive = by_label[start:stop].toarray() > 0
        W = hinge.solve(rows, norms, positive, d + 1, settings.c, settings.tolerance)
        bias, W = W[:, -1].copy(), W[:, :-1]
        return sparse.csr_matrix(W * (np.abs(W) >= settings.prune)), bias

    parts = run_chunks(solve, Y.shape[1], size=LANES, threads=context.threads)
    weights = sparse.vstack([part[0] for part in parts]).T.tocsr()
    bias = np.concatenate([part[1] for part in parts])
    return Hyperplanes(weights, bias, np.diff(by_label.indptr) > 0), 0
