"""Finding labels by code, or by words of their titles, synonyms and notes in any form and order.

The costs below rank the matches. Forms come from the lemmatizer of the model's language, or else
from a few plural endings. Notes match within one passage, and exclusions never do. Among equal
matches, titles come before synonyms, leaves before parents and short names before long ones. If no
label has every word, those with some of them are given, and rare words count most.
"""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from textcat_core import LabelSpace, LabelTable, TextcatError, registry
from textcat_core.unicode import folded, normalized

Costs = NDArray[np.float32]
"""For each name, how badly it fits; infinite where it does not."""
Matches = dict[str, str | None]
"""Labels, best first, each with the synonym or note that fitted better than its title."""

# What a typed word costs, by how it is found in a label's own code and name.
_WHOLE, _SAME_LEMMA, _START, _SAME_STEM, _INSIDE = 0, 0.5, 1, 3, 8
_IN_NOTES, _IN_PARENT = 2, 4
_SAME_LABEL, _SAME_CODE, _START_OF_CODE = -3, -2, -1

_SHORTEST_PART = 3
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_MOST_WORDS = 12
_PLURALS = {"oes": "ao", "aes": "ao", "ais": "al", "eis": "el", "ies": "y", "ns": "m", "s": ""}
"""Those that a shared stem would miss in a short word."""

_WORD = re.compile(r"[^\W_]+")
_LAST = chr(0x10FFFF)


class Index:
    """A search index with a row for each name: a label's title, its synonyms and its notes."""

    def __init__(self, labels: Iterable[str], table: LabelTable, lang: str | None) -> None:
        spelt = {label: "".join(_words(folded(label))) for label in labels}
        space, passages = LabelSpace(list(spelt), table), defaultdict(list)
        for column, passage in space.notes:
            passages[space.names[column]].append(passage)
        self._names = [
            (label, synonym)
            for label in sorted(spelt, key=lambda label: (spelt[label], label))
            for synonym in (None, *table.synonyms.get(label, ()), *passages.get(label, ()))
        ]
        is_note = [name in passages.get(label, ()) for label, name in self._names]
        self._notes = np.flatnonzero(is_note)
        self._codes = [spelt[label] for label, _ in self._names]
        self._row = {label: row for row, (label, other) in enumerate(self._names) if other is None}
        self._owners = np.array([self._row[label] for label, _ in self._names], np.intp)
        # The top level's parent is a row past the last, which matches nothing.
        parents = (table.parents.get(label, "") for label, _ in self._names)
        self._parents = np.array([self._row.get(p, len(self._names)) for p in parents], np.intp)

        named = [(label, other or table.titles.get(label, "")) for label, other in self._names]
        names = [_words(name or label) for label, name in named]
        # Among equal matches the labels that can be assigned come first, then the shorter names.
        self._ties = np.array([len(name) for name in names], np.intp)
        self._ties[np.isin(self._owners, self._parents)] += self._ties.max(initial=0)

        self._lemmatize = _lemmatizer(lang)
        distinct = list({word: None for name in names for word in name})
        lemmas = dict(zip(distinct, self._lemmatize(distinct), strict=True))
        self._lemmas = _Postings([lemmas[word] for word in name] for name in names)
        self._words = _Postings(_words(folded(f"{label} {name}")) for label, name in named)

    def search(self, query: str, offset: int, limit: int) -> tuple[Matches, int]:
        words = _words(query)
        costs = self._costs_of_all(list(dict.fromkeys(words))[:_MOST_WORDS])
        if code := folded("".join(words)):
            costs[_starting(self._codes, code)] = _START_OF_CODE
            costs[_equal(self._codes, code)] = _SAME_CODE
        if query.strip() in self._row:
            costs[self._row[query.strip()]] = _SAME_LABEL
        if len(words) > 1 and not np.isfinite(costs).any():
            costs = self._costs_of_some(words[:_MOST_WORDS])
        rows = np.flatnonzero(np.isfinite(costs))
        ties = np.where(costs[rows] < 0, 0, self._ties[rows])  # codes stay in their order
        is_synonym = self._owners[rows] != rows
        rows = rows[np.lexsort((ties, is_synonym, costs[rows]))]
        best = rows[np.sort(np.unique(self._owners[rows], return_index=True)[1])]
        return dict(self._names[row] for row in best[offset : offset + limit]), len(best)

    def _costs_of_all(self, words: list[str]) -> Costs:
        total = np.full(len(self._names), 0 if words else np.inf, np.float32)
        for word in words:
            total += self._costs(word)
        return total

    def _costs_of_some(self, words: list[str]) -> Costs:
        """For when no label has every word: each word found counts, and a rare one for more."""
        gains = np.zeros(len(self._names), np.float32)
        for word in words:
            if len(word) >= _SHORTEST_PART and word.isalpha():
                costs = self._costs(word)
                found = costs < _INSIDE
                rarity = np.log1p(len(costs) / max(1, int(found.sum())))
                gains[found] += rarity / (1 + costs[found] / _IN_PARENT)
        return np.where(gains > 0, 1 / (1 + gains), np.inf).astype(np.float32)

    def _costs(self, typed: str) -> Costs:
        word, words = folded(typed), self._words
        own = np.full(len(self._names) + 1, np.inf, np.float32)
        # Each kind of match overwrites the worse ones before it.
        if word.isalpha():
            own[words.at(list(_same_stem(words.keys, word)))] = _SAME_STEM
        own[words.starting(word)] = _START
        own[self._lemmas.equal(self._lemmatize([typed])[0])] = _SAME_LEMMA
        own[words.equal(word)] = _WHOLE
        own[self._notes] += _IN_NOTES
        costs = np.minimum(own[:-1], own[self._parents] + _IN_PARENT)
        if len(word) >= _SHORTEST_PART:
            rows = words.containing(word)
            costs[rows] = np.minimum(costs[rows], _INSIDE)
        return costs


