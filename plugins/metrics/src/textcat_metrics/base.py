"""What the metrics share."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import DataError, Prediction
from textcat_core.compute import as_indicator

Values = NDArray[np.float64]


def ratio(top: Any, bottom: Any) -> Values:
    """`top / bottom`, where 0/0 is 0."""
    top, bottom = np.broadcast_arrays(np.asarray(top, np.float64), np.asarray(bottom, np.float64))
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)


def checked(truth: Any, prediction: Prediction) -> sparse.csr_matrix:
    truth = as_indicator(truth)
    if truth.shape != prediction.shape:
        raise DataError(f"The truth is {truth.shape}; the prediction is {prediction.shape}.")
    return truth


class MeanOverDocuments:
    higher_is_better: ClassVar[bool] = True

    def per_document(self, truth: Any, prediction: Prediction) -> Values:
        """Each document's value; NaN for one that the metric leaves out."""
        raise NotImplementedError

    def __call__(self, truth: Any, prediction: Prediction) -> float:
        values = self.per_document(truth, prediction)
        return float(ratio(np.nansum(values), np.sum(~np.isnan(values))))
