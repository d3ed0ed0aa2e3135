"""The plugin's hooks. Every textcat command imports this module, so keep heavy imports out."""

from textcat_core import Component, hookimpl


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        Component(
            name="my-classifier",
            summary="Cosine similarity to each label's centroid",
            target="textcat_my_classifier.classifier:MyClassifierClassifier",
            api=1,
        )
    ]
