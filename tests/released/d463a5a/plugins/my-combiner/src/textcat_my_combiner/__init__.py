"""The plugin's hooks. Every textcat command imports this module, so keep heavy imports out."""

from textcat_core import Component, hookimpl


@hookimpl
def textcat_combiners() -> list[Component]:
    return [
        Component(
            name="my-combiner",
            summary="The power mean of the members' scores",
            target="textcat_my_combiner.combiner:MyCombinerCombiner",
            api=1,
        )
    ]
