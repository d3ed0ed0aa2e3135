import itertools
import random

import pytest

SUBJECTS = {
    "delivery": ["late delivery", "slow delivery", "delivery was late", "courier delivery delayed"],
    "price": ["high price", "price too steep", "unfair price", "price increase"],
    "staff": ["rude staff", "unhelpful staff", "staff were rude", "impolite staff"],
    "app": ["app crashes", "app freezes", "buggy app", "app crashes constantly"],
    "refund": ["missing refund", "refund denied", "refund takes weeks", "partial refund"],
}
OPENINGS = ["", "the", "I think the", "really", "just the", "always"]
ENDINGS = ["", "again", "for me", "as ever", "here"]


@pytest.fixture
def survey():
    """Makes so many distinct answers on each subject, and gives the texts and their subjects."""

    def make(sizes=(20,) * 5):
        rng, rows = random.Random(0), []
        for (subject, phrases), size in zip(SUBJECTS.items(), sizes, strict=False):
            wordings = rng.sample(list(itertools.product(OPENINGS, phrases, ENDINGS)), size)
            rows += [(" ".join(words).strip(), subject) for words in wordings]
        rng.shuffle(rows)
        return [text for text, _ in rows], [subject for _, subject in rows]

    return make
