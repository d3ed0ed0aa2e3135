"""Documents after preprocessing, and the training set made of them."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_csr
from textcat_core.contracts.fields import FieldExamples, Fields
from textcat_core.contracts.ruling import Rulings
from textcat_core.contracts.survey import Survey
from textcat_core.data.corpus import Corpus
from textcat_core.data.identity import Keys, hash_texts
from textcat_core.data.labels import LabelSpace, LabelTable, to_indicator
from textcat_core.data.near_copies import copy_keys, wording_of
from textcat_core.errors import DataError, some
from textcat_core.model.config import Member
from textcat_core.model.copied_names import copied_names
from textcat_core.model.encodings import Encodings
from textcat_core.model.rulebook import expanded, ruled
from textcat_core.plugin.step import Step
from textcat_core.splits import Rows, hold_out, linked
from textcat_core.unicode import all_normalized, plain_forms

Chain = tuple[str, ...]
Chains = Mapping[Chain, Sequence[Step]]
"""The steps of each distinct chain of preprocessors."""
Preprocessed = dict[Chain, list[str]]
"""Some texts after each chain. In a model's memory, a chain may end with a representation, and
its texts are then the bytes that this concealed them as."""
Titles = dict[tuple[Chain, bool], list[str]]
"""The labels' titles, then their synonyms and then the passages of their notes, after each chain;
without and with the titles of their ancestors, which a passage never gets."""


def chains_of(members: Iterable[Member], steps: Mapping[str, Step] | None = None) -> Chains:
    chains = dict.fromkeys(member.pre for member in members)
    if steps is None:
        steps = {spec: Step.create("preprocessor", spec) for spec in set().union(*chains)}
    return {chain: [steps[spec] for spec in chain] for chain in chains}


def preprocess(chains: Chains, texts: Sequence[str]) -> Preprocessed:
    """Each distinct chain, or start of one, runs once."""
    done: Preprocessed = {(): all_normalized(texts)}
    for chain, steps in chains.items():
        for end, step in enumerate(steps, 1):
            if chain[:end] not in done:
                result = step.call("transform", done[chain[: end - 1]])
                result = list(result) if isinstance(result, Iterable) else []
                if len(result) != len(texts) or not all(isinstance(text, str) for text in result):
                    raise step.fault("must return one text for each text it is given")
                done[chain[:end]] = result
    return {chain: done[chain] for chain in chains}


def preprocess_titles(chains: Chains, labels: LabelSpace, rulebook: Step | None) -> Titles:
    names = labels.titles + [text for _, text in [*labels.synonyms, *labels.notes]]
    own = preprocess(chains, expanded(rulebook, names))
    if not labels.table.parents:
        return {(chain, both): own[chain] for chain in chains for both in (False, True)}
    above = (map(labels.table.titles.get, line[-2::-1]) for line in labels.lineages)
    lines = ["\n".join(filter(None, titles)) for titles in above]
    lines += [lines[column] for column, _ in labels.synonyms]
    lines = list(expanded(rulebook, lines))
    parents = preprocess(chains, lines) if any(lines) else dict.fromkeys(chains, lines)
    joined = {
        (chain, True): [f"{a}\n{b}" for a, b in zip(own[chain], parents[chain], strict=False)]
        + own[chain][len(lines) :]
        for chain in chains
    }
    return joined | {(chain, False): titles for chain, titles in own.items()}


def titles_of(member: Member, titles: Titles, labels: LabelSpace) -> list[str]:
    """Those that the member reads."""
    end = None if member.notes else len(labels) + len(labels.synonyms)
    return titles.get((member.pre, member.parents), [])[:end]


@dataclass(frozen=True, eq=False)
class Documents:
    """What the members read: preprocessed texts, or ready features."""

    ids: list[str]
    keys: Keys
    lengths: NDArray[np.int64]
    preprocessed: Preprocessed
    features: Any
    texts: NDArray[np.object_] | None
    """As they were given or, in a model's memory, as its confidence concealed them."""
    _: KW_ONLY
    groups: Keys | None = None
    weights: NDArray[np.float64] | None = None
    is_guess: NDArray[np.bool_] | None = None
    """Whether the text chose one of the document's labels, for a split code."""
    rulings: Rulings | None = None
    fields: Fields | None = None
    """As they were given or, in a model's memory, as its rescorer concealed them."""

    @staticmethod
    def prepare(
        corpus: Corpus, chains: Chains, rulebook: Step | None = None, fields: Sequence[str] = ()
    ) -> "Documents":
        """`fields` are the names of those that the model learns from."""
        given, rulings = ruled(rulebook, corpus)
        if given is None:
            keys, preprocessed = corpus.document_keys(), {}
            lengths = np.diff(as_csr(corpus.features).indptr).astype(np.int64)
        else:
            plain = plain_forms(given)
            keys, preprocessed = hash_texts(plain), preprocess(chains, given)
            lengths = np.array([text.count(" ") + 1 if text else 0 for text in plain], np.int64)
        texts = None if given is None else np.array(given, dtype=object)
        weights = np.array(corpus.weights) if set(corpus.weights) - {1} else None
        extra: dict[str, Any] = {"groups": corpus.group_keys(), "weights": weights}
        extra["is_guess"] = np.array(list(map(bool, corpus.splits))) if any(corpus.splits) else None
        extra["rulings"] = rulings
        extra["fields"] = _fields_of(corpus, given, fields) if fields else None
        return Documents(corpus.ids, keys, lengths, preprocessed, corpus.features, texts, **extra)

    def __len__(self) -> int:
        return len(self.ids)

    def input(self, member: Member) -> Any:
        if member.rep is None:
            return self.features
        concealed = (*member.pre, member.rep)
        return self.preprocessed[concealed if concealed in self.preprocessed else member.pre]

    def take(self, rows: Rows) -> Self:
        listed = rows.tolist()
        return dataclasses.replace(
            self,
            ids=[self.ids[row] for row in listed],
            keys=self.keys[rows],
            lengths=self.lengths[rows],
            preprocessed={
                chain: [texts[row] for row in listed] for chain, texts in self.preprocessed.items()
            },
            features=None if self.features is None else self.features[rows],
            texts=None if self.texts is None else self.texts[rows],
            groups=None if self.groups is None else self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
            is_guess=None if self.is_guess is None else self.is_guess[rows],
            rulings=None if self.rulings is None else self.rulings[rows],
            fields=None if self.fields is None else self.fields[rows],
        )


