"""From a name and parameters to an estimator. A name is looked up in a list, and never imported."""

import difflib
import functools
import inspect
import json
import re
from collections.abc import Mapping
from typing import Any

from sklearn.utils import all_estimators

from textcat_core import ConfigError

_NUMBERS = re.compile(r"[\d.]+(x[\d.]+)+")


@functools.cache
def classifiers() -> dict[str, type]:
    """The classifiers that work alone, but for those that hold documents × documents."""
    return {
        name: cls
        for name, cls in all_estimators(type_filter="classifier")
        if not cls.__module__.startswith(("sklearn.semi_supervised", "sklearn.gaussian_process"))
        and all(p.default is not p.empty for p in inspect.signature(cls).parameters.values())
    }


def build(name: str, parameters: Mapping[str, Any]) -> Any:
    if name not in classifiers():
        raise ConfigError(
            f"scikit-learn has no classifier '{name}' that textcat can use. "
            + _choices(name, list(classifiers()))
        )
    estimator = classifiers()[name]()
    known = [key for key in estimator.get_params(deep=False) if key != "estimator"]
    for key in parameters.keys() - known:
        written = [each.replace("_", "-") for each in known]
        wrong = key.replace("_", "-")
        raise ConfigError(f"{name} has no parameter '{wrong}'. {_choices(wrong, written)}")
    values = {key: _typed(key, value) for key, value in parameters.items()}
    # A search tree is of no use on text features, and could not be checked when it is loaded.
    if name.endswith("NeighborsClassifier") and values.setdefault("algorithm", "brute") != "brute":
        raise ConfigError(f"{name} can only be saved with algorithm=brute.")
    return estimator.set_params(**values)


def _typed(key: str, value: Any) -> Any:
    """Lists and dicts from their written forms. JSON cannot spell the keys of a `class_weight`."""
    if not isinstance(value, str):
        return value
    try:
        if _NUMBERS.fullmatch(value):
            return [json.loads(number) for number in value.split("x")]
        if value.startswith("{"):
            return {int(k) if k.isdigit() else k: v for k, v in json.loads(value).items()}
        return json.loads(value) if value.startswith("[") else value
    except ValueError as error:
        raise ConfigError(f"Cannot read {key}={value}: write AxB, or JSON. {error}") from None


def _choices(wrong: str, valid: list[str]) -> str:
    by_lower = {name.lower(): name for name in valid}
    near = difflib.get_close_matches(wrong.lower(), by_lower, n=1)
    return (f"Did you mean {by_lower[near[0]]}? " if near else "") + f"Choices: {', '.join(valid)}."
