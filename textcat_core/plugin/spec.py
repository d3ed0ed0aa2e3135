"""The written form of a component: `name` or `name:key=value,key=value`."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from textcat_core.errors import ConfigError

# A comma separates, except inside double quotes, brackets or braces.
_ITEM = re.compile(r'(?:"(?:\\.|[^"\\])*"|\[.*?\](?=,|$)|\{.*?\}(?=,|$)|[^,])+')
_PLAIN = re.compile(r"[\w.+\-/]+")


def split_commas(text: str) -> list[str]:
    return [item.strip() for item in _ITEM.findall(text) if item.strip()]


@dataclass(frozen=True)
class Spec:
    """A component's name and parameters. Parsed values stay text until a type is known."""

    name: str
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Self:
        if not isinstance(text, str):
            raise ConfigError(
                f"A component is written as text, name:key=value, not {text!r}. "
                "Give a class of your own a name with registry.register."
            )
        head, _, tail = text.partition(":")
        name, at, k = head.strip().partition("@")
        parameters = {"k": k} if at else {}
        for item in split_commas(tail):
            key, equals, value = item.partition("=")
            key = key.strip().replace("-", "_")
            if not equals or not key:
                raise ConfigError(f"Cannot read '{item}' in '{text}': write key=value.")
            if key in parameters:
                raise ConfigError(f"Parameter '{key}' is given twice in '{text}'.")
            parameters[key] = value.strip()
        return cls(name, parameters)

    @classmethod
    def of(cls, name: str, values: Mapping[str, Any]) -> Self:
        """The spec of typed values, which reads back as exactly those."""
        return cls(name, write_values(values))

    def __str__(self) -> str:
        pairs = (
            f"{key.replace('_', '-')}={value if isinstance(value, str) else write_value(value)}"
            for key, value in self.parameters.items()
        )
        return f"{self.name}:{','.join(pairs)}" if self.parameters else self.name


def write_values(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: write_value(value) for key, value in values.items()}


def write_value(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    if isinstance(value, list | tuple) and value and all(type(v) in (int, float) for v in value):
        return "x".join(map(str, value))
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
