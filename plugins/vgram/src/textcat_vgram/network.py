"""A layer of neurons: which stored entry each one answers with, by whichever search is faster.

All four searches are exact and draw the same ties. `table_search` is for a small memory and few
queries, and compiles soonest. `itemset_search` is for short texts with a small vocabulary.
`bitmap_search` is for other patterns with few bits set, and `packed_search` for those with many.
"""

import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import check_memory, run_chunks
from textcat_vgram.bitmap_index import BitmapIndex, build_index
from textcat_vgram.bitmap_search import search_bitmaps
from textcat_vgram.itemset_choice import suits_itemsets
from textcat_vgram.itemset_index import ItemsetIndex, build_itemset_index
from textcat_vgram.itemset_search import search_itemsets
from textcat_vgram.packed_search import PackedIndex, build_packed, search_packed
from textcat_vgram.patterns import Documents
from textcat_vgram.randomness import draw_for_postings, draw_for_words, wire
from textcat_vgram.table_search import NEURONS, TableSearch, suits_table

CACHE_BYTES = 1_500_000_000
"""The most that a model keeps of its indexes; neurons beyond that rebuild theirs on each call."""

_BLOCK_BYTES = 4 << 20
_BLOCK_NEURONS = 64
_BATCH_BYTES = 128 << 20
_FEW_QUERIES = 16
_FEW_PAIRS = 20_000

Index = BitmapIndex | PackedIndex


class Answers(NamedTuple):
    """Each is neurons × documents."""

    entries: NDArray[np.uint32]
    ties: NDArray[np.uint32]
    distances: NDArray[np.uint32]


Search = Callable[[NDArray[np.uint32], int, Answers], None]
"""Fills the answers of a block of neurons, given their wiring and the first one's number."""


