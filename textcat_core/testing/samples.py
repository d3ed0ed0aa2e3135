"""A small seeded corpus, in each form that a component may take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_indicator
from textcat_core.data.identity import hash_texts

TOPICS = (
    "padaria pães bolos farinha doces forno",
    "oficina peças motores pneus freios óleo",
    "escola aulas alunos idiomas cursos livros",
    "clínica exames médicos vacinas saúde dentes",
    "fazenda gado milho soja colheita leite",
    "transporte cargas fretes caminhões entregas rotas",
)
COMMON = "de e para comércio serviços em geral"
UNSEEN = "guarda-chuvas"
"""In the vocabulary and in a test document, but in no training document."""

WORDS = (*" ".join([*TOPICS, COMMON]).split(), UNSEEN)
DENSE_WIDTH = 12
SEQUENCE_LENGTH = 16


@dataclass(frozen=True, eq=False)
class Sample:
    texts: list[str]
    truth: NDArray[np.bool_]

    @property
    def Y(self) -> sparse.csr_matrix:
        return as_indicator(self.truth)

    @property
    def keys(self) -> NDArray[np.uint64]:
        return hash_texts(self.texts).copy()

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.array([len(text.split()) for text in self.texts], dtype=np.int64)

    def take(self, rows: Sequence[int]) -> "Sample":
        return Sample([self.texts[row] for row in rows], self.truth[list(rows)])

    def with_empty_documents(self) -> "Sample":
        """The first three have no word, and the first and fourth no label."""
        truth = self.truth.copy()
        truth[[0, 3]] = False
        return Sample(["", " ", "\n", *self.texts[3:]], truth)

    def with_empty_labels(self) -> "Sample":
        """The first and last labels have no example."""
        truth = self.truth.copy()
        truth[:, [0, -1]] = False
        return Sample(self.texts, truth)

    def scores(self, member: int = 0) -> NDArray[np.float32]:
        """What a fair classifier might say, ties and zeros included; a text fixes its own row."""
        labels = self.truth.shape[1]
        noise = [np.random.default_rng([member, key]).random(labels) for key in self.keys.tolist()]
        scores = np.round(0.4 * self.truth + 0.8 * np.array(noise) - 0.2, 2).clip(0, 1)
        return (scores * (self.lengths > 0)[:, None]).astype(np.float32)


def draw(documents: int, seed: int, *, unseen: bool = False) -> Sample:
    random = np.random.default_rng(seed)
    truth = random.random((documents, len(TOPICS))) < 0.12
    truth[np.arange(documents), np.arange(documents) % len(TOPICS)] = True
    texts = []
    for row, labels in enumerate(truth):
        own = [word for label in np.flatnonzero(labels) for word in TOPICS[label].split()]
        words = [*random.choice(own, random.integers(2, 9)), *random.choice(WORDS[:-1], 3)]
        line_break = ("\n", " ", "\n\n", " ")[row % 4]
        text = " ".join(words[:2]) + line_break + " ".join(words[2:])
        texts.append(text.upper() if row % 5 == 0 else text)
    if unseen:
        texts[-1] = f"{UNSEEN} {texts[-1]}"
    return Sample(texts, truth)


TRAIN = draw(90, seed=1)
OTHER = draw(60, seed=2)
TEST = draw(24, seed=3, unseen=True)


def features(texts: Sequence[str], form: str) -> Any:
    """UTF-8, word ids, unit-length word counts, or a projection of those with negative values."""
    if form == "bytes":
        return np.array([text.strip().encode() for text in texts], "S256").view("(256,)u1")
    ids = np.zeros((len(texts), SEQUENCE_LENGTH), dtype=np.int32)
    counts = np.zeros((len(texts), len(WORDS)), dtype=np.float32)
    for row, text in enumerate(texts):
        for place, word in enumerate(text.lower().split()):
            ids[row, place] = WORDS.index(word) + 1
            counts[row, WORDS.index(word)] += 1
    if form == "sequence":
        return ids
    unit = counts / np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1)
    if form == "sparse":
        return sparse.csr_matrix(unit)
    projection = np.random.default_rng(0).normal(size=(len(WORDS), DENSE_WIDTH))
    return (unit @ projection / np.sqrt(DENSE_WIDTH)).astype(np.float32)
