"""When two phrases are the same, and where a text holds one: case, accents and punctuation aside.

Two spellings agree if they have the same letters, and wherever one has a space the other has a
space or a punctuation mark. So `e-mail` is both `email` and `e mail`, but `car pet` no `carpet`.
"""

import functools
import itertools
import re
from collections.abc import Sequence

from textcat_core.unicode import UNSPACED, combining_marks, folded, normalized

Span = tuple[int, int]
"""A run of words, as a slice's two ends."""

_SIGNS = "<>=≤≥≠%$€£¥"
"""These carry meaning, as in `<5 employees`, and so are words."""
_ENDING = r"(?:#|\+\+|\+(?!\w))?"
"""As in C#, C++ and 18+, but not in bed+breakfast."""
_ASCII_WORD = re.compile(rf"[A-Za-z0-9]+{_ENDING}|[{_SIGNS}]")
_SPACE = re.compile(r"\s")
_IN_NUMBER = re.compile(r"\d[.,]\d")


class Wording:
    """A text's folded words."""

    __slots__ = "_matches", "text", "words"

    def __init__(self, text: str) -> None:
        self.text = folded(text)
        self.words: list[str] = _word_pattern(self.text).findall(self.text)
        self._matches: list[re.Match[str]] | None = None

    @property
    def letters(self) -> str:
        """Equal for any two wordings that agree."""
        return "".join(self.words)

    def agrees(self, other: "Wording", span: Span | None = None) -> bool:
        """Whether this wording, or its `span`, is the other, given that their letters are equal."""
        start, stop = span or (0, len(self.words))
        if self.words[start:stop] == other.words:
            return True
        (cuts, spaces), (its_cuts, its_spaces) = self._cuts(start, stop), other._cuts(0, None)
        return spaces <= its_cuts and its_spaces <= cuts

    def splits_number(self, span: Span) -> bool:
        """Whether the span starts or ends inside a number such as 1.5."""
        if not (self.words[span[0]][0].isdigit() or self.words[span[1] - 1][-1].isdigit()):
            return False
        first, last = self._found()[span[0]].start(), self._found()[span[1] - 1].end()
        return any(at >= 0 and _IN_NUMBER.match(self.text, at) for at in (first - 2, last - 1))

    def _cuts(self, start: int, stop: int | None) -> tuple[set[int], set[int]]:
        """After how many letters a word ends; and those of the cuts that cannot be closed up."""
        cuts, spaces, at = set(), set(), 0
        for word, following in itertools.pairwise(self._found()[start:stop]):
            cuts.add(at := at + len(word[0]))
            in_number = word[0][-1].isdigit() and following[0][0].isdigit()
            if in_number or _SPACE.search(self.text, word.end(), following.start()):
                spaces.add(at)
        return cuts, spaces

    def _found(self) -> list[re.Match[str]]:
        if self._matches is None:
            self._matches = list(_word_pattern(self.text).finditer(self.text))
        return self._matches


class PhraseFinder:
    """Finds any of many phrases in a text, as whole words, as quickly as it finds one."""

    def __init__(self, phrases: Sequence[tuple[int, str]]) -> None:
        """Each phrase comes after the number under which it is to be reported."""
        self._by_letters: dict[str, list[tuple[int, Wording]]] = {}
        for number, phrase in phrases:
            wording = Wording(phrase)
            self._by_letters.setdefault(wording.letters, []).append((number, wording))
        self._starts = {key[: end + 1] for key in self._by_letters for end in range(len(key))}

    def find(self, text: Wording) -> list[tuple[int, Span]]:
        """Every place where a phrase stands, from left to right, with the shorter ones first."""
        words, starts, found = text.words, self._starts, []
        for start, letters in enumerate(() if starts.isdisjoint(words) else words):
            stop = start + 1
            while letters in starts:
                for number, phrase in self._by_letters.get(letters, ()):
                    if text.agrees(phrase, (start, stop)) and not text.splits_number((start, stop)):
                        found.append((number, (start, stop)))
                if stop == len(words):
                    break
                letters, stop = letters + words[stop], stop + 1
        return found


def replaced(text: str, replacements: Sequence[tuple[Span, str]]) -> str:
    """The text with some spans of its `Wording`, in order and apart, replaced.

    The rest keeps its case and accents, which a lemmatizer needs.
    """
    text = normalized(text)
    origins: Sequence[int] = range(len(text) + 1)
    if not (plain := text).isascii():  # folding may turn one character into several, or none
        pieces = list(map(folded, text))
        origins = [at for at, piece in enumerate(pieces) for _ in piece] + [len(text)]
        plain = "".join(pieces)
    words, parts, done = list(_word_pattern(plain).finditer(plain)), list[str](), 0
    for (start, stop), meaning in replacements:
        if stop <= len(words):
            parts += text[done : origins[words[start].start()]], meaning
            done = origins[words[stop - 1].end()]
    return "".join([*parts, text[done:]])


def _word_pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _any_word()


@functools.cache
def _any_word() -> re.Pattern[str]:
    """In a script with no spaces, each letter is a word."""
    letter, marks = rf"[^\W_{UNSPACED}]", f"[{combining_marks()}]"
    return re.compile(rf"{letter}+(?:{marks}+{letter}*)*{_ENDING}|[{UNSPACED}{_SIGNS}]")
