"""Scores from the labels' titles alone, so a label needs no training document."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import (
    ConfigError,
    Context,
    DataError,
    Explanation,
    Shortlist,
    check_parameters,
    param,
)
from textcat_core.checks import as_pairs, check_fitted, reading_state, saved_array, saved_matrix
from textcat_core.compute import as_indicator, check_indices, lean_kernel
from textcat_core.retrieval import top_of, top_products
from textcat_mlknn.features import as_features, divide_rows, positive_products, unit_rows
from textcat_mlknn.profiles import families_of, mixing, with_examples, with_notes
from textcat_mlknn.search_kernels import Floats, Rows, slice_rows


@dataclass(kw_only=True)
class TitleMatch:
    """Compares a text with each label's title, or with its name if it has none.

    A label with synonyms gets the best match among its names. Its notes, where the member has
    them, join its title, except for `share`.
    """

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
        if context.labels and context.notes is not None and self.score != "share":
            noted = [label for label, _ in context.labels.notes]
            titles = with_notes(titles, as_features(context.notes), noted)
        owners = np.zeros(0, np.int32)
        if context.labels and context.synonyms is not None:
            owners = np.array([label for label, _ in context.labels.synonyms], np.int32)
            titles = sparse.vstack(list(map(sparse.csr_matrix, (titles, context.synonyms))), "csr")
        if self.examples:
            documents = slice(None if context.groups is None else len(context.groups))
            by_name = sparse.hstack([Y[documents], Y[documents][:, owners]], "csr")
            titles = with_examples(titles, X[documents], by_name, self.examples)
        families = families_of(context.labels, Y.shape[1]) if self.relatives else None
        self._keep(titles, owners, families)
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        texts = self._texts(X)
        if self._dense is None:
            matches = np.zeros((texts.shape[0], self._groups.max() + 1), np.float32)
            rows = slice_rows(texts, 0, len(matches), np.float64)
            _match(rows, self._weights, self._groups, np.zeros(len(self._groups)), matches)
        else:
            products = (texts.toarray() @ self._dense).clip(0, 1).astype(np.float32)
            matches = self._best_names(sparse.csr_matrix(products)).toarray()
        return matches if self._mix is None else np.minimum(matches @ self._mix, 1, order="C")

    def top_scores(self, X: Any, k: int, context: Context | None = None) -> sparse.csr_matrix:
        texts, threads = self._texts(X), (context or Context()).threads
        if self._mix is not None or self._dense is not None:
            return top_of(self.scores, as_features(X), self._labels, k)
        more = 2 if len(self._owners) else 1  # several names of one label may be among the best
        matches = top_products(texts, self._narrow, more * k, threads)
        np.minimum(matches.data, 1, out=matches.data)
        return self._best_names(matches)

    def explain(self, X: Any, pairs: Any, context: Context | None = None) -> Explanation:
        """Each feature's term in the label's own match. No training document is named."""
        texts = self._texts(X)
        pairs = as_pairs(pairs, texts.shape[0], self._labels)
        texts, names = texts[pairs[:, 0]], pairs[:, 1].copy()
        for pair in np.flatnonzero(np.isin(names, self._owners)):
            others = self._by_feature.shape[1] - len(self._owners)
            own = np.append(names[pair], others + np.flatnonzero(self._owners == names[pair]))
            names[pair] = own[(texts[pair] @ self._by_feature)[:, own].toarray().argmax()]
        weights = positive_products(texts, self._by_feature[:, names].T)
        return Explanation(weights, [[] for _ in pairs])

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_titles")
        families = {} if self._families is None else {"families": self._families}
        owners = {"owners": self._owners} if len(self._owners) else {}
        return {"titles": self._titles} | families | owners

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            titles, families = as_features(saved_matrix(state, "titles", np.floating)), None
            owners = saved_array(state, "owners", np.int32) if "owners" in state else np.arange(0)
            labels = titles.shape[0] - len(owners)
            check_indices(owners, labels, "The list of the synonyms' labels")
            if self.relatives:
                families = as_indicator(saved_matrix(state, "families", np.float32, (None, labels)))
            self._keep(titles, owners, families)

    def _keep(self, titles: Any, owners: Any, families: sparse.csr_matrix | None) -> None:
        """`titles` ends with the synonyms, and `owners` has the label of each of those."""
        self._titles = titles = sparse.csr_matrix(titles, copy=True)
        self._labels, self._owners = titles.shape[0] - len(owners), owners
        self._families, self._mix = families, None
        if families is not None:
            own, synonyms = titles[: self._labels], titles[self._labels :]
            titles = sparse.vstack([own, families @ unit_rows(own), synonyms], format="csr")
            self._mix = mixing(families, self.relatives)
        if self.score == "cosine":
            weights = unit_rows(titles)
        elif self.score == "coverage":
            weights = (titles != 0).astype(np.float64)
        else:
            sizes = abs(titles).astype(np.float64)
            weights = divide_rows(sizes, np.asarray(sizes.sum(axis=1)).ravel())
        self._by_feature = weights.T.tocsr()
        columns = self._by_feature.indices.astype(np.int32, copy=False).view(np.uint32)
        values = self._by_feature.data
        self._weights = Rows(self._by_feature.indptr.astype(np.int64), columns, values)
        self._groups = np.append(np.arange(weights.shape[0] - len(owners)), owners)
        self._narrow = self._by_feature.astype(np.float32)
        is_full = 2 * weights.nnz > weights.shape[0] * weights.shape[1]
        self._dense = self._by_feature.toarray() if is_full else None

    def _best_names(self, matches: sparse.csr_matrix) -> sparse.csr_matrix:
        """Without the synonyms' columns, each having raised its label's."""
        if not len(self._owners):
            return matches
        return Shortlist.of(matches).merged(self._groups, np.maximum).matrix()

    def _texts(self, X: Any) -> sparse.csr_matrix:
        """The rows whose dot products with the titles' weights are the scores."""
        check_fitted(self, "_titles")
        X = sparse.csr_matrix(as_features(X, self._titles.shape[1]))
        if self.score == "share":
            return sparse.csr_matrix((np.not_equal(X.data, 0) * 1.0, X.indices, X.indptr), X.shape)
        return unit_rows(X) if self.score == "cosine" else unit_rows(X).power(2)


@lean_kernel()
def _match(
    texts: Rows, weights: Rows, groups: NDArray[np.int64], sums: Floats, best: NDArray[np.float32]
) -> None:
    """Raise `best` to the texts' products with each group's names, up to 1. `sums` are zeros."""
    for text in range(len(best)):
        for entry in range(texts.bounds[text], texts.bounds[text + 1]):
            feature, value = texts.features[entry], texts.values[entry]
            first, end = weights.bounds[feature], weights.bounds[feature + 1]
            for at in range(np.uint64(first), np.uint64(end)):
                sums[weights.features[at]] += value * weights.values[at]
        for name in range(len(sums)):
            group = np.uint64(groups[name])
            best[text, group], sums[name] = max(best[text, group], min(sums[name], 1.0)), 0.0
