"""From classifiers and combiners to the named pipelines that a comparison runs."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from textcat_core import Config, ConfigError, Pipeline, registry

DEFAULT_COMBINER = "average"
MOST_METHODS = 300

Given = str | Pipeline | Config
Methods = Sequence[Given] | Mapping[str, Given]
Make = Callable[..., Pipeline]
"""A pipeline from the shared model options, some of which are replaced."""


@dataclass(frozen=True)
class Method:
    name: str
    short_name: str
    """A number, or for a combination its combiner and numbers: `average(1+3)`."""
    pipeline: Pipeline


def list_methods(
    methods: Methods, combiners: Sequence[str], subsets: bool, make: Make
) -> list[Method]:
    """The methods as given, and then their combinations."""
    given = _named(methods)
    if len(given) < 2:
        raise ConfigError("A comparison needs two methods or more: give --clf for each.")
    listed = [
        Method(name, str(number), _pipeline(method, make))
        for number, (name, method) in enumerate(given.items(), 1)
    ]
    if subsets and not combiners:
        combiners = [DEFAULT_COMBINER]
    if combiners and not all(isinstance(method, str) for method in given.values()):
        raise ConfigError("Only methods written as text (a spec, preset or .toml) can be combined.")
    names = list(given)
    for combiner in dict.fromkeys(combiners):
        for size in _sizes(combiner, len(names), subsets):
            for chosen in itertools.combinations(range(len(names)), size):
                if len(listed) == MOST_METHODS:
                    raise ConfigError(
                        f"That makes more than {MOST_METHODS} methods: "
                        "give fewer --clf or --combiner, or leave --subsets out."
                    )
                listed.append(
                    Method(
                        f"{combiner}({' + '.join(names[at] for at in chosen)})",
                        f"{combiner}({'+'.join(str(at + 1) for at in chosen)})",
                        make(clf=[given[names[at]] for at in chosen], combiner=combiner),
                    )
                )
    return listed


def _named(methods: Methods) -> dict[str, Given]:
    if isinstance(methods, Mapping):
        return dict(methods)
    named: dict[str, Given] = {}
    seen: Counter[str] = Counter()
    for number, method in enumerate([methods] if isinstance(methods, Given) else methods, 1):
        name = method if isinstance(method, str) else f"method {number}"
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = method
    return named


def _pipeline(method: Given, make: Make) -> Pipeline:
    if isinstance(method, Pipeline):
        return method
    return make(config=method) if isinstance(method, Config) else make(clf=method, combiner=None)


def _sizes(combiner: str, count: int, subsets: bool) -> range:
    least = max(2, getattr(registry.create("combiner", combiner), "min_members", 1))
    if count < least:
        raise ConfigError(f"The combiner '{combiner}' needs {least} members or more: add --clf.")
    return range(least if subsets else count, count + 1)
