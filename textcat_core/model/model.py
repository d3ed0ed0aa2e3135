"""A fitted model: from documents to decided labels."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable
from textcat_core.data.merging import check_feature_names, fit_width
from textcat_core.errors import DataError
from textcat_core.model.config import Config, Member
from textcat_core.model.context import Context
from textcat_core.model.documents import Chain, Documents, Preprocessing, label_keys, title_texts
from textcat_core.model.head import Batch, Decided, Head
from textcat_core.model.members import Scored, featurize, score
from textcat_core.model.runner import Runner
from textcat_core.plugin.step import Step


@dataclass(frozen=True, eq=False)
class FittedMember:
    config: Member
    rep: Step | None
    clf: Step


@dataclass(frozen=True, eq=False)
class Memory:
    """The training documents, kept so that `learn` needs no original file."""

    documents: Documents
    Y: sparse.csr_matrix
    ids: list[str]
    has_ids: bool


@dataclass(frozen=True, eq=False)
class Model:
    config: Config
    labels: list[str]
    frequencies: NDArray[np.int64]
    table: LabelTable
    preprocessing: Preprocessing
    members: list[FittedMember]
    head: Head
    ids: list[str]
    """Of the members' training rows; rows past these are titles."""
    data: dict[str, Any]
    """Of the training data: its name, size, reading, and any ready features' count and names."""
    memory: Memory | None

    @functools.cached_property
    def label_keys(self) -> NDArray[np.uint64]:
        return label_keys(self.labels, self.config.seed)

    @functools.cached_property
    def titles(self) -> dict[Chain, list[str]]:
        return self.preprocessing.apply(title_texts(self.labels, self.table))

    @property
    def feature_names(self) -> Sequence[str]:
        return self.data.get("feature_names", ())

    def context(self, runner: Runner, member: FittedMember | None = None) -> Context:
        def titles() -> Any:
            if member is None or member.rep is None:
                return None
            return featurize(member.rep, self.titles[member.config.pre])[0]

        frequencies = self.frequencies
        return runner.context(self.config.seed, label_frequencies=frequencies, make_titles=titles)

    def prepare(self, corpus: Corpus) -> Documents:
        return self.preprocessing.documents(
            conform(corpus, self.data.get("features"), self.feature_names)
        )

    def features(self, documents: Documents) -> list[tuple[Any, NDArray[np.bool_]]]:
        views = {member.config.view: member for member in self.members}
        done = {view: featurize(m.rep, documents.input(m.config)) for view, m in views.items()}
        return [done[member.config.view] for member in self.members]

    def decide(
        self, documents: Documents, runner: Runner, truth: sparse.csr_matrix = None
    ) -> Decided:
        scored = []
        for member, (X, known) in zip(self.members, self.features(documents), strict=True):
            scores = score(member.clf, X, len(self.labels), self.context(runner, member))
            subword = bool(member.rep and member.rep.declares("subword", False))
            scored.append(Scored(scores, known, subword))
        batch = Batch.of(scored, documents, self.label_keys)
        return self.head.apply(batch, self.context(runner), truth, alone=truth is not None)


def conform(corpus: Corpus, features: int | None, names: Sequence[str]) -> Corpus:
    """The corpus in the form that was trained on: texts, or so many ready features."""
    has = "ready features" if corpus.texts is None else "texts"
    needs = "texts" if features is None else "ready features"
    if has != needs:
        raise DataError(f"The model reads {needs}, but {corpus.name} has {has}.")
    if features is None:
        return corpus
    check_feature_names(corpus, names)
    matrix = fit_width(corpus.features, features, corpus.name)
    return dataclasses.replace(corpus, features=matrix)
