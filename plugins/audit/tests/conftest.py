import random

import pytest

WORDS = {
    "01": "bread cake flour oven pastry dough",
    "02": "tyre brake engine clutch garage exhaust",
    "03": "shirt dress jeans fabric tailor sleeve",
    "04": "tooth dentist braces molar filling gum",
}


@pytest.fixture
def documents():
    """Distinct texts with the labels that their words show; `pairs` of them have two."""

    def make(count=80, pairs=0):
        rng, names, made = random.Random(0), list(WORDS), {}
        while len(made) < count:
            labels = rng.sample(names, 2) if len(made) >= count - pairs else [names[len(made) % 4]]
            text = " ".join(w for label in labels for w in rng.sample(WORDS[label].split(), 3))
            made.setdefault(text, labels)
        return list(made), list(made.values())

    return make
