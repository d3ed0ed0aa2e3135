"""Which rows of a corpus are examples: not those left blank, nor the label table over again."""

import itertools
import re
import warnings

import numpy as np
from numpy.typing import NDArray

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable
from textcat_core.errors import DataError, note
from textcat_core.unicode import normalized

MANY_BLANKS = 0.3
SHORTEST_BLOCK = 10
_BY_CHANCE = 1e-3


def without_blanks(corpus: Corpus, unlabelled: str | None) -> Corpus:
    """Rows with no label are dropped if `skip`. Where nothing was said, odd ones get a warning."""
    blank = [not labels for labels in corpus.labels]
    n, count = len(blank), sum(blank)
    if not count or unlabelled == "negative":
        return corpus
    if unlabelled == "skip":
        note(f"{corpus.name}: skipped {count:,} document(s) with no label.")
        return corpus.take(row for row in range(n) if not blank[row])
    run = max(len(list(rows)) for is_blank, rows in itertools.groupby(blank) if is_blank)
    is_block = run >= max(SHORTEST_BLOCK, count / 2) and n * (count / n) ** run < _BY_CHANCE
    if is_block or (count >= max(3, MANY_BLANKS * n) and count < n):
        warnings.warn(
            f"{count:,} of the {n:,} documents in {corpus.name} have no label"
            f"{f', {run:,} of them in one block' * is_block}. They teach that no label applies. "
            "If they are just not coded yet, pass --unlabelled skip; if not, "
            "--unlabelled negative.",
            stacklevel=2,
        )
    return corpus


def without_weightless(corpus: Corpus) -> Corpus:
    """A document of weight 0 is left out altogether, from the vocabulary and the thresholds too."""
    if not (count := corpus.weights.count(0)):
        return corpus
    if count == len(corpus):
        raise DataError(f"Every weight in {corpus.name} is zero.")
    note(f"{corpus.name}: skipped {count:,} document(s) of weight 0.")
    return corpus.take(row for row, weight in enumerate(corpus.weights) if weight)


def title_rows(corpus: Corpus) -> NDArray[np.bool_]:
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
        for row in np.flatnonzero(title_rows(corpus)).tolist()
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
    return re.sub(r"[\W_]+", "", normalized(text, "NFKD").casefold())
