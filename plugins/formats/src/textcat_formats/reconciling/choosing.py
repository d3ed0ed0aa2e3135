"""Choosing among the new labels of a split code, by the text. The `recode` plugin uses it too."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # loads scipy.special, which is slow to import, only if it is used
from numpy.typing import NDArray

from textcat_core import Corpus, LabelTable, Pipeline, note
from textcat_core.unicode import plain_form

Floats = NDArray[np.float64]

_SHARPNESS = 15
"""From the title matches' scores to log-odds."""
_ROUNDS = 3
_PRIOR_COUNT = 0.5
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Split:
    """An old code with several new ones, and how well its documents fit each of them."""

    old: str
    candidates: tuple[str, ...]
    texts: dict[str, int]
    """The row of `scores` for each distinct text, by its plain form."""
    scores: Floats
    """Texts × candidates."""

    def chances(self) -> Floats:
        """Each text's chances, given its scores and the shares that the other texts have (EM)."""
        chances = scipy.special.softmax(_SHARPNESS * self.scores, axis=1)
        for _ in range(_ROUNDS):
            chances = posterior(self.scores, chances.sum(axis=0) - chances)
        return np.asarray(chances)


def posterior(scores: Floats, counts: Floats) -> Floats:
    """The candidates' chances, from their scores and from how many other texts have each."""
    logits = _SHARPNESS * scores + np.log(counts + _PRIOR_COUNT)
    return np.asarray(scipy.special.softmax(logits, axis=-1))


def matcher(table: LabelTable, clf: str | None = None, **options: Any) -> Pipeline:
    """An unfitted first model, whatever examples it will get: it favours no frequent label."""
    first = Pipeline(clf, labels=table, shortlist=0, lang=options.pop("lang", None))
    return Pipeline(config=first.resolve(Corpus(texts=[])), labels=table, **options)


def scored_splits(corpus: Corpus, model: Pipeline) -> dict[str, Split]:
    """The corpus's split codes, by old code. A candidate that the model lacks scores 0."""
    texts: dict[tuple[str, tuple[str, ...]], dict[str, str]] = defaultdict(dict)
    for text, splits in zip(corpus.texts or (), corpus.splits, strict=False):
        for split in splits:
            texts[split].setdefault(plain_form(text), text)
    column = {label: at for at, label in enumerate(model.label_names)}
    every, found = _scores(model, [text for own in texts.values() for text in own.values()]), {}
    for (old, candidates), own in texts.items():
        columns = np.array([column.get(label, -1) for label in candidates])
        scores = np.array([next(every)[columns] for _ in own], np.float64) * (columns >= 0)
        found[old] = Split(old, candidates, {key: at for at, key in enumerate(own)}, scores)
    return found


def _scores(model: Pipeline, texts: Sequence[str]) -> Iterator[NDArray[np.float32]]:
    size = max(1, _CELLS_AT_ONCE // len(model.label_names))
    for start in range(0, len(texts), size):
        yield from model.prediction(texts[start : start + size]).scores


def with_guesses(corpus: Corpus, lang: str | None) -> Corpus:
    """The corpus with one candidate left of each split, and that among its document's labels.

    Only the label table is asked, so that no document's labels leak into another's. A document
    for which it has no answer is left out.
    """
    table = corpus.table or LabelTable()
    rows = [row for row, own in enumerate(corpus.splits) if any(len(new) > 1 for _, new in own)]
    titled = [
        row
        for row in rows
        if corpus.texts and all(table.titles.get(k) for _, new in corpus.splits[row] for k in new)
    ]
    labels, splits, left_out = list(corpus.labels), list(corpus.splits), set(rows)
    if titled and corpus.texts:
        asked = corpus.take(titled)
        empty = Corpus(texts=[], declared_labels=asked.candidates())
        found = scored_splits(asked, matcher(table, lang=lang, jobs=1).fit(empty))
        best = {old: split.chances().argmax(axis=1) for old, split in found.items()}
        for row in titled:
            key = plain_form(corpus.texts[row])
            places = [(found[old], found[old].texts[key]) for old, _ in splits[row]]
            if all(split.scores[at].any() for split, at in places):
                chosen = {s.old: s.candidates[best[s.old][at]] for s, at in places}
                labels[row] = list(dict.fromkeys([*labels[row], *chosen.values()]))
                splits[row] = tuple((old, (label,)) for old, label in chosen.items())
                left_out.remove(row)
    if guessed := len(rows) - len(left_out):
        note(
            f"{corpus.name}: the text chose among a split code's new labels for {guessed:,} "
            "document(s). These guesses are trained on, and never tested on; "
            "`textcat recode` lists them for review."
        )
    if left_out:
        note(
            f"{corpus.name}: left out {len(left_out):,} document(s) with a split code. To choose "
            "for one, --labels must have a title for each candidate, and the text must fit one."
        )
    whole = dataclasses.replace(corpus, labels=labels, splits=splits, written_labels=())
    kept = whole.take(row for row in range(len(corpus)) if row not in left_out)
    return kept.without_declared(corpus.candidates())
