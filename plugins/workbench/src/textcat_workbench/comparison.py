"""Checking a new model against the one in use, before it replaces that."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from textcat_core import Corpus, concatenate
from textcat_workbench.store import text_key

HELD_OUT_SHARE = 1 / 3
HELD_OUT = 10, 1000
"""The fewest and the most documents of each kind that are held out."""

Labeller = Callable[[Corpus], list[tuple[list[str], list[str]]]]
"""A model: for each document, its labels and its best suggestion, if any, in today's codes."""
Fit = Callable[[Corpus], Labeller]
Figures = dict[str, Any]
"""`on` which `documents`, and `first` and `f1` both `before` and `after`."""


def on_held_out(
    corpus: Corpus,
    seen: set[bytes],
    current: Labeller,
    fit: Fit,
    earlier: tuple[Corpus, Fit] | None,
) -> list[Figures]:
    """Compare a trial model with the one in use, on documents that neither was trained on.

    Documents whose texts are `new` to the model in use show what has been learned. They cannot
    show that wrong labels or settings have spoilt what it knew. So with `earlier`, which is its
    training data and a way to train it again, some of those are held out too.

    Args:
        seen: The keys of the texts that `current` was trained on.
    """
    old = earlier[0] if earlier else corpus.take([])
    both = concatenate([corpus, old]) if len(old) else corpus
    keys, is_old = both.split_keys(), np.arange(len(both)) >= len(corpus)
    is_guess = np.array(list(map(bool, both.splits or [()] * len(both))), bool)
    is_seen = np.array([text_key(text) in seen for text in both.texts or ()], bool)
    is_new = ~np.isin(keys, keys[is_seen | is_guess | is_old])
    held = {"new": _some(both, is_new), "earlier": _some(both, is_old & ~is_guess)}
    is_kept = ~np.isin(keys, keys[[*held["new"], *held["earlier"]]])
    rest = corpus.take(np.flatnonzero(is_kept[~is_old]))
    if is_kept.all() or not len(rest):
        return []
    trial, figures = fit(rest), []
    if held["new"]:
        figures.append(compared("new", both.take(held["new"]), current, trial))
    if earlier and held["earlier"] and is_kept[is_old].any():
        again = earlier[1](old.take(np.flatnonzero(is_kept[is_old])))
        figures.append(compared("earlier", both.take(held["earlier"]), again, trial))
    return figures


def has_enough(count: int) -> bool:
    return count * HELD_OUT_SHARE >= HELD_OUT[0]


def _some(corpus: Corpus, is_eligible: Sequence[bool] | np.ndarray) -> list[int]:
    """The rows to hold out, with near copies and groups kept whole; none if they are too few."""
    rows = np.flatnonzero(is_eligible)
    if not has_enough(len(rows)):
        return []
    eligible = Corpus.of(corpus.take(rows), ids=rows.tolist())
    return list(map(int, eligible.split(min(HELD_OUT_SHARE, HELD_OUT[1] / len(rows)))[1].ids))


def compared(on: str, documents: Corpus, before: Labeller, after: Labeller) -> Figures:
    figures = {"before": _figures(before, documents), "after": _figures(after, documents)}
    return {"on": on, "documents": len(documents), **figures}


def _figures(model: Labeller, documents: Corpus) -> dict[str, float]:
    """Precision@1 over the documents that have a label, and micro-F1."""
    rows = [
        (set(truth), *answer)
        for truth, answer in zip(documents.labels, model(documents), strict=True)
    ]
    firsts = [not truth.isdisjoint(best) for truth, _, best in rows if truth]
    right = sum(len(truth.intersection(given)) for truth, given, _ in rows)
    total = sum(len(truth) + len(given) for truth, given, _ in rows)
    return {"first": sum(firsts) / max(1, len(firsts)), "f1": 2 * right / max(1, total)}


def is_worse(figures: Figures) -> bool:
    """Whether both figures fell by more than their largest standard error."""
    margin = 0.5 / math.sqrt(figures["documents"])
    return all(
        figures["after"][name] < before - margin for name, before in figures["before"].items()
    )
