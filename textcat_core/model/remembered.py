"""What a model remembers of how its documents were read, so that later files are read alike."""

import dataclasses

from textcat_core.data.corpus import Corpus
from textcat_core.model.config import checked_settings
from textcat_core.model.model import Model


def remembering(model: Model, corpus: Corpus, unlabelled: str | None) -> Model:
    """The model that was fitted on `corpus`, with those facts in its `data`."""
    facts = {
        "original_ids": dict(corpus.original_ids) if model.memory else None,
        "unlabelled": unlabelled,
    }
    return dataclasses.replace(model, data=model.data | {k: v for k, v in facts.items() if v})


def unlabelled_of(model: Model) -> str | None:
    """What its user said that blank labels mean. Up to 0.1.0, a config said `negative` unasked."""
    return "skip" if model.config.unlabelled == "skip" else model.data.get("unlabelled")


def as_in_training(model: Model, corpus: Corpus, unlabelled: str | None) -> Corpus:
    """Later documents, read as the model's were. `unlabelled` overrules what it remembers."""
    checked_settings({"unlabelled": unlabelled})
    return corpus.without_blanks(unlabelled or unlabelled_of(model))
