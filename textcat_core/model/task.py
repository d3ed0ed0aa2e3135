"""Settling what is to be learnt: the label table, the development file and the labels kept."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable, count_labels
from textcat_core.data.merging import concatenate
from textcat_core.data.reading import read_corpus, read_label_table
from textcat_core.errors import DataError
from textcat_core.model.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Task:
    corpus: Corpus
    aside: NDArray[np.bool_]
    """Which documents came from the development file."""


def settle(corpus: Corpus, recipe: Recipe, table: LabelTable | None, dev: Corpus | None) -> Task:
    if not any(corpus.labels):
        raise DataError(f"There is nothing to learn: no document in {corpus.name} has a label.")
    n = len(corpus)
    if dev is None and isinstance(path := recipe.setting("dev"), str):
        dev = read_corpus(path, hints=corpus.reading, lang=recipe.setting("lang"))
    if dev is not None:
        corpus = concatenate([corpus, dev.match_labels(corpus.label_names())])
    if table is None and (path := recipe.setting("labels")):
        table = read_label_table(path, lang=recipe.setting("lang"))
    if table is not None:
        corpus = corpus.with_table(table)
    if most := recipe.setting("top_labels"):
        corpus = corpus.keep_labels(list(count_labels(corpus.labels))[:most])
    return Task(corpus, np.arange(len(corpus)) >= n)
