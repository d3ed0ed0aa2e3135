"""The component under test."""

import copy
import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from textcat_core.plugin.parameters import parameters_of
from textcat_core.plugin.step import Step


@dataclass(frozen=True)
class Subject:
    cls: type
    make: Callable[[], Any]
    """A new component that is not fitted."""

    @classmethod
    def of(cls, component: Any, kind: str) -> Self:
        if isinstance(component, str):
            step = Step.create(kind, component)
            return cls(step.entry.load(), lambda: step.fresh().component)
        if isinstance(component, type):
            return cls(component, component)
        own: type = type(component)
        if dataclasses.is_dataclass(component):
            values = {name: getattr(component, name) for name in parameters_of(own)}
            return cls(own, functools.partial(own, **values))
        return cls(own, functools.partial(copy.deepcopy, component))

    def has(self, method: str) -> bool:
        return method in dir(self.cls) and callable(getattr(self.cls, method))

    def declares(self, name: str, default: Any = None) -> Any:
        return getattr(self.make(), name, default)
