"""The checks that scikit-learn's compiled code leaves out, on estimators that come from a file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.svm import SVC, NuSVC
from sklearn.tree import BaseDecisionTree

from textcat_core import DataError


def check_indices_in(part: Any) -> None:
    if sparse.issparse(part):
        part.check_format(full_check=True)
    elif isinstance(part, BaseDecisionTree) and hasattr(part, "tree_"):
        tree = part.tree_
        _require(0 < tree.node_count == tree.capacity, part)
        inner = tree.children_left != -1
        _check_nodes(part, inner, tree.children_left, tree.children_right, tree.feature)
        _require(tree.n_features == part.n_features_in_ and tree.value.size > 0, part)
    elif isinstance(part, HistGradientBoostingClassifier):
        for nodes in (tree.nodes for trees in part._predictors for tree in trees):
            _require(len(nodes) > 0 and not nodes["is_categorical"].any(), part)
            inner = nodes["is_leaf"] == 0
            _check_nodes(part, inner, nodes["left"], nodes["right"], nodes["feature_idx"])
    elif isinstance(part, SVC | NuSVC):
        _check_support_vectors(part)
    if isinstance(part, GradientBoostingClassifier):
        start = part._raw_predict_init(sparse.csr_matrix((1, part.n_features_in_)))
        _require(part.estimators_.shape[1:] == start.shape[1:], part)
    # A forest checks the width of its input once, and tells its trees not to.
    if hasattr(part, "estimators_") and not hasattr(part, "estimators_features_"):
        widths = {each.n_features_in_ for each in np.asarray(part.estimators_, object).ravel()}
        _require(widths <= {part.n_features_in_}, part)


def _check_nodes(
    owner: Any, inner: NDArray[np.bool_], left: Any, right: Any, features: Any
) -> None:
    """Children come after their parent, so that every walk ends."""
    at = np.flatnonzero(inner)
    for children in left[at], right[at]:
        _require(((at < children) & (children < len(inner))).all(), owner)
    _require(((features[at] >= 0) & (features[at] < owner.n_features_in_)).all(), owner)


def _check_support_vectors(svm: Any) -> None:
    counts = svm._n_support
    vectors, pairs = int(counts.sum()), len(counts) * (len(counts) - 1) // 2
    _require(svm.kernel != "precomputed" and len(counts) > 1 and (counts >= 0).all(), svm)
    _require(svm.support_vectors_.shape == (vectors, svm.n_features_in_), svm)
    _require(svm._dual_coef_.shape == (len(counts) - 1, vectors), svm)
    _require(svm._dual_coef_.size == (len(counts) - 1) * vectors, svm)  # if sparse, it is full
    _require(len(svm.support_) == vectors, svm)
    _require(len(svm._intercept_) == pairs and len(svm._probA) == len(svm._probB), svm)
    _require(len(svm._probA) in (0, pairs), svm)


def _require(holds: Any, part: Any) -> None:
    if not holds:
        raise DataError(f"The arrays of a {type(part).__name__} do not fit together.")
