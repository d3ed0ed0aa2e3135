"""Training with uncoded texts: one more member, which stays only if it helps.

The texts are surveyed once, with no document's label in sight, so a fit learns labels only from
its own training rows and held-out scores stay honest.
"""

import dataclasses
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.survey import Survey
from textcat_core.data.corpus import Corpus
from textcat_core.errors import DataError, note
from textcat_core.model.config import Config, Member
from textcat_core.model.documents import Documents, Surveyed, TrainingSet
from textcat_core.model.fitting import Job, fit_members, training_rows
from textcat_core.model.head import new_head
from textcat_core.model.members import featurize
from textcat_core.model.model import Model, combine
from textcat_core.model.rulebook import expanded
from textcat_core.model.runner import Runner
from textcat_core.model.training import Trained, train
from textcat_core.plugin.registry import registry
from textcat_core.plugin.spec import Spec
from textcat_core.plugin.step import Step

ROLE = "uncoded"
"""That of the classifier which reads uncoded texts, and of the combiner which adds its scores."""
MANY_DOCUMENTS = 1000
"""From here on, a model from titles alone says too little about the trained one to vouch."""
FEWEST_HELD_OUT = 20
_GAIN_WITHOUT_CONFIRMATION, _LOSS_THAT_OVERRULES = 1.5, 1.0
"""In standard errors of the held-out documents' mean gain."""
_TEXTS_AT_ONCE = 1000


def train_with_uncoded(
    configs: Sequence[Config],
    data: TrainingSet,
    texts: Sequence[str] | None,
    runner: Runner,
    test: Documents | None = None,
) -> Iterator[Trained]:
    """`train`, where each config may also learn from the uncoded `texts`."""
    if texts is None:
        yield from train(configs, data, runner, test)
        return
    uncoded = Documents.prepare(Corpus(texts=list(expanded(data.rulebook, texts))), data.chains)
    for config in configs:
        yield train_the_better(config, data, _surveyed(config, data, uncoded, runner), runner, test)


def train_the_better(
    config: Config,
    data: TrainingSet,
    surveyed: Surveyed | None,
    runner: Runner,
    test: Documents | None = None,
) -> Trained:
    """The model of `config` with the surveyed texts' member, or without it. A note says which."""
    if surveyed is None:
        return next(train([config], data, runner, test))
    survey, data = surveyed.survey, dataclasses.replace(data, surveyed=surveyed)
    mix = {"others": config.combiner, "weight": survey.weight}
    combiner = Step.create("combiner", str(Spec.of(registry.default("combiner", ROLE), mix)))
    extended = dataclasses.replace(
        config,
        members=(surveyed.member, *config.members),
        combiner=combiner.spec,
        uncoded_texts=surveyed.texts,
    )
    compares = len(data) >= FEWEST_HELD_OUT
    # Only the model that is kept makes a promise, or warns that it cannot.
    trials = [dataclasses.replace(each, accept=None) for each in (config, extended)]
    plain, taught = train(trials, data, runner, test, decide_held_out=compares)
    helps, evidence = _verdict(plain, taught, survey)
    if helps:
        note(f"Learned from {surveyed.texts:,} uncoded texts too; {evidence}.")
    else:
        _note_unused(surveyed.texts, evidence)
    if config.accept:
        return next(train([extended if helps else config], data, runner, test))
    return taught if helps else plain


def surveyed_by(model: Model) -> Surveyed | None:
    """What a model keeps of its uncoded texts, for training it again."""
    if not (texts := model.config.uncoded_texts):
        return None
    member = model.members[0]
    assert member.rep
    return Surveyed(member.config, member.rep, member.clf.call("last_survey"), texts)


def _verdict(plain: Trained, taught: Trained, survey: Survey) -> tuple[bool, str]:
    """Whether the uncoded texts help, and the evidence."""
    Y = plain.held()[1] if plain.held else None
    if Y is None or plain.sets is None or taught.sets is None or Y.shape[0] < FEWEST_HELD_OUT:
        unmeasured = "too few documents are held out to measure what they add"
        return survey.is_confirmed, survey.remark or unmeasured
    without, with_them = _f1(plain.sets, Y), _f1(taught.sets, Y)
    gains = with_them - without
    error = gains.std(ddof=1) / math.sqrt(len(gains))
    model = plain.model
    titles_lead = not (model.combiner and model.combiner.abilities.fit)
    if not survey.is_confirmed or model.data["documents"] >= MANY_DOCUMENTS:
        helps = gains.mean() > _GAIN_WITHOUT_CONFIRMATION * error
    elif titles_lead and model.config.gives_one_label:  # the case that the survey tried
        helps = gains.mean() >= -_LOSS_THAT_OVERRULES * error
    else:
        helps = gains.mean() > 0
    figures = f"{with_them.mean():.1%} with them and {without.mean():.1%} without"
    chance = ", which may be chance" if helps == (gains.mean() < 0) and gains.mean() else ""
    return helps, f"the mean F1 of {len(gains):,} held-out documents is {figures}{chance}"


