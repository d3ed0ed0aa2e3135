"""Cutting long texts into passages that an encoder reads whole, and choosing some of too many."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PASSAGES, MOST_PASSAGES = 8, 4096
"""The default budget of a text, and the highest."""
CHARACTERS_PER_TOKEN = 20
"""More than any real text has. It bounds the work on one that is mostly blanks, or is huge."""

Span = tuple[int, int]
"""Where a token starts and ends in its text."""


class Passage(NamedTuple):
    text: str
    tokens: int


def cut(text: str, spans: Sequence[Span], tokens: int, characters: int) -> list[Passage]:
    """As few passages as those limits allow, about equally long, and ending between words."""
    passages, first = [], 0
    while left := len(spans) - first:
        start, parts = spans[first][0], -(-left // tokens)
        end = first + -(-left // parts)
        end = bisect.bisect(spans, start + characters, first + 1, end, key=lambda span: span[1])
        if end < len(spans):  # a script with no spaces is cut between any two tokens
            near = range(end, first + (end - first) * 3 // 4, -1)
            end = next((at for at in near if _starts_word(text, spans[at][0])), end)
        passages.append(Passage(text[start : spans[end - 1][1]], end - first))
        first = end
    return passages


def _starts_word(text: str, at: int) -> bool:
    """Some tokenizers count the space before a word as part of its first token."""
    return any(map(str.isspace, text[max(0, at - 1) : at + 1]))


def spread(count: int, most: int) -> list[int]:
    """At most so many of `range(count)`, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def pooled(vectors: NDArray[np.float32], texts: Sequence[Sequence[Passage]]) -> NDArray[np.float32]:
    """From a unit vector for each passage to one for each text: their mean, weighed by tokens."""
    starts = np.cumsum([0, *map(len, texts)])[:-1]
    means = vectors[starts]
    for row, (start, own) in enumerate(zip(starts, texts, strict=True)):
        if len(own) > 1:
            weights = np.array([[passage.tokens] for passage in own], np.float64)
            total = (vectors[start : start + len(own)] * weights).sum(axis=0)
            means[row] = total / (np.linalg.norm(total) or 1)
    return means


def thinned(text: str, pieces: int, characters: int) -> str:
    """Evenly spaced pieces of a huge text, so that the rest need not be tokenized."""
    if len(text) > pieces * characters:
        text = " ".join(text.split())
    if len(text) <= pieces * characters:
        return text
    starts = spread(len(text) - characters + 1, pieces)
    return " ".join(text[start : start + characters] for start in starts)
