"""Text representations for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_representations() -> list[Component]:
    return [
        Component(
            name="tfidf",
            summary="L2-normalised TF-IDF of word or character n-grams",
            target="textcat_text.tfidf:Tfidf",
            roles=("default",),
        ),
        Component(
            name="bow",
            summary="Which of the most frequent words a text contains",
            target="textcat_text.dictionary:BagOfWords",
        ),
        Component(
            name="sequence",
            summary="Word ids in text order, cut or padded to one length",
            target="textcat_text.dictionary:WordSequence",
        ),
    ]
