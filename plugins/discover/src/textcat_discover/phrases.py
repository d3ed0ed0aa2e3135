"""The phrases that mark a theme, taken from its own passages."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textcat_discover.answers import Clause
from textcat_discover.vocabulary import Vocabulary

_LONGEST_PHRASE = 5
_KEY_WORDS = 8
_KEPT = 30
LEAST_SHARE = 0.08
"""If no word is in so much of a theme, any phrase would mislead."""


class Member(NamedTuple):
    """A passage of a theme, with how much it speaks for it."""

    clauses: list[Clause]
    weight: float


class Phrase(NamedTuple):
    """The runs of words that have these lemmas of substance, in any order."""

    lemmas: frozenset[str]
    text: str
    """Their commonest wording."""
    members: set[int]
    score: float


class _Run(NamedTuple):
    member: int
    weight: float
    clause: Clause
    words: slice


def rank_phrases(
    themes: Sequence[Sequence[Member]], sizes: Sequence[float], vocabulary: Vocabulary
) -> list[list[Phrase]]:
    """Each theme's phrases, the best first, from a sample of its members."""
    shares = [_lemma_shares(members, vocabulary) for members in themes]
    totals: dict[str, float] = defaultdict(float)
    for own, size in zip(shares, sizes, strict=True):
        for lemma, share in own.items():
            totals[lemma] += share * size
    ranked = []
    for members, own, size in zip(themes, shares, sizes, strict=True):
        # A word marks a theme if many of its members have it, and few others do.
        marks = {k: share * (share * size / totals[k]) ** 0.45 for k, share in own.items()}
        has_words = max(own.values(), default=0) >= LEAST_SHARE
        ranked.append(_ranked(members, marks, vocabulary) if has_words else [])
    return ranked


def _lemma_shares(members: Sequence[Member], vocabulary: Vocabulary) -> dict[str, float]:
    shares: dict[str, float] = defaultdict(float)
    total = sum(member.weight for member in members)
    for clauses, weight in members:
        for lemma in vocabulary.lemmas_in(clauses):
            shares[lemma] += weight / total
    return shares


def _ranked(
    members: Sequence[Member], marks: dict[str, float], vocabulary: Vocabulary
) -> list[Phrase]:
    """A phrase gains by each word that marks the theme, and by how many members say it so."""
    keys = set(sorted(marks, key=lambda lemma: -marks[lemma])[:_KEY_WORDS])
    found: dict[frozenset[str], list[_Run]] = defaultdict(list)
    for number, (clauses, weight) in enumerate(members):
        for clause in clauses:
            for lemmas, words, wholeness in _runs(clause, keys, vocabulary):
                found[lemmas].append(_Run(number, weight * wholeness, clause, words))
    total, best = sum(member.weight for member in members), max(marks.values(), default=0)
    scores = {}
    for lemmas, runs in found.items():
        if runs[0].member != runs[-1].member or len(members) < 4:
            gain = math.fsum(marks[lemma] for lemma in lemmas)
            gain += 0.15 * best * (len(lemmas) > 1)  # two words say more than one
            runs.sort(key=lambda run: run.weight)
            support = sum({run.member: run.weight for run in runs}.values()) / total
            length = runs[-1].words.stop - runs[-1].words.start
            scores[lemmas] = gain * support**0.25 * 0.97**length
    return [
        Phrase(k, _wording(found[k], vocabulary), {run.member for run in found[k]}, scores[k])
        for k in sorted(scores, key=lambda lemmas: -scores[lemmas])[:_KEPT]
    ]


def _wording(runs: Sequence[_Run], vocabulary: Vocabulary) -> str:
    weights: dict[str, float] = defaultdict(float)
    for _, weight, clause, words in runs:
        weights[vocabulary.spelt(clause.written[words], clause.words[words])] += weight
    return max(weights, key=weights.__getitem__)


def _runs(
    clause: Clause, keys: set[str], vocabulary: Vocabulary
) -> Iterator[tuple[frozenset[str], slice, float]]:
    """The runs of words that have a key word and could be a title, with how whole each is."""
    lemmas = [vocabulary.lemmas.get(word) for word in clause.words]
    if keys.isdisjoint(lemmas):
        return
    language, words = vocabulary.language, clause.words
    opens = [bool(k) or w in language.modifiers for k, w in zip(lemmas, words, strict=True)]
    closes = [bool(k) or w in language.particles for k, w in zip(lemmas, words, strict=True)]
    for start in (at for at, is_open in enumerate(opens) if is_open):
        own: set[str] = set()
        for last in range(start, min(start + _LONGEST_PHRASE, len(words))):
            if lemma := lemmas[last]:
                own.add(lemma)
            if closes[last] and not keys.isdisjoint(own):
                following = words[last + 1] if last + 1 < len(words) else ""
                cuts = (start > 0 and opens[start - 1]) + 2 * (following in language.particles)
                cuts += following in vocabulary.lemmas or following in language.links
                yield frozenset(own), slice(start, last + 1), 0.4**cuts
