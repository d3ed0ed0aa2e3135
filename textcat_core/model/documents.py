"""Documents after preprocessing, and the training set made of them."""

import dataclasses
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_csr
from textcat_core.data.corpus import Corpus, hash_texts
from textcat_core.data.labels import LabelTable, to_indicator
from textcat_core.data.splits import Rows
from textcat_core.model.config import Member
from textcat_core.plugin.step import Step

Chain = tuple[str, ...]


class Preprocessing:
    """The preprocessors of some members. Each distinct chain, or start of one, runs once."""

    def __init__(self, chains: Iterable[Chain], steps: Mapping[str, Step] | None = None) -> None:
        self.chains = list(dict.fromkeys(chains))
        specs = dict.fromkeys(spec for chain in self.chains for spec in chain)
        self.steps = {s: steps[s] if steps else Step.create("preprocessor", s) for s in specs}

    def apply(self, texts: Sequence[str]) -> dict[Chain, list[str]]:
        done: dict[Chain, list[str]] = {(): [unicodedata.normalize("NFC", t) for t in texts]}
        for chain in self.chains:
            for end, spec in enumerate(chain, 1):
                if chain[:end] not in done:
                    done[chain[:end]] = _transform(self.steps[spec], done[chain[: end - 1]])
        return {chain: done[chain] for chain in self.chains}

    def documents(self, corpus: Corpus) -> "Documents":
        keys = corpus.document_keys()
        if corpus.texts is None:
            lengths = np.diff(as_csr(corpus.features).indptr).astype(np.int64)
            return Documents(keys, lengths, {}, corpus.features)
        lengths = np.array([len(text.split()) for text in corpus.texts], dtype=np.int64)
        return Documents(keys, lengths, self.apply(corpus.texts))


def _transform(step: Step, texts: list[str]) -> list[str]:
    result = step.call("transform", texts)
    result = list(result) if isinstance(result, Iterable) else []
    if len(result) != len(texts) or not all(isinstance(text, str) for text in result):
        raise step.fault("must return one text for each text it is given")
    return result


@dataclass(frozen=True, eq=False)
class Documents:
    keys: NDArray[np.uint64]
    lengths: NDArray[np.int64]
    views: dict[Chain, list[str]]
    """The texts after each chain of preprocessors."""
    features: Any = None

    def __len__(self) -> int:
        return len(self.keys)

    def input(self, member: Member) -> Any:
        return self.features if member.rep is None else self.views[member.pre]

    def take(self, rows: Rows) -> "Documents":
        listed = rows.tolist()
        views = {chain: [texts[row] for row in listed] for chain, texts in self.views.items()}
        features = None if self.features is None else self.features[rows]
        return Documents(self.keys[rows], self.lengths[rows], views, features)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    documents: Documents
    ids: list[str]
    Y: sparse.csr_matrix
    labels: list[str]
    titles: dict[Chain, list[str]]
    """Each label's title, else its name, after each chain of preprocessors."""
    in_table: NDArray[np.bool_]
    aside: NDArray[np.bool_]
    """The documents that were set aside for development."""

    @classmethod
    def prepare(
        cls,
        corpus: Corpus,
        preprocessing: Preprocessing,
        *,
        aside: NDArray[np.bool_] | None = None,
        documents: Documents | None = None,
        first_labels: Sequence[str] = (),
    ) -> Self:
        table = corpus.table or LabelTable()
        names = sorted({*corpus.label_names(), *table.leaves})
        labels = list(dict.fromkeys([*first_labels, *names]))
        return cls(
            documents=documents or preprocessing.documents(corpus),
            ids=corpus.ids,
            Y=to_indicator(corpus.labels, labels),
            labels=labels,
            titles={} if corpus.texts is None else preprocessing.apply(title_texts(labels, table)),
            in_table=np.array([label in table.titles for label in labels], dtype=bool),
            aside=np.zeros(len(corpus), dtype=bool) if aside is None else aside,
        )

    @property
    def frequencies(self) -> NDArray[np.int64]:
        return np.bincount(self.Y.indices, minlength=len(self.labels)).astype(np.int64)

    def take(self, rows: Rows) -> Self:
        return dataclasses.replace(
            self,
            documents=self.documents.take(rows),
            ids=[self.ids[row] for row in rows],
            Y=self.Y[rows],
            aside=self.aside[rows],
        )

    def without_unseen_names(self) -> Self:
        """Blank the names of labels that only test documents have: a model could not know them."""
        known = self.in_table | (self.frequencies > 0)
        titles = {
            chain: [text if keep else "" for text, keep in zip(texts, known, strict=True)]
            for chain, texts in self.titles.items()
        }
        return dataclasses.replace(self, titles=titles)


def title_texts(labels: Sequence[str], table: LabelTable) -> list[str]:
    return [table.titles.get(label) or label.replace("_", " ") for label in labels]


def label_keys(labels: Sequence[str], seed: int) -> NDArray[np.uint64]:
    """Tie keys come from names, so that a label's place among ties survives added columns."""
    return hash_texts(f"{seed} {label}" for label in labels)
