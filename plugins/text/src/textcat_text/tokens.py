"""From texts to terms.

Texts become one stream of code points, ` word word word `. Every term is then a slice of that
stream, be it a word, a run of words, or a character n-gram with its padding, and no Python string
is made for it.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError
from textcat_core.compute import kernel, lean_kernel
from textcat_core.unicode import all_normalized, cut_unspaced
from textcat_text.characters import IGNORED, LINE_BREAK, classify

Positions = NDArray[np.int64]

_SPACE = ord(" ")
_FIRST_LINE = re.compile(r"[^\W_].*")
_FIRST_UNSPACED = 0xE00
_BATCH_CHARACTERS = 1 << 16  # small enough for a batch's arrays to stay in the CPU's cache


class Slices(NamedTuple):
    """Term `i` is `stream[starts[i]:stops[i]]`; `indptr` groups the terms by document."""

    stream: NDArray[np.int32]
    starts: Positions
    stops: Positions
    indptr: Positions


class Words(NamedTuple):
    """A batch of tokenized documents."""

    stream: NDArray[np.int32]
    spaces: Positions
    """Word `i` lies between `spaces[i]` and `spaces[i + 1]`."""
    indptr: Positions
    line_ends: Positions
    """Per document, the word after the last of its first line that has any."""

    def ngrams(self, analyzer: str, sizes: tuple[int, int], first_line: bool = False) -> Slices:
        if analyzer == "word" and sizes == (1, 1) and not first_line:  # nothing to compile
            spaces = self.spaces[: self.indptr[-1] + 1]
            return Slices(self.stream, spaces[:-1] + 1, spaces[1:], self.indptr)
        ends = self.line_ends if first_line else self.indptr[1:]
        cut = {"word": _word_ngrams, "char": _char_ngrams, "prefix": _prefixes}[analyzer]
        return Slices(self.stream, *cut(self.spaces, self.indptr[:-1], ends, *sizes))


def tokenize(texts: Sequence[str], fold_accents: bool, cut: bool = True) -> Iterator[Words]:
    """The texts in batches, of which there is at least one. `cut` is for unspaced scripts."""
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        row, text = next(each for each in enumerate(texts, 1) if not isinstance(each[1], str))
        raise DataError(f"Document {row} must be text, not {type(text).__name__}.")
    ends = np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()
    starts = np.flatnonzero(np.diff(ends // _BATCH_CHARACTERS)) + 1
    for start, stop in itertools.pairwise([0, *starts.tolist(), len(texts)]):
        yield _tokenize_batch(all_normalized(texts[start:stop]), fold_accents, cut)


def without_later_lines(text: str) -> str:
    """Only spares the tokenizer work: it finds the first line's exact end itself."""
    found = _FIRST_LINE.search(text) if isinstance(text, str) else None
    return text[: found.end()] if found else text


def _tokenize_batch(texts: list[str], fold_accents: bool, cut: bool) -> Words:
    entries = classify("".join(texts), fold_accents)
    if cut and entries.max(initial=0) >= _FIRST_UNSPACED:
        texts = list(map(cut_unspaced, texts))
        entries = classify("".join(texts), fold_accents)
    bounds = np.fromiter([0, *map(len, texts)], np.int64).cumsum()
    room = len(entries) + len(texts) + 1
    words = Words(
        stream=np.empty(room, np.int32),
        spaces=np.empty(room // 2 + 1, np.int64),
        indptr=np.zeros(len(texts) + 1, np.int64),
        line_ends=np.empty(len(texts), np.int64),
    )
    _split_words(entries, bounds, *words)
    return words


@lean_kernel()
def _split_words(
    entries: NDArray[np.int32],
    bounds: Positions,
    stream: NDArray[np.int32],
    spaces: Positions,
    indptr: Positions,
    line_ends: Positions,
) -> None:
    stream[0], spaces[0] = _SPACE, 0
    end, words = 1, 0
    for document in range(len(bounds) - 1):
        line_end, in_word, stop = -1, False, bounds[document + 1]
        for position in range(bounds[document], stop + 1):
            entry = entries[position] if position < stop else LINE_BREAK
            if entry > IGNORED or (entry < 0 and in_word):  # a mark cannot start a word
                stream[end] = abs(entry)
                end += 1
                in_word = True
            elif entry != IGNORED:
                if in_word:
                    words += 1
                    stream[end], spaces[words] = _SPACE, end
                    end += 1
                    in_word = False
                if entry == LINE_BREAK and line_end < 0 and words > indptr[document]:
                    line_end = words
        indptr[document + 1] = words
        line_ends[document] = words if line_end < 0 else line_end


@kernel()
def _word_ngrams(
    spaces: Positions, firsts: Positions, ends: Positions, shortest: int, longest: int
) -> tuple[Positions, Positions, Positions]:
    room = (ends[-1] if len(ends) else 0) * (longest - shortest + 1)
    starts, stops = np.empty(room, np.int64), np.empty(room, np.int64)
    indptr = np.empty(len(ends) + 1, np.int64)
    indptr[0] = count = 0
    for document in range(len(ends)):
        for size in range(shortest, longest + 1):
            for word in range(firsts[document], ends[document] - size + 1):
                starts[count], stops[count] = spaces[word] + 1, spaces[word + size]
                count += 1
        indptr[document + 1] = count
    return starts[:count], stops[:count], indptr


@kernel()
def _char_ngrams(
    spaces: Positions, firsts: Positions, ends: Positions, shortest: int, longest: int
) -> tuple[Positions, Positions, Positions]:
    words = ends[-1] if len(ends) else 0
    room = (spaces[words] + words) * (longest - shortest + 1)
    starts, stops = np.empty(room, np.int64), np.empty(room, np.int64)
    indptr = np.empty(len(ends) + 1, np.int64)
    indptr[0] = count = 0
    for document in range(len(ends)):
        for word in range(firsts[document], ends[document]):
            left, right = spaces[word], spaces[word + 1] + 1
            # A padded word shorter than the shortest n-gram still counts, once and whole.
            for size in range(min(shortest, right - left), min(longest, right - left) + 1):
                for start in range(left, right - size + 1):
                    starts[count], stops[count] = start, start + size
                    count += 1
        indptr[document + 1] = count
    return starts[:count], stops[:count], indptr


@kernel()
def _prefixes(
    spaces: Positions, firsts: Positions, ends: Positions, shortest: int, longest: int
) -> tuple[Positions, Positions, Positions]:
    """Of `_char_ngrams`, those that start a word."""
    room = (ends[-1] if len(ends) else 0) * (longest - shortest + 1)
    starts, stops = np.empty(room, np.int64), np.empty(room, np.int64)
    indptr = np.empty(len(ends) + 1, np.int64)
    indptr[0] = count = 0
    for document in range(len(ends)):
        for word in range(firsts[document], ends[document]):
            left, right = spaces[word], spaces[word + 1] + 1
            for size in range(min(shortest, right - left), min(longest, right - left) + 1):
                starts[count], stops[count] = left, left + size
                count += 1
        indptr[document + 1] = count
    return starts[:count], stops[:count], indptr
