"""The checks that hold for several kinds of component."""

import dataclasses
import inspect
import io
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from textcat_core.errors import ConfigError, DataError
from textcat_core.model.archive import Archive, write_archive
from textcat_core.plugin.parameters import bind, parameters_of
from textcat_core.plugin.spec import Spec
from textcat_core.testing.check import check
from textcat_core.testing.comparing import as_array, read_only, require, require_same, snapshot
from textcat_core.testing.samples import OTHER, TEST, TRAIN
from textcat_core.testing.trials import PreprocessorTrial, RepresentationTrial, Trial

ROWS = list(range(len(TEST.texts)))
BATCHES = [ROWS[:1], ROWS[1:2], ROWS[2:9], ROWS[9:]]


def _calls(trial: Trial) -> list[tuple[str, tuple[Any, ...], Any]]:
    """A method, its inputs and its context, for fitting and then for applying."""
    fit = [("fit", trial.training(TRAIN), trial.context(TRAIN))] if trial.learns else []
    return [*fit, (trial.methods[0], trial.inputs(TEST), trial.context(None))]


def _reads_labels(trial: Trial) -> bool:
    return not isinstance(trial, PreprocessorTrial)


def _reads_arrays(trial: Trial) -> bool:
    return not isinstance(trial, PreprocessorTrial | RepresentationTrial)


@check("Make it a @dataclass(kw_only=True) whose fields are typed JSON values with valid defaults.")
def parameters(trial: Trial) -> None:
    cls = trial.subject.cls
    require(
        dataclasses.is_dataclass(cls) or not inspect.signature(cls).parameters,
        "it takes parameters but is no dataclass",
    )
    component = trial.subject.make()
    values = {name: getattr(component, name) for name in parameters_of(cls)}
    # Parameters travel as JSON in a model file, and in their written form in a config.
    written = str(Spec.of("component", json.loads(json.dumps(values))))
    for name, value in bind(cls, Spec.parse(written).parameters, cls.__name__).items():
        require(value == values[name], f"{name}={values[name]!r} is read back as {value!r}")


@check("Give the class what its kind must have.")
def declarations(trial: Trial) -> None:
    trial.check_declarations()


@check("Keep to the signatures and the return values of its kind.")
def output(trial: Trial) -> None:
    trial.apply(trial.fitted, TEST)


@check(
    "Treat each document alone: take any scale or statistic from fit, not from the batch.",
    lambda trial: trial.by_document,
)
def batch_invariance(trial: Trial) -> None:
    for rows in BATCHES:
        got = trial.apply(trial.fitted, TEST.take(rows))
        require_same(got, as_array(trial.expected)[rows], "when documents come in smaller batches")


@check("Let nothing depend on a document's position; seed a random choice from its content.")
def order_invariance(trial: Trial) -> None:
    order = np.random.default_rng(0).permutation(ROWS).tolist()
    expected = as_array(trial.expected)[order] if trial.by_document else trial.expected
    got = trial.apply(trial.fitted, TEST.take(order))
    require_same(got, expected, "when the documents are shuffled")


@check(
    "Seed every random choice, from context.seed where there is a context, "
    "and keep nothing from one call to the next."
)
def same_seed(trial: Trial) -> None:
    expected = trial.expected
    require_same(trial.apply(trial.fitted, TEST), expected, "on a second call")
    require_same(trial.apply(trial.fit(TRAIN), TEST), expected, "in a second, equal run")


@check(
    "Split work and random streams by the data, never by context.threads.",
    lambda trial: bool(trial.takes_context),
)
def thread_count(trial: Trial) -> None:
    one = trial.apply(trial.fit(TRAIN), TEST)
    two = trial.apply(trial.fit(TRAIN, threads=2), TEST, threads=2)
    require_same(two, one, "between one thread and two")


@check(
    "Keep a call's working values in local variables, not on self.", lambda trial: trial.by_document
)
def concurrent_calls(trial: Trial) -> None:
    component, samples = trial.fitted, [TEST.take(rows) for rows in BATCHES] * 4
    alone = [trial.apply(component, sample) for sample in samples]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda sample: trial.apply(component, sample), samples))
    for got, expected in zip(together, alone, strict=True):
        require_same(got, expected, "when several threads call it at once")


@check("Start afresh in fit, and drop any cache.", lambda trial: trial.learns)
def refit(trial: Trial) -> None:
    component = trial.fit(OTHER)
    trial.apply(component, TEST)
    got = trial.apply(trial.fit(TRAIN, component), TEST)
    require_same(got, trial.expected, "when it was fitted on other documents before")


@check("Work on a copy: other steps share the input.")
def input_unchanged(trial: Trial) -> None:
    component = trial.subject.make()
    for method, inputs, context in _calls(trial):
        watched = inputs, context.titles, context.label_frequencies, context.groups
        before = snapshot(watched)
        trial.call(component, method, inputs, context)
        require(snapshot(watched) == before, f"{method} changed its input")


@check("Input arrays may be read-only: copy one before anything writes to it.", _reads_arrays)
def read_only_input(trial: Trial) -> None:
    component = trial.subject.make()
    for method, inputs, context in _calls(trial):
        trial.call(component, method, read_only(inputs), context)


@check(
    "Take context=None, and begin with `context = context or Context()`.",
    lambda trial: bool(trial.takes_context),
)
def optional_context(trial: Trial) -> None:
    component = trial.subject.make()
    for method, inputs, _ in _calls(trial):
        try:
            getattr(component, method)(*inputs)
        except (ConfigError, DataError):
            return


@check("A document may have no word or no label: guard each division, and keep its row, as zeros.")
def empty_documents(trial: Trial) -> None:
    component = trial.fit(TRAIN.with_empty_documents())
    mixed = TEST.with_empty_documents()
    trial.apply(component, mixed)
    empty = trial.apply(component, mixed.take([0]))
    if isinstance(trial, RepresentationTrial) and not getattr(component, "subword", False):
        require(not as_array(empty).any(), "an empty text has features, so would be given labels")


@check(
    "A column of the labels may be empty: guard each division, and keep the column.", _reads_labels
)
def label_without_example(trial: Trial) -> None:
    trial.apply(trial.fit(TRAIN.with_empty_labels()), TEST.with_empty_labels())


@check(
    "Return all that fit learns from get_state(), as JSON values, arrays and CSR matrices, "
    "and restore it in set_state(state, version).",
    lambda trial: trial.learns,
)
def state_round_trip(trial: Trial) -> None:
    for method in "get_state", "set_state":
        require(trial.subject.has(method), f"it learns, but has no method {method}")
    version = trial.subject.declares("state_version")
    require(type(version) is int, "its class attribute state_version is not a whole number")
    restored = trial.fitted
    for when in "after saving and loading", "after saving and loading twice":
        file = io.BytesIO()
        write_archive(file, {"state": restored.get_state()})
        archive, restored = Archive(file), trial.subject.make()
        restored.set_state(archive.unpack(archive.manifest)["state"], version)
        require_same(trial.apply(restored, TEST), trial.expected, when)
