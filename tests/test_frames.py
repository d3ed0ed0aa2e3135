"""Data frames are read as the command line reads a table, and predictions come back in one."""

import numpy as np
import pandas as pd
import pytest

from tests.processes import python
from textcat_core import (
    ConfigError,
    DataError,
    LabelTable,
    Pipeline,
    cross_validate,
    evaluate,
    read_corpus,
)

TEXTS = ["red apple", "green apple", "fast car", "slow car", "apple car", "red bus"]
LISTS = [["fruit"], ["fruit"], ["vehicle"], ["vehicle"], ["fruit", "vehicle"], ["vehicle"]]
FLAGS = {name: [int(name in row) for row in LISTS] for name in ("fruit", "vehicle")}
NEW = {"row": [7, 8, 9], "text": ["green apple", None, "slow car"]}


@pytest.fixture(params=["pandas", "polars", "pyarrow", "datasets"])
def frame(request):
    """Makes a frame of one library from a dict of columns."""
    module = pytest.importorskip(request.param)
    if request.param == "datasets":
        return module.Dataset.from_dict
    return module.table if request.param == "pyarrow" else module.DataFrame


def model():
    return Pipeline("knn:k=1", decision="threshold:at=0.5")


def learnt(fitted):
    return [sorted(record["labels"]) for record in fitted.predict(TEXTS)]


@pytest.mark.parametrize(
    "columns",
    [
        {"labels": LISTS},
        {"labels": list(map(str, LISTS))},
        {"labels": [";".join(row) for row in LISTS]},
        FLAGS,
    ],
    ids=["lists", "written", "joined", "flags"],
)
def test_labels_are_read_as_on_the_command_line(frame, columns, tmp_path):
    pd.DataFrame({"text": TEXTS} | columns).to_csv(tmp_path / "same.csv", index=False)
    data = frame({"text": TEXTS} | columns)
    assert read_corpus(data).labels == read_corpus(tmp_path / "same.csv").labels == LISTS
    assert learnt(model().fit(data)) == LISTS
    apart = data["labels"] if "labels" in columns else pd.DataFrame(columns)
    assert learnt(model().fit(data["text"], apart)) == LISTS
    assert learnt(model().fit(frame({"text": TEXTS}), apart)) == LISTS


def test_predictions_come_back_in_the_same_kind_of_frame(frame):
    fitted, new = model().fit(TEXTS, LISTS), frame(NEW)
    coded = fitted.predict_frame(new)
    assert type(coded) is type(new)
    columns = coded.to_pandas() if hasattr(coded, "to_pandas") else coded
    assert list(columns) == ["row", "text", "predicted_labels", "suggestions"]
    assert list(map(list, columns.predicted_labels)) == [["fruit"], [], ["vehicle"]]
    assert [r["labels"] for r in fitted.predict(new)] == [["fruit"], [], ["vehicle"]]
    assert new.shape == (3, 2)


def test_the_added_columns_and_their_types_do_not_depend_on_the_rows(frame, demo):
    table = LabelTable(
        demo.table.titles | {label[:2]: "division" for label in demo.table.titles},
        {label: label[:2] for label in demo.table.titles},
    )
    fitted = Pipeline("linear", labels=table, accept=0.6, accept_on="top").fit(demo)

    def types(texts):
        coded = fitted.predict_frame(frame({"text": np.array(texts, str)}))
        found = getattr(coded, "schema", None) or getattr(coded, "features", None) or coded.dtypes
        return (
            dict(zip(found.names, found.types, strict=True))
            if hasattr(found, "types")
            else dict(found)
        )

    mixed = types([*demo.texts[:30], "comércio de", ""])
    assert {"main", "reason", "fallback_level", "predicted_titles"} < mixed.keys()
    assert types([]) == types([""]) == types(demo.texts[:1]) == mixed


def test_columns_are_named_and_then_remembered(frame):
    data = frame({"key": list("abcdef"), "says": TEXTS, "kind of": LISTS, "note": TEXTS[::-1]})
    with pytest.raises(DataError, match=r"cannot tell where the text.*'says'"):
        model().fit(data)
    fitted = model().fit(data, "kind of", ids="key", text_column="says")
    assert [(r["id"], sorted(r["labels"])) for r in fitted.predict(data)] == [
        *zip("abcdef", LISTS, strict=True)
    ]
    more = frame({"key": ["g"], "says": ["big ship"], "kind of": ["boat"], "note": ["x"]})
    assert fitted.learn(more).predict(["ship"])[0]["labels"] == ["boat"]


def test_a_pandas_frame_keeps_its_index_and_its_own_columns():
    new = pd.DataFrame(NEW | {"suggestions": list("xyz")}).rename(columns={"row": "id"})
    new, fitted = new.set_index("id")[::-1], model().fit(TEXTS, LISTS)
    assert [record["id"] for record in fitted.predict(new)] == ["9", "8", "7"]
    coded = fitted.predict_frame(new)
    assert coded.predicted_labels.to_dict() == {9: ["vehicle"], 8: [], 7: ["fruit"]}
    assert coded.suggestions.tolist() == list("zyx")
    assert coded.suggestions_2[9].startswith("vehicle")
    assert fitted.predict(new[:0]) == []
    assert len(fitted.predict_frame(new[:0])) == 0


@pytest.mark.parametrize("form", [list, pd.Series])
def test_plain_texts_come_back_in_a_pandas_frame(form):
    coded = model().fit(TEXTS, LISTS).predict_frame(form(["green apple"]))
    assert coded.predicted_labels.tolist() == [["fruit"]]


