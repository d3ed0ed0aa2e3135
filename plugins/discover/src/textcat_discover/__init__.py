"""Finds the themes in texts that have no code list. The public names load on first use."""

from typing import TYPE_CHECKING

import lazy_loader

from textcat_core import Component, hookimpl

if TYPE_CHECKING:
    from textcat_discover.discovering import discover
    from textcat_discover.results import Discovery, Theme

__all__ = ["Discovery", "Theme", "discover"]
# Without its `__dir__`, which would hide the hooks from pluggy.
__getattr__, _, _ = lazy_loader.attach(
    __name__, submod_attrs={"discovering": ["discover"], "results": ["Discovery", "Theme"]}
)


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="discover",
            summary="Propose a code list for texts that have none.",
            target="textcat_discover.command:discover",
        )
    ]


@hookimpl
def textcat_writers() -> list[Component]:
    return [
        Component(
            name="themes-html",
            summary="Proposed themes with a map and examples as one self-contained page",
            target="textcat_discover.page:PageWriter",
            tags=("themes",),
            suffixes=(".html", ".htm"),
        )
    ]
