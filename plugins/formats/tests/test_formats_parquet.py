"""Parquet in and out, and what table output keeps of JSON input."""

import csv
import datetime
import json
import sys

import pytest

from textcat_core import ConfigError, DataError, read_corpus, read_label_table
from textcat_formats.documents import BATCH_DOCUMENTS

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


@pytest.fixture
def save(tmp_path):
    def saved(columns, metadata=None):
        parquet.write_table(arrow.table(columns, metadata=metadata), tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    return saved


@pytest.fixture
def model(textcat, write):
    textcat("train", write("a.csv", "text,label\nrye,a\noil,b\n"), "--clf", "knn", "-o", "m")
    return "m"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"labels": [["a", "b"], None]}, [["a", "b"], []]),
        ({"labels": ["a;b", None]}, [["a", "b"], []]),
        ({"labels": [[1, 0, 1], [0, 0, 0]]}, [["0", "2"], []]),
        ({"labels": [111301.0, None]}, [["111301"], []]),
        ({"cats": [{"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 0.0}]}, [["a"], []]),
        ({"a": [True, False], "b": [True, False]}, [["a", "b"], []]),
    ],
)
def test_labels(save, columns, expected):
    assert read_corpus(save({"text": ["rye", "oil"]} | columns)).labels == expected


def test_hugging_faces_class_names(save):
    about = {"info": {"features": {"labels": {"feature": {"names": ["bakery", "cafe"]}}}}}
    path = save({"text": ["a", "b"], "labels": [[0, 1], [1]]}, {"huggingface": json.dumps(about)})
    assert read_corpus(path).labels == [["bakery", "cafe"], ["cafe"]]


def test_a_label_table(save):
    assert read_label_table(save({"code": ["01"], "title": ["Crops"]})).titles == {"01": "Crops"}


def test_it_is_streamed(save, stream, monkeypatch):
    path, made = save({"text": ["rye"] * (3 * BATCH_DOCUMENTS)}), []
    batches = parquet.ParquetFile.iter_batches
    monkeypatch.setattr(
        parquet.ParquetFile,
        "iter_batches",
        lambda *args, **kwargs: (made.append(1) or each for each in batches(*args, **kwargs)),
    )
    assert (len(next(stream(path))), len(made)) == (BATCH_DOCUMENTS, 1)


def test_output_keeps_columns_and_their_types(textcat, model, save):
    own = {"text": ["rye", "oil"], "n": [1, None], "day": [datetime.date(2024, 5, 1)] * 2}
    textcat("predict", model, save(own | {"nested": [[1], []]}), "-o", "out.parquet")
    found = parquet.read_table("out.parquet").to_pydict()
    expected = own | {"nested": [[1], []], "predicted_labels": [["a"], ["b"]]}
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(("last", "expected"), [(0.5, [1.0, 0.5]), ("x", ["1", "x"])])
def test_a_type_that_changes_after_the_first_batch(textcat, model, write, last, expected):
    records = [{"text": "rye", "n": n} for n in [1] * BATCH_DOCUMENTS + [last]]
    textcat("predict", model, write("a.json", json.dumps(records)), "-o", "out.parquet")
    assert parquet.read_table("out.parquet")["n"].to_pylist()[-2:] == expected


def test_table_output_keeps_every_key_of_json_input(textcat, model, write, tmp_path):
    records = [{"id": i, "text": "rye", "city": "Brno"} for i in range(2 * BATCH_DOCUMENTS)]
    records.append({"id": "z", "text": "oil", "late": {"a": [1]}})
    textcat("predict", model, write("a.json", json.dumps(records)), "-o", "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        header, first, *_, last = (row[:5] for row in csv.reader(file))
    assert header == ["id", "text", "city", "late", "predicted_labels"]
    assert (first, last) == (["0", "rye", "Brno", "", "a"], ["z", "oil", "", '{"a": [1]}', "b"])


def test_a_damaged_file(save, read):
    with pytest.raises(DataError, match="cannot be read as Parquet"):
        read("b.parquet", save({"text": ["a"], "label": ["b"]}).read_bytes()[:-20])


def test_without_the_extra(save, monkeypatch):
    path = save({"text": ["a"], "label": ["b"]})
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ConfigError, match="pip install pyarrow"):
        read_corpus(path)
