"""What a check is, and how it words a fault."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textcat_core.plugin.discovery import describe_error
from textcat_core.testing.comparing import Fault
from textcat_core.testing.trials import Subject, Trial


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[Trial], None]
    advice: str
    applies: Callable[[Trial], bool]

    def fault(self, trial: Trial) -> str | None:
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


CHECKS: list[Check] = []
"""In the order of their definitions."""


def check(
    advice: str, applies: Callable[[Trial], bool] = lambda trial: True
) -> Callable[[Callable[[Trial], None]], Check]:
    """Make a function the check of the same name. `advice` follows any fault that it finds."""

    def add(run: Callable[[Trial], None]) -> Check:
        CHECKS.append(Check(run.__name__.replace("_", "-"), run, advice, applies))
        return CHECKS[-1]

    return add


def _place(error: BaseException, subject: Subject) -> str:
    """The last line of the component's own package that the error passed through."""
    packages = {base.__module__.partition(".")[0] for base in subject.cls.__mro__}
    places = [
        f" (in {frame.f_code.co_name}, {Path(frame.f_code.co_filename).name}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in packages
    ]
    return places[-1] if places else ""
