"""The `auto` preset: one recipe, adapted to a corpus's sizes and text length."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

FEW_DOCUMENTS = 200
LONG_TEXT = 50


@dataclass(kw_only=True)
class Auto:
    def config(self, statistics: Mapping[str, Any], lang: str | None) -> dict[str, Any]:
        if statistics["input"] == "features":
            members = [{"clf": "linear"}, {"clf": "knn:power=2"}, {"clf": "knn:score=best"}]
        else:
            pre = [f"lemma:lang={lang}"] if lang else []
            words = {"pre": pre, "rep": "tfidf", "titles": True}
            second = {"rep": "tfidf:analyzer=char", "titles": True}
            if statistics["median_words"] > LONG_TEXT:
                second = words | {"rep": "tfidf:first-line=0.5"}
            others = ["knn:power=2", "knn:score=best", "title-match", "title-match:score=share"]
            members = [words | {"clf": "linear"}, second | {"clf": "linear:examples=false"}]
            members += [words | {"clf": clf} for clf in others]
        if statistics["documents"] < FEW_DOCUMENTS:
            return {"members": members[:1], "inner_folds": 5}
        return {"members": members, "combiner": "rank", "inner_folds": 4}
