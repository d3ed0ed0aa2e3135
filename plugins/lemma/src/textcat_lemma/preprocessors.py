"""The components: texts to texts, with each distinct word looked up once."""

import functools
import re
import threading
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textcat_core import ConfigError, DataError, check_parameters, param
from textcat_lemma.languages import lemmatizer_for
from textcat_lemma.prepositions import PREPOSITIONS

_CACHED_STRINGS = 200_000
_LONGEST_WORD = 100
_DROP_HELP = "remove prepositions and their contractions"
_loading = threading.Lock()


@dataclass(kw_only=True)
class AnyLanguage:
    lang: str = param("en", "the language's code in simplemma, such as en, de or es")
    drop_prepositions: bool = param(False, _DROP_HELP)

    def transform(self, texts: Sequence[str]) -> list[str]:
        check_parameters(self)
        return _lemmatize(texts, self.lang, self.drop_prepositions)


@dataclass(kw_only=True)
class Portuguese:
    drop_prepositions: bool = param(True, _DROP_HELP)

    def transform(self, texts: Sequence[str]) -> list[str]:
        check_parameters(self)
        return _lemmatize(texts, "pt", self.drop_prepositions)


@dataclass(kw_only=True)
class Czech:
    drop_prepositions: bool = param(False, _DROP_HELP)

    def transform(self, texts: Sequence[str]) -> list[str]:
        check_parameters(self)
        return _lemmatize(texts, "cs", self.drop_prepositions)


class _Memo(dict[str, str]):
    """A bounded cache whose hits run no Python code, at half the cost of `lru_cache`'s."""

    def __init__(self, compute: Callable[[str], str]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> str:
        value = self._compute(key)
        if len(key) <= _LONGEST_WORD:
            if len(self) >= _CACHED_STRINGS:
                self.clear()
            self[key] = value
        return value


def _lemmatize(texts: Sequence[str], lang: str, drop: bool) -> list[str]:
    if isinstance(texts, str):
        raise DataError("Expected a list of texts, not one string; put it in a list.")
    with _loading:  # or every thread would load its own dictionary
        rewrite = _rewriter(lang, drop)
    results = []
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise DataError(f"Document {row + 1} must be text, not {type(text).__name__}.")
        pieces = map(rewrite, text.split(" "))
        results.append(" ".join(filter(None, pieces) if drop else pieces))
    return results


@functools.cache
def _rewriter(lang: str, drop: bool) -> Callable[[str], str]:
    """A function of the text between two spaces, which is far cheaper to cut out than a word."""
    lemmatize = lemmatizer_for(lang)
    if drop and lang not in PREPOSITIONS:
        raise ConfigError(
            f"There is no list of prepositions for '{lang}', only for "
            f"{', '.join(sorted(PREPOSITIONS))}; use drop-prepositions=false."
        )
    dropped = PREPOSITIONS[lang] if drop else frozenset()
    pattern = _word_pattern()

    def rewrite_word(word: str) -> str:
        if len(word) > _LONGEST_WORD:
            return word.lower()
        word = unicodedata.normalize("NFC", word)
        if word.lower() in dropped:
            return ""
        lemma = lemmatize(word) if word[0].isalpha() else word
        # Some dictionary forms are phrases or abbreviations, which would add a word.
        return (lemma if pattern.fullmatch(lemma) else word).lower()

    words = _Memo(rewrite_word)
    return _Memo(functools.partial(pattern.sub, lambda match: words[match[0]])).__getitem__


@functools.cache
def _word_pattern() -> re.Pattern[str]:
    """Letters and digits with their combining marks, which `\\w` leaves out."""
    characters = map(chr, range(0x300, 0x10000))
    marks = "".join(c for c in characters if unicodedata.category(c).startswith("M"))
    return re.compile(rf"[^\W_]++(?:[{marks}]++[^\W_]*+)*+")