def test_hugging_face_class_labels_are_read_by_name():
    datasets = pytest.importorskip("datasets")
    names = datasets.ClassLabel(names=["vehicle", "fruit"])
    columns = {"text": TEXTS, "label": [1, 1, 0, 0, -1, 0]}
    single = datasets.Dataset.from_dict(columns).cast_column("label", names)
    for dataset in single, single.to_iterable_dataset():
        with pytest.warns(UserWarning, match="row 5 has not been labelled"):
            assert read_corpus(dataset).labels == [*LISTS[:4], LISTS[5]]
    fitted = Pipeline("knn", unlabelled="skip").fit(single["text"], single["label"])
    assert (fitted.label_names, fitted.info()["documents"]) == (["fruit", "vehicle"], 5)
    columns["label"] = [[names.str2int(label) for label in row] for row in LISTS]
    several = datasets.Dataset.from_dict(columns).cast_column("label", datasets.Sequence(names))
    assert read_corpus(several.with_format("numpy")).labels == LISTS
    with pytest.raises(DataError, match=r"choose one, such as \['train'\]"):
        model().fit(datasets.DatasetDict(train=single))


def test_a_lazy_polars_frame_is_collected():
    lazy = pytest.importorskip("polars").LazyFrame({"text": TEXTS, "labels": LISTS})
    assert model().fit(lazy).predict_frame(lazy)["predicted_labels"][0].to_list() == ["fruit"]


def test_in_a_list_a_string_is_one_label_unless_it_is_a_written_list():
    odd = ["a;b", "a;b", "food, drink", "food, drink", "c", "c"]
    assert model().fit(TEXTS, odd).label_names == ["a;b", "c", "food, drink"]
    assert model().fit(TEXTS, odd, label_sep=";").label_names == ["a", "b", "c", "food, drink"]
    assert learnt(model().fit(TEXTS, list(map(str, LISTS)))) == LISTS


def test_an_ambiguous_column_is_settled_by_label_sep():
    labels = pd.Series(["food, drink", "oil, gas"] * 3)
    with pytest.raises(DataError, match="one label or several"):
        model().fit(TEXTS, labels)
    assert model().fit(TEXTS, labels, label_sep="none").label_names == ["food, drink", "oil, gas"]


def test_a_frame_of_numbers_is_still_ready_features():
    features = pd.DataFrame(np.eye(6))
    assert model().fit(features, LISTS).predict(features)[0]["labels"] == ["fruit"]
    with pytest.raises(ConfigError, match="text_column names a column"):
        model().fit(features, LISTS, text_column="0")


def test_a_frame_becomes_a_corpus_for_evaluation(demo):
    data = pd.DataFrame({"id": demo.ids, "text": demo.texts, "labels": demo.labels})
    [result] = cross_validate(data, "knn", folds=2)
    assert result.mean("r-precision") > 0.5
    [held] = cross_validate(data[::2], "knn", test=data[1::2])
    assert held.metrics == evaluate(Pipeline("knn").fit(data[::2]), data[1::2]).metrics


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda rows: list(map(str, rows))])
def test_vectors_of_0_and_1_name_labels_by_position(form):
    vectors = [[0, *pair] for pair in zip(*FLAGS.values(), strict=True)]
    expected = [["1"], ["1"], ["2"], ["2"], ["1", "2"], ["2"]]
    assert learnt(model().fit(TEXTS, form(vectors))) == expected


def test_truth_values_and_numbered_columns_keep_their_names():
    data = pd.DataFrame({0: TEXTS, 1: np.array(FLAGS["fruit"], bool)})
    assert model().fit(data[0], data[1]).label_names == ["False", "True"]
    assert model().fit(data, text_column=0, label_column=1).label_names == ["False", "True"]


@pytest.mark.parametrize("texts", [[np.nan] * 3, ["fast car", None, "Total"]])
def test_every_row_gets_a_prediction(texts):
    fitted = model().fit(pd.DataFrame({"text": TEXTS, "labels": LISTS}))
    coded = fitted.predict_frame(pd.DataFrame({"text": texts}))
    assert coded.predicted_labels.tolist()[1:] == [[], []]


def test_a_record_batch_comes_back_as_one():
    batch = pytest.importorskip("pyarrow").RecordBatch.from_pydict(NEW)
    coded = model().fit(TEXTS, LISTS).predict_frame(batch)
    assert coded["predicted_labels"].to_pylist() == [["fruit"], [], ["vehicle"]]


def test_mistaken_arguments_are_named():
    with pytest.raises(TypeError, match="'topp'"):
        model().fit(TEXTS, LISTS).predict(TEXTS, topp=1)
    with pytest.raises(TypeError, match="Did you mean groups"):
        model().fit(TEXTS, LISTS, group=list("aabbcc"))
    with pytest.raises(DataError, match="Only a frame of texts has columns"):
        model().fit(TEXTS, LISTS, groups="firm")
    long = pd.DataFrame({"id": [1, 1, 2], "text": ["a", "a", "b"], "label": list("xyz")})
    with pytest.raises(DataError, match="pass groups=COLUMN"):
        model().fit(long, groups=long.id)


def test_no_frame_library_is_needed():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['pandas', 'polars', 'datasets']))\n"
        "from textcat_core import Pipeline\n"
        "model = Pipeline('knn', decision='top').fit(['a b', 'c d'], [\"['x']\", 'y'])\n"
        "print(model.label_names); model.predict_frame(['a'])"
    )
    done = python("-c", code, status=1)
    assert done.stdout.strip() == "['x', 'y']"
    assert done.stderr.strip().endswith("needs pandas: pip install pandas")
