"""The component under test, and what a check is."""

import copy
import dataclasses
import functools
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from textcat_core.plugin.discovery import describe_error
from textcat_core.plugin.parameters import parameters_of
from textcat_core.plugin.step import Step

if TYPE_CHECKING:
    from textcat_core.testing.trials import Trial


class Fault(Exception):
    """What a check saw. The check's advice follows it."""


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Fault(otherwise)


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


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[["Trial"], None]
    advice: str
    applies: Callable[["Trial"], bool] = lambda trial: True

    def fault(self, trial: "Trial") -> str | None:
        try:
            self.run(trial)
        except Fault as fault:
            seen = str(fault)
        except (Exception, SystemExit) as error:
            seen = f"it raised {describe_error(error).rstrip('.')}{_place(error, trial.subject)}"
        else:
            return None
        where = f"on {trial.form} input, " if trial.form else ""
        return f"{where}{seen}. {self.advice}"


def _place(error: BaseException, subject: Subject) -> str:
    """The last line of the component's own package that the error passed through."""
    packages = {base.__module__.partition(".")[0] for base in subject.cls.__mro__}
    places = [
        f" (in {frame.f_code.co_name}, {Path(frame.f_code.co_filename).name}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in packages
    ]
    return places[-1] if places else ""
