"""Every component of ours keeps its contract, as it comes and with each switch thrown."""

import inspect
import typing

import pytest

from textcat_core import Spec, registry
from textcat_core.contracts import provisional
from textcat_core.plugin.hooks import HOOKS
from textcat_core.plugin.parameters import parameters_of
from textcat_core.testing import KINDS, check_component

ENCODER = {"model": "sentence-transformers/all-MiniLM-L6-v2", "tokens": 12}
SMALL = {
    "encoder": ENCODER,
    "finetune": ENCODER | {"layers": 1, "epochs": 1},
    "fdnn": {"hidden": (16, 8), "epochs": 2},
    "cnn": {"embedding": 8, "kernels": 4, "epochs": 2},
    "fnn": {"hidden": 16, "epochs": 2},
    "vgram": {"neurons": 64},
    "vgram-cor": {"neurons": 64},
}


def switches(cls):
    for name, parameter in parameters_of(cls).items():
        is_choice = typing.get_origin(parameter.type) is typing.Literal
        choices = typing.get_args(parameter.type) if is_choice else ()
        for value in (True, False) if parameter.type is bool else choices:
            if value != parameter.default:
                yield {name: value}


def cases():
    for entry in (entry for kind in KINDS for entry in registry.entries(kind)):
        name = entry.record.name
        if problem := entry.problem():
            yield pytest.param(entry.kind, name, marks=pytest.mark.skip(reason=problem))
            continue
        for switch in [{}, *switches(entry.load())]:
            yield entry.kind, str(Spec.of(name, SMALL.get(name, {}) | switch))


@pytest.mark.parametrize(("kind", "spec"), list(cases()))
def test_component_keeps_its_contract(kind, spec, monkeypatch):
    if spec.startswith("finetune"):  # training in bfloat16 rounds by more than the checks allow
        monkeypatch.setenv("TEXTCAT_ENCODER_FLOAT32", "1")
    check_component(kind, spec)


def test_no_plugin_is_broken_and_every_kind_has_a_component():
    assert registry.faults() == ""
    assert [kind for kind in KINDS if not registry.names(kind)] == []


@pytest.mark.parametrize("kind", sorted({*HOOKS, "uncoded"} - {*KINDS, "command"} | {"decision"}))
def test_our_components_take_the_calls_that_a_provisional_contract_documents(kind):
    if kind == "uncoded":
        contract = provisional.UncodedClassifier
        entries = [registry.find("classifier", registry.default("classifier", kind))]
    else:
        contract, entries = getattr(provisional, kind.title()), registry.entries(kind)
    methods = [name for name in vars(contract) if not name.startswith("_")]
    assert methods
    assert entries
    for component in (entry.load() for entry in entries if not entry.problem()):
        for name in methods:
            _, *wanted = inspect.signature(getattr(contract, name)).parameters.values()
            keywords = {p.name: None for p in wanted if p.kind is p.KEYWORD_ONLY}
            count = len(wanted) - len(keywords) + getattr(component, "reads_truth", False)
            method = getattr(object.__new__(component), name)
            inspect.signature(method).bind(*[None] * count, **keywords)
