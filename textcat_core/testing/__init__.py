"""The contracts as checks that any component can be put through. They need no test framework."""

from typing import Any

from textcat_core.errors import ConfigError
from textcat_core.testing import general, special  # noqa: F401 (they fill CHECKS)
from textcat_core.testing.check import CHECKS
from textcat_core.testing.trials import TRIALS, Subject

__all__ = ["KINDS", "check_component", "run_checks"]

KINDS = tuple(TRIALS)
"""The kinds of component that there are checks for."""


def run_checks(kind: str, component: Any) -> dict[str, str | None]:
    """Each check's fault, or None where it passed.

    `component` is a written form such as `"knn:k=5"`, a class, or an instance, of which only
    the parameters are used. A fault in the parameters, the declarations or the output ends the
    run, since every later check would only repeat it.
    """
    if kind not in KINDS:
        raise ConfigError(f"There are contract checks only for: {', '.join(KINDS)}; not '{kind}'.")
    subject = Subject.of(component, kind)
    faults: dict[str, str | None] = {}
    for gate in general.parameters, general.declarations:
        faults[gate.name] = gate.fault(TRIALS[kind](subject))
        if faults[gate.name]:
            return faults
    trials = TRIALS[kind].every(subject)
    for check in CHECKS:
        if check.name not in faults and check.applies(trials[0]):
            faults[check.name] = next(filter(None, map(check.fault, trials)), None)
        if faults.get(general.output.name):
            break
    return faults


def check_component(kind: str, component: Any) -> None:
    """Raise an `AssertionError` that lists every failed check; for use in a test."""
    __tracebackhide__ = True
    lines = [f"- {name}: {fault}" for name, fault in run_checks(kind, component).items() if fault]
    if lines:
        name = getattr(component, "__name__", component)
        raise AssertionError("\n".join([f"The {kind} {name} breaks its contract.", *lines]))
