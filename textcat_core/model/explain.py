"""Members' explanations, put in the document's own words and the training documents' ids."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.context import Features
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.data.corpus import Corpus
from textcat_core.errors import ModelError
from textcat_core.model.documents import preprocess
from textcat_core.model.members import featurize
from textcat_core.model.model import Model
from textcat_core.model.quoting import nearest_quotes
from textcat_core.model.rulebook import expanded
from textcat_core.model.runner import Runner
from textcat_core.unicode import cut_unspaced, normalized, word_pattern

MOST_WORDS = 5
MOST_NEIGHBOURS = 3
FAINTEST_WORD = 0.1
"""A word that weighs less than this share of the heaviest is no reason."""

Weights = dict[str, float]


def explain_pairs(
    model: Model, corpus: Corpus, features: list[Features], pairs: NDArray[np.intp], runner: Runner
) -> list[dict[str, Any]]:
    """`words` and `neighbours` for each (document, label) pair; every member has an equal say."""
    by_encoder = {m.config.feature_key: m for m in model.members[::-1] if m.encodes}
    if not any(member.explains for member in model.members):
        names = ", ".join(member.clf.entry.record.name for member in model.members)
        raise ModelError(f"This model cannot explain its labels: {names} has no explain method.")
    if not len(pairs):
        return []
    typed = list(map(_words, corpus.texts or ()))
    index = {word: at for at, word in enumerate(dict.fromkeys(itertools.chain(*typed)))}
    preprocessed = preprocess(model.chains, expanded(model.rulebook, list(index)))
    weights: list[Weights] = [defaultdict(float) for _ in pairs]
    neighbours: list[Weights] = [defaultdict(float) for _ in pairs]
    leans_on_table = np.zeros(len(pairs), bool)
    phrases: list[Weights] = [defaultdict(float) for _ in pairs]
    for member, X in zip(model.members, features, strict=True):
        context = model.context(runner, member)
        named: Iterable[Weights] = ()
        if member.clf.abilities.explain:
            found = member.clf.call("explain", member.as_input(X), pairs, context=context)
            trained_on = len(model.ids) * member.config.documents
            for total, rows in zip(neighbours, found.rows, strict=True):
                for place, row in enumerate(row for row in rows if row < trained_on):
                    total[model.ids[row]] += 1 / (place + 1)
            past_phrases = trained_on + len(model.phrases) * member.config.documents
            leans_on_table |= [len(rows) > 0 and rows[0] >= past_phrases for rows in found.rows]
            if past_phrases > trained_on:
                _add_phrases(phrases, found.rows, model)
            if member.rep is None:
                named = _by_feature_name(found.weights, model.data["feature_names"])
            elif member.config.feature_key not in by_encoder:
                gives = featurize(member.rep, preprocessed[member.config.pre])
                named = _by_word(sparse.csr_matrix(found.weights), pairs, typed, index, gives)
        if by_encoder.get(member.config.feature_key) is member and index:
            words = featurize(member.rep, preprocessed[member.config.pre], context)
            scores, _ = member.score(words, len(model.labels), context)
            named = _by_own_score(scores, pairs, typed, index)
        for total, own in zip(weights, named, strict=False):
            whole = sum(own.values())
            for word, weight in own.items():
                total[word] += weight / whole
    explanations: list[dict[str, Any]] = [
        {"words": _best(own, MOST_WORDS, FAINTEST_WORD), "neighbours": _best(near, MOST_NEIGHBOURS)}
        | ({"phrases": _best(quoted, MOST_NEIGHBOURS)} if quoted else {})
        for own, near, quoted in zip(weights, neighbours, phrases, strict=True)
    ]
    # The table is quoted where a row of it was some member's nearest, or no document is near.
    quoted = np.flatnonzero(leans_on_table | [not near for near in neighbours])
    for at, quote in zip(
        quoted, nearest_quotes(model, features, pairs[quoted], runner), strict=True
    ):
        explanations[at] |= {"quote": quote} if quote else {}
    return explanations


def _add_phrases(totals: list[Weights], nearest: Sequence[Sequence[int]], model: Model) -> None:
    """Add the index's phrases that are among each pair's nearest training rows."""
    every = model.rulebook.call("phrases") if model.rulebook else ()
    for total, rows in zip(totals, nearest, strict=True):
        for place, row in enumerate(rows):
            if 0 <= (at := row - len(model.ids)) < len(model.phrases):
                total[every[model.phrases[at]][0]] += 1 / (place + 1)


def _words(text: str) -> list[str]:
    """The text's distinct words, each as it was first typed."""
    typed = word_pattern().findall(cut_unspaced(normalized(text)))
    return list(reversed({word.casefold(): word for word in reversed(typed)}.values()))


def _by_word(
    weights: sparse.csr_matrix,
    pairs: NDArray[np.intp],
    typed: list[list[str]],
    index: dict[str, int],
    features: Features,
) -> Iterator[Weights]:
    """A word's weight is the sum of the weights of the features that it has on its own.

    That serves lemmas and character n-grams alike, and shows users the word they typed.
    """
    gives = sparse.csr_matrix(features != 0, dtype=np.float32)
    starts = np.flatnonzero(np.diff(pairs[:, 0], prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(pairs)], strict=True):
        words = typed[pairs[start, 0]]
        own = gives[[index[word] for word in words]]
        for row in (weights[start:stop] @ own.T).toarray():
            yield {words[at]: float(row[at]) for at in np.flatnonzero(row > 0)}


def _by_own_score(
    scores: Shortlist, pairs: NDArray[np.intp], typed: list[list[str]], index: dict[str, int]
) -> Iterator[Weights]:
    """For an encoder: a word's weight is its score on its own, less the words' mean score."""
    for document, label in pairs.tolist():
        words = typed[document]
        rows = np.array([index[word] for word in words], np.intp)
        own = scores.at(rows, np.full(len(words), label))
        gains = own - own.sum() / (len(words) + 1)
        yield {words[at]: float(gains[at]) for at in np.flatnonzero(gains > 0)}


def _by_feature_name(weights: sparse.csr_matrix, names: Sequence[str]) -> Iterator[Weights]:
    for row in sparse.csr_matrix(weights):
        pairs = zip(row.indices.tolist(), row.data.tolist(), strict=True)
        yield {names[i] if names else str(i): weight for i, weight in pairs if weight > 0}


def _best(weights: Weights, most: int, faintest: float = 0.0) -> list[str]:
    ranked = sorted(weights, key=lambda key: -weights[key])[:most]
    return [key for key in ranked if weights[key] >= faintest * weights[ranked[0]]]
