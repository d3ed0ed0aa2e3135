"""An answer's clauses: those that say nothing, and those that may each be a point of their own."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from textcat_core.unicode import combining_marks, folded, normalized
from textcat_discover.languages import Language
from textcat_discover.non_answers import non_answer
from textcat_discover.results import Reason

LONGEST_CUT = 60
"""The words of the longest answer that is cut into points."""
MOST_CHARACTERS = 1000
"""Only so much of a text is read, which is more than the encoders take."""

_BREAK = re.compile(
    r"[\n;|•…()!?\\。，；！？]|/{2,}|\.{2,}|(?<=\s)[-–—/]+\s|/(?=\s|$)"
    r"|,(?!\d)|(?<=\w\w)\.(?=\s|$)"  # neither in 1,000 nor after U.S.
)
_APOSTROPHES = str.maketrans("", "", "'’´`")
_TRIMMED = ' \t\r/\\,;:.-–—"“”„()'


class Clause(NamedTuple):
    text: str
    written: list[str]
    """Its words as they were written."""
    words: list[str]
    """The same, folded and without apostrophes."""


class Answer(NamedTuple):
    text: str
    """Without the clauses that say nothing, such as the `//no` that ends a probe."""
    clauses: list[Clause]
    reason: Reason | None
    """Why it is set apart, if it has no clause."""


@functools.cache
def _word_pattern() -> re.Pattern[str]:
    letters = rf"[^\W_]+(?:[{combining_marks()}]+[^\W_]*)*"
    return re.compile(rf"{letters}(?:(?:['’´`&/-]|(?<=\b\w)\.(?=\w\b)){letters})*")


@functools.lru_cache(1 << 16)
def _folded(word: str) -> str:
    return folded(word.translate(_APOSTROPHES)).replace("/", " ")


def clause_of(text: str) -> Clause:
    written = _word_pattern().findall(text)
    return Clause(text.strip(_TRIMMED), written, list(map(_folded, written)))


def read_answers(texts: Sequence[str]) -> list[Answer]:
    distinct = {text: _read(text) for text in set(texts)}
    return [distinct[text] for text in texts]


def _read(text: str) -> Answer:
    text = normalized(text.lstrip()[:MOST_CHARACTERS])
    every = [clause for clause in map(clause_of, _BREAK.split(text)) if clause.words]
    if not any(map(str.isalpha, text)):
        return Answer("", [], "blank")
    reasons = [non_answer(clause.words) for clause in every]
    clauses = [clause for clause, reason in zip(every, reasons, strict=True) if not reason]
    if not clauses:
        return Answer("", [], "dont_know" if "dont_know" in reasons else "nothing")
    if len(clauses) < len(every):
        text = ", ".join(clause.text for clause in clauses)
    return Answer(text, clauses, None)


def points_of(answer: Answer, language: Language) -> list[Clause]:
    """The clauses that have a word of substance, cut again at `and` and `but`; none if only one."""
    if sum(len(clause.words) for clause in answer.clauses) > LONGEST_CUT:
        return []
    if any(c.words[-1] in language.links for c in answer.clauses[1:]):  # `Bread; making of`
        return []
    parts = [part for clause in answer.clauses for part in _cut(clause, language.conjunctions)]
    points = [part for part in parts if not language.function_words.issuperset(part.words)]
    return points if len(points) > 1 else []


def _cut(clause: Clause, conjunctions: frozenset[str]) -> Sequence[Clause]:
    if conjunctions.isdisjoint(clause.words):
        return [clause]
    parts, start = [], 0
    for match in _word_pattern().finditer(clause.text):
        if match[0].lower() in conjunctions:  # with its accents: `é` is no `e`
            parts.append(clause.text[start : match.start()])
            start = match.end()
    return list(map(clause_of, [*parts, clause.text[start:]]))
