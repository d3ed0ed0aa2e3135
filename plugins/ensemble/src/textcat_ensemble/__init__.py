"""Combiners, and the preset `auto`."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_combiners() -> list[Component]:
    return [
        Component(
            name="average",
            summary="The mean of the members' scores",
            target="textcat_ensemble.voting:Average",
        ),
        Component(
            name="majority",
            summary="The share of members that give the label, each by its own tuned threshold",
            target="textcat_ensemble.voting:Majority",
        ),
    ]
