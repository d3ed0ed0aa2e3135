"""Combiners, the preset `auto`, and the member that learns from uncoded texts."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        Component(
            name="self-taught",
            summary="What --uncoded adds: kernel ridge that labels clusters of uncoded texts",
            target="textcat_ensemble.self_taught:SelfTaught",
            roles=("uncoded",),
        )
    ]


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
        Component(
            name="mix",
            summary="A weighted mean of the first member and another combiner of the others",
            target="textcat_ensemble.mix:Mix",
            roles=("uncoded",),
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
