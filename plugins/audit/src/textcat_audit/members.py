"""Each member's scores for every document, from a fit that did not see its text."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_audit.notes import quiet
from textcat_core import (
    Config,
    Corpus,
    DataError,
    MemberScores,
    Pipeline,
    Shortlist,
    cross_validate,
)
from textcat_core.compute import check_memory

_COPIES = 3
"""Of the members' scores: the folds', the joined ones, and the part that the combiner fits on."""

_WITNESSES = (
    ("tfidf:ngrams=1x2", "linear:loss=logistic,c=10,examples=false"),
    ("tfidf:analyzer=char", "title-match:examples=100"),
)


def witnesses_for(config: Config) -> list[Any]:
    """Further members for an ensemble on texts. Unlike SVMs, they tell unlikely from absurd."""
    first = config.members[0]
    if len(config.members) == 1 or first.rep is None or config.shortlist:
        return []
    plain = {"pre": (), "parents": False, "documents": True}
    return [dataclasses.replace(first, rep=rep, clf=clf, **plain) for rep, clf in _WITNESSES]  # type: ignore[arg-type]


def score_members(
    corpus: Corpus,
    teaches: NDArray[np.bool_],
    config: Config,
    folds: int,
    running: Mapping[str, Any],
) -> MemberScores:
    """Scores over `corpus.label_names()`. Only the documents that `teaches` marks are trained on.

    Each member runs as a pipeline with nothing to tune, so that no fold needs folds of its own.
    """
    names, keys = corpus.label_names(), corpus.document_keys()
    if (distinct := len(np.unique(corpus.split_keys()[teaches]))) < 2:
        what = "groups" if any(corpus.groups) else "distinct documents"
        raise DataError(f"An audit needs two {what} or more; {corpus.name} has one.")
    cells = len(config.members) * len(corpus) * (2 * (config.shortlist or 0) or len(names))
    check_memory(_COPIES * 4 * cells, "The audit's scores")
    # Row numbers stand in for the ids, which may repeat.
    corpus = dataclasses.replace(corpus, ids=list(map(str, range(len(corpus)))), test=None)
    pipelines = [Pipeline(config=alone, **running) for alone in _members_alone(config)]
    parts: list[list[tuple[Any, Shortlist]]] = [[] for _ in pipelines]
    column = {name: at for at, name in enumerate(names)}
    waiting = np.ones(len(corpus), dtype=bool)

    def score(train: NDArray[np.bool_], **how: Any) -> None:
        with quiet(logging.WARNING):  # it would say that some documents are not tested
            results = cross_validate(_rows(corpus, train), pipelines, metrics="micro-f1", **how)
        for member in reversed(parts):
            outcome = results.pop().outcome
            assert outcome
            rows = np.array(outcome.ids, dtype=np.intp)
            columns = np.array([column[name] for name in outcome.labels])
            member.append((rows, _renumbered(outcome.prediction.shortlist, columns, len(names))))
            waiting[rows] = False

    try:
        score(teaches, folds=min(folds, distinct))
    except DataError as error:
        if "--test" not in str(error):
            raise
        raise DataError(
            f"Too few texts in {corpus.name} differ from the labels' titles to make {folds} folds. "
            "Use fewer --folds, or leave the titles out."
        ) from error
    # Folds test neither a skipped document nor one that equals a title. Every group may have one.
    whole = corpus.split_keys() if any(corpus.groups) else keys
    for part in np.array_split(np.unique(whole[waiting]), folds if any(corpus.groups) else 1):
        if (apart := np.isin(whole, part)).any():
            score(teaches & ~apart, test=_rows(corpus, waiting & apart))
    lengths = [len(text.split()) for text in corpus.texts or [""] * len(corpus)]
    scores = []
    while parts:
        rows, lists = zip(*parts.pop(0), strict=True)
        scores.append(Shortlist.stacked(lists)[np.argsort(np.concatenate(rows))])
    known = np.any([member.values.any(axis=1) for member in scores], axis=0)
    texts = None if corpus.texts is None else np.array(corpus.texts, dtype=object)
    return MemberScores(scores, np.array(lengths, dtype=np.int64), keys, known, texts)


def _renumbered(scores: Shortlist, columns: Any, labels: int) -> Shortlist:
    if scores.is_cut:
        own = scores.matrix()
        moved = sparse.csr_matrix(
            (own.data, columns[own.indices], own.indptr), (len(scores), labels)
        )
        return Shortlist.of(moved, scores.values.shape[1])
    values = np.zeros((len(scores), labels), np.float32)
    values[:, columns] = scores.values
    return Shortlist.of(values)


def _members_alone(config: Config) -> Sequence[Config]:
    shared = {"decision": "top:k=1", "seed": config.seed, "shortlist": config.shortlist or 0}
    return [Config(members=(member,), **shared) for member in config.members]  # type: ignore[arg-type]


def _rows(corpus: Corpus, chosen: NDArray[np.bool_]) -> Corpus:
    return corpus.take(np.flatnonzero(chosen).tolist())
