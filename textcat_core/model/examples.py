"""Dropping the rows that are no examples: those of weight 0, and copies of the label table."""

import itertools
import re

from textcat_core.data.corpus import Corpus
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


def without_code_list(corpus: Corpus) -> Corpus:
    """Drop the rows whose text is their label's title, if they are most of the data or table."""
    if not (corpus.table and corpus.texts):
        return corpus
    titles = {label: _letters(title) for label, title in corpus.table.titles.items()}
    synonyms = map(_letters, itertools.chain(*corpus.table.synonyms.values()))
    longest = 2 * max(map(len, [*titles.values(), *synonyms]), default=0)
    own = {
        row: labels[0]
        for row, (text, labels) in enumerate(zip(corpus.texts, corpus.labels, strict=True))
        if len(labels) == 1 and len(text) <= longest
        if (title := titles.get(labels[0])) and title == _letters(text)
    }
    few_labels = len(set(own.values())) < max(20, len(corpus.table.leaves) / 2)
    if len(own) < len(corpus) / 2 and few_labels:
        return corpus
    note(f"{corpus.name}: {len(own):,} document(s) repeat their label's title, which counts once.")
    return corpus.take(row for row in range(len(corpus)) if row not in own)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", folded(text))
