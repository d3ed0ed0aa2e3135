"""A component's parameters: declared as dataclass fields, and checked against them."""

import contextlib
import dataclasses
import functools
import json
import math
import numbers
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from textcat_core.errors import ConfigError, suggest
from textcat_core.plugin.spec import write_value

T = TypeVar("T")

OTHERS = "other_parameters"
"""A dict field of this name takes the parameters that a component does not declare."""

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_BOUNDS = {"min": "at least", "above": "above", "max": "at most", "below": "below"}


def param(
    default: T,
    help: str,
    *,
    min: float | None = None,
    max: float | None = None,
    above: float | None = None,
    below: float | None = None,
) -> T:
    """A dataclass field with its meaning and bounds; in a list, the bounds hold for each item."""
    bounds = {"min": min, "max": max, "above": above, "below": below}
    metadata = {"help": help} | {key: bound for key, bound in bounds.items() if bound is not None}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    default: Any
    metadata: Mapping[str, Any]

    @property
    def allowed(self) -> str:
        bounds = [f"{w} {self.metadata[key]}" for key, w in _BOUNDS.items() if key in self.metadata]
        return ", ".join([_describe(self.type), *bounds])

    def convert(self, value: Any, owner: str) -> Any:
        with contextlib.suppress(ValueError, TypeError):
            converted = _convert(value, self.type)
            items = converted if isinstance(converted, list | tuple) else [converted]
            if all(self._within_bounds(item) for item in items):
                return converted
        raise ConfigError(
            f"Parameter '{self.name.replace('_', '-')}' of {owner} must be {self.allowed}; "
            f"got {value!r}."
        )

    def _within_bounds(self, value: Any) -> bool:
        bound = self.metadata.get
        return not isinstance(value, int | float) or (
            bound("min", -math.inf) <= value <= bound("max", math.inf)
            and bound("above", -math.inf) < value < bound("below", math.inf)
        )


@functools.cache
def parameters_of(cls: type) -> dict[str, Parameter]:
    if not dataclasses.is_dataclass(cls):
        return {}
    hints = typing.get_type_hints(cls)
    found = {}
    for field in dataclasses.fields(cls):
        if field.init:
            factory = field.default_factory
            default = field.default if factory is dataclasses.MISSING else factory()
            found[field.name] = Parameter(field.name, hints[field.name], default, field.metadata)
    return found


def bind(cls: type, given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Every parameter of `cls`, typed: the given values over the defaults."""
    declared = parameters_of(cls)
    if OTHERS in declared:
        own = {key: value for key, value in given.items() if key in declared.keys() - {OTHERS}}
        gathered = declared[OTHERS].convert(given.get(OTHERS, {}), owner)
        others = flattened({**given, OTHERS: gathered})
        given = own | {OTHERS: {k: _guessed(others[k]) for k in sorted(others.keys() - own)}}
    for key in given.keys() - declared.keys():
        valid = [name.replace("_", "-") for name in declared]
        wrong = key.replace("_", "-")
        raise ConfigError(f"{owner} has no parameter '{wrong}'. {suggest(wrong, valid)}")
    values = {}
    for name, parameter in declared.items():
        if name in given:
            values[name] = parameter.convert(given[name], owner)
        elif parameter.default is dataclasses.MISSING:
            raise ConfigError(f"{owner} needs the parameter '{name}': {parameter.allowed}.")
        else:
            values[name] = parameter.default
    return values


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """Bound parameters as they are written: the undeclared ones beside the others."""
    return {key: value for key, value in values.items() if key != OTHERS} | values.get(OTHERS, {})


def check_parameters(component: object) -> None:
    """Refuse bad values in a component that was built directly, not through the registry."""
    cls: type = type(component)
    bind(cls, {name: getattr(component, name) for name in parameters_of(cls)}, cls.__name__)


def _convert(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        if type(None) in arguments and value in (None, "none", "None", "null"):
            return None
        for option in arguments:
            with contextlib.suppress(ValueError, TypeError):
                return _convert(value, option)
        raise ValueError(value)
    if isinstance(value, str) and value.startswith('"'):
        value = json.loads(value)
    if origin is Literal:
        return arguments[[write_value(choice) for choice in arguments].index(write_value(value))]
    if (container := origin or hint) in (list, tuple):
        item_type = arguments[0] if arguments else Any
        return container(_convert(item, item_type) for item in _items(value))
    if hint in _WORDS:
        return _convert_scalar(value, hint)
    if hint is type(None):
        raise ValueError(value)
    return json.loads(value) if isinstance(value, str) and value.startswith(("[", "{")) else value


def _guessed(value: Any) -> Any:
    """A value of no declared type: none, true, false, a number, or else text."""
    if not isinstance(value, str):
        return value
    if value.lower() in ("none", "null", "true", "false"):
        return _BOOLEANS.get(value.lower())
    if value.startswith('"'):
        return json.loads(value)
    for read in int, float:
        with contextlib.suppress(ValueError):
            return read(value)
    return value


def _items(value: Any) -> Any:
    if isinstance(value, str):
        return json.loads(value) if value.startswith("[") else value.split("x")
    return [value] if isinstance(value, numbers.Number) else value


def _convert_scalar(value: Any, hint: type) -> Any:
    if hint is bool:
        if str(value).lower() not in _BOOLEANS:
            raise ValueError(value)
        return _BOOLEANS[str(value).lower()]
    accepted = {int: (str, numbers.Integral), float: (str, numbers.Real), str: (str,)}[hint]
    if isinstance(value, bool) or not isinstance(value, accepted):
        raise TypeError(value)
    return hint(value)


def _describe(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(_describe(option) for option in arguments)
    if origin is Literal:
        return " or ".join(write_value(choice) for choice in arguments)
    if origin in (list, tuple) and arguments:
        return f"a list written AxB, each {_describe(arguments[0])}"
    return "none" if hint is type(None) else _WORDS.get(hint, "a JSON value")
