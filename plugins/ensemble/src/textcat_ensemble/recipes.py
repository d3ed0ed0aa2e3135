"""The recipes that `auto` chooses among."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from textcat_core import Spec

# Neighbours come from knn, so the SVMs need not keep their training rows to explain.
SVM = "linear:examples=false"
HARD_SVM = f"{SVM},negatives=hard"
_NEIGHBOURS = "knn:power=2", "knn:score=best"
_SHARE, _COSINE, _COVERAGE = "title-match:score=share", "title-match", "title-match:score=coverage"
_PROTOTYPE = "title-match:examples=2"


@dataclass(frozen=True)
class Members:
    """Classifiers that read one representation. They also train on the labels' titles."""

    rep: str | None
    classifiers: tuple[str, ...]
    lemmas: bool = True
    parents: bool = False
    documents: bool = True
    weights: tuple[float, ...] = ()
    """Each classifier's, where the recipe averages."""


@dataclass(frozen=True)
class Recipe:
    name: str
    members: tuple[Members, ...]
    combiner: str | None = "rank"
    decision: str | None = None
    inner_folds: int | None = 4
    lemmatizer: str | None = None
    reason: str = ""
    notes: bool = False
    """Whether the members learn from the label table's notes too."""

    @property
    def learns_to_combine(self) -> bool:
        return self.combiner not in (None, "average")

    def replace(self, **fields: Any) -> Self:
        return dataclasses.replace(self, **fields)

    def plus(self, rep: str | None, *classifiers: str, weight: float = 1.0) -> Self:
        """With more classifiers, which read texts without lemmas. `weight` is for an average."""
        added = Members(rep, classifiers, lemmas=False, weights=(weight,) * len(classifiers))
        return self.replace(members=(*self.members, added))

    def config(self) -> dict[str, Any]:
        """What a preset returns."""
        members = [
            {"pre": [self.lemmatizer] if self.lemmatizer and each.lemmas else [], "rep": each.rep}
            | {"clf": clf, "titles": True, "parents": each.parents, "documents": each.documents}
            | ({"notes": True} if self.notes else {})
            for each in self.members
            for clf in each.classifiers
        ]
        combiner = self.combiner
        if combiner == "average":
            weights = [weight for each in self.members for weight in each.weights]
            combiner = str(Spec.of("average", {"weights": weights}))
        values = {"combiner": combiner, "decision": self.decision, "inner_folds": self.inner_folds}
        chosen = {key: value for key, value in values.items() if value}
        return {"members": members, "recipe": f"{self.name}, since {self.reason}", **chosen}


def title_matches(has_parents: bool) -> tuple[Members, ...]:
    prefixes = f"{_PROTOTYPE},relatives=0.5", _COVERAGE
    return (
        Members("tfidf:analyzer=char,ngrams=3x4", (_PROTOTYPE,), parents=True, weights=(3,)),
        Members("tfidf:ngrams=1x2", (_PROTOTYPE,), parents=True, weights=(2,)),
        Members("tfidf:analyzer=prefix", prefixes, weights=(6 if has_parents else 3, 1.5)),
    )


def note_matches(has_parents: bool) -> tuple[Members, ...]:
    """Notes name many things and a text only one, so coverage counts for as much as the cosine."""
    both, prefixes = (_PROTOTYPE, _COVERAGE), (f"{_PROTOTYPE},relatives=0.5", _COVERAGE)
    return (
        Members("tfidf:analyzer=char,ngrams=3x4", both, parents=True, weights=(3, 3)),
        Members("tfidf:ngrams=1x2", both, parents=True, weights=(2, 2)),
        Members("tfidf:analyzer=prefix", prefixes, weights=(6 if has_parents else 3, 3)),
    )


