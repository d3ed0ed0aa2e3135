"""scikit-learn's classifiers for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        Component(
            name="sklearn",
            summary="One of scikit-learn's classifiers: sklearn:estimator=LinearSVC,C=0.5",
            target="textcat_sklearn.classifier:Sklearn",
            requires=("sklearn", "skops"),
            install="pip install scikit-learn skops",
            libraries=("scikit-learn",),
        )
    ]
