"""Fitting members as a flat list of jobs; those with one view share a representation."""

import dataclasses
import itertools
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textcat_core.model.config import Member
from textcat_core.model.documents import Documents, TrainingSet
from textcat_core.model.encodings import Encodings
from textcat_core.model.members import FittedMember, Scored, featurize
from textcat_core.model.runner import Runner
from textcat_core.plugin.step import Step


class Job(NamedTuple):
    """One training of some members, on all the documents but those `held` out."""

    seed: int
    held: tuple[int, ...] = ()
    final: bool = True
    """Whether the model has these members, or they only give it held-out scores."""
    shortlist: int | None = None


@dataclass(frozen=True, eq=False)
class _View:
    """A training set and the documents to score: as texts, and then as features."""

    X: Any
    Y: sparse.csr_matrix
    titles: Any
    targets: list[Any]
    context: dict[str, Any]
    keep: bool
    vocabulary: int = 0
    seconds: tuple[float, float] = 0.0, 0.0


def fit_members(
    jobs: Mapping[Job, Iterable[Member]], data: TrainingSet, test: Documents | None, runner: Runner
) -> dict[Job, dict[Member, tuple[FittedMember, list[Scored]]]]:
    """Each job's members, with their scores for its held-out rows and, if final, for `test`.

    Where only the scores are wanted, a member comes back with its steps unfitted: a grid's would
    not fit in memory, and a cluster need not send them.
    """
    groups: dict[tuple[Job, Any], list[Member]] = {}
    for job, members in jobs.items():
        for member in dict.fromkeys(members):
            groups.setdefault((job, member.view), []).append(member)
    reps: dict[tuple[Job, Any], Step | None] = {}

    def unrepresented() -> Iterator[tuple[Step | None, bool, _View]]:
        """An encoder works here and not on an executor, so that each text is encoded once."""
        for key, (rep, with_titles, view) in zip(groups, _views(groups, data, test), strict=True):
            if rep and rep.abilities.encode:
                reps[key], view = _represent(runner, rep, with_titles, view, data.encodings)
                rep = None
            yield rep, with_titles, view

    def classifiers() -> Iterator[tuple[FittedMember, _View]]:
        for key, (rep, view) in zip(groups, runner.map(_represent, unrepresented()), strict=True):
            reps.setdefault(key, rep)
            for member in groups[key]:
                yield FittedMember(member, None, Step.create("classifier", member.clf)), view

    order = [key for key, members in groups.items() for _ in members]
    results = runner.counted(runner.map(_fit, classifiers()), len(order), "Classifiers")
    done: dict[Job, dict[Member, tuple[FittedMember, list[Scored]]]] = {job: {} for job in jobs}
    for key, (fitted, scored) in zip(order, results, strict=True):
        done[key[0]][fitted.config] = dataclasses.replace(fitted, rep=reps[key]), scored
    return done


def _views(
    groups: Mapping[tuple[Job, Any], list[Member]], data: TrainingSet, test: Documents | None
) -> Iterator[tuple[Step | None, bool, _View]]:
    for job, keys in itertools.groupby(groups, key=lambda key: key[0]):
        train = data.without(np.array(job.held, np.intp))
        targets: list[Documents] = [data.take(np.array(job.held))] if job.held else []
        targets += [test] if job.final and test else []
        keep = job.final and not test
        context = {
            "seed": job.seed,
            "labels": data.labels,
            "label_frequencies": train.frequencies,
            "shortlist": job.shortlist,
        }
        for member in (groups[key][0] for key in keys):
            inputs = [target.input(member) for target in targets]
            titles = train.titles.get((member.pre, member.parents))
            own = train if member.documents else train.take(np.arange(0))
            known = context | {"groups": own.split_keys, "weights": own.weights}
            view = _View(own.input(member), own.Y, titles, inputs, known, keep)
            rep = Step.create("representation", member.rep) if member.rep else None
            yield rep, member.titles, view


def _represent(
    runner: Runner,
    rep: Step | None,
    with_titles: bool,
    view: _View,
    encodings: Encodings | None = None,
) -> tuple[Step | None, _View]:
    if rep is None:
        return None, dataclasses.replace(view, vocabulary=view.X.shape[1])
    texts, Y, start = view.X, view.Y, time.perf_counter()
    if with_titles:
        titled = [row for row, title in enumerate(view.titles) if title.strip()]
        texts = texts + [view.titles[row] for row in titled]
        owners = np.array([*range(Y.shape[1]), *(at for at, _ in view.context["labels"].synonyms)])
        own_label = sparse.identity(Y.shape[1], dtype=np.float32, format="csr")[owners[titled]]
        Y = sparse.vstack([Y, own_label], format="csr")
    how: Any = {"context": runner.context(seed=view.context["seed"]), "encodings": encodings}
    X = featurize(rep, texts, Y=Y, **how)
    titles, fitted = featurize(rep, view.titles, **how), time.perf_counter()
    targets = [featurize(rep, target, **how) for target in view.targets]
    is_sequence = rep.abilities.output == "sequence"
    vocabulary = sum(map(bool, rep.call("feature_names"))) if is_sequence else X.shape[1]
    seconds = fitted - start, time.perf_counter() - fitted
    features = _View(X, Y, titles, targets, view.context, view.keep, vocabulary, seconds)
    return rep if view.keep else rep.fresh(), features


def _fit(runner: Runner, member: FittedMember, view: _View) -> tuple[FittedMember, list[Scored]]:
    context = runner.context(make_titles=lambda: view.titles, **view.context)
    if context.weights is not None:
        titles = np.ones(view.Y.shape[0] - len(context.weights))
        takes = member.clf.abilities.takes_weights
        context.weights = np.concatenate([context.weights, titles]) if takes else None
    start = time.perf_counter()
    member.clf.call("fit", member.takes(view.X), view.Y, context=context)
    fitted = time.perf_counter()
    scored = [member.score(X, view.Y.shape[1], context) for X in view.targets]
    return dataclasses.replace(
        member,
        clf=member.clf if view.keep else member.clf.fresh(),
        vocabulary=view.vocabulary,
        seconds=(fitted - start, time.perf_counter() - fitted),
        view_seconds=view.seconds,
    ), scored