def prefers_packed(entries: int, synapses: int, weight: float) -> bool:
    """Compare costs per query at about `weight` bits set; the constants are fitted to timings."""
    tiles = entries / 512 + min(entries, 2 * weight)
    packed = -(-entries // 512) * (350 + 2 * weight) + entries * synapses / 2500
    return packed < tiles * (30 + 7 * weight)


class Network:
    """Neurons are indexed and searched in blocks, which are also the threads' units of work."""

    def __init__(self, entries: sparse.csr_matrix, neurons: int, synapses: int, seed: int) -> None:
        count, features = entries.shape
        density = entries.nnz / max(1, count * features)
        per_synapse = 4 * neurons + 32 + count * (0.5 + 8 * density)
        check_memory(
            synapses * per_synapse + 12 * neurons + 32 * features,
            f"A VG-RAM of {neurons:,} neurons with {synapses:,} synapses on {features:,} features",
        )
        self.wiring = wire(seed, neurons, synapses, features)
        self._seed = np.uint64(seed)
        self._entries = Documents(entries)
        self._matrix, self._suits_table = entries, suits_table(entries, synapses)
        self._may_suit_itemsets = True
        self._itemsets: ItemsetIndex | None = None
        self._packed = prefers_packed(count, synapses, density * synapses)
        per_neuron = count * self._pattern_bytes(density) + 8 * synapses
        fitting = _BLOCK_BYTES / per_neuron
        # With tiny blocks, Python's cost per block would outweigh a lone document's search.
        fewest = 1 if self._packed else np.clip(8 * fitting, 1, 8)
        self._block = int(np.clip(fitting, fewest, _BLOCK_NEURONS))
        self._cache: dict[int, Index] = {}
        self._cache_bytes = 0
        self._used = False
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """A copy for another process leaves the indexes and their lock behind."""
        return vars(self) | {"_cache": {}, "_cache_bytes": 0, "_itemsets": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def answer(self, X: sparse.csr_matrix, threads: int) -> Iterator[tuple[slice, Answers]]:
        """The answers to the rows of `X`, in batches of bounded memory."""
        count, features = X.shape
        if self._suits_table and suits_table(X, self.wiring.shape[1]):
            search = TableSearch(self._matrix, X, self.wiring, self._seed).search
            yield slice(0, count), self._in_blocks(search, count, NEURONS, threads)
            return
        per_pattern = self._pattern_bytes(X.nnz / max(1, count * features))
        size = max(1, int(_BATCH_BYTES / (12 * len(self.wiring) + self._block * per_pattern)))
        # A model that scores one large batch and is dropped, as in a fold, has no use for a cache.
        keep = self._used or count <= _FEW_QUERIES or count > size
        self._used = True
        for start in range(0, count if self._entries.count else 0, size):
            rows = slice(start, start + size)
            yield rows, self._answer(X if count <= size else X[rows], threads, keep)

    def _answer(self, X: sparse.csr_matrix, threads: int, keep: bool) -> Answers:
        """By itemsets if they suit the memory, but for the queries that they leave."""
        index = self._itemset_index(threads)
        if index is None:
            return self._search(Documents(X), threads, keep)
        found, left = search_itemsets(index, X, self._seed, threads)
        answers = Answers(*found[:, : len(self.wiring)])
        if len(left):
            others = self._search(Documents(X[left]), threads, keep)
            for whole, part in zip(answers, others, strict=True):
                whole[:, left] = part
        return answers

    def _itemset_index(self, threads: int) -> ItemsetIndex | None:
        with self._lock:
            if self._itemsets is None and self._may_suit_itemsets:
                self._itemsets = self._build_itemsets(threads)
                self._may_suit_itemsets = self._itemsets is not None
                self._cache_bytes += self._itemsets.nbytes if self._itemsets else 0
            return self._itemsets

    def _build_itemsets(self, threads: int) -> ItemsetIndex | None:
        if not suits_itemsets(self._matrix, self.wiring, CACHE_BYTES / 2):
            return None
        return build_itemset_index(self._matrix, self.wiring, CACHE_BYTES / 4, threads)

    def _in_blocks(self, search: Search, documents: int, size: int, threads: int) -> Answers:
        shape = len(self.wiring), documents
        answers = Answers(*(np.empty(shape, np.uint32) for _ in Answers._fields))

        def block(start: int, stop: int) -> None:
            out = Answers(*(array[start:stop] for array in answers))
            search(self.wiring[start:stop], start, out)

        run_chunks(block, len(self.wiring), size=size, threads=threads)
        return answers

    def _pattern_bytes(self, density: float) -> float:
        synapses = self.wiring.shape[1]
        return 8 + (synapses / 8 if self._packed else 4 * density * synapses)

    def _search(self, queries: Documents, threads: int, keep: bool) -> Answers:
        def search(wiring: NDArray[np.uint32], start: int, out: Answers) -> None:
            index = self._index(wiring, start, keep)
            if isinstance(index, PackedIndex):
                words = queries.words(wiring)
                search_packed(index, words, draw_for_words(words, self._seed, start), out)
            else:
                postings = queries.postings(wiring)
                draws = draw_for_postings(postings, self._seed, start)
                search_bitmaps(index, postings, draws, out)

        indexed = len(self._cache) * self._block >= len(self.wiring)
        if indexed and not self._packed and queries.count * self._entries.count < _FEW_PAIRS:
            threads = 1  # starting threads would take longer than the search
        return self._in_blocks(search, queries.count, self._block, threads)

    def _index(self, wiring: NDArray[np.uint32], start: int, keep: bool) -> Index:
        index = self._cache.get(start)
        if index is None:
            index = self._build(wiring)
            size = sum(array.nbytes for array in index)
            with self._lock:
                if keep and start not in self._cache and self._cache_bytes + size <= CACHE_BYTES:
                    self._cache[start] = index
                    self._cache_bytes += size
        return index

    def _build(self, wiring: NDArray[np.uint32]) -> Index:
        if self._packed:
            return build_packed(self._entries.words(wiring))
        return build_index(self._entries.postings(wiring), wiring.shape[1])
