"""A model from titles alone, and what the first examples do to it."""

import numpy as np
import pytest

from textcat_core import Corpus, LabelTable, Pipeline


@pytest.fixture(scope="module")
def demo(demo):
    return demo.take(np.random.default_rng(0).permutation(len(demo)).tolist())


@pytest.fixture(scope="module")
def first_right(demo):
    test = demo.take(range(300, 600))

    def share(model):
        records = model.predict(test.texts, top=1)
        firsts = [[each["label"] for each in record["suggestions"]] for record in records]
        return np.mean([bool({*a} & {*b}) for a, b in zip(firsts, test.labels, strict=True)])

    return share


def new(demo, **options):
    return Pipeline(labels=demo.table, lang="pt", jobs=1, **options)


def test_titles_alone_make_a_useful_model(demo, first_right):
    assert first_right(new(demo).fit()) > 0.4  # there are 25 labels


def test_it_promises_nothing(demo):
    with pytest.warns(UserWarning, match="promises nothing"):
        model = new(demo, accept=0.9).fit()
    assert not model.prediction(list(demo.table.titles.values())).accepted.any()


def test_a_parents_title_finds_its_children():
    titles = {"food": "restaurants", "cars": "garages", "a": "others", "b": "others"}
    model = Pipeline(labels=LabelTable(titles, {"a": "food", "b": "cars"}), jobs=1).fit()
    assert [r["labels"] for r in model.predict(["garages", "restaurants"])] == [["b"], ["a"]]


@pytest.mark.parametrize("count", [1, 20, 100])
@pytest.mark.parametrize("in_order", [False, True], ids=["random", "sorted by label"])
def test_the_first_examples_do_no_harm(demo, first_right, count, in_order):
    rows = sorted(range(300), key=demo.labels.__getitem__) if in_order else range(300)
    examples, alone = demo.take(rows[:count]), first_right(new(demo).fit())
    assert first_right(new(demo).fit().learn(examples)) >= alone - 0.03
    assert first_right(new(demo).fit(examples)) >= alone - 0.03


def test_a_saved_first_model_learns_a_correction(demo, tmp_path):
    text, label = "padaria e confeitaria", demo.table.leaves[-1]
    new(demo).fit().save(tmp_path / "first.textcat")
    model = Pipeline.load(tmp_path / "first.textcat", jobs=1)
    assert model.predict([text])[0]["labels"] != [label]
    model.learn(Corpus(texts=[text], labels=[[label]]))
    assert model.predict([text])[0]["labels"] == [label]
