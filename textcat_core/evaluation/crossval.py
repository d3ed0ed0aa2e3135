"""Evaluation: of many configs on the same folds or test part, and of one fitted model."""

import dataclasses
import statistics
import time
import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from textcat_core.data.corpus import Corpus
from textcat_core.data.identity import Keys
from textcat_core.data.merging import conform
from textcat_core.errors import ConfigError, DataError, note
from textcat_core.evaluation.outcome import Outcome
from textcat_core.evaluation.results import Evaluation
from textcat_core.evaluation.scoring import as_test, evaluate_fold, tune_members
from textcat_core.evaluation.targets import Retargeted
from textcat_core.model.config import Config
from textcat_core.model.documents import Documents, TrainingSet, chains_of
from textcat_core.model.members import seconds_of
from textcat_core.model.model import Model
from textcat_core.model.planning import held_out_count
from textcat_core.model.resolving import UnresolvedConfig
from textcat_core.model.runner import Runner
from textcat_core.model.uncoded import train_with_uncoded
from textcat_core.plugin.step import Step
from textcat_core.splits import Split, k_folds

DEFAULT_FOLDS = 10


def evaluate_model(
    model: Model, corpus: Corpus, metrics: dict[str, Step], runner: Runner
) -> Evaluation:
    names = model.labels.names
    test = as_test(corpus.test or corpus, names, model.config)
    space = {*(names[at] for at in np.flatnonzero(model.frequencies)), *test.label_names()}
    start = time.perf_counter()
    scores = model.score(model.prepare(test), runner)
    seconds = time.perf_counter() - start
    result = evaluate_fold(model, scores, test, space, metrics, runner)
    result.seconds["predict"] += seconds
    about = {"name": model.data["name"], "documents": model.data["documents"], "test": corpus.name}
    return _pool_folds([result], about, space, 0.0)


def evaluate_configs(
    unresolved: Sequence[UnresolvedConfig],
    corpus: Corpus,
    test: Corpus | None,
    folds: int | None,
    metrics: dict[str, Step],
    details: bool,
    runner: Runner,
) -> list[Evaluation]:
    corpus, aside = unresolved[0].settle(corpus)
    configs = resolve_alike(unresolved, corpus)
    start = time.perf_counter()
    chains = chains_of(member for config in configs for member in config.members)
    rulebook = unresolved[0].rulebook(corpus, configs)
    data = TrainingSet.of(corpus, chains, aside=aside, rulebook=rulebook)
    about = {"name": corpus.name, "documents": len(corpus)}
    documents: Documents = data
    if test is None:
        data, tested = _set_aside_once(data, configs), corpus
        splits = _outer_folds(data, folds or DEFAULT_FOLDS, configs[0].seed)
    else:
        tested = as_test(test, data.labels.names, configs[0])
        _warn_of_shared_groups(corpus, tested)
        tested = conform(tested, data.about.get("features"), corpus.feature_names)
        splits = [Split(np.arange(len(corpus)), np.arange(len(tested)))]
        documents = Documents.prepare(tested, chains, rulebook, list(corpus.learned_fields()))
        about["test"] = tested.name
    uncoded = unresolved[0].uncoded(corpus)
    shared = time.perf_counter() - start
    space = {*corpus.label_names(), *tested.label_names()}

    def run_fold(split: Split) -> list[Evaluation]:
        part = data.without(split.held) if test is None else data
        part = part.without_unseen_names(corpus.declared_labels)
        labelled, prepared = tested.take(split.held), documents.take(split.held)
        results: list[Evaluation] = []
        trained = train_with_uncoded(configs, part, uncoded, runner, prepared)
        for model, seconds, held, scores, _, cutoff_for in trained:
            assert scores
            if split is splits[0] and not results:
                model.note_fields()
            is_ensemble = len(model.members) > 1
            alone = tune_members(model, *held(), runner) if details and held and is_ensemble else []
            result = evaluate_fold(model, scores, labelled, space, metrics, runner, details, alone)
            result.seconds["fit"] += seconds
            result.seconds["predict"] += seconds_of(model.members)[1]
            result.data["vocabulary"] = [max(member.vocabulary for member in model.members)]
            if result.outcome and cutoff_for:
                result.outcome.retargeted.append(
                    Retargeted.of(result.outcome.prediction, model, cutoff_for)
                )
            results.append(result)
        return results

    by_config = zip(*runner.map_folds(run_fold, splits, "Folds"), strict=True)
    return [_pool_folds(results, about, space, shared) for results in by_config]


