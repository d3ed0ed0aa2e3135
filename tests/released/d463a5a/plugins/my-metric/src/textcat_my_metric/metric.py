from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from textcat_core import Prediction


@dataclass(kw_only=True)
class MyMetricMetric:
    """Overlap of the true and the given labels: the Jaccard index, averaged over documents."""

    higher_is_better: ClassVar[bool] = True

    def __call__(self, truth: sparse.csr_matrix, prediction: Prediction) -> float:
        """A prediction has `scores`, `ranks` and `sets`, each documents by labels like `truth`."""
        return float(self.per_document(truth, prediction).mean())

    def per_document(self, truth: sparse.csr_matrix, prediction: Prediction) -> np.ndarray:
        """Optional; it speeds up the bootstrap test of `textcat compare`."""
        both = np.ravel(truth.multiply(prediction.sets).sum(axis=1))
        either = np.ravel((truth + prediction.sets).sum(axis=1)) - both
        return np.divide(both, either, out=np.ones(len(both)), where=either > 0)
