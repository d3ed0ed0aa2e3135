"""Members' explanations, put in the document's own words and the training documents' ids."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.data.corpus import Corpus
from textcat_core.errors import ModelError
from textcat_core.model.documents import Documents
from textcat_core.model.members import as_input, featurize
from textcat_core.model.model import Model
from textcat_core.model.runner import Runner

MOST_WORDS = 5
MOST_NEIGHBOURS = 3
FAINTEST_WORD = 0.1
"""A word that weighs less than this share of the heaviest is no reason."""

Weights = dict[str, float]


def explain_pairs(
    model: Model, corpus: Corpus, documents: Documents, pairs: NDArray[np.intp], runner: Runner
) -> list[dict[str, Any]]:
    """`words` and `neighbours` for each (document, label) pair; every member has an equal say."""
    if not any(member.clf.has("explain") for member in model.members):
        names = ", ".join(member.clf.entry.record.name for member in model.members)
        raise ModelError(f"This model cannot explain its labels: {names} has no explain method.")
    if not len(pairs):
        return []
    words = _Words(corpus.texts, model) if corpus.texts is not None else None
    weights: list[Weights] = [defaultdict(float) for _ in pairs]
    neighbours: list[Weights] = [defaultdict(float) for _ in pairs]
    for member, (X, _) in zip(model.members, model.features(documents), strict=True):
        if not member.clf.has("explain"):
            continue
        context = model.context(runner, member)
        found = member.clf.call("explain", as_input(member.clf, X), pairs, context=context)
        by_feature = sparse.csr_matrix(found.weights)
        if words is None:
            named = _by_feature_name(by_feature, model.feature_names)
        else:
            named = words.weigh(
                featurize(member.rep, words.views[member.config.pre])[0], by_feature, pairs
            )
        for total, own in zip(weights, named, strict=True):
            whole = sum(own.values())
            for word, weight in own.items():
                total[word] += weight / whole
        for total, rows in zip(neighbours, found.rows, strict=True):
            for place, row in enumerate(row for row in rows if row < len(model.ids)):
                total[model.ids[row]] += 1 / (place + 1)
    return [
        {"words": _best(own, MOST_WORDS, FAINTEST_WORD), "neighbours": _best(near, MOST_NEIGHBOURS)}
        for own, near in zip(weights, neighbours, strict=True)
    ]


class _Words:
    """Each distinct word of some texts, preprocessed on its own.

    A word weighs what the features it gives rise to weigh. That serves lemmas and character
    n-grams alike, and shows users the word they typed.
    """

    def __init__(self, texts: Sequence[str], model: Model) -> None:
        self.index: dict[str, int] = {}
        self.of_text = []
        for text in texts:
            typed = re.findall(r"\w+", unicodedata.normalize("NFC", text))
            distinct = {word.casefold(): word for word in reversed(typed)}
            self.of_text.append(list(reversed(distinct.values())))
            for word in distinct.values():
                self.index.setdefault(word, len(self.index))
        self.views = model.preprocessing.apply(list(self.index))

    def weigh(
        self, X: Any, weights: sparse.csr_matrix, pairs: NDArray[np.intp]
    ) -> Iterator[Weights]:
        gives = sparse.csr_matrix(X != 0, dtype=np.float32)
        starts = np.flatnonzero(np.diff(pairs[:, 0], prepend=-1))
        for start, stop in zip(starts, [*starts[1:], len(pairs)], strict=True):
            words = self.of_text[pairs[start, 0]]
            own = gives[[self.index[word] for word in words]]
            for row in (weights[start:stop] @ own.T).toarray():
                yield {words[at]: float(row[at]) for at in np.flatnonzero(row > 0)}


def _by_feature_name(weights: sparse.csr_matrix, names: Sequence[str]) -> Iterator[Weights]:
    for row in weights:
        pairs = zip(row.indices.tolist(), row.data.tolist(), strict=True)
        yield {names[i] if names else str(i): weight for i, weight in pairs if weight > 0}


def _best(weights: Weights, most: int, faintest: float = 0.0) -> list[str]:
    ranked = sorted(weights, key=lambda key: -weights[key])[:most]
    return [key for key in ranked if weights[key] >= faintest * weights[ranked[0]]]
