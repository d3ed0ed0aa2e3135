"""simplemma's dictionaries, in pages that are read only when a word needs them.

Decoding a whole one takes over a second, so its pages are kept on disk for the next command. A
cache that is damaged or cannot be written costs only that second.
"""

import contextlib
import functools
import gzip
import itertools
import json
import operator
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import simplemma
from simplemma.strategies.dictionaries import DefaultDictionaryFactory, DictionaryFactory

from textcat_core.cache import cache_folder
from textcat_core.temporary import temporary_path
from textcat_core.unicode import unaccented

_HEADING = 6
"""The letters that a page's words start with, but for accents. It is in the cache's name."""


class Dictionary(Mapping[str, str]):
    """From a word to its lemma."""

    def __init__(self, lang: str) -> None:
        self._text = _cached_pages(lang)
        headings, ends = json.loads(self._text[self._text.rindex(b"\n") :])
        self._numbers = dict(zip(headings, itertools.count()))
        self._starts: list[int] = [0, *ends]
        self._pages: dict[str, dict[str, str]] = {}
        self._spellings: dict[str, dict[str, list[str]]] = {}

    def __getitem__(self, word: str) -> str:
        return self._page(_heading(word))[word]

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(map(self._page, self._numbers))

    def __len__(self) -> int:
        return self._text.count(b"\t") // 2

    def spellings(self, word: str) -> list[str]:
        """The words that read the same once their accents are gone; the plain one is first."""
        plain, heading = unaccented(word), _heading(word)
        if not plain.isascii() or len(plain) != len(word) or not (page := self._page(heading)):
            return []
        if heading not in self._spellings:
            accented = defaultdict(list)
            for own in itertools.filterfalse(str.isascii, page):
                accented[unaccented(own)].append(own)
            self._spellings[heading] = accented
        alike = self._spellings[heading].get(plain, ())
        return [own for own in (plain, *alike) if own in page and len(own) == len(plain)]

    def _page(self, heading: str) -> dict[str, str]:
        if heading not in self._pages and (at := self._numbers.get(heading)) is not None:
            cells = self._text[self._starts[at] : self._starts[at + 1] - 1].decode().split("\t")
            self._pages[heading] = dict(zip(cells[::2], cells[1::2], strict=True))
        return self._pages.get(heading, {})


class Dictionaries(DictionaryFactory):
    get_dictionary = staticmethod(functools.cache(Dictionary))


def _heading(word: str) -> str:
    start = word[:_HEADING]
    plain = unaccented(start)
    return plain if plain.isascii() and len(plain) == len(start) else start


def _cached_pages(lang: str) -> bytes:
    path = cache_folder("dictionaries") / f"{lang}-{simplemma.__version__}-{_HEADING}-pages.gz"
    with contextlib.suppress(OSError, EOFError, zlib.error):
        if kept := gzip.decompress(path.read_bytes()):
            return kept
    pages = _pages(lang)
    with contextlib.suppress(OSError), temporary_path(path.parent, path.name) as draft:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(gzip.compress(pages, 0))  # only for its checksum
        draft.replace(path)
    return pages


def _pages(lang: str) -> bytes:
    """Words and lemmas in simplemma's order, a tab after each; then the headings and their ends."""
    whole = DefaultDictionaryFactory(0).get_dictionary(lang)
    words, pages = list(whole), defaultdict[str, list[Any]](list)
    lemmas = map(whole.get, words)  # quicker than its items
    for start, alike in itertools.groupby(words, operator.itemgetter(slice(_HEADING))):
        pages[_heading(start)] += itertools.chain.from_iterable(zip(alike, lemmas, strict=False))
    texts = [("\t".join(cells) + "\t").encode() for cells in pages.values()]
    index = json.dumps([list(pages), list(itertools.accumulate(map(len, texts)))])
    return b"".join([*texts, f"\n{index}".encode()])
