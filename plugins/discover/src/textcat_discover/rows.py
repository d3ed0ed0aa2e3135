"""From texts to the passages that are clustered: whole answers, or their points."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcat_core import Context
from textcat_discover.answers import Answer, points_of
from textcat_discover.languages import LANGUAGES, Language
from textcat_discover.passages import Passages
from textcat_discover.vectors import Encode, Vectors, vectorize
from textcat_discover.vocabulary import Vocabulary

LEAST_POINT = 0.3
"""A clause less like its answer than this is a greeting or an aside, and no point."""
LISTS_SHARE = 0.4
LISTS_WORDS = 20


@dataclass(frozen=True)
class Rows:
    passages: Passages
    vocabulary: Vocabulary
    vectors: Vectors
    """Of each passage."""
    wholes: list[int]
    """Each row's passage."""
    points: dict[int, list[int]]
    """The points of each passage that has several."""

    def are_lists(self, rows: Sequence[int]) -> bool:
        """Whether these are short answers that often make several points, as in most surveys."""
        distinct = {self.wholes[row] for row in rows}
        clauses = self.passages.clauses
        words = np.median([sum(len(clause.words) for clause in clauses[at]) for at in distinct])
        several = len(distinct & self.points.keys())
        return bool(words <= LISTS_WORDS) and several >= LISTS_SHARE * len(distinct)

    def points_of(self, row: int) -> list[int]:
        return self.points.get(self.wholes[row]) or [self.wholes[row]]


def read_rows(
    answers: Sequence[Answer], lang: str | None, encode: Encode | None, context: Context
) -> Rows:
    """Every answer must have a clause."""
    passages, language = Passages(), LANGUAGES.get(lang or "", Language())
    wholes = [passages.add(answer.text, answer.clauses) for answer in answers]
    pairs = [
        (whole, point)
        for whole, answer in dict(zip(wholes, answers, strict=True)).items()
        for point in dict.fromkeys(passages.add(c.text, [c]) for c in points_of(answer, language))
    ]
    vocabulary = Vocabulary(itertools.chain(*passages.clauses), lang)
    stems = [" ".join(vocabulary.stems(own)) for own in passages.clauses]
    vectors = vectorize(passages.texts, stems, encode, context)
    left, right = np.array(pairs, np.intp).reshape(-1, 2).T
    points: dict[int, list[int]] = {}
    for (whole, point), cosine in zip(pairs, vectors[left].paired(vectors[right]), strict=True):
        if cosine >= LEAST_POINT:
            points.setdefault(whole, []).append(point)
    several = {whole: own for whole, own in points.items() if len(own) > 1}
    return Rows(passages, vocabulary, vectors, wholes, several)
