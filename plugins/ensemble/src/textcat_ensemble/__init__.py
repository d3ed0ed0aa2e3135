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
            roles=("default",),
        ),
        Component(
            name="majority",
            summary="The share of members that give the label, each by its own tuned threshold",
            target="textcat_ensemble.voting:Majority",
        ),
        Component(
            name="rank",
            summary="Boosted trees that turn the members' scores into each label's probability",
            target="textcat_ensemble.rank:Rank",
        ),
    ]


@hookimpl
def textcat_presets() -> list[Component]:
    return [
        Component(
            name="auto",
            summary="The most accurate recipe here: SVMs, neighbours and titles, combined by rank",
            target="textcat_ensemble.auto:Auto",
            roles=("default",),
        )
    ]
