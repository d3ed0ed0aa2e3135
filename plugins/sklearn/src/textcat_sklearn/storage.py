"""Fitted estimators as an array of bytes, through skops, which runs no code from a file.

skops vouches for types and not for contents. It also trusts more than a classifier needs, such as
estimators that open files. So what it returns is searched before any method is called.
"""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import skops.io
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.isotonic import IsotonicRegression

from textcat_core import DataError, ModelError
from textcat_sklearn.estimators import classifiers
from textcat_sklearn.indices import check_indices_in

_UNKNOWN_TO_SKOPS = [
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
]
_PARTS = {
    *_UNKNOWN_TO_SKOPS,
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.preprocessing._label.LabelBinarizer",
    "sklearn.preprocessing._label.LabelEncoder",
    "sklearn.tree._classes.DecisionTreeRegressor",
}
_LOSSES = ("sklearn._loss.", "_loss.", "sklearn.linear_model._sgd_fast.")
_PLAIN = (type(None), str, int, float, np.generic, np.random.RandomState, np.random.Generator)


def to_array(estimators: list[Any]) -> NDArray[np.uint8]:
    try:
        list(_parts(estimators, set()))
    except DataError as error:
        raise ModelError(f"This estimator could not be loaded again. {error}") from None
    return np.frombuffer(skops.io.dumps(estimators), np.uint8)


def from_array(array: NDArray[np.uint8]) -> list[Any]:
    data = array.tobytes()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > len(data):
                raise DataError("Its estimators are larger than they claim.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InconsistentVersionWarning)  # the core says it once
            estimators = skops.io.loads(data, trusted=_UNKNOWN_TO_SKOPS)
        for part in _parts(estimators, set()):
            check_indices_in(part)
    except (zipfile.BadZipFile, AttributeError, ImportError, RecursionError) as error:
        raise DataError(f"Its estimators cannot be read: {error}") from error
    return list(estimators)


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    """Every matrix and object in `value`, inner ones first. Anything unexpected is refused."""
    if isinstance(value, _PLAIN) or id(value) in seen:
        return
    seen.add(id(value))
    name = f"{type(value).__module__}.{type(value).__name__}"
    if isinstance(value, np.ndarray):
        inner = value.ravel().tolist() if value.dtype.hasobject else []
    elif isinstance(value, list | tuple | dict):
        inner = [*value.values()] if isinstance(value, dict) else list(value)
    elif sparse.issparse(value):
        inner = []
    elif type(value) is IsotonicRegression and {"X_thresholds_", "y_thresholds_"} <= {*vars(value)}:
        inner = [*value.__getstate__().values()]  # without the function that it builds from those
    elif type(value) in classifiers().values() or name in _PARTS or name.startswith(_LOSSES):
        inner = [*getattr(value, "__dict__", {}).values()]
    else:
        raise DataError(f"It holds a {name}, which is no part of a classifier.")
    for each in inner:
        yield from _parts(each, seen)
    yield value
