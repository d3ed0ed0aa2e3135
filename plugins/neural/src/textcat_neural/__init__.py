"""Neural networks and a neural combiner for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


def _record(name: str, summary: str) -> Component:
    target = f"textcat_neural.{name}:{name.upper()}"
    return Component(name=name, summary=summary, target=target, requires=("torch",))


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        _record("fdnn", "Feed-forward deep network over a bag of words"),
        _record("cnn", "Convolutional network with K × 1 kernels over word embeddings"),
    ]


@hookimpl
def textcat_combiners() -> list[Component]:
    return [_record("fnn", "Neural network trained on the members' held-out scores")]
