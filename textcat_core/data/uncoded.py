"""A bounded sample of the texts that have no labels, from sources of any size."""

import heapq
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from textcat_core.data.arguments import as_corpus
from textcat_core.data.corpus import Corpus
from textcat_core.data.identity import hash_texts
from textcat_core.data.reading import is_frame, stream_corpus
from textcat_core.errors import DataError
from textcat_core.unicode import plain_forms

MOST_TEXTS = 10_000
MOST_CHARACTERS = 2000
_TEXTS_AT_ONCE = 10_000


def sample_uncoded(
    given: object, coded: Iterable[str], seed: int, reading: Mapping[str, Any]
) -> list[str]:
    """The starts of at most `MOST_TEXTS` distinct texts, none of them blank or among the `coded`.

    They are those with the lowest seeded hashes, so neither order nor repeats change the sample.
    """
    seen = set(_hashes([text[:MOST_CHARACTERS] for text in coded], seed))
    kept: dict[int, str] = {}
    bound = 1 << 64
    for corpus in _corpora(given, reading):
        if corpus.texts is None:
            raise DataError(f"--uncoded takes texts, and {corpus.name} has ready features.")
        texts = [text[:MOST_CHARACTERS] for text in corpus.texts]
        for key, text in zip(_hashes(texts, seed), texts, strict=True):
            if key <= bound and key not in seen and any(map(str.isalnum, text)):
                kept[key] = min(text, kept.get(key, text))
        if len(kept) > 2 * MOST_TEXTS:
            kept = dict(heapq.nsmallest(MOST_TEXTS, kept.items()))
            bound = max(kept)
    return [text for _, text in heapq.nsmallest(MOST_TEXTS, kept.items())]


def _hashes(texts: list[str], seed: int) -> list[int]:
    hashes: list[int] = hash_texts(f"{seed} {text}" for text in plain_forms(texts)).tolist()
    return hashes


def _corpora(given: object, reading: Mapping[str, Any]) -> Iterator[Corpus]:
    """A file, a frame or a corpus; or many of those, or many texts."""
    if isinstance(given, str | os.PathLike):
        yield from stream_corpus(given, **reading)
    elif isinstance(given, Corpus) or is_frame(given) or getattr(given, "ndim", 1) > 1:
        yield as_corpus(given, {}, {}, reading)
    elif isinstance(given, Iterable) and not isinstance(given, Mapping | bytes):
        for are_sources, items in itertools.groupby(given, _is_source):
            if are_sources:
                for source in items:
                    yield from _corpora(source, reading)
            else:
                while texts := list(itertools.islice(items, _TEXTS_AT_ONCE)):
                    yield Corpus(texts=texts)
    else:
        kind = type(given).__name__
        raise DataError(f"uncoded takes texts, a frame, a corpus or a file; got {kind}.")


def _is_source(item: object) -> bool:
    return isinstance(item, os.PathLike | Corpus | Iterator) or is_frame(item)