def _fields_of(corpus: Corpus, texts: Sequence[str] | None, names: Sequence[str]) -> Fields:
    if len(corpus) and (lacking := [name for name in names if name not in corpus.fields]):
        raise DataError(
            f"The model learns from the field(s) {some(map(repr, lacking))}, which the documents "
            "lack. Give a table that has them; a cell may be empty."
        )
    texts = texts or [""] * len(corpus)
    return Fields.of(names, [texts, *(corpus.fields.get(name, ()) for name in names)])


@dataclass(frozen=True, eq=False)
class Phrases:
    """The phrases of an index that no training document repeats, as further training rows."""

    numbers: list[int]
    """Their positions in the rulebook's `phrases()`."""
    documents: Documents
    Y: sparse.csr_matrix

    @classmethod
    def of(
        cls,
        rulebook: Step | None,
        documents: Documents,
        label_sets: Sequence[Sequence[str]],
        chains: Chains,
        labels: LabelSpace,
    ) -> Self | None:
        """A document with a phrase's text and labels stands for it, and can be held out alone."""
        if not (
            rulebook and (numbers := rulebook.call("unrepeated", documents.rulings, label_sets))
        ):
            return None
        every = rulebook.call("phrases")
        texts, own = zip(*(every[at] for at in numbers), strict=True)
        prepared = Documents.prepare(Corpus(texts=list(expanded(rulebook, texts))), chains)
        return cls(numbers, prepared, to_indicator(own, labels.names))


@dataclass(frozen=True, eq=False)
class Surveyed:
    """Uncoded texts, as every fit of the member that reads them gets them."""

    member: Member
    rep: Step
    """The member's representation, which was fitted on those texts and is never refitted."""
    survey: Survey
    texts: int


