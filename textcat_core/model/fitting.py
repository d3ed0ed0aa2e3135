"""Fitting the members of many jobs. Within a job, members share equal features."""

import dataclasses
import functools
import itertools
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textcat_core.data.identity import Keys
from textcat_core.model.config import FeatureKey, Member
from textcat_core.model.documents import Documents, Phrases, TrainingSet, titles_of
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


@dataclass(eq=False)
class Fit:
    """A member as one job fitted it. Its steps are unfitted unless a model is to keep them."""

    member: FittedMember
    held: Scored | None
    """Its scores for the job's held-out rows."""
    tested: Scored | None
    """Its scores for the test documents, if the job is final."""


Fits = dict[Job, dict[Member, Fit]]
_Group = tuple[Job, FeatureKey]
"""The members of one job that read the same features."""


@dataclass(frozen=True, eq=False)
class _Inputs:
    """What a group's members are fitted on and score: first as texts, and then as features."""

    X: Any
    Y: sparse.csr_matrix
    titles: Any
    """The names of the labels, then their synonyms, and then any notes."""
    held: Any
    test: Any
    context: dict[str, Any]
    keep: bool
    """Whether the fitted steps are wanted. A grid's would not fit in memory."""
    vocabulary: int = 0
    seconds: tuple[float, float] = 0.0, 0.0


def fit_members(
    jobs: Mapping[Job, Iterable[Member]], data: TrainingSet, test: Documents | None, runner: Runner
) -> Fits:
    """Fit each job's members, and score its held-out rows and, if it is final, `test`."""
    groups: dict[_Group, list[Member]] = {}
    for job, members in jobs.items():
        for member in dict.fromkeys(members):
            groups.setdefault((job, member.feature_key), []).append(member)
    reps: dict[_Group, Step | None] = {}

    def to_represent() -> Iterator[tuple[Step | None, bool, _Inputs]]:
        for group, inputs in zip(groups, _texts(groups, data, test), strict=True):
            member = groups[group][0]
            rep = Step.create("representation", member.rep) if member.rep else None
            if rep and not rep.abilities.encode and data.surveyed and inputs.context["survey"]:
                rep = data.surveyed.rep
            # An encoder works here and not on an executor, so that each text is encoded once.
            if rep and rep.abilities.encode:
                reps[group], inputs = _represent(runner, rep, member.titles, inputs, data.encodings)
                rep = None
            yield rep, member.titles, inputs

    def to_fit() -> Iterator[tuple[FittedMember, _Inputs]]:
        represented = runner.map(_represent, to_represent())
        for group, (rep, inputs) in zip(groups, represented, strict=True):
            reps.setdefault(group, rep)
            for member in groups[group]:
                yield FittedMember(member, None, Step.create("classifier", member.clf)), inputs

    order = [group for group, members in groups.items() for _ in members]
    results = runner.counted(runner.map(_fit, to_fit()), len(order), "Classifiers")
    fits: Fits = {job: {} for job in jobs}
    for group, fit in zip(order, results, strict=True):
        fit.member = dataclasses.replace(fit.member, rep=reps[group])
        fits[group[0]][fit.member.config] = fit
    return fits


def training_rows(
    member: Member, rep: Step, data: TrainingSet, runner: Runner
) -> tuple[Any, sparse.csr_matrix, Keys]:
    """What the member's classifier would be fitted on: features, labels and `Context.groups`."""
    [inputs] = _texts({(Job(0), member.feature_key): [member]}, data, None)
    _, inputs = _represent(runner, rep, member.titles, inputs, data.encodings)
    return inputs.X, inputs.Y, inputs.context["groups"]


