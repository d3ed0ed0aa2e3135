"""Every public name and component of a release still takes the calls that it took."""

import pkgutil
import tomllib
from pathlib import Path

import pytest

from tests.released import surface
from tests.released.driving import pinned
from textcat_core import registry

NAMES, COMPONENTS = pinned("names.json"), pinned("components.json")
GATHERING = ("var_positional", "var_keyword")


def ids(cases):
    return [f"{release}-{name}" for release, name, _ in cases]


def broken_calls(old, new):
    """How a call that fitted the parameters `old` could fail, or change, under `new`."""
    faults = []
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    for place, (name, kind, default) in enumerate(old):
        if kind in GATHERING:
            if kind not in [its_kind for _, its_kind, _ in new]:
                faults.append(f"*{name} is gone")
        elif name not in now:
            faults.append(f"{name} is gone")
        else:
            new_place, new_kind, new_default = now.pop(name)
            moved = kind != "keyword_only" and new_place != place
            if moved or new_kind not in (kind, "positional_or_keyword"):
                faults.append(f"{name} is passed another way")
            still_optional = default == surface.COMPUTED and new_default != surface.REQUIRED
            if default not in (surface.REQUIRED, new_default) and not still_optional:
                faults.append(f"the default of {name} was {default} and is {new_default}")
    return faults + [
        f"{name} is new and required"
        for name, (_, kind, default) in now.items()
        if default == surface.REQUIRED and kind not in GATHERING
    ]


@pytest.fixture(scope="module")
def instances():
    return surface.instances()


@pytest.mark.parametrize(("release", "name", "old"), NAMES, ids=ids(NAMES))
def test_a_public_name_works_as_it_did(release, name, old, instances):
    samples, handed = instances
    if name in handed:
        thing, sample = type(handed[name]), handed[name]
    else:
        module, _, short = name.rpartition(".")
        assert short in pkgutil.resolve_name(module).__all__
        thing = pkgutil.resolve_name(f"{module}:{short}")
        sample = samples.get(thing) if isinstance(thing, type) else None

    if "value" in old:
        assert thing == old["value"] or set(thing) >= set(old["value"])
    if "bases" in old:
        assert {base.__name__ for base in thing.__mro__} >= set(old["bases"])
    if "parameters" in old:
        assert broken_calls(old["parameters"], surface.parameters(thing)) == []
    for member, parameters in old.get("members", {}).items():
        assert hasattr(thing if sample is None else sample, member) or (
            sample is None and member in thing.__annotations__
        ), f"{member} is gone"
        now = surface.method_parameters(thing, sample, member)
        assert (now is None) == (parameters is None), f"{member} was or became a method"
        assert broken_calls(parameters or [], now or []) == [], member
    if old.get("record"):
        fields = {field: getattr(sample, field) for field, _, _ in old["parameters"]}
        copy = thing(**fields)
        assert [f for f, value in fields.items() if repr(getattr(copy, f)) != repr(value)] == []


@pytest.mark.parametrize(("release", "name", "old"), COMPONENTS, ids=ids(COMPONENTS))
def test_a_component_takes_the_parameters_that_it_took(release, name, old):
    kind, full_name = name.split()
    entry = registry.find(kind, full_name)
    for module in entry.record.requires:
        pytest.importorskip(module)
    now = surface.component(entry)
    assert broken_calls(old.get("parameters", []), now.get("parameters", [])) == []
    for key in "tags", "suffixes":
        assert set(now.get(key, ())) >= set(old.get(key, ()))
    for parameter, choices in old.get("choices", {}).items():
        assert set(now.get("choices", {}).get(parameter, choices)) >= set(choices)


def test_the_console_script_is_declared():
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
    assert callable(pkgutil.resolve_name(project["project"]["scripts"]["textcat"]))
