"""Scores from the labels' titles alone, so a label needs no training document."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import ConfigError, Context, DataError, Explanation, check_parameters, param
from textcat_core.checks import as_pairs, check_fitted, reading_state, saved_matrix
from textcat_core.compute import as_indicator
from textcat_mlknn.features import as_features, divide_rows, positive_products, unit_rows
from textcat_mlknn.profiles import families_of, mixing, with_examples


@dataclass(kw_only=True)
class TitleMatch:
    """Compares a text with each label's title, or with its name if it has none."""

    score: Literal["cosine", "share", "coverage"] = param(
        "cosine",
        "cosine is the similarity of text and title; "
        "share is the part of the title's weight that lies in words which the text has; "
        "coverage is the part of the text's squared weight that lies in words which the title has",
    )
    examples: float = param(
        0.0, "the most that a label's documents weigh beside its title", min=0, max=1000
    )
    relatives: float = param(
        0.0, "the part of the score that comes from the labels under its ancestors", min=0, max=1
    )

    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = True
    narrow_state: ClassVar[bool] = True
    state_version: ClassVar[int] = 1

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        check_parameters(self)
        context = context or Context()
        titles = context.titles
        if titles is None:
            raise ConfigError(
                "title-match compares texts with label titles, and there are none here: "
                "ready features have no words. Train on texts, or choose another classifier."
            )
        titles, X = as_features(titles), as_features(X)
        Y = as_indicator(Y, rows=X.shape[0])
        expected = Y.shape[1], X.shape[1]
        if titles.shape != expected:
            raise DataError(f"Titles must be labels × features, {expected}; got {titles.shape}.")
        if self.examples:
            documents = slice(None if context.groups is None else len(context.groups))
            titles = with_examples(titles, X[documents], Y[documents], self.examples)
        self._keep(titles, families_of(context.labels, Y.shape[1]) if self.relatives else None)
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        products = self._texts(X) @ self._by_feature
        np.clip(products.data, 0, 1, out=products.data)
        matches = products.astype(np.float32).toarray()
        return matches if self._mix is None else np.minimum(matches @ self._mix, 1, order="C")

    def explain(self, X: Any, pairs: Any, context: Context | None = None) -> Explanation:
        """Each feature's term in the label's own match. No training document is named."""
        texts = self._texts(X)
        pairs = as_pairs(pairs, texts.shape[0], self._titles.shape[0])
        weights = positive_products(texts[pairs[:, 0]], self._by_feature[:, pairs[:, 1]].T)
        return Explanation(weights, [[] for _ in pairs])

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_titles")
        families = {} if self._families is None else {"families": self._families}
        return {"titles": self._titles} | families

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            titles, families = as_features(saved_matrix(state, "titles", np.floating)), None
            if self.relatives:
                shape = None, titles.shape[0]
                families = as_indicator(saved_matrix(state, "families", np.float32, shape))
            self._keep(titles, families)

    def _keep(self, titles: Any, families: sparse.csr_matrix | None) -> None:
        self._titles = titles = sparse.csr_matrix(titles, copy=True)
        self._families, self._mix = families, None
        if families is not None:
            titles = sparse.vstack([titles, families @ unit_rows(titles)], format="csr")
            self._mix = mixing(families, self.relatives)
        if self.score == "cosine":
            weights = unit_rows(titles)
        elif self.score == "coverage":
            weights = (titles != 0).astype(np.float64)
        else:
            sizes = abs(titles).astype(np.float64)
            weights = divide_rows(sizes, np.asarray(sizes.sum(axis=1)).ravel())
        self._by_feature = weights.T.tocsr()

    def _texts(self, X: Any) -> sparse.csr_matrix:
        """The rows whose dot products with the titles' weights are the scores."""
        check_fitted(self, "_titles")
        X = sparse.csr_matrix(as_features(X, self._titles.shape[1]))
        if self.score == "share":
            return (X != 0).astype(np.float64)
        return unit_rows(X) if self.score == "cosine" else unit_rows(X).power(2)