def _f1(given: sparse.csr_matrix, truth: sparse.csr_matrix) -> NDArray[np.float64]:
    """For each document; 1 where no label is due and none is given."""
    sizes = given.getnnz(axis=1) + truth.getnnz(axis=1)
    return np.where(sizes, 2 * given.multiply(truth).getnnz(axis=1) / sizes.clip(min=1), 1)


def _note_unused(texts: int, reason: str) -> None:
    note(f"The model does without the {texts:,} uncoded texts: {reason}.")


def _surveyed(
    config: Config, data: TrainingSet, uncoded: Documents, runner: Runner
) -> Surveyed | None:
    """None, with a note, where the texts cannot help."""
    clf = Step.create("classifier", registry.default("classifier", ROLE))
    if config.shortlist:
        _note_unused(len(uncoded), "they cannot be used with shortlists")
        return None
    if len(uncoded) < (fewest := clf.call("fewest_texts", len(data.labels))):
        needed = f"{fewest:,} that are distinct and not coded already"
        _note_unused(len(uncoded), f"{len(data.labels):,} labels need at least {needed}")
        return None
    member, context = _member(config, clf), runner.context(seed=config.seed)
    rep = Step.create("representation", str(member.rep))
    no_labels = sparse.csr_matrix((len(uncoded), len(data.labels)))
    try:
        features = featurize(rep, uncoded.input(member), context, no_labels, data.encodings)
    except DataError as error:
        _note_unused(len(uncoded), f"they give no features ({str(error).partition(';')[0]})")
        return None
    # Without the documents go the synonyms and notes that they repeat, as in their held-out fits.
    undocumented, scores = data.without(np.arange(len(data))), None
    if len(data) < MANY_DOCUMENTS:
        scores = _first_scores(config, undocumented, uncoded, runner)
    X, Y, context.groups = training_rows(member, rep, undocumented, runner)
    survey = clf.call("survey", X, Y, features, scores, context=context)
    if not survey.weight:
        _note_unused(len(uncoded), survey.remark)
        return None
    return Surveyed(member, rep, survey, len(uncoded))


def _member(config: Config, clf: Step) -> Member:
    """It shares the vectors of the config's first encoder, if there is one."""
    for member in config.members:
        if member.documents and Step.create("representation", str(member.rep)).abilities.encode:
            return dataclasses.replace(member, clf=clf.spec)
    rep = Step.create("representation", str(clf.abilities.default_representation))
    like = config.members[0]
    return Member(pre=like.pre, rep=rep.spec, clf=clf.spec, titles=like.titles, notes=like.notes)


def _first_scores(
    config: Config, data: TrainingSet, uncoded: Documents, runner: Runner
) -> NDArray[np.float32] | None:
    """Uncoded texts × labels, from the members that `data` can train with titles alone.

    Where their combiner would need documents, they are averaged.
    """
    quick = [
        member
        for member in config.members
        if member.titles and not Step.create("classifier", member.clf).abilities.trains_once
    ]
    if not quick:
        return None
    combiner = Step.create("combiner", config.combiner) if config.combiner else None
    if combiner and (combiner.abilities.fit or len(quick) < len(config.members)):
        combiner = Step.create("combiner", registry.default("combiner"))
    job = Job(config.seed)
    fits = fit_members({job: quick}, data, None, runner)[job]
    model = dataclasses.replace(
        new_head(config, data),
        combiner=combiner,
        chains=data.chains,
        members=[fits[member].member for member in quick],
    )
    parts = []
    for rows in np.array_split(np.arange(len(uncoded)), math.ceil(len(uncoded) / _TEXTS_AT_ONCE)):
        some = uncoded.take(rows)
        members = model.score(some, runner, model.features(some, runner, data.encodings))
        parts.append(combine(model.combiner, members, model.context(runner)).dense)
    return np.concatenate(parts)
