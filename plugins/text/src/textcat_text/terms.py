"""Documents as the hashes of their terms, whether they come as texts or as `conceal` left them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError
from textcat_core.compute import lean_kernel
from textcat_text.characters import code_points
from textcat_text.tokens import Positions, Slices, tokenize, without_later_lines

Hashes = NDArray[np.uint64]
Documents = Sequence[str | bytes]

_BLOCK_BITS = np.uint64(3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Terms(NamedTuple):
    """A batch of documents: `indptr` groups the hashes by document."""

    hashes: Hashes
    indptr: Positions


@dataclass(frozen=True)
class Analyzer:
    """One way to cut texts into terms."""

    kind: str
    sizes: tuple[int, int]
    fold_accents: bool
    first_line: bool = False
    block: int = 0
    """From 0 to 3. It ends each hash, so that one concealed document serves several analyzers."""
    cuts_unspaced: bool = True

    def __call__(self, documents: Documents) -> Iterator[Terms]:
        """The documents in batches, of which there is at least one."""
        if isinstance(documents, str):
            raise DataError("Expected a list of texts, not one string; put it in a list.")
        if not len(documents):
            yield self._revealed([])
        for kind, run in itertools.groupby(documents, type):
            if issubclass(kind, bytes):
                yield self._revealed(cast(list[bytes], list(run)))
                continue
            for slices in self._slices(cast(list[str], list(run))):
                yield Terms(_hashed(slices, self.block), slices.indptr)

    def names(self, hashes: Hashes, documents: Documents) -> list[str]:
        """The terms that have those hashes, where the texts show them; else `#` and the hash."""
        known: dict[int, str] = {}
        for slices in self._slices([each for each in documents if isinstance(each, str)]):
            found, firsts = np.unique(_hashed(slices, self.block), return_index=True)
            text = slices.stream[: slices.stops.max(initial=0)].tobytes().decode("utf-32")
            spans = zip(slices.starts[firsts].tolist(), slices.stops[firsts].tolist(), strict=True)
            known.update(zip(found.tolist(), (text[a:b] for a, b in spans), strict=True))
        return [known.get(value) or f"#{value:016x}" for value in hashes.tolist()]

    def _slices(self, texts: list[str]) -> Iterator[Slices]:
        texts = list(map(without_later_lines, texts)) if self.first_line else texts
        for words in tokenize(texts, self.fold_accents, self.cuts_unspaced):
            yield words.ngrams(self.kind, self.sizes, self.first_line)

    def _revealed(self, concealed: list[bytes]) -> Terms:
        if any(len(each) % 8 for each in concealed):
            raise DataError("A document is neither text nor the hashes of its terms.")
        hashes = np.frombuffer(b"".join(concealed), "<u8").astype(np.uint64)
        own = np.flatnonzero(hashes & _BLOCK_BITS == self.block)
        ends = np.cumsum([0, *(len(each) // 8 for each in concealed)])
        return Terms(hashes[own], np.searchsorted(own, ends))


def conceal(texts: Sequence[str], analyzers: Sequence[Analyzer]) -> list[bytes]:
    """Each text as the sorted hashes of its terms: counts, with neither letters nor order."""

    def by_text(analyzer: Analyzer) -> Iterator[Hashes]:
        for hashes, indptr in analyzer(texts):
            yield from (hashes[a:b] for a, b in itertools.pairwise(indptr.tolist()))

    blocks = zip(*map(by_text, analyzers), strict=True)
    return [np.sort(np.concatenate(own)).astype("<u8").tobytes() for own in blocks]


def hash_lines(lines: str, block: int) -> Hashes:
    stream = code_points(lines).astype(np.int32)
    stops = np.flatnonzero(stream == ord("\n")).astype(np.int64)
    return _hashed(Slices(stream, np.append(0, stops + 1)[:-1], stops, stops[:0]), block)


def _hashed(slices: Slices, block: int) -> Hashes:
    hashes = np.empty(len(slices.starts), np.uint64)
    _hash(slices.stream, slices.starts, slices.stops, np.uint64(block), hashes)
    return hashes


@lean_kernel()
def _hash(
    stream: NDArray[np.int32], starts: Positions, stops: Positions, block: np.uint64, hashes: Hashes
) -> None:
    """Saved models depend on these values. The unsigned index spares a test for negative ones."""
    for term in range(len(hashes)):
        value = _GOLDEN
        for position in range(starts[term], stops[term]):
            value = (value ^ np.uint64(stream[np.uint64(position)])) * _GOLDEN
            value ^= value >> np.uint64(32)
        mixed = value * _GOLDEN
        value += (mixed ^ (mixed >> np.uint64(29))) * _GOLDEN  # the sum cannot be run backwards
        hashes[term] = (value & ~_BLOCK_BITS) | block
