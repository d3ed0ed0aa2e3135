"""Teaching a model more documents."""

import dataclasses
from typing import Any

import numpy as np

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable, to_label_sets
from textcat_core.data.merging import conform, merge
from textcat_core.errors import ModelError, TextcatError, note, some
from textcat_core.model.documents import Documents, TrainingSet
from textcat_core.model.examples import without_weightless
from textcat_core.model.fitting import Job, fit_members
from textcat_core.model.head import new_head
from textcat_core.model.model import Model
from textcat_core.model.remembered import remembering, unlabelled_of
from textcat_core.model.runner import Runner
from textcat_core.model.training import check_weights, with_members


def learn(
    model: Model, new: Corpus, table: LabelTable | None, replace: bool, runner: Runner
) -> Model:
    """A model refitted on old plus new documents. Old labels keep their columns, for the head."""
    config, names = model.config, model.labels.names
    corpus, documents = _joined(model, new, replace)
    if table or corpus.table:
        table = (corpus.table or LabelTable()) | corpus.in_own_spelling(table or LabelTable())
        corpus = dataclasses.replace(corpus, name=f"{new.name} or the model").with_table(table)
        corpus.name = model.data["name"]
        if not any(member.titles for member in config.members):
            note("The model was trained without titles, so they only appear in its output.")
    data = TrainingSet.of(corpus, model.chains, documents=documents, first_labels=names)
    check_weights([config], data)
    job = Job(config.seed, shortlist=config.shortlist or None)
    fitted = fit_members({job: config.members}, data, None, runner)[job]
    steps = {key: getattr(model, key) for key in ("combiner", "decision", "confidence")}
    head = dataclasses.replace(new_head(config, data), **steps)
    taught = with_members(head, [fitted[member][0] for member in config.members], data, job)
    try:
        taught.decide(taught.score(data.take(np.arange(1)), runner), runner, data.Y[:1])
    except TextcatError as error:
        labels = some(data.labels.names[len(names) :])
        raise ModelError(f"This model cannot take in the new labels {labels}: {error}") from error
    return remembering(taught, corpus, unlabelled_of(model))


def _joined(model: Model, new: Corpus, replace: bool) -> tuple[Corpus, Documents]:
    """The remembered documents merged with the new ones."""
    if model.memory is None:
        forgetful = (m.clf for m in model.members if not m.clf.declares("keeps_documents"))
        names = some(dict.fromkeys(clf.entry.record.name for clf in forgetful))
        raise ModelError(
            f"This model cannot learn, since {names} keeps no documents. "
            "Train it again on all the files: textcat train OLD NEW -o MODEL."
        )
    (before, Y), labels = model.memory, model.labels
    width, feature_names = model.data.get("features"), model.data.get("feature_names", ())
    grows = width is not None and new.texts is None and new.features.shape[1] > width
    new = conform(new, new.features.shape[1] if grows else width, feature_names)
    new = without_weightless(new).match_labels(labels.names)
    if model.config.top_labels:
        note(f"The model was trained with --top-labels: it keeps its {len(labels)} labels.")
        new = new.keep_labels(labels.names)
    added = Documents.prepare(new, model.chains)
    # The model has only preprocessed texts, so those are what is compared.
    chain = min(model.chains, key=len)
    old = Corpus(
        texts=before.views.get(chain),
        features=before.features,
        labels=to_label_sets(Y, labels.names),
        ids=before.ids,
        has_ids=model.data["has_ids"],
        original_ids=model.data.get("original_ids", {}),
        name=model.data["name"],
        fixed_spellings=frozenset(labels.names),
        table=labels.table if labels.table.titles else None,
        reading=model.data["reading"],
        feature_names=() if grows else feature_names,
    )
    parts = [old, dataclasses.replace(new, texts=added.views.get(chain))]
    corpus, kept = merge(parts, [before.keys, added.keys], replace)
    both = Documents(
        before.ids + added.ids,
        np.concatenate([before.keys, added.keys]),
        np.concatenate([before.lengths, added.lengths]),
        {chain: texts + added.views[chain] for chain, texts in before.views.items()},
        None,
        None,
        groups=_optional([before, added], "groups", np.uint64(0)),
        weights=_optional([before, added], "weights", np.float64(1)),
    )
    return corpus, dataclasses.replace(both.take(kept), ids=corpus.ids, features=corpus.features)


def _optional(parts: list[Documents], name: str, default: np.generic) -> Any:
    """The parts' groups or weights as one array, if any part has them."""
    found = [(getattr(part, name), len(part)) for part in parts]
    if all(values is None for values, _ in found):
        return None
    return np.concatenate([np.full(n, default) if v is None else v for v, n in found])
