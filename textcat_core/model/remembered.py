"""What a model remembers of how its documents were read, so that later files are read alike."""

import dataclasses

from textcat_core.data.corpus import Corpus
from textcat_core.model.model import Model


def remembering(model: Model, corpus: Corpus) -> Model:
    """The model that was fitted on `corpus`, with that in its `data`."""
    facts = {"original_ids": dict(corpus.original_ids) if model.memory else None}
    return dataclasses.replace(model, data=model.data | {k: v for k, v in facts.items() if v})
