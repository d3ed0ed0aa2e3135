"""From one word to its dictionary form.

simplemma trusts a word's case and accents. Portuguese and Czech are often typed without either, so
for them the word is first matched to its likeliest spelling in simplemma's dictionary.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from simplemma import Lemmatizer
from simplemma.strategies import DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from textcat_core import ConfigError
from textcat_core.unicode import unaccented
from textcat_lemma.dictionary import Dictionaries
from textcat_lemma.prepositions import PORTUGUESE_CONTRACTIONS, PORTUGUESE_CRASES

_SHORTEST_STEM = 3
_LONGEST_NAME = 8  # a longer unknown word with a capital is taken for a common one


@functools.cache
def lemmatizer_for(lang: str) -> Callable[[str], str]:
    if lang not in SUPPORTED_LANGUAGES:
        raise ConfigError(
            f"There is no lemmatizer for the language '{lang}'. "
            f"Available: {', '.join(sorted(SUPPORTED_LANGUAGES))}."
        )
    if lang == "pt":
        return _Portuguese(lang)
    if lang == "cs":
        return _Czech(lang)
    strategy = DefaultStrategy(dictionary_factory=Dictionaries())
    lemmatizer = Lemmatizer(cache_max_size=0, lemmatization_strategy=strategy)
    if lang == "tr":
        return lambda word: lemmatizer.lemmatize(_turkish_lower(word), lang)
    return lambda word: lemmatizer.lemmatize(word.lower() if word.isupper() else word, lang)


def lower_case(lang: str) -> Callable[[str], str]:
    return _turkish_lower if lang == "tr" else str.lower


def _turkish_lower(word: str) -> str:
    return word.replace("İ", "i").replace("I", "ı").lower()


def _endings(rules: str) -> dict[str, str]:
    """`old,old>new` rules, keyed by the unaccented old ending."""
    pairs = (rule.split(">") for rule in rules.split())
    return {unaccented(old): new for olds, new in pairs for old in olds.split(",")}


class _AccentBlind(ABC):
    endings: ClassVar[dict[str, str]]
    """Regular inflections, for words that the dictionary lacks."""

    def __init__(self, lang: str) -> None:
        self._lemmas = Dictionaries.get_dictionary(lang)

    def __call__(self, word: str) -> str:
        lower, name = word.lower(), word.capitalize()
        if word == name != word.upper() and name in self._lemmas:
            return self._lemma(name)
        common, proper = self._spelling(lower), self._spelling(name)
        if common and proper and word != lower and self._is_name(common, proper):
            return self._lemma(proper)
        spelling = common or proper
        if spelling:
            return self._lemma(spelling)
        return lower if word == name and len(word) <= _LONGEST_NAME else self._guess(lower)

    def _is_name(self, common: str, proper: str) -> bool:
        """BRNE is the town, though the same letters spell forms of a verb."""
        return len(proper) > _SHORTEST_STEM and self._is_conjugated(common)

    def _spelling(self, word: str) -> str | None:
        """Accents that were typed are believed; their absence says little."""
        if word in self._lemmas and (len(word) <= _SHORTEST_STEM or not word.isascii()):
            return word
        fitting = (
            spelling
            for spelling in self._lemmas.spellings(word)
            if all(a.isascii() or a == b for a, b in zip(word, spelling, strict=True))
        )
        return min(fitting, key=lambda spelling: self._cost(spelling, word), default=None)

    def _cost(self, spelling: str, word: str) -> tuple[int, ...]:
        changes = sum(a != b for a, b in zip(spelling, word, strict=True))
        return self._is_conjugated(spelling), changes

    def _lemma(self, spelling: str) -> str:
        return self._lemmas[spelling]

    def _is_conjugated(self, spelling: str) -> bool:
        lemma = self._lemma(spelling)
        return lemma != spelling and self._is_verb(lemma)

    @abstractmethod
    def _is_verb(self, lemma: str) -> bool: ...

    def _guess(self, word: str) -> str:
        """Replace the longest known ending, whichever accents it was typed with."""
        for cut in range(_SHORTEST_STEM, len(word)):
            ending = unaccented(word[cut:])
            if ending in self.endings and len(ending) == len(word) - cut:
                return word[:cut] + self.endings[ending]
        return word


class _Portuguese(_AccentBlind):
    endings = _endings(
        "ões,ão>ão ções,ção>ção ais>al áveis,ável>ável íveis,ível>ível ns>m ores,ora,oras>or "
        "as>a es>e os>o ica,icas>ico iva,ivas>ivo osa,osas>oso "
        "ado,ada,ados,adas,ando,ou,aram,ava,avam>ar"
    )

    def __call__(self, word: str) -> str:
        lower = word.lower()
        if lower in PORTUGUESE_CONTRACTIONS:
            return PORTUGUESE_CONTRACTIONS[lower]
        return super().__call__(PORTUGUESE_CRASES.get(lower, word))

    def _is_verb(self, lemma: str) -> bool:
        return lemma.endswith("r") and self._lemmas.get(unaccented(lemma[:-1]) + "ndo") is not None

    def _lemma(self, spelling: str) -> str:
        """The dictionary has one reading a word: peça as `pedir`, but peças as `peça`."""
        lemma = self._lemmas[spelling]
        is_noun = self._lemmas.get(spelling + "s") == spelling and not spelling.endswith("do")
        is_noun = is_noun and len(spelling) > _SHORTEST_STEM and self._is_verb(lemma)
        return spelling if is_noun else lemma


class _Czech(_AccentBlind):
    endings = _endings(
        "ský,ská,ské,skou,ského,skému,ském,ským,ských,skými>ský "
        "cký,cká,cké,ckou,ckého,ckému,ckém,ckým,ckých,ckými>cký "
        "ový,ové,ovou,ového,ovému,ovém,ovým,ových,ovými>ový "
        "ného,nému,ném,ným,ných,nými>ný ního,nímu,ním,ních,ními>ní "
        "uje,ují,ujeme,ujete,oval,ovala,ovalo,ovali,ovaly>ovat "
        "osti,ostí,ostem,ostech,ostmi>ost"
    )

    def _cost(self, spelling: str, word: str) -> tuple[int, ...]:
        is_locative_name = spelling.istitle() and spelling.endswith("ě")  # v Brně
        return spelling != word, *super()._cost(spelling, word), not is_locative_name

    def _is_verb(self, lemma: str) -> bool:
        declined = (self._lemmas.get(lemma + ending) for ending in ("em", "ech", "mi"))
        return lemma.endswith(("t", "ci")) and lemma not in declined
