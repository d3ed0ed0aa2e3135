"""Made-up corpora that are hard enough for held-out figures to matter."""

import random

from textcat_core import Corpus


def words(count, rng):
    return [
        "".join(rng.choices("abcdefghiklmnoprstuvz", k=rng.randint(4, 9))) for _ in range(count)
    ]


_COMMON = words(1500, random.Random(1))


def noisy_corpus(counts, seed=0, labels=12, length=10):
    """So many documents at random, or so many for each label. Few of their words tell."""
    rng = random.Random(seed)
    if isinstance(counts, int):
        drawn = [rng.randrange(labels) for _ in range(counts)]
    else:
        drawn = [label for label, count in enumerate(counts) for _ in range(count)]

    def text(label):
        own = words(8, random.Random(label + 2))
        return " ".join(rng.choice(own if rng.random() < 0.13 else _COMMON) for _ in range(length))

    return Corpus(texts=list(map(text, drawn)), labels=[f"L{label}" for label in drawn])


def edited(text):
    """With a word or a letter less."""
    rng, parts = random.Random(text), text.split()
    at = rng.randrange(len(parts))
    parts[at] = parts[at][:-1] if rng.random() < 0.5 else ""
    return " ".join(parts)
