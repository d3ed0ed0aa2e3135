"""The `auto` preset: one recipe, adapted to a corpus's sizes and text length."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textcat_core import note
from textcat_ensemble.spread import Spread

Members = list[dict[str, Any]]

DOCUMENTS_TO_COMBINE = {"texts": 30, "features": 100}
"""Ready features give every member the same view, so combining pays later."""
DOCUMENTS_FOR_TREES = 300
"""With fewer, trees fit the noise in the held-out scores, and the blend alone does better."""
DOCUMENTS_TO_OUTGROW_TITLES = 1000
DOCUMENTS_TO_TUNE = 10
"""With fewer, a threshold is luck, and the title matches give their best label alone."""
CELLS_FOR_RETRIEVAL = 100_000_000
"""Training rows × labels from which SVMs against all rows take too long."""
LONG_TEXT = 50
"""Median words above which word pairs stop paying for their time."""

# Neighbours come from knn, so the SVMs need not keep their training rows to explain.
_SVM = "linear:examples=false"
_HARD_SVM = f"{_SVM},negatives=hard"
_NEIGHBOURS = "knn:power=2", "knn:score=best"
_TITLE = "title-match:score=share"
_PREFIXES = "tfidf:analyzer=prefix"


@dataclass(kw_only=True)
class Auto:
    def config(self, statistics: Mapping[str, Any], lang: str | None) -> dict[str, Any]:
        documents = statistics["documents"]
        few = documents < DOCUMENTS_TO_COMBINE[statistics["input"]]
        trees = documents >= DOCUMENTS_FOR_TREES
        lemmas = [f"lemma:lang={lang}"] if lang else []
        needs_titles = _needs_titles(statistics)
        if needs_titles and (few or _titles_lead(statistics)):
            return _led_by_titles(statistics, lemmas)
        svm = _HARD_SVM if _has_many_labels(statistics) else _SVM
        if statistics["input"] == "features":
            members = [{"clf": clf} for clf in (["linear"] if few else [svm, *_NEIGHBOURS])]
        elif few:
            # So few documents give idf no chance to discount prepositions.
            members = _view(["lemma-pt"] if lang == "pt" else lemmas, "tfidf", "linear")
        elif statistics["median_words"] > LONG_TEXT:
            recipe = _for_many_labels if _has_many_labels(statistics) else _for_long_texts
            members = recipe(lemmas, headlines=statistics["multiline_share"] > 0.5)
        else:
            members = _for_short_texts(lemmas, svm)
        if few:
            return {"members": members}
        return {
            "members": members + (_title_matches(lemmas) if needs_titles else []),
            "combiner": "rank" if trees else "rank:trees=0",
            "inner_folds": 4,
        }


def _needs_titles(statistics: Mapping[str, Any]) -> bool:
    """Whether most labels have titles, and the documents are few or leave many labels out."""
    documents, titled = statistics["documents"], statistics["titled_labels"]
    if statistics["input"] != "texts" or 2 * titled < max(1, statistics["labels"]):
        return False
    enough = max(DOCUMENTS_TO_OUTGROW_TITLES, 0 if statistics.get("shortlist") else 2 * titled)
    return bool(
        documents < DOCUMENTS_FOR_TREES or (documents < enough and Spread.of(statistics).has_gaps)
    )


def _titles_lead(statistics: Mapping[str, Any]) -> bool:
    """SVMs learn which labels are common. That misleads, or adds nothing, on these samples."""
    spread = Spread.of(statistics)
    if spread.is_lopsided:
        note(
            f"The documents crowd into {spread.used:,} of the table's {spread.labels:,} labels, so "
            "auto relies on the titles. Documents drawn at random teach it more."
        )
    return spread.is_lopsided or spread.is_thin


def _led_by_titles(statistics: Mapping[str, Any], lemmas: list[str]) -> dict[str, Any]:
    """Members that all keep their documents, and that favour no label for being frequent."""
    # The high power silences all but near copies, so that a corrected text stays corrected.
    members = _title_matches(lemmas) + _view(lemmas, _PREFIXES, "knn:score=best,power=4")
    average = f"average:weights=3x2x{6 if statistics['parents'] else 3}x1.5x2"
    labels = statistics["labels_per_document"]
    if statistics["documents"] < DOCUMENTS_TO_TUNE or 0.9 <= labels <= 1.1:
        return {"members": members, "combiner": average, "decision": "top:k=1"}
    return {
        "members": members,
        # The more subjects a text has, the lower its cosines: the blend corrects for that.
        "combiner": "rank:trees=0" if labels >= 2 else average,
        "decision": "tuned:keep-top=true" if labels > 1 else "tuned",
        "inner_folds": 4,
    }


def _title_matches(lemmas: list[str]) -> Members:
    match = "title-match:examples=2"
    with_parents = [
        *_view(lemmas, "tfidf:analyzer=char,ngrams=3x4", match),
        *_view(lemmas, "tfidf:ngrams=1x2", match),
    ]
    return [
        *(member | {"parents": True} for member in with_parents),
        *_view(lemmas, _PREFIXES, f"{match},relatives=0.5", "title-match:score=coverage"),
    ]


def _for_short_texts(lemmas: list[str], svm: str) -> Members:
    return [
        *_view(lemmas, "tfidf:ngrams=1x2", svm, _TITLE),
        # Without idf, common words such as "repair of" or "without" keep their say.
        *_view(lemmas, "tfidf:ngrams=1x2,idf=none", f"{svm},c=10"),
        *_view([], "tfidf:analyzer=char", svm, *_NEIGHBOURS, _TITLE),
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


def _has_many_labels(statistics: Mapping[str, Any]) -> bool:
    labels = max(statistics["labels"], statistics["titled_labels"])
    rows = statistics["documents"] + labels
    return bool(statistics.get("shortlist") and rows * labels > CELLS_FOR_RETRIEVAL)


def _for_many_labels(lemmas: list[str], *, headlines: bool) -> Members:
    """For long texts: members whose cost follows documents × candidates."""
    characters, common = "tfidf:analyzer=char,ngrams=5x5", "min-df=2,max-df=0.03"
    words = f"tfidf:{common}" + ",first-line=0.6" * headlines
    matches = _view(lemmas, "tfidf", _TITLE) + _view([], characters, _TITLE, "title-match")
    members = _view(lemmas, words, "knn:k=30,power=3")
    if headlines:
        characters += ",first-line=0.6,first-line-chars=0.4"
        headline = "tfidf:analyzer=char,ngrams=4x4,first-line-only=true"
        matches += _view([], headline, _TITLE, "title-match", "title-match:score=coverage")
    else:
        members += _view(lemmas, words, _HARD_SVM)
    svm = _view([], f"{characters},{common}", _HARD_SVM)
    return svm + members + [member | {"documents": False} for member in matches]


def _view(pre: list[str], rep: str, *classifiers: str) -> Members:
    return [{"pre": pre, "rep": rep, "clf": clf, "titles": True} for clf in classifiers]
