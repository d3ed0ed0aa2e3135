"""Which documents to ask about first, in a project that began with no examples.

What such a model lacks is the words that people use where the titles use others. So the first
document is a doubtful one whose words are common in other doubtful rows, and new to the model.
A word is worth less each time that it is taught, which spreads the questions out.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from textcat_serve.project.cells import folded

DECAY = 0.15
"""What is left of a word's worth after a decision has had it, or if some title has it."""

_WORD = re.compile(r"[^\W\d_]{3,}")
_CHARACTERS = 500
_STEM = 6
_MEAN_DOUBT = 0.5


def teaching_order(
    texts: Sequence[str],
    records: Sequence[dict[str, Any]],
    rows: Sequence[int],
    decided: Iterable[str],
    titles: Iterable[str],
) -> list[int]:
    """Positions in `texts`. Each has the model's record for it, and stands for so many `rows`."""
    words, doubts = list(map(stems, texts)), rank_doubts(records)
    at_stake: dict[str, float] = defaultdict(float)
    for own, doubt, count in zip(words, doubts, rows, strict=True):
        for word in own:
            at_stake[word] += doubt * count
    taught = Counter(word for text in decided for word in stems(text))
    taught.update({word for title in titles for word in stems(title)})
    # The row that is asked about does not count: a word of that row alone teaches nothing.
    worth = {
        word: math.sqrt(max(0, stake - _MEAN_DOUBT)) * DECAY ** taught[word]
        for word, stake in at_stake.items()
    }
    return pick_greedily(words, doubts, worth)


def stems(text: str) -> list[str]:
    """The distinct starts of its words, which stand in for lemmas in any language."""
    return sorted({word[:_STEM] for word in _WORD.findall(folded(text[:_CHARACTERS]))})


def rank_doubts(records: Sequence[dict[str, Any]]) -> list[float]:
    """Up to 1, for the least margin between the two best labels. Ranks suit scores of any scale."""

    def margin(at: int) -> float:
        first, second, *_ = [*(each["score"] for each in records[at]["suggestions"]), 0, 0]
        return first - second

    doubts = [0.0] * len(records)
    for rank, at in enumerate(sorted(range(len(records)), key=margin)):
        doubts[at] = 1 - rank / len(records)
    return doubts


def pick_greedily(
    words: list[list[str]], doubts: list[float], worth: dict[str, float]
) -> list[int]:
    """Gains only fall, so one is computed again only when it comes to the top."""
    worth = dict(worth)

    def entry(at: int) -> tuple[float, float, int]:
        gain = sum(map(worth.__getitem__, words[at])) / math.sqrt(len(words[at]) or 1)
        return -gain * doubts[at], -doubts[at], at

    order, heap = [], sorted(map(entry, range(len(words))))
    while heap:
        current = entry(at := heapq.heappop(heap)[-1])
        if heap and current > heap[0]:
            heapq.heappush(heap, current)
        else:
            order.append(at)
            for word in words[at]:
                worth[word] *= DECAY
    return order
