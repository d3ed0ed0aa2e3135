"""Finds the documents whose labels look wrong. The public names load on first use."""

from typing import TYPE_CHECKING

import lazy_loader

from textcat_core import Component, hookimpl

if TYPE_CHECKING:
    from textcat_audit.auditing import Audit, audit

__all__ = ["Audit", "audit"]
# Without its `__dir__`, which would hide the hook from pluggy.
__getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"auditing": __all__})


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="audit",
            summary="List the documents whose labels look wrong, likeliest first.",
            target="textcat_audit.command:audit",
        )
    ]