def _pool_folds(
    folds: Sequence[Evaluation],
    about: dict[str, Any],
    space: Collection[str],
    shared_seconds: float,
) -> Evaluation:
    def joined(parts: Sequence[dict[str, Any]], *keys: str) -> dict[str, Any]:
        return {key: [x for part in parts for x in part[key]] for key in keys or parts[0]}

    first, data = folds[0], [fold.data for fold in folds]
    outcomes = [fold.outcome for fold in folds if fold.outcome]
    totals = joined(data, "train_documents", "test_documents", "vocabulary")
    for key in "folds", "unlabelled_test_documents":
        totals[key] = sum(part[key] for part in data)
    totals["macro_ceiling"] = statistics.fmean(part["macro_ceiling"] for part in data)
    fit, predict = (sum(fold.seconds[key] for fold in folds) for key in ("fit", "predict"))
    return dataclasses.replace(
        first,
        metrics=joined([fold.metrics for fold in folds]),
        levels=[joined(level) for level in zip(*(fold.levels for fold in folds), strict=False)],
        seconds={"fit": shared_seconds + fit, "predict": predict},
        data=about | first.data | totals,
        outcome=Outcome.stacked(outcomes).within(space) if outcomes else None,
    )


def resolve_alike(unresolved: Sequence[UnresolvedConfig], corpus: Corpus) -> list[Config]:
    """The configs, which must agree with the first on the labels and the development file."""
    configs = [each.resolve(corpus) for each in unresolved]
    for key in "labels", "index", "rules", "top_labels", "dev":
        values = [getattr(config, key) for config in configs]
        if key == "dev":
            values = [value if isinstance(value, str) else None for value in values]
        if set(values) - {None, values[0]}:
            flag = "--" + key.replace("_", "-")
            raise ConfigError(f"The methods differ in {flag}; give it once, for all of them.")
    return configs


def _set_aside_once(data: TrainingSet, configs: Sequence[Config]) -> TrainingSet:
    """A count of development documents is drawn before the folds, as the second paper does."""
    counts = {config.dev for config in configs if isinstance(config.dev, int)}
    if len(counts) > 1:
        raise ConfigError("The methods differ in --dev; give it once, for all of them.")
    if not counts or data.aside.any():
        return data
    count = held_out_count(counts.pop(), len(data))
    aside = np.zeros(len(data), dtype=bool)
    aside[data.hold_out(count, configs[0].seed)] = True
    return dataclasses.replace(data, aside=aside)


def _outer_folds(data: TrainingSet, k: int, seed: int) -> list[Split]:
    rest = np.flatnonzero(~data.aside)
    keys = data.split_keys[rest]
    if data.groups is not None:
        _check_groups(keys, k)
    held = [data.unseen(rest[fold.held]) for fold in k_folds(data.Y[rest], keys, k, seed)]
    skipped = len(rest) - sum(map(len, held))
    if data.is_guess is not None:
        held = [rows[~data.is_guess[rows]] for rows in held]
    if not any(map(len, held)):
        why = "is a title" if data.is_guess is None else "is a title or has a split code"
        raise DataError(f"There is nothing to test on: every text {why}. Give --test.")
    if skipped:
        also = "" if data.groups is None else ", or share a group with one"
        why = f"repeat a title or a development text{also}"
        note(f"{skipped:,} document(s) {why}, and are not tested.")
    return [Split(np.delete(np.arange(len(data)), rows), rows) for rows in held if len(rows)]


def _check_groups(keys: Keys, folds: int) -> None:
    sizes = np.unique(keys, return_counts=True)[1]
    joined = "(groups that share a text count as one)"
    if len(sizes) < folds:
        raise DataError(
            f"Cannot make {folds} folds from {len(sizes)} group(s) {joined}. "
            "Use fewer --folds, or give a test file with --test."
        )
    if sizes.max() > 2 * len(keys) / folds:
        largest = f"{sizes.max():,} of {len(keys):,} documents"
        note(f"The folds are uneven: one group has {largest} {joined}.")


def _warn_of_shared_groups(corpus: Corpus, test: Corpus) -> None:
    trained = set(corpus.groups) - {""}
    if shared := sum(group in trained for group in test.groups):
        warnings.warn(
            f"{shared:,} document(s) in {test.name} share a group with training documents, "
            "so the result may be too good for new groups.",
            stacklevel=2,
        )