# It joins the title matches. Its high power silences all but near copies, so that a corrected text
# stays corrected. None of these members favours a label for being frequent, and all can `learn`.
TITLES_LEAD = Recipe(
    "titles lead",
    (Members("tfidf:analyzer=prefix", ("knn:score=best,power=4",), weights=(2,)),),
    combiner="average",
)
FEW_DOCUMENTS = Recipe(
    "few documents",
    (Members("tfidf", ("linear",)),),
    combiner=None,
    inner_folds=None,
)
READY_FEATURES = Recipe("ready features", (Members(None, (SVM, *_NEIGHBOURS)),))
SHORT_TEXTS = Recipe(
    "short texts",
    (
        Members("tfidf:ngrams=1x2", (SVM, _SHARE)),
        # Without idf, common words such as "repair of" or "without" keep their say.
        Members("tfidf:ngrams=1x2,idf=none", (f"{SVM},c=10",)),
        Members("tfidf:analyzer=char", (SVM, *_NEIGHBOURS, _SHARE), lemmas=False),
    ),
)

_LONG = (
    Members("tfidf", (*_NEIGHBOURS, _SHARE)),
    Members("tfidf:analyzer=char,ngrams=4x4", (SVM,), lemmas=False),
)
LONG_TEXTS = Recipe("long texts", (Members("tfidf", (SVM,)), *_LONG))
LONG_TEXTS_WITH_HEADLINES = Recipe(
    "long texts with headlines",
    (
        Members("tfidf:first-line=0.5", (SVM,)),
        *_LONG,
        Members("tfidf:analyzer=char,first-line-only=true", (_SHARE,), lemmas=False),
    ),
)

# Members whose cost follows documents × candidates, and not documents × labels.
_CHARACTERS, _TELLING = "tfidf:analyzer=char,ngrams=5x5", "min-df=2,max-df=0.03"
_VOTES = "knn:k=30,power=3"
_NAMES = (
    Members("tfidf", (_SHARE,), documents=False),
    Members(_CHARACTERS, (_SHARE, _COSINE), lemmas=False, documents=False),
)
MANY_LABELS = Recipe(
    "many labels",
    (
        Members(f"{_CHARACTERS},{_TELLING}", (HARD_SVM,), lemmas=False),
        Members(f"tfidf:{_TELLING}", (_VOTES, HARD_SVM)),
        *_NAMES,
    ),
)
MANY_LABELS_WITH_HEADLINES = Recipe(
    "many labels with headlines",
    (
        Members(
            f"{_CHARACTERS},first-line=0.6,first-line-chars=0.4,{_TELLING}",
            (HARD_SVM,),
            lemmas=False,
        ),
        Members(f"tfidf:{_TELLING},first-line=0.6", (_VOTES,)),
        *_NAMES,
        Members(
            "tfidf:analyzer=char,ngrams=4x4,first-line-only=true",
            (_SHARE, _COSINE, _COVERAGE),
            lemmas=False,
            documents=False,
        ),
    ),
)


def with_note_matches(recipe: Recipe) -> Recipe:
    """With the cosine to the notes, and their coverage, on the features that `share` reads."""
    members = tuple(
        dataclasses.replace(m, classifiers=(*dict.fromkeys([*m.classifiers, _COSINE, _COVERAGE]),))
        if _SHARE in m.classifiers
        else m
        for m in recipe.members
    )
    return recipe.replace(members=members)


def with_svms(recipe: Recipe, svm: str) -> Recipe:
    """With an SVM on words and one on characters, which together have half of the say."""
    weight = sum(weight for each in recipe.members for weight in each.weights) / 2
    words = Members("tfidf:ngrams=1x2", (svm,), weights=(weight,))
    recipe = recipe.replace(members=(*recipe.members, words))
    return recipe.plus("tfidf:analyzer=char", svm, weight=weight)


def with_hard_negatives(recipe: Recipe) -> Recipe:
    members = tuple(
        dataclasses.replace(m, classifiers=tuple(c.replace(SVM, HARD_SVM) for c in m.classifiers))
        for m in recipe.members
    )
    return recipe.replace(name=f"{recipe.name} with many labels", members=members)
