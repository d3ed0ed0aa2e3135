"""Teaching a model more documents."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.contracts.fields import Fields
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelRules, LabelTable, to_label_sets
from textcat_core.data.merging import conform, merge
from textcat_core.data.near_copies import wording_of
from textcat_core.errors import ModelError, note, some
from textcat_core.model.config import Config, without_uncoded
from textcat_core.model.documents import Documents, TrainingSet
from textcat_core.model.examples import without_weightless
from textcat_core.model.languages import language_of
from textcat_core.model.memory import Memory
from textcat_core.model.model import Model
from textcat_core.model.remembered import unlabelled_of, with_reading_rules
from textcat_core.model.runner import Runner
from textcat_core.model.uncoded import surveyed_by, train_the_better


def learn(
    model: Model, new: Corpus, table: LabelTable | None, replace: bool, runner: Runner
) -> Model:
    """The model trained again, by its own config, on its memory and the new documents."""
    config = model.config
    if any(new.splits):
        known = model.labels.table | (table or LabelTable())
        asked = new.with_table(known) if known.titles else new
        new = dataclasses.replace(asked.with_guesses(language_of(config)), table=new.table)
    corpus, documents, wording = _joined(model, new, replace)
    if table or corpus.table:
        table = (corpus.table or LabelTable()) | corpus.match_table(table or LabelTable())
        corpus = dataclasses.replace(corpus, name=f"{new.name} or the model").with_table(table)
        corpus.name = model.data["name"]
        if not any(member.titles for member in config.members):
            note("The model was trained without titles, so they only appear in its output.")
        elif table.notes and not any(member.notes for member in config.members):
            note("The model was trained without notes. To learn from these, train it again.")
    data = TrainingSet.of(
        corpus,
        model.chains,
        documents=documents,
        wording=wording,
        first_labels=model.labels.names,
        rulebook=model.rulebook,
    )
    # Every new document must be learned, and a development file is now part of the memory.
    dev = None if isinstance(config.dev, str) else config.dev
    plain = Config.from_dict(without_uncoded(config.to_dict()))
    plain = dataclasses.replace(plain, refit=True, dev=dev)
    taught = train_the_better(plain, data, surveyed_by(model), runner).model
    kept = dataclasses.replace(taught.config, refit=config.refit, dev=config.dev)
    taught = dataclasses.replace(taught, config=kept)
    taught.note_fields()
    return with_reading_rules(taught, corpus, unlabelled_of(model))


def _joined(
    model: Model, new: Corpus, replace: bool
) -> tuple[Corpus, Documents, sparse.csr_matrix]:
    """The remembered documents merged with the new ones, and their wording.

    The corpus has blanks in place of the old texts.
    """
    if model.memory is None:
        others = (m.clf for m in model.members if not m.clf.abilities.keeps_documents)
        names = some(dict.fromkeys(clf.entry.record.name for clf in others))
        raise ModelError(
            f"This model cannot learn, since {names} keeps no documents. "
            "Train it again on all the files: textcat train OLD NEW -o MODEL."
        )
    memory, labels = model.memory.concealed(model.members, model.confidence), model.labels
    before = memory.documents
    width, feature_names = model.data.get("features"), model.data.get("feature_names", ())
    grows = width is not None and new.texts is None and new.features.shape[1] > width
    new = conform(new, new.features.shape[1] if grows else width, feature_names)
    new = without_weightless(new).match_labels(labels.names)
    if model.config.top_labels:
        note(f"The model was trained with --top-labels: it keeps its {len(labels)} labels.")
        new = new.keep_labels(labels.names)
    old = Corpus(
        texts=None if width else [""] * len(before),
        features=before.features,
        labels=to_label_sets(memory.Y, labels.names),
        ids=before.ids,
        has_ids=model.data["has_ids"],
        original_ids=model.data.get("original_ids", {}),
        name=model.data["name"],
        label_rules=LabelRules(fixed=frozenset(labels.names)),
        table=labels.table if labels.table.titles else None,
        reading=model.data["reading"],
        feature_names=() if grows else feature_names,
    )
    if unused := [name for name in new.learned_fields() if name not in model.column_names]:
        raise ModelError(
            f"The model was trained without the field(s) {some(map(repr, unused))}. "
            "To add one, train it again on all the files."
        )
    if model.rulebook:
        model.rulebook.call("check", new)
    prepared = Documents.prepare(new, model.chains, model.rulebook, model.field_names)
    wording = wording_of(new.texts or [""] * len(new))
    added = Memory(prepared, memory.Y[:0], wording).concealed(model.members, model.confidence)
    corpus, kept = merge([old, new], [before.keys, prepared.keys], replace)
    documents = _concatenated(before, added.documents).take(kept)
    documents = dataclasses.replace(documents, ids=corpus.ids, features=corpus.features)
    return corpus, documents, sparse.vstack([memory.wording, wording], "csr")[kept]


def _concatenated(old: Documents, new: Documents) -> Documents:
    """The old documents and then the new ones, without their features."""

    def joined(name: str, default: object = None) -> Any:
        found = [(getattr(part, name), len(part)) for part in (old, new)]
        if all(values is None for values, _ in found):
            return None
        return np.concatenate([np.full(n, default) if v is None else v for v, n in found])

    fields = None
    if old.fields is not None and new.fields is not None:
        fields = Fields(old.fields.names, np.vstack([old.fields.cells, new.fields.cells]))
    return Documents(
        old.ids + new.ids,
        joined("keys"),
        joined("lengths"),
        {chain: texts + new.preprocessed[chain] for chain, texts in old.preprocessed.items()},
        None,
        None if old.texts is None else joined("texts"),
        groups=joined("groups", np.uint64(0)),
        weights=joined("weights", 1.0),
        is_guess=joined("is_guess", False),
        rulings=joined("rulings"),
        fields=fields,
    )
