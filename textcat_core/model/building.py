"""Making a model from a corpus, and teaching one more documents."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable, to_label_sets
from textcat_core.data.merging import merge
from textcat_core.errors import ModelError, TextcatError, note, some
from textcat_core.model.config import Config
from textcat_core.model.documents import Documents, Preprocessing, TrainingSet
from textcat_core.model.head import Head
from textcat_core.model.members import Fitted, fit_members
from textcat_core.model.model import FittedMember, Memory, Model, conform
from textcat_core.model.runner import Runner
from textcat_core.model.task import Task
from textcat_core.model.training import train


def build(task: Task, config: Config, runner: Runner) -> Model:
    preprocessing = Preprocessing(member.pre for member in config.members)
    data = TrainingSet.prepare(task.corpus, preprocessing, aside=task.aside)
    [trained] = train([config], data, runner)
    return _assemble(
        task.corpus, config, preprocessing, data, trained.members, trained.head, trained.ids
    )


def learn(model: Model, new: Corpus, table: LabelTable | None, runner: Runner) -> Model:
    """A model refitted on old plus new documents. Old labels keep their columns, for the head."""
    memory, config = remembered(model), model.config
    width = model.data.get("features")
    if width is not None and new.texts is None:
        width = max(width, new.features.shape[1])
    new = conform(new, width, model.feature_names).match_labels(model.labels)
    if config.top_labels:
        note(f"The model was trained with --top-labels: it keeps its {len(model.labels)} labels.")
        new = new.keep_labels(model.labels)
    old = Corpus(
        texts=[""] * len(memory.ids) if width is None else None,
        features=memory.documents.features,
        labels=to_label_sets(memory.Y, model.labels),
        ids=memory.ids,
        has_ids=memory.has_ids,
        name=model.data["name"],
        table=model.table if model.table.titles else None,
        reading=model.data["reading"],
        feature_names=model.feature_names if width == model.data.get("features") else (),
    )
    whole, kept = merge([old, new])
    if table or whole.table:
        table = (whole.table or LabelTable()) | (table or LabelTable())
        whole = dataclasses.replace(whole, name=f"{new.name} or the model").with_table(table)
        whole.name = old.name
        if not any(member.titles for member in config.members):
            note("The model was trained without titles, so they only appear in its output.")
    before, added = memory.documents, model.preprocessing.documents(new)
    documents = Documents(
        np.concatenate([before.keys, added.keys]),
        np.concatenate([before.lengths, added.lengths]),
        {chain: texts + added.views[chain] for chain, texts in before.views.items()},
    ).take(np.array(kept))
    documents = dataclasses.replace(documents, features=whole.features)
    data = TrainingSet.prepare(
        whole, model.preprocessing, documents=documents, first_labels=model.labels
    )
    fitted = fit_members(config.members, data, [], runner, seed=config.seed, keep=True)
    members = [fitted[member] for member in config.members]
    taught = _assemble(whole, config, model.preprocessing, data, members, model.head, data.ids)
    try:
        taught.decide(documents.take(np.arange(1)), runner, data.Y[:1])
    except TextcatError as error:
        labels = some(data.labels[len(model.labels) :])
        raise ModelError(f"This model cannot take in the new labels {labels}: {error}") from error
    return taught


def remembered(model: Model) -> Memory:
    if model.memory is None:
        names = [
            m.clf.entry.record.name for m in model.members if not m.clf.declares("keeps_documents")
        ]
        raise ModelError(
            f"This model cannot learn, since {some(dict.fromkeys(names))} keeps no documents. "
            "Train it again on all the files: textcat train OLD NEW -o MODEL."
        )
    return model.memory


def _assemble(
    corpus: Corpus,
    config: Config,
    preprocessing: Preprocessing,
    data: TrainingSet,
    fitted: Sequence[Fitted],
    head: Head,
    ids: list[str],
) -> Model:
    pairs = zip(config.members, fitted, strict=True)
    members = [FittedMember(member, each.rep, each.clf) for member, each in pairs if each.clf]
    about = {"name": corpus.name, "documents": len(corpus), "reading": corpus.reading}
    if corpus.texts is None:
        about |= {"features": corpus.features.shape[1], "feature_names": list(corpus.feature_names)}
    keeps = all(member.clf.declares("keeps_documents") for member in members)
    return Model(
        config=config,
        labels=data.labels,
        frequencies=data.frequencies,
        table=corpus.table or LabelTable(),
        preprocessing=preprocessing,
        members=members,
        head=head,
        ids=ids,
        data=about,
        memory=Memory(data.documents, data.Y, data.ids, corpus.has_ids) if keeps else None,
    )
