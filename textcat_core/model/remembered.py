"""What a model remembers of how its documents were read, so that later files are read alike."""

import dataclasses
from typing import Literal

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelMap
from textcat_core.data.reconciler import reconcile
from textcat_core.errors import ConfigError
from textcat_core.model.config import checked_settings
from textcat_core.model.model import Model


def with_reading_rules(model: Model, corpus: Corpus, unlabelled: str | None) -> Model:
    """The model, with the label map, folding, ids and `unlabelled` of `corpus` in its `data`."""
    found = corpus.label_rules.label_map
    rules = {
        "label_map": found
        and {"name": found.name, "targets": found.targets, "numeric": sorted(found.numeric)},
        "fold_labels": corpus.label_rules.folds_accents,
        "original_ids": dict(corpus.original_ids) if model.memory else None,
        "unlabelled": unlabelled,
    }
    return dataclasses.replace(model, data=model.data | {k: v for k, v in rules.items() if v})


def unlabelled_of(model: Model) -> Literal["negative", "skip"] | None:
    """The `unlabelled` that its user chose. Up to 0.1.0, `negative` was saved by default."""
    return "skip" if model.config.unlabelled == "skip" else model.data.get("unlabelled")


def as_in_training(
    model: Model, corpus: Corpus, unlabelled: str | None, edition: str | None
) -> Corpus:
    """Later documents, read as the model's were.

    `unlabelled` and a label map that they were read with overrule what the model remembers.
    """
    checked_settings({"unlabelled": unlabelled})
    if edition not in (None, "old", "new"):
        raise ConfigError(f"label_edition must be old or new; got {edition!r}.")
    if edition and corpus.label_rules.label_map:
        raise ConfigError("--label-edition is about the model's own map: leave --label-map out.")
    corpus = corpus.without_blanks(unlabelled or unlabelled_of(model))
    if model.data.get("fold_labels"):
        corpus = corpus.with_rules(folds_accents=True)
    if (saved := model.data.get("label_map")) and not corpus.label_rules.label_map:
        found = LabelMap(saved["name"], saved["targets"], set(saved["numeric"]))
        corpus = reconcile("recode", corpus, found, model.labels.names, edition)
    return corpus
