"""Every component of ours keeps its contract."""

import pytest

from textcat_core import registry
from textcat_core.testing import KINDS, check_component

VARIANTS = [
    ("preprocessor", "lemma:lang=pt"),
    ("classifier", "vgram-cor:votes=weighted,neurons=64"),
]
SMALL = {"neurons": 64, "epochs": 3}
"""Parameters that keep the run short, for whichever component has them."""


def small(entry):
    declared = getattr(entry.load(), "__dataclass_fields__", {})
    values = ",".join(f"{name}={value}" for name, value in SMALL.items() if name in declared)
    return f"{entry.full_name}:{values}"


@pytest.mark.parametrize(
    "entry",
    [entry for kind in KINDS for entry in registry.entries(kind)],
    ids=lambda entry: f"{entry.kind}-{entry.record.name}",
)
def test_component_keeps_its_contract(entry):
    if problem := entry.problem():
        pytest.skip(problem)
    check_component(entry.kind, small(entry))


@pytest.mark.parametrize(("kind", "spec"), VARIANTS)
def test_variant_keeps_its_contract(kind, spec):
    check_component(kind, spec)


def test_no_plugin_is_broken_and_every_kind_has_a_component():
    assert registry.faults() == ""
    assert [kind for kind in KINDS if not registry.names(kind)] == []
