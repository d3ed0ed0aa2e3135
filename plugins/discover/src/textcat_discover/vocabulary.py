"""The words of the texts: which have substance, their lemmas, and how they are best spelt."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from textcat_core import registry
from textcat_core.unicode import cut_unspaced, folded
from textcat_discover.answers import Clause
from textcat_discover.languages import LANGUAGES, Language

_NAME_SHARE = 0.3
"""A word is a name if this share of its uses inside a clause has capitals."""
_LONGEST_ACRONYM = 5

Spellings = Counter[tuple[str, str]]
"""How often each folded word was written in each way."""


class Vocabulary:
    """Its keys are folded words, as in `Clause.words`."""

    def __init__(self, clauses: Iterable[Clause], lang: str | None) -> None:
        every, inner = Spellings(), Spellings()
        for clause in clauses:
            pairs = list(zip(clause.words, clause.written, strict=True))
            every.update(pairs)
            if not (clause.text.isupper() or clause.text.istitle()):
                inner.update(pairs[1:])
        plain = {word: written.lower() for (word, written), _ in reversed(every.most_common())}
        self.language = LANGUAGES.get(lang or "") or _guessed(every)
        empty = self.language.function_words
        words = [word for word in plain if word not in empty and any(map(str.isalpha, word))]
        lemmas = zip(words, _lemmatized([plain[word] for word in words], lang), strict=True)
        self.lemmas = {word: key for word, lemma in lemmas if (key := folded(lemma)) not in empty}
        """Of the words of substance only."""
        self._names = {k: name for k, name in _names(inner).items() if k in self.lemmas}
        self._alone = self._cited(every, plain) if self.language.cites_lemmas else {}

    def lemmas_in(self, clauses: Iterable[Clause]) -> Iterable[str]:
        """Each of them once."""
        words = (word for clause in clauses for word in clause.words)
        return dict.fromkeys(self.lemmas[word] for word in words if word in self.lemmas)

    def stems(self, clauses: Iterable[Clause]) -> list[str]:
        """A passage as the representations of words read it."""
        return [self.lemmas.get(word, word) for clause in clauses for word in clause.words]

    def spelt(self, written: Sequence[str], words: Sequence[str]) -> str:
        """The words in lower case, but for names."""
        if len(words) == 1 and words[0] in self._alone:
            return self._alone[words[0]]
        pairs = zip(words, written, strict=True)
        return " ".join([self._names.get(word) or own.lower() for word, own in pairs])

    def _cited(self, every: Spellings, plain: Mapping[str, str]) -> dict[str, str]:
        """Each word's dictionary form, where the texts use that often enough to sound natural."""
        uses = _uses(every)
        return {
            word: self._names.get(lemma) or plain[lemma]
            for word, lemma in self.lemmas.items()
            if 6 * uses[lemma] >= uses[word]
        }


def _uses(spellings: Spellings) -> Counter[str]:
    uses = Counter[str]()
    for (word, _), count in spellings.items():
        uses[word] += count
    return uses


def _names(spellings: Spellings) -> dict[str, str]:
    uses = _uses(spellings)
    return {
        word: written
        for (word, written), count in reversed(spellings.most_common())
        if count >= _NAME_SHARE * uses[word] and not written.islower()
        if len(written) <= _LONGEST_ACRONYM or not written.isupper()
    }


def _guessed(spellings: Spellings) -> Language:
    """In a language that has no list, the commonest short words stand for its function words."""
    common = (word for (word, _), _ in spellings.most_common(60))
    return Language(others=frozenset(w for w in common if len(w) <= 3 and cut_unspaced(w) == w))


def _lemmatized(words: Sequence[str], lang: str | None) -> Sequence[str]:
    if not lang or not registry.matches("preprocessor", "lemma"):
        return words
    return registry.create("preprocessor", f"lemma:lang={lang}").transform(words)
