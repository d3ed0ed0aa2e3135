"""The contracts as checks that any component can be put through. They need no test framework.

They use a small seeded corpus, in each form that a classifier's `inputs` names. Two numbers count
as the same within 0.0001, absolute plus relative, which allows for BLAS and torch.

| check | holds when |
|---|---|
| `parameters` | They are dataclass fields, within bounds, and survive JSON and the written form. |
| `declarations` | The class has the methods and attributes of its kind. |
| `output` | Its type, shape and range are right. |
| `batch-invariance` | A document's result does not depend on the others in its batch. |
| `order-invariance` | A document's result does not depend on its position. |
| `same-seed`, `thread-count` | A second call, a second run and a run on two threads agree. |
| `concurrent-calls` | Calls from several threads give what they give alone. |
| `refit` | Fitting again forgets the earlier fit. |
| `input-unchanged`, `read-only-input` | Nothing writes to its input. |
| `optional-context` | It works without a context, or raises `ConfigError` or `DataError`. |
| `empty-documents` | A document may lack words or labels, and an empty text has no features. |
| `label-without-example` | An empty column of `Y` gives valid output. |
| `state-round-trip` | The output is the same after the state has been through a model file. |
| `line-breaks` | A preprocessor keeps them. |
| `feature-names` | A representation names every feature. |
| `fit-transform` | `fit_transform` agrees with `fit` followed by `transform`. |
| `top-scores` | `top_scores` gives the best of what `scores` gives. |
| `explain` | An explanation has the right shape, and names only rows that have the label. |
| `direction` | A metric rates a perfect prediction no worse than its opposite. |
| `per-document` | A metric is the mean of its values per document. |
"""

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
