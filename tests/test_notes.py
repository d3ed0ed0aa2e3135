"""A label table's notes: which label each passage speaks for, and what models make of them."""

import random

import pytest

from textcat_core import Corpus, LabelSpace, LabelTable, Pipeline, cross_validate

TITLES = {"10710": "Bakeries", "10720": "Confectioners", "56101": "Restaurants", "56102": "Cafes"}
TABLE = LabelTable(
    TITLES,
    notes={
        "10710": ("bread and rolls\nfresh croissants. This class excludes: frozen pizza",),
        "56101": ("Table service of dinners",),
    },
    excludes={"10710": ("wedding cakes, see 10.72",)},
)


def passages(notes=(), excludes=(), **more):
    table = LabelTable(TITLES, notes={"10710": notes}, excludes={"10710": excludes}, **more)
    space = LabelSpace(list(TITLES), table)
    return [(space.names[column], text) for column, text in space.notes]


@pytest.mark.parametrize(
    "note",
    [
        "This class includes bread. This class excludes pizza.",
        "Bread.This class does not include pizza.",
        "Includes:\n- bread\nThis class excludes:\n- pizza\n- pasta",
        "Excludes:\npizza\nThis class also includes:\n(a) bread",
        "Bread. Exclusions: pizza; pasta",
        "Bread\nExcludes\npizza",
        "Bread\nExcluded from this group are pizza and pasta.",
        "Bread\nSome related occupations classified elsewhere:\n- Pizza cook",
        "Bread\nEsta subclasse não compreende:\n- pizza",
        "Bread\nTato třída nezahrnuje:\npizzu",
        "Bread, except pizza",
        "Bread (other than pizza)",
        "Bread. Pizza is classified in class 56.10.",
    ],
)
def test_an_exclusion_inside_a_note_does_not_count_for_its_label(note):
    assert [(label, text.lower()) for label, text in passages([note])] == [("10710", "bread")]


@pytest.mark.parametrize(
    "note",
    ["Baking not elsewhere classified", "Loaves of 56 grams", "Exclusive bakeries", "A loaf"],
)
def test_a_note_that_only_looks_like_an_exclusion_is_kept(note):
    assert passages([note]) == [("10710", note)]


@pytest.mark.parametrize("cited", [", see 10.72", " (10720)", " - 10720", ", see class 10.72/0"])
def test_an_exclusion_counts_for_the_one_label_that_it_cites(cited):
    assert passages(excludes=[f"cakes{cited}"]) == [("10720", "cakes")]


@pytest.mark.parametrize("cited", ["", ", see 56.10", ", see 10.71", ", see 99.99", ", see 10.7"])
def test_an_exclusion_that_cites_no_single_other_label_counts_for_none(cited):
    assert passages(excludes=[f"cakes{cited}"]) == []


def test_only_an_only_child_gets_its_parents_notes():
    parents = {"10710": "A", "56101": "B", "56102": "B"}
    table = LabelTable(TITLES, parents, notes={"A": ("bread",), "B": ("meals",)})
    assert LabelSpace(list(TITLES), table).notes == [(0, "bread")]


@pytest.fixture(scope="module")
def first_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("notes") / "first.textcat"
    Pipeline(labels=TABLE).fit().save(path)
    return path


def test_a_first_model_uses_the_notes_and_quotes_them(first_model):
    texts = ["croissants", "wedding cake", "cafes", "pizza"]
    records = Pipeline.load(first_model).predict(texts, explain=True)
    assert [record["labels"] for record in records] == [["10710"], ["10720"], ["56102"], []]
    quotes = [record["suggestions"][0]["quote"] for record in records[:3]]
    assert quotes == ["fresh croissants", "wedding cakes", "Cafes"]


def test_learning_keeps_the_notes_and_a_nearer_example_is_not_quoted(first_model):
    model = Pipeline.load(first_model).learn(["espresso bar"], ["56102"])
    dinners, espresso = model.predict(["dinners", "espresso"], explain=True)
    assert (dinners["labels"], espresso["labels"]) == (["56101"], ["56102"])
    assert "quote" not in espresso["suggestions"][0]


def test_without_titles_there_are_no_notes():
    corpus = Corpus(texts=["bread", "sweets"], labels=["10710", "10720"])
    assert all(member.notes for member in Pipeline(labels=TABLE).resolve(corpus).members)
    without = Pipeline(labels=TABLE, titles=False).resolve(corpus)
    assert not any(member.notes for member in without.members)


@pytest.mark.parametrize("joiner", ["\n", ", "], ids=["a passage each", "within a passage"])
def test_rows_copied_from_the_notes_earn_no_held_out_score(joiner):
    rng = random.Random(0)
    words = {k: ["".join(rng.choices("bcdfgaeiou", k=9)) for _ in range(10)] for k in TITLES}
    table = LabelTable(TITLES, notes={k: (joiner.join(own),) for k, own in words.items()})
    texts, labels = zip(*((word, k) for k, own in words.items() for word in own), strict=True)
    corpus = Corpus(texts=list(texts), labels=list(labels))
    config = {"members": [{"clf": "title-match", "notes": True}], "single": True}
    method = Pipeline(config=config, labels=table)
    assert [r["labels"] for r in method.fit(corpus).predict(list(texts))] == corpus.labels
    [result] = cross_validate(corpus, method, folds=2, metrics="micro-f1")
    assert max(result.metrics["micro-f1"]) == 0
