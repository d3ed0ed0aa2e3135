"""The written form of components, and the registry."""

from dataclasses import dataclass
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textcat_core
from textcat_core import Component, ConfigError, Spec, param, registry
from textcat_core.plugin.parameters import bind


@dataclass(kw_only=True)
class Everything:
    count: int = param(1, "how many", min=1)
    rate: float = 0.5
    drop_words: bool = False
    mode: Literal["a", "b"] = "a"
    hidden: tuple[int, ...] = param((8, 4), "sizes", min=1)
    limit: int | None = None
    pattern: str = "x"


def parsed(text):
    return bind(Everything, Spec.parse(text).parameters, "e")


def test_a_default_is_the_one_component_with_that_role(monkeypatch):
    assert registry.default("decision", "one-label") == "top"
    with pytest.raises(ConfigError, match="default metric, so name one"):
        registry.default("metric")
    rival = Component(name="rival", summary="", target=Everything, roles=("default",))
    monkeypatch.setattr(registry, "_local", {("combiner", "rival"): rival})
    with pytest.raises(ConfigError, match="average and rival"):
        registry.default("combiner")


def test_values_take_their_fields_types():
    text = 'e:count=3,rate=1,drop-words=yes,mode=b,hidden=1024x512,limit=none,pattern="a,b=c"'
    assert list(parsed(text).values()) == [3, 1.0, True, "b", (1024, 512), None, "a,b=c"]


def test_at_is_short_for_k():
    assert Spec.parse("precision@5") == Spec.parse("precision:k=5")


@given(st.text(), st.floats(allow_nan=False, allow_infinity=False), st.lists(st.integers(1, 99)))
def test_a_bound_spec_reads_back_the_same(pattern, rate, hidden):
    values = parsed("e") | {"pattern": pattern, "rate": rate, "hidden": tuple(hidden)}
    assert parsed(str(Spec.of("e", values))) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("e:count=0", "'count' of e must be a whole number, at least 1; got '0'"),
        ("e:count=1.5", "must be a whole number"),
        ("e:rate=nan", "must be a number"),
        ("e:hidden=8x0", "at least 1"),
        ("e:mode=c", "must be a or b"),
        ("e:cuont=1", "no parameter 'cuont'. Did you mean count"),
        ("e:count", "write key=value"),
        ("e:count=1,count=2", "given twice"),
    ],
)
def test_bad_parameters_name_the_cause(text, message):
    with pytest.raises(ConfigError, match=message):
        parsed(text)


def test_look_up_by_name_and_by_plugin():
    assert {"vgram", "vgram-cor", "mlknn", "linear"} <= set(registry.names("classifier"))
    assert registry.get("classifier", "vgram/vgram-cor")(neurons=512).neurons == 512
    with pytest.raises(ConfigError, match="Did you mean vgram-cor"):
        registry.get("classifier", "vgramcor")


def test_every_public_name_exists():
    assert all(getattr(textcat_core, name) for name in textcat_core.__all__)
