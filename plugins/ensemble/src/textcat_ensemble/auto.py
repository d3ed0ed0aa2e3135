"""The `auto` preset: it chooses a recipe from a corpus's sizes and text length."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textcat_core import note
from textcat_ensemble import recipes
from textcat_ensemble.label_coverage import LabelCoverage
from textcat_ensemble.recipes import Recipe

Statistics = Mapping[str, Any]

DOCUMENTS_TO_COMBINE = {"texts": 30, "features": 100}
"""Ready features give every member the same input, so combining pays later."""
DOCUMENTS_FOR_TREES = 300
"""With fewer, trees fit the noise in the held-out scores, and the blend alone does better."""
DOCUMENTS_TO_OUTGROW_TITLES = 1000
DOCUMENTS_TO_TUNE = 10
"""With fewer, a threshold is luck, and the title matches give their best label alone."""
PHRASES_FOR_SVMS = 1000
"""An index of so many phrases, and two a label, teaches SVMs more than the title matches."""
CELLS_FOR_RETRIEVAL = 100_000_000
"""Training rows × labels from which SVMs against all rows take too long."""
LONG_TEXT = 50
"""Median words above which word pairs stop paying for their time."""


@dataclass(kw_only=True)
class Auto:
    def config(self, statistics: Statistics, lang: str | None) -> dict[str, Any]:
        return self.recipe(statistics, lang).config()

    def recipe(self, statistics: Statistics, lang: str | None) -> Recipe:
        """For presets that build on `auto`."""
        return self._recipe(statistics, lang).replace(notes=statistics.get("notes", False))

    def _recipe(self, statistics: Statistics, lang: str | None) -> Recipe:
        documents, lemmatizer = statistics["documents"], lang and f"lemma:lang={lang}"
        matching = recipes.note_matches if _has_notes(statistics) else recipes.title_matches
        matches = matching(statistics["parents"]) if _needs_titles(statistics) else ()
        if matches and (reason := _why_titles_lead(statistics)):
            recipe = _deciding_for_titles(statistics).replace(reason=reason)
            recipe = recipe.replace(members=matches + recipe.members, lemmatizer=lemmatizer)
            least = max(PHRASES_FOR_SVMS, 2 * statistics["titled_labels"])
            if (phrases := statistics.get("phrases", 0)) < least:
                return recipe
            svm = recipes.HARD_SVM if statistics["shortlist"] else recipes.SVM
            reason += f"; SVMs learn the index's {phrases:,} phrases"
            return recipes.with_svms(recipe, svm).replace(reason=reason)
        if documents < DOCUMENTS_TO_COMBINE[statistics["input"]]:
            # So few documents give idf no chance to discount prepositions.
            lemmatizer = "lemma-pt" if lang == "pt" else lemmatizer
            reason = f"{documents} are too few to learn a combination"
            return recipes.FEW_DOCUMENTS.replace(lemmatizer=lemmatizer, reason=reason)
        recipe, reasons = _for_input(statistics)
        if matches:
            reasons.append("titles are matched too, since many labels have few documents")
        elif _has_notes(statistics):
            recipe = recipes.with_note_matches(recipe)
            reasons.append("most labels have notes")
        if documents < DOCUMENTS_FOR_TREES:
            recipe = recipe.replace(combiner="rank:trees=0")
            reasons.append(f"{documents} documents are too few for trees")
        members = recipe.members + matches
        return recipe.replace(members=members, lemmatizer=lemmatizer, reason="; ".join(reasons))


def _for_input(statistics: Statistics) -> tuple[Recipe, list[str]]:
    labels = max(statistics["labels"], statistics["titled_labels"])
    cells = (statistics["documents"] + labels) * labels
    many = statistics["shortlist"] and cells > CELLS_FOR_RETRIEVAL
    is_text = statistics["input"] == "texts"
    words = f"the median text has {statistics['median_words']:g} words"
    reasons = [words if is_text else "there are no texts"]
    reasons += [f"there are {labels:,} labels"] if many else []
    if not is_text or statistics["median_words"] <= LONG_TEXT:
        recipe = recipes.SHORT_TEXTS if is_text else recipes.READY_FEATURES
        return recipes.with_hard_negatives(recipe) if many else recipe, reasons
    if statistics["multiline_share"] <= 0.5:
        return recipes.MANY_LABELS if many else recipes.LONG_TEXTS, reasons
    reasons.append("most texts have several lines")
    return (
        recipes.MANY_LABELS_WITH_HEADLINES if many else recipes.LONG_TEXTS_WITH_HEADLINES,
        reasons,
    )


def _has_notes(statistics: Statistics) -> bool:
    """Whether most labels have notes."""
    noted, labels = statistics.get("noted_labels", 0), statistics["titled_labels"]
    return bool(statistics["input"] == "texts" and 2 * noted >= max(1, labels))


def _needs_titles(statistics: Statistics) -> bool:
    """Whether most labels have titles, and the documents are few or leave many labels out."""
    documents, titled = statistics["documents"], statistics["titled_labels"]
    if statistics["input"] != "texts" or 2 * titled < max(1, statistics["labels"]):
        return False
    enough = max(DOCUMENTS_TO_OUTGROW_TITLES, 0 if statistics["shortlist"] else 2 * titled)
    has_gaps = documents < enough and LabelCoverage.of(statistics).has_gaps
    return bool(documents < DOCUMENTS_FOR_TREES or has_gaps)


def _why_titles_lead(statistics: Statistics) -> str | None:
    """SVMs learn which labels are common. That misleads, or adds nothing, on these samples."""
    if (documents := statistics["documents"]) < DOCUMENTS_TO_COMBINE["texts"]:
        return f"there are {documents} documents"
    coverage = LabelCoverage.of(statistics)
    used = f"{coverage.used:,} of the table's {coverage.labels:,} labels"
    if coverage.is_lopsided:
        note(
            f"The documents crowd into {used}, so auto relies on the titles. "
            "Documents drawn at random teach it more."
        )
        return f"the documents crowd into {used}"
    if _has_notes(statistics) and documents < min(DOCUMENTS_FOR_TREES, coverage.labels / 3):
        return f"the labels have notes, and the documents have only {used}"
    return f"the documents are spread thinly over {used}" if coverage.is_thin else None


def _deciding_for_titles(statistics: Statistics) -> Recipe:
    labels = statistics["labels_per_document"]
    if statistics["documents"] < DOCUMENTS_TO_TUNE or 0.9 <= labels <= 1.1:
        return recipes.TITLES_LEAD.replace(decision="top:k=1", inner_folds=None)
    steady = "tuned:steady=true"
    recipe = recipes.TITLES_LEAD.replace(
        decision=f"{steady},keep-top=true" if labels > 1 else steady
    )
    # The more subjects a text has, the lower its cosines: the blend corrects for that.
    return recipe.replace(combiner="rank:trees=0") if labels >= 2 else recipe
