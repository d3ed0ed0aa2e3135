"""The one way to the plugin that decides which labels, and which documents, are the same.

contracts/provisional.py has the contract, and says what holds without such a plugin.
"""

from typing import TypeVar, cast

from textcat_core.errors import ConfigError
from textcat_core.plugin.registry import registry
from textcat_core.plugin.step import Step

T = TypeVar("T")


def has_reconciler() -> bool:
    return bool(registry.entries("reconciler"))


def reconcile(method: str, *args: object, default: T | None = None) -> T:
    """The reconciler's result. If none is installed, `default`; or an error, if there is none."""
    if has_reconciler():
        reconciler = Step.create("reconciler", registry.default("reconciler"))
        return cast(T, reconciler.call(method, *args))
    if default is None:
        raise ConfigError(f"To {method} documents, install textcat-formats.{registry.faults()}")
    return default
