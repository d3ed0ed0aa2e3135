"""Which rows of a corpus are examples: not those of weight 0, nor the label table over again."""

import itertools
import re

import numpy as np
from numpy.typing import NDArray

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable
from textcat_core.errors import DataError, note
from textcat_core.unicode import folded


def without_weightless(corpus: Corpus) -> Corpus:
    """A document of weight 0 is left out altogether, from the vocabulary and the thresholds too."""
    if not (count := corpus.weights.count(0)):
        return corpus
    if count == len(corpus):
        raise DataError(f"Every weight in {corpus.name} is zero.")
    note(f"{corpus.name}: skipped {count:,} document(s) of weight 0.")
    return corpus.take(row for row, weight in enumerate(corpus.weights) if weight)


def _title_rows(corpus: Corpus) -> NDArray[np.bool_]:
    """The documents whose text is a title in the table, but for case, accents and punctuation."""
    table = corpus.table or LabelTable()
    names = itertools.chain(table.titles.values(), *table.synonyms.values())
    titles = set(map(_letters, names)) - {""}
    if not (titles and corpus.texts):
        return np.zeros(len(corpus), dtype=bool)
    longest = 2 * max(map(len, titles))
    return np.array([len(text) <= longest and _letters(text) in titles for text in corpus.texts])


def without_code_list(corpus: Corpus) -> Corpus:
    """Where the data repeats most of the table, those rows are no examples."""
    if not (corpus.table and corpus.texts):
        return corpus
    titles, texts = corpus.table.titles, corpus.texts
    own = {
        row: corpus.labels[row][0]
        for row in np.flatnonzero(_title_rows(corpus)).tolist()
        if [_letters(titles.get(label, "")) for label in corpus.labels[row]]
        == [_letters(texts[row])]
    }
    if len(own) < len(corpus) / 2 and len(set(own.values())) < max(
        20, len(corpus.table.leaves) / 2
    ):
        return corpus
    note(f"{corpus.name}: {len(own):,} document(s) repeat their label's title, which counts once.")
    return corpus.take(row for row in range(len(corpus)) if row not in own)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", folded(text))
