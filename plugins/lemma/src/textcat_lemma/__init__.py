"""Lemmatizers for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []

_LEMMATIZERS = [
    ("lemma-pt", "Portuguese dictionary forms, without prepositions", "Portuguese"),
    ("lemma-cs", "Czech dictionary forms", "Czech"),
    ("lemma", "Dictionary forms in any language that simplemma has", "AnyLanguage"),
]


@hookimpl
def textcat_preprocessors() -> list[Component]:
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_lemma.preprocessors:{target}",
            requires=("simplemma",),
            libraries=("simplemma",),
        )
        for name, summary, target in _LEMMATIZERS
    ]