@dataclass(frozen=True, eq=False)
class TrainingSet(Documents):
    """Documents with their labels."""

    Y: sparse.csr_matrix
    aside: NDArray[np.bool_]
    """The documents that were set aside for development."""
    is_title: NDArray[np.bool_]
    """Near copies of a title. Titles are always trained on, so these are never held out."""
    synonyms: sparse.csr_matrix
    """Documents × synonyms and then notes: those that a document repeats are held out with it."""
    copy_keys: Keys
    """Equal for near copies."""
    split_keys: Keys
    """Equal for documents that a split keeps on one side: near copies, and a group's."""
    wording: sparse.csr_matrix
    """`wording_of` all the documents, for a model's memory: `take` leaves it whole."""
    labels: LabelSpace
    chains: Chains
    titles: Titles
    about: dict[str, Any]
    """The corpus's name, reading and `has_ids`, and any ready features' count and names."""
    encodings: Encodings = dataclasses.field(default_factory=Encodings)
    rulebook: Step | None = None
    phrases: Phrases | None = None
    """Those of an index. Every fit trains on them, and `take` leaves them whole."""
    surveyed: Surveyed | None = None

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        chains: Chains,
        *,
        aside: int = 0,
        documents: Documents | None = None,
        wording: sparse.csr_matrix | None = None,
        first_labels: Sequence[str] = (),
        rulebook: Step | None = None,
    ) -> Self:
        table = corpus.table or LabelTable()
        given = rulebook.call("labels") if rulebook else ()
        names = sorted({*corpus.label_names(), *table.leaves, *given})
        labels = LabelSpace(list(dict.fromkeys([*first_labels, *names])), table)
        about = {"name": corpus.name, "reading": corpus.reading, "has_ids": corpus.has_ids}
        if rulebook:  # later files are read by this
            others = {k: v for k, v in corpus.reading.items() if k != "carried_columns"}
            columns = list(rulebook.abilities.columns)
            about["reading"] = others | ({"carried_columns": columns} if columns else {})
        if corpus.texts is None:
            width = corpus.features.shape[1]
            about |= {"features": width, "feature_names": list(corpus.feature_names)}
        if documents is None:
            documents = Documents.prepare(corpus, chains, rulebook, list(corpus.learned_fields()))
        if documents.fields is not None:  # later files are read by this
            about["reading"] = corpus.reading | {"field_columns": list(documents.fields.names)}
        Y = to_indicator(corpus.labels, labels.names)
        wording = wording_of(corpus.texts or [""] * len(corpus)) if wording is None else wording
        copies = copy_keys(documents.keys, wording)
        is_title, synonyms = copied_names(wording, Y, labels, corpus.texts)
        return cls(
            **vars(documents),
            Y=Y,
            aside=np.arange(len(corpus)) >= len(corpus) - aside,
            is_title=is_title,
            synonyms=synonyms,
            wording=wording,
            copy_keys=copies,
            split_keys=linked(copies, documents.groups),
            labels=labels,
            chains=chains,
            titles={} if corpus.texts is None else preprocess_titles(chains, labels, rulebook),
            about=about,
            rulebook=rulebook,
            phrases=Phrases.of(rulebook, documents, corpus.labels, chains, labels),
        )

    @property
    def frequencies(self) -> NDArray[np.int64]:
        Y = sparse.vstack([self.Y, self.phrases.Y], "csr") if self.phrases else self.Y
        return np.bincount(Y.indices, minlength=len(self.labels)).astype(np.int64)

    def field_examples(
        self, held: Rows, is_example: NDArray[np.bool_] | None = None
    ) -> FieldExamples | None:
        """What a rescorer learns from, given the scores of the `held` rows."""
        if self.fields is None:
            return None
        is_example = np.ones(len(self), bool) if is_example is None else is_example
        return FieldExamples(self.fields, self.Y, self.split_keys, self.copy_keys, is_example, held)

    def hold_out(self, count: int, seed: int) -> Rows:
        return hold_out(self.Y, self.split_keys, count, seed, self.groups is not None).held

    def take(self, rows: Rows) -> Self:
        by_row = "Y", "aside", "is_title", "synonyms", "copy_keys", "split_keys"
        own = {name: getattr(self, name)[rows] for name in by_row}
        return dataclasses.replace(super().take(rows), **own)

    def without(self, held: Rows) -> Self:
        """The other documents, with the synonyms and notes that the `held` rows repeat blank."""
        rest = self.take(np.delete(np.arange(len(self)), held))
        return rest._without_names(len(self.labels) + self.synonyms[held].indices)

    def without_unseen_names(self, declared: Sequence[str]) -> Self:
        """Blank the names of labels that only test documents have: a model could not know them."""
        listed = {*self.labels.table.titles, *declared}
        known = (self.frequencies > 0) | [name in listed for name in self.labels.names]
        return self._without_names(np.flatnonzero(~known[self.labels.owners]))

    def _without_names(self, hidden: Rows) -> Self:
        """With those entries of `titles` blank."""
        if not (places := set(hidden.tolist())):
            return self
        titles = {
            key: ["" if at in places else name for at, name in enumerate(names)]
            for key, names in self.titles.items()
        }
        return dataclasses.replace(self, titles=titles)

    def unseen(self, held: Rows) -> Rows:
        """Those of the rows that are no titles, and have no copy or group among the other rows."""
        keys = self.split_keys
        return held[~self.is_title[held] & ~np.isin(keys[held], np.delete(keys, held))]
