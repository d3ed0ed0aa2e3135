"""Moves coded rows to a new edition of a code list. The public names load on first use."""

from typing import TYPE_CHECKING

import lazy_loader

from textcat_core import Component, hookimpl

if TYPE_CHECKING:
    from textcat_recode.recoding import recode

__all__ = ["recode"]
# Without its `__dir__`, which would hide the hook from pluggy.
__getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"recoding": __all__})


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="recode",
            summary="Move coded rows to a new edition of the code list.",
            target="textcat_recode.command:recode",
        )
    ]
