"""The components: texts to texts, with each distinct word looked up once."""

import functools
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textcat_core import ConfigError, DataError, check_parameters, param
from textcat_core.unicode import normalized, word_pattern
from textcat_lemma.languages import lemmatizer_for, lower_case
from textcat_lemma.prepositions import PREPOSITIONS

_CACHED_STRINGS = 200_000
_LONGEST_WORD = 100
_NEGATION = re.compile(r"n['’]t\b", re.IGNORECASE)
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
    pattern = word_pattern()
    lower = lower_case(lang)

    def rewrite_word(word: str) -> str:
        if len(word) > _LONGEST_WORD:
            return lower(word)
        word = normalized(word)
        if word.lower() in dropped:
            return ""
        lemma = lemmatize(word) if word[0].isalpha() else word
        # Some dictionary forms are phrases or abbreviations, which would add a word.
        return lower(lemma if pattern.fullmatch(lemma) else word)

    words = _Memo(rewrite_word)

    def rewrite(match: re.Match[str]) -> str:
        # The `don` of don't is no form of `do`.
        is_negated = lang == "en" and _NEGATION.match(match.string, match.end() - 1)
        return lower(match[0]) if is_negated else words[match[0]]

    return _Memo(functools.partial(pattern.sub, rewrite)).__getitem__
