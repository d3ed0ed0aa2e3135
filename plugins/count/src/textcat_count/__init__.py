"""Shares of codes with intervals, and coders' agreement. The public names load on first use."""

from typing import TYPE_CHECKING

import lazy_loader

from textcat_core import Component, hookimpl

if TYPE_CHECKING:
    from textcat_count.counting import count
    from textcat_count.drawing import draw
    from textcat_count.results import Change, Count, Counts

__all__ = ["Change", "Count", "Counts", "count", "draw"]
# Without its `__dir__`, which would hide the hooks from pluggy.
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "counting": ["count"],
        "drawing": ["draw"],
        "results": ["Change", "Count", "Counts"],
    },
)


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="count",
            summary="Give each code's share and number of rows, with an interval.",
            target="textcat_count.command:count",
        )
    ]


@hookimpl
def textcat_writers() -> list[Component]:
    return [
        Component(
            name="counts-html",
            summary="Counts with their intervals and example texts as one self-contained page",
            target="textcat_count.page:PageWriter",
            tags=("counts",),
            suffixes=(".html", ".htm"),
        )
    ]
