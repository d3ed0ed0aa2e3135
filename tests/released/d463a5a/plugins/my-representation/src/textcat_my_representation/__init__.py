"""The plugin's hooks. Every textcat command imports this module, so keep heavy imports out."""

from textcat_core import Component, hookimpl


@hookimpl
def textcat_representations() -> list[Component]:
    return [
        Component(
            name="my-representation",
            summary="Word counts scaled to unit length",
            target="textcat_my_representation.representation:MyRepresentationRepresentation",
            api=1,
        )
    ]