class _Postings:
    """The rows that have each key. Keys are sorted, so those with one start are one slice."""

    def __init__(self, keys_by_row: Iterable[Iterable[str]]) -> None:
        rows = defaultdict(list)
        for row, keys in enumerate(keys_by_row):
            for key in keys:
                rows[key].append(row)
        self.keys = sorted(rows)
        self._rows = np.array([row for key in self.keys for row in rows[key]], np.intp)
        self._starts = [0, *itertools.accumulate(len(rows[key]) for key in self.keys)]
        self._key_of_row = np.repeat(np.arange(len(self.keys)), np.diff(self._starts))
        self._text = " ".join(self.keys)
        self._ends = np.cumsum([len(key) + 1 for key in self.keys])

    def equal(self, key: str) -> NDArray[np.intp]:
        return self._between(_equal(self.keys, key))

    def starting(self, start: str) -> NDArray[np.intp]:
        return self._between(_starting(self.keys, start))

    def containing(self, part: str) -> NDArray[np.intp]:
        found = [match.start() for match in re.finditer(re.escape(part), self._text)]
        return self.at(np.searchsorted(self._ends, found, "right").tolist())

    def at(self, positions: list[int]) -> NDArray[np.intp]:
        """The rows of the keys at these positions."""
        chosen = np.zeros(len(self.keys), bool)
        chosen[positions] = True
        return self._rows[chosen[self._key_of_row]]

    def _between(self, keys: slice) -> NDArray[np.intp]:
        return self._rows[self._starts[keys.start] : self._starts[keys.stop]]


def _equal(keys: list[str], key: str) -> slice:
    return slice(bisect.bisect_left(keys, key), bisect.bisect_right(keys, key))


def _starting(keys: list[str], start: str) -> slice:
    return slice(bisect.bisect_left(keys, start), bisect.bisect_left(keys, start + _LAST))


def _same_stem(keys: list[str], word: str) -> Iterator[int]:
    """The positions of the keys that differ from `word` only in a short ending, in any language."""
    shortest = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING, (2 * len(word) + 2) // 3)
    for length in range(shortest, len(word)):
        near = _starting(keys, word[:length])
        for at in range(near.start, near.stop):
            if len(keys[at]) <= length + _LONGEST_ENDING:
                yield at


def _lemmatizer(lang: str | None) -> Callable[[Sequence[str]], list[str]]:
    """From words to their folded dictionary forms; without a dictionary, to a guessed singular."""
    code = (lang or "").lower().replace("_", "-").partition("-")[0]
    if code:
        special = registry.matches("preprocessor", f"lemma-{code}")
        try:
            step = registry.create(
                "preprocessor", f"lemma-{code}" if special else f"lemma:lang={code}"
            )
            step.transform(["a"])
        except TextcatError:  # no plugin, or none for this language
            return _lemmatizer(None)

        def lemmatize(words: Sequence[str]) -> list[str]:
            lemmas = step.transform(words)  # a preposition may come back empty
            return [folded(lemma or word) for lemma, word in zip(lemmas, words, strict=True)]

        return lemmatize
    return lambda words: [_singular(folded(word)) for word in words]


def _singular(word: str) -> str:
    for plural, singular in _PLURALS.items():
        if len(word) > _SHORTEST_PART and word.endswith(plural):
            return word.removesuffix(plural) + singular
    return word


def _words(text: str) -> list[str]:
    return _WORD.findall(normalized(text))
