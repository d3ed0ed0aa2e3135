"""Which documents to ask about first, in a project that began with no examples.

A decision tells the model about the texts that are worded like it. So the first document is a
doubtful one that is like many other doubtful rows, which no decision is like yet. This is the
greedy solution of facility location, with decisions as the facilities.
"""

import heapq
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_csr
from textcat_core.retrieval import top_products
from textcat_core.unicode import folded

NEIGHBOURS = 50
LEAST_COSINE = 0.3

_WORD = re.compile(r"[^\W\d_]{3,}")
_CHARACTERS = 500
_STEM = 6

Values = NDArray[np.floating]


def order_questions(
    texts: Sequence[str],
    records: Sequence[dict[str, Any]],
    rows: Sequence[int],
    decided: Sequence[str],
) -> list[int]:
    """Positions in `texts`, most useful first. `records` and `rows` (counts) are one per text."""
    if not texts:
        return []
    vectors = stem_vectors([*texts, *decided])
    asked, known = vectors[: len(texts)], vectors[len(texts) :]
    covered = similarities(asked, known, 1).sum(axis=1).A1 if decided else np.zeros(len(texts))
    counts, links = np.array(rows), similarities(asked, asked, NEIGHBOURS)
    # Asking about a text gains nothing for its own row, but settles the others that have it.
    links = as_csr(links - sparse.diags(links.diagonal()) + sparse.diags(1 - 1 / counts))
    doubts = rank_doubts(records)
    return pick_greedily(links, doubts, doubts * counts, covered)


def stems(text: str) -> list[str]:
    """The distinct starts of its words, which stand in for lemmas in any language."""
    return sorted({word[:_STEM] for word in _WORD.findall(folded(text[:_CHARACTERS]))})


def stem_vectors(texts: Sequence[str]) -> sparse.csr_matrix:
    """Rows of length 1, in which a rare stem weighs more."""
    columns: dict[str, int] = {}
    own = [[columns.setdefault(stem, len(columns)) for stem in stems(text)] for text in texts]
    places = np.array([column for row in own for column in row], np.intp)
    owners = np.repeat(np.arange(len(texts)), list(map(len, own)))
    idf = 1 + np.log(len(texts) / np.bincount(places)[places])
    weights = idf / np.sqrt(np.bincount(owners, idf**2)[owners])
    return as_csr(sparse.csr_matrix((weights, (owners, places)), (len(texts), len(columns) + 1)))


def similarities(some: sparse.csr_matrix, others: sparse.csr_matrix, k: int) -> sparse.csr_matrix:
    """The squared cosines of each of `some` with the `k` nearest of `others`, if they are near."""
    cosines = top_products(some, as_csr(others.T), k)
    return cosines.multiply(cosines >= LEAST_COSINE).power(2).tocsr()


def rank_doubts(records: Sequence[dict[str, Any]]) -> Values:
    """Up to 1, for the least margin between the two best labels. Ranks suit scores of any scale."""

    def margin(record: dict[str, Any]) -> float:
        first, second, *_ = [*(each["score"] for each in record["suggestions"]), 0, 0]
        return first - second

    ranks = np.argsort(np.argsort(list(map(margin, records)), kind="stable"))
    return 1 - ranks / len(records)


def pick_greedily(
    links: sparse.csr_matrix, doubts: Values, stakes: Values, covered: Values
) -> list[int]:
    """The greedy order. Gains only fall, so only the top of the heap is ever computed again."""
    covered = covered.astype(float)
    near, alike = (np.split(each, links.indptr[1:-1]) for each in (links.indices, links.data))

    def entry(at: int) -> tuple[float, float, int]:
        gain = np.maximum(0, alike[at] - covered[near[at]]) @ stakes[near[at]]
        return -float(gain * doubts[at]), -float(doubts[at]), at

    order, heap = [], sorted(map(entry, range(len(doubts))))
    while heap:
        current = entry(at := heapq.heappop(heap)[-1])
        if heap and current > heap[0]:
            heapq.heappush(heap, current)
        else:
            order.append(at)
            covered[near[at]] = np.maximum(covered[near[at]], alike[at])
            covered[at] = 1
    return order
