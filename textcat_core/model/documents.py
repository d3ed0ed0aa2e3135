"""Documents after preprocessing, and the training set made of them."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_csr
from textcat_core.data.corpus import Corpus
from textcat_core.data.identity import Keys
from textcat_core.data.labels import LabelSpace, LabelTable, to_indicator
from textcat_core.data.splits import Rows, hold_out, linked
from textcat_core.model.config import Member
from textcat_core.model.encodings import Encodings
from textcat_core.model.examples import title_rows
from textcat_core.plugin.step import Step
from textcat_core.unicode import normalized

Chain = tuple[str, ...]
Chains = Mapping[Chain, Sequence[Step]]
"""The steps of each distinct chain of preprocessors."""
Views = dict[Chain, list[str]]
"""Some texts after each chain."""
Titles = dict[tuple[Chain, bool], list[str]]
"""The labels' titles and then their synonyms after each chain, without and with the titles of
their ancestors."""


def chains_of(members: Iterable[Member], steps: Mapping[str, Step] | None = None) -> Chains:
    chains = dict.fromkeys(member.pre for member in members)
    if steps is None:
        steps = {spec: Step.create("preprocessor", spec) for spec in set().union(*chains)}
    return {chain: [steps[spec] for spec in chain] for chain in chains}


def preprocess(chains: Chains, texts: Sequence[str]) -> Views:
    """Each distinct chain, or start of one, runs once."""
    done: Views = {(): [normalized(text) for text in texts]}
    for chain, steps in chains.items():
        for end, step in enumerate(steps, 1):
            if chain[:end] not in done:
                result = step.call("transform", done[chain[: end - 1]])
                result = list(result) if isinstance(result, Iterable) else []
                if len(result) != len(texts) or not all(isinstance(text, str) for text in result):
                    raise step.fault("must return one text for each text it is given")
                done[chain[:end]] = result
    return {chain: done[chain] for chain in chains}


def preprocess_titles(chains: Chains, labels: LabelSpace) -> Titles:
    own = preprocess(chains, labels.titles + [name for _, name in labels.synonyms])
    if not labels.table.parents:
        return {(chain, both): own[chain] for chain in chains for both in (False, True)}
    above = (map(labels.table.titles.get, line[-2::-1]) for line in labels.lineages)
    lines = ["\n".join(filter(None, titles)) for titles in above]
    lines += [lines[column] for column, _ in labels.synonyms]
    parents = preprocess(chains, lines) if any(lines) else dict.fromkeys(chains, lines)
    joined = {
        (chain, True): [f"{a}\n{b}" for a, b in zip(own[chain], parents[chain], strict=True)]
        for chain in chains
    }
    return joined | {(chain, False): titles for chain, titles in own.items()}


@dataclass(frozen=True, eq=False)
class Documents:
    """What the members read: preprocessed texts, or ready features."""

    ids: list[str]
    keys: Keys
    lengths: NDArray[np.int64]
    views: Views
    features: Any
    texts: NDArray[np.object_] | None
    """As they were given. A model's memory has none."""
    _: KW_ONLY
    groups: Keys | None = None
    weights: NDArray[np.float64] | None = None

    @staticmethod
    def prepare(corpus: Corpus, chains: Chains) -> "Documents":
        if corpus.texts is None:
            lengths, views = np.diff(as_csr(corpus.features).indptr), {}
        else:
            lengths = np.array([len(text.split()) for text in corpus.texts])
            views = preprocess(chains, corpus.texts)
        keys, lengths = corpus.document_keys(), lengths.astype(np.int64)
        texts = None if corpus.texts is None else np.array(corpus.texts, dtype=object)
        weights = np.array(corpus.weights) if set(corpus.weights) - {1} else None
        extra: dict[str, Any] = {"groups": corpus.group_keys(), "weights": weights}
        return Documents(corpus.ids, keys, lengths, views, corpus.features, texts, **extra)

    def __len__(self) -> int:
        return len(self.ids)

    def input(self, member: Member) -> Any:
        return self.features if member.rep is None else self.views[member.pre]

    def take(self, rows: Rows) -> Self:
        listed = rows.tolist()
        return dataclasses.replace(
            self,
            ids=[self.ids[row] for row in listed],
            keys=self.keys[rows],
            lengths=self.lengths[rows],
            views={chain: [texts[row] for row in listed] for chain, texts in self.views.items()},
            features=None if self.features is None else self.features[rows],
            texts=None if self.texts is None else self.texts[rows],
            groups=None if self.groups is None else self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
        )


@dataclass(frozen=True, eq=False)
class TrainingSet(Documents):
    """Documents with their labels."""

    Y: sparse.csr_matrix
    aside: NDArray[np.bool_]
    """The documents that were set aside for development."""
    is_title: NDArray[np.bool_]
    """Those that equal a title. Titles are always trained on, so these are never held out."""
    labels: LabelSpace
    chains: Chains
    titles: Titles
    about: dict[str, Any]
    """Of the corpus: its name, reading, `has_ids`, and any ready features' count and names."""
    encodings: Encodings = dataclasses.field(default_factory=Encodings)

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        chains: Chains,
        *,
        aside: int = 0,
        documents: Documents | None = None,
        first_labels: Sequence[str] = (),
    ) -> Self:
        table = corpus.table or LabelTable()
        names = sorted({*corpus.label_names(), *table.leaves})
        labels = LabelSpace(list(dict.fromkeys([*first_labels, *names])), table)
        about = {"name": corpus.name, "reading": corpus.reading, "has_ids": corpus.has_ids}
        if corpus.texts is None:
            width = corpus.features.shape[1]
            about |= {"features": width, "feature_names": list(corpus.feature_names)}
        return cls(
            **vars(documents or Documents.prepare(corpus, chains)),
            Y=to_indicator(corpus.labels, labels.names),
            aside=np.arange(len(corpus)) >= len(corpus) - aside,
            is_title=title_rows(corpus),
            labels=labels,
            chains=chains,
            titles={} if corpus.texts is None else preprocess_titles(chains, labels),
            about=about,
        )

    @property
    def frequencies(self) -> NDArray[np.int64]:
        return np.bincount(self.Y.indices, minlength=len(self.labels)).astype(np.int64)

    @functools.cached_property
    def split_keys(self) -> Keys:
        """Equal for documents that a split keeps on one side: equal texts, and a group's."""
        return linked(self.keys, self.groups)

    def hold_out(self, count: int, seed: int) -> Rows:
        return hold_out(self.Y, self.split_keys, count, seed, self.groups is not None).held

    def take(self, rows: Rows) -> Self:
        own = {name: getattr(self, name)[rows] for name in ("Y", "aside", "is_title")}
        return dataclasses.replace(super().take(rows), **own)

    def unseen(self, held: Rows) -> Rows:
        """Those of the rows that are no titles, and share no text or group with the other rows."""
        keys = self.split_keys
        return held[~self.is_title[held] & ~np.isin(keys[held], np.delete(keys, held))]
