"""ARFF as Weka itself writes and reads it."""

import pytest

from textcat_core import DataError

HEADER = "@relation 'r: -C 2'\n@attribute A {0,1}\n@attribute B {0,1}\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1,0,0.25 % why\n% a line of its own\n0,1,3\n",
        "1\t0\t0.25\n0\t1\t3\n",
        "1 0 0.25\n0, 1, 3,\n",
        "{0 1, 2 0.25} % why\n{1 1,2 3}\n",
    ],
)
def test_comments_and_other_gaps(read, rows):
    corpus = read("a.arff", HEADER + "@attribute x numeric % size\n@data\n" + rows)
    assert corpus.labels == [["A"], ["B"]]
    assert [corpus.features[row, 0] for row in (0, 1)] == [0.25, 3]


def test_a_nominal_class(read):
    header = "@relation r\n@attribute text string\n@attribute class {news,'arts, film'}\n@data\n"
    with pytest.warns(UserWarning, match="1 row.* whose class is missing"):
        corpus = read("a.arff", header + "'up 5%',news\n'it\\'s out','arts, film'\n'hm',?\n")
    assert (corpus.texts, corpus.labels) == (["up 5%", "it's out"], [["news"], ["arts, film"]])
    with pytest.raises(DataError, match="line 5: 'class' cannot be 'sport'"):
        read("a.arff", header + "'goal',sport\n")


def test_a_sparse_row_leaves_out_the_first_class(read):
    header = "@relation r\n@attribute x real\n@attribute kind {ham,spam}\n@data\n"
    assert read("a.arff", header + "{0 2}\n{1 spam}\n").labels == [["ham"], ["spam"]]


def test_a_date_is_no_text(read):
    attributes = "@attribute t string\n@attribute d date 'yyyy-MM-dd HH:mm'\n@data\n"
    corpus = read("a.arff", HEADER + attributes + "1,0,'rye','2020-01-01 10:00'\n")
    assert corpus.texts == ["rye"]


def test_nominal_numbers_are_categories(read):
    corpus = read("a.arff", HEADER + "@attribute zip {11000,60200}\n@data\n1,0,60200\n")
    assert corpus.feature_names == ["zip=11000", "zip=60200"]
    assert corpus.features.tolist() == [[0, 1]]


def test_a_model_trained_on_their_magnitudes_still_gets_those(read):
    text = HEADER + "@attribute zip {11000,60200}\n@data\n1,0,60200\n"
    assert read("a.arff", text, hints={"format": "arff"}).features.tolist() == [[60200]]


def test_a_missing_feature_is_zero_and_counted(read):
    attributes = "@attribute x real\n@attribute y real\n@data\n"
    with pytest.warns(UserWarning, match="2 missing value"):
        corpus = read("a.arff", HEADER + attributes + "1,0,1,?\n0,1,?,2\n")
    assert corpus.features.tolist() == [[1, 0], [0, 2]]
