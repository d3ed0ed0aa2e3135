"""The `auto` preset: one recipe, adapted to a corpus's sizes and text length."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Members = list[dict[str, Any]]

DOCUMENTS_TO_COMBINE = {"texts": 30, "features": 100}
"""Ready features give every member the same view, so combining pays later."""
DOCUMENTS_FOR_TREES = 300
"""With fewer, trees fit the noise in the held-out scores, and the blend alone does better."""
LONG_TEXT = 50
"""Median words above which word pairs stop paying for their time."""

# Neighbours come from knn, so the SVMs need not keep their training rows to explain.
_SVM = "linear:examples=false"
_NEIGHBOURS = "knn:power=2", "knn:score=best"
_TITLE = "title-match:score=share"


@dataclass(kw_only=True)
class Auto:
    def config(self, statistics: Mapping[str, Any], lang: str | None) -> dict[str, Any]:
        few = statistics["documents"] < DOCUMENTS_TO_COMBINE[statistics["input"]]
        lemmas = [f"lemma:lang={lang}"] if lang else []
        if statistics["input"] == "features":
            members = [{"clf": clf} for clf in (["linear"] if few else [_SVM, *_NEIGHBOURS])]
        elif few:
            members = _view(lemmas, "tfidf", "linear")
        elif statistics["median_words"] > LONG_TEXT:
            members = _for_long_texts(lemmas, headlines=statistics["multiline_share"] > 0.5)
        else:
            members = _for_short_texts(lemmas)
        if few:
            return {"members": members}
        trees = statistics["documents"] >= DOCUMENTS_FOR_TREES
        return {
            "members": members,
            "combiner": "rank" if trees else "rank:trees=0",
            "inner_folds": 4,
        }


def _for_short_texts(lemmas: list[str]) -> Members:
    return [
        *_view(lemmas, "tfidf:ngrams=1x2", _SVM, _TITLE),
        # Without idf, common words such as "repair of" or "without" keep their say.
        *_view(lemmas, "tfidf:ngrams=1x2,idf=none", f"{_SVM},c=10"),
        *_view([], "tfidf:analyzer=char", _SVM, *_NEIGHBOURS, _TITLE),
    ]


def _for_long_texts(lemmas: list[str], *, headlines: bool) -> Members:
    members = [
        *_view(lemmas, "tfidf:first-line=0.5" if headlines else "tfidf", _SVM),
        *_view(lemmas, "tfidf", *_NEIGHBOURS, _TITLE),
        *_view([], "tfidf:analyzer=char,ngrams=4x4", _SVM),
    ]
    if headlines:
        members += _view([], "tfidf:analyzer=char,first-line-only=true", _TITLE)
    return members


def _view(pre: list[str], rep: str, *classifiers: str) -> Members:
    return [{"pre": pre, "rep": rep, "clf": clf, "titles": True} for clf in classifiers]