def _texts(
    groups: Mapping[_Group, list[Member]], data: TrainingSet, test: Documents | None
) -> Iterator[_Inputs]:
    """Each group's preprocessed texts, or its ready features."""
    for job, its_groups in itertools.groupby(groups, key=lambda group: group[0]):
        rows = np.array(job.held, np.intp)
        train, held = data.without(rows), data.take(rows)
        context = {
            "seed": job.seed,
            "labels": data.labels,
            "label_frequencies": train.frequencies,
            "shortlist": job.shortlist,
        }
        for member in (groups[group][0] for group in its_groups):
            is_surveyed = data.surveyed and data.surveyed.member.feature_key == member.feature_key
            context["survey"] = data.surveyed.survey if data.surveyed and is_surveyed else None
            own = train if member.documents else train.take(np.arange(0))
            inputs = _Inputs(
                own.input(member),
                own.Y,
                titles=titles_of(member, train.titles, data.labels) if train.titles else None,
                held=held.input(member) if held else None,
                test=test.input(member) if job.final and test else None,
                context=context | {"groups": own.split_keys, "weights": own.weights},
                keep=job.final and not test,
            )
            phrases = data.phrases if member.documents else None
            yield _with_phrases(inputs, phrases, member) if phrases else inputs


def _with_phrases(inputs: _Inputs, phrases: Phrases, member: Member) -> _Inputs:
    """The phrases of an index follow the documents, with a weight of 1."""
    context, added = dict(inputs.context), phrases.documents
    context["groups"] = np.concatenate([context["groups"], added.keys])
    if context["weights"] is not None:
        context["weights"] = np.concatenate([context["weights"], np.ones(len(added))])
    X, Y = inputs.X + added.input(member), sparse.vstack([inputs.Y, phrases.Y], "csr")
    return dataclasses.replace(inputs, X=X, Y=Y, context=context)


def _represent(
    runner: Runner,
    rep: Step | None,
    with_titles: bool,
    inputs: _Inputs,
    encodings: Encodings | None = None,
) -> tuple[Step | None, _Inputs]:
    """Fit the representation, and turn the texts into features."""
    if rep is None:
        return None, dataclasses.replace(inputs, vocabulary=inputs.X.shape[1])
    texts, Y, start = inputs.X, inputs.Y, time.perf_counter()
    if with_titles:  # each title, synonym and note is one more document, with its own label
        titled = [row for row, title in enumerate(inputs.titles) if title.strip()]
        texts = texts + [inputs.titles[row] for row in titled]
        owners = np.array(inputs.context["labels"].owners)
        own_label = sparse.identity(Y.shape[1], dtype=np.float32, format="csr")[owners[titled]]
        Y = sparse.vstack([Y, own_label], format="csr")
    context = runner.context(seed=inputs.context["seed"])
    features = functools.partial(featurize, rep, context=context, encodings=encodings)
    X = features(texts, Y=None if rep.fitted else Y)
    titles, fitted = features(inputs.titles), time.perf_counter()
    held, test = (None if each is None else features(each) for each in (inputs.held, inputs.test))
    is_sequence = rep.abilities.output == "sequence"
    vocabulary = sum(map(bool, rep.call("feature_names"))) if is_sequence else X.shape[1]
    seconds = fitted - start, time.perf_counter() - fitted
    done = _Inputs(X, Y, titles, held, test, inputs.context, inputs.keep, vocabulary, seconds)
    return rep if inputs.keep else rep.fresh(), done


def _fit(runner: Runner, member: FittedMember, inputs: _Inputs) -> Fit:
    """Fit the classifier, and score."""
    context = runner.context(make_titles=lambda: inputs.titles, **inputs.context)
    if context.weights is not None:
        titles = np.ones(inputs.Y.shape[0] - len(context.weights))
        takes = member.clf.abilities.takes_weights
        context.weights = np.concatenate([context.weights, titles]) if takes else None
    start = time.perf_counter()
    member.clf.call("fit", member.as_input(inputs.X), inputs.Y, context=context)
    fitted = time.perf_counter()
    held, tested = (
        None if X is None else member.score(X, inputs.Y.shape[1], context)
        for X in (inputs.held, inputs.test)
    )
    member = dataclasses.replace(
        member,
        clf=member.clf if inputs.keep else member.clf.fresh(),
        vocabulary=inputs.vocabulary,
        seconds=(fitted - start, time.perf_counter() - fitted),
        feature_seconds=inputs.seconds,
    )
    return Fit(member, held, tested)
