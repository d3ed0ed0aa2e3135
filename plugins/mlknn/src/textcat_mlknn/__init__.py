"""Nearest-neighbour classifiers for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        Component(
            name="mlknn",
            summary="ML-kNN: each label's posterior, given how many Euclidean neighbours have it",
            target="textcat_mlknn.mlknn:MLkNN",
        ),
        Component(
            name="knn",
            summary="Cosine nearest neighbours: their weighted votes, or the best similarity",
            target="textcat_mlknn.knn:KNN",
        ),
        Component(
            name="title-match",
            summary="How well the text matches each label's title",
            target="textcat_mlknn.title_match:TitleMatch",
        ),
    ]
