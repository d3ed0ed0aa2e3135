import json
from dataclasses import dataclass

import numpy as np
import pytest

from textcat_core import Corpus, registry

TOPICS = ["bread", "cars", "law", "music"]


def topical(documents, seed):
    rng = np.random.default_rng(seed)
    labels = [list(rng.choice(TOPICS, rng.integers(1, 3), replace=False)) for _ in range(documents)]
    texts = [
        " ".join(
            f"{topic}{rng.integers(8)}" for topic in [*row, *row, *row, *rng.choice(TOPICS, 3)]
        )
        for row in labels
    ]
    return Corpus(texts=texts, labels=labels)


@pytest.fixture
def corpus():
    return topical(120, seed=0)


@pytest.fixture
def unseen():
    return topical(80, seed=1)


@pytest.fixture
def files(corpus, unseen, tmp_path):
    for name, part in ("train", corpus), ("test", unseen):
        rows = zip(part.texts, part.labels, strict=True)
        lines = (json.dumps({"text": text, "labels": labels}) + "\n" for text, labels in rows)
        (tmp_path / f"{name}.jsonl").write_text("".join(lines))
    return tmp_path


@pytest.fixture
def fits(monkeypatch):
    """Registers `noisy`, centroids plus noise; the list gets (noise, documents) for each fit."""
    calls = []

    @dataclass(kw_only=True)
    class Noisy:
        noise: float = 0.0

        def fit(self, X, Y, context=None):
            calls.append((self.noise, X.shape[0]))
            centroids = (Y.T @ X).toarray()
            self.weights = centroids.T / np.maximum(np.linalg.norm(centroids, axis=1), 1e-9)
            return self

        def scores(self, X, context=None):
            chance = np.sin(1e4 * (X @ np.random.default_rng(0).random(self.weights.shape))) ** 2
            mixed = (1 - self.noise) * (X @ self.weights) + self.noise * chance
            return np.clip(mixed, 0, 1).astype(np.float32)

    monkeypatch.setattr(registry, "_local", {})
    registry.register("classifier", "noisy", Noisy)
    return calls
