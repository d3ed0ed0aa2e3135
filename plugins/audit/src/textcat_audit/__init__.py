"""Finds the documents whose labels look wrong. The public names load on first use."""

import importlib
from typing import TYPE_CHECKING, Any

from textcat_core import Component, hookimpl

if TYPE_CHECKING:
    from textcat_audit.auditing import Audit, audit

__all__ = ["Audit", "audit"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.auditing"), name)


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="audit",
            summary="List the documents whose labels look wrong, likeliest first.",
            target="textcat_audit.command:audit",
        )
    ]
