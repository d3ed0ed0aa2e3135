"""One-vs-rest linear classifiers for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        Component(
            name="linear",
            summary="One-vs-rest linear SVM or logistic regression, with sparse weights",
            target="textcat_linear.classifier:Linear",
        )
    ]
