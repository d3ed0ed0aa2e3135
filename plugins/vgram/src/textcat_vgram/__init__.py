"""VG-RAM weightless neural networks for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        Component(
            name="vgram",
            summary="VG-RAM weightless neural network: each neuron votes for one label",
            target="textcat_vgram.classifiers:VGRAM",
        ),
        Component(
            name="vgram-cor",
            summary="Data-correlated VG-RAM: each neuron votes for a document's whole label set",
            target="textcat_vgram.classifiers:VGRAMCor",
        ),
    ]
