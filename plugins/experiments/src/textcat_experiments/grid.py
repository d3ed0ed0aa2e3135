"""A grid of parameter values, and the config at each of its points."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from textcat_core import Config, ConfigError, Spec, registry

MOST_POINTS = 1000

_KINDS = {
    "pre": "preprocessor",
    "rep": "representation",
    "clf": "classifier",
    "combiner": "combiner",
    "decision": "decision",
}
_OTHERS = "other_parameters"
_KEY = re.compile(r"(?:(pre|rep|clf)([1-9]\d*)?|(combiner|decision))\.([\w-]+)")
_VALUE = re.compile(r'(?:"(?:\\.|[^"\\])*"|\[.*?\](?=,|$)|\{.*?\}(?=,|$)|[^,])+')

Grid = Mapping[str, Iterable[Any]]


def parse_grid(texts: Sequence[str]) -> dict[str, list[str]]:
    """From the command line's `clf.k=1,10,100`."""
    grid = {}
    for text in texts:
        key, _, values = text.partition("=")
        if (key := key.strip()) in grid:
            raise ConfigError(f"--grid names {key} twice: list its values once, with commas.")
        grid[key] = [value.strip() for value in _VALUE.findall(values) if value.strip()]
        Axis.of(key, grid[key])  # a slip here should not wait for the data
    return grid


@dataclass(frozen=True)
class Axis:
    """One parameter, of every step of a kind that has it, or of one member's."""

    key: str
    step: str
    member: int | None
    parameter: str
    values: list[Any]

    @classmethod
    def of(cls, key: str, values: Iterable[Any]) -> Self:
        if not (match := _KEY.fullmatch(key)):
            raise ConfigError(
                f"Cannot read '{key}' in the grid: write STEP.PARAMETER, as in clf.k=1,10,100. "
                f"STEP is one of {', '.join(_KINDS)}; clf2 is the second member's classifier."
            )
        if isinstance(values, str) or not isinstance(values, Iterable):
            values = [values]
        if not (values := list(values)):
            raise ConfigError(f"The grid has no values for {key}: write {key}=A,B,C.")
        member = int(match[2]) if match[2] else None
        return cls(key, match[1] or match[3], member, match[4].replace("-", "_"), values)

    def targets(self, config: Config) -> dict[tuple[int, int], str]:
        """The specs that have the parameter, by (member, place among its steps of this kind)."""
        specs = self._specs(config)
        if not specs:
            raise ConfigError(f"Cannot tune {self.key}: there is no {_KINDS[self.step]} there.")
        parsed = {at: Spec.parse(spec) for at, spec in specs.items()}
        found = {at: specs[at] for at, spec in parsed.items() if self.parameter in spec.parameters}
        found = found or {at: specs[at] for at, spec in parsed.items() if self._takes_any(spec)}
        if not found:
            offers = {s.name: ", ".join(s.parameters).replace("_", "-") for s in parsed.values()}
            has = "; ".join(f"{name} has {known or 'none'}" for name, known in offers.items())
            raise ConfigError(f"Cannot tune {self.key}: there is no such parameter ({has}).")
        return found

    def checked(self, config: Config) -> Self:
        """With the values typed as the component takes them, and each of them once."""
        first, *_ = self.targets(config).values()
        values = []
        for given in self.values:
            component = registry.create(_KINDS[self.step], self._set(first, given))
            others, name = getattr(component, _OTHERS, {}), self.parameter
            value = others[name] if name in others else getattr(component, name)
            if value not in values:
                values.append(value)
        return dataclasses.replace(self, values=values)

    def apply(self, config: Config, value: Any) -> Config:
        settings = config.to_dict()
        for (member, place), spec in self.targets(config).items():
            if self.step in ("combiner", "decision"):
                settings[self.step] = self._set(spec, value)
            elif self.step == "pre":
                settings["members"][member]["pre"][place] = self._set(spec, value)
            else:
                settings["members"][member][self.step] = self._set(spec, value)
        return Config.from_dict(settings)

    def _takes_any(self, spec: Spec) -> bool:
        return hasattr(registry.create(_KINDS[self.step], str(spec)), _OTHERS)

    def _specs(self, config: Config) -> dict[tuple[int, int], str]:
        if self.step in ("combiner", "decision"):
            return {(0, 0): spec} if (spec := getattr(config, self.step)) else {}
        if self.member and self.member > len(config.members):
            raise ConfigError(
                f"Cannot tune {self.key}: the pipeline has {len(config.members)} member(s)."
            )
        return {
            (number, place): spec
            for number, member in enumerate(config.members)
            if self.member in (None, number + 1)
            for place, spec in enumerate(
                member.pre if self.step == "pre" else [getattr(member, self.step)]
            )
            if spec
        }

    def _set(self, spec: str, value: Any) -> str:
        parsed = Spec.parse(spec)
        value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers
        return str(Spec(parsed.name, parsed.parameters | {self.parameter: value}))


def expand(grid: Grid, base: Config) -> list[tuple[dict[str, Any], Config]]:
    """Every combination of the values with its config, the last parameter changing fastest."""
    axes = [Axis.of(key, values).checked(base) for key, values in grid.items()]
    if not axes:
        raise ConfigError("The grid is empty: name a parameter, as in --grid clf.k=1,10,100.")
    for one, other in itertools.combinations(axes, 2):
        same = (one.step, one.parameter) == (other.step, other.parameter)
        if same and one.targets(base).keys() & other.targets(base).keys():
            raise ConfigError(f"{one.key} and {other.key} set the same parameter: keep one.")
    if (size := math.prod(len(axis.values) for axis in axes)) > MOST_POINTS:
        raise ConfigError(f"The grid has {size:,} points; the limit is {MOST_POINTS:,}.")
    points = []
    for values in itertools.product(*(axis.values for axis in axes)):
        config = base
        for axis, value in zip(axes, values, strict=True):
            config = axis.apply(config, value)
        points.append((dict(zip(grid, values, strict=True)), config))
    return points


def written(value: Any) -> str:
    """A value as a spec writes it."""
    return str(Spec("", {"v": value})).partition("=")[2]
