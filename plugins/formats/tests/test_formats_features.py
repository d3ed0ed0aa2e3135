"""ARFF and LIBSVM."""

import tracemalloc

import pytest

from textcat_core import DataError, read_corpus

HEADER = "@relation 'r: -C -2'\n@attribute x real\n@attribute A {0,1}\n@attribute B {0,1}\n@data\n"
LABELS_FIRST = "@relation 'r: -C 2'\n@attribute A {0,1}\n@attribute B {0,1}\n"
XML = '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="{}"/></labels>'


def test_where_the_labels_come_from(read, write):
    data = HEADER + "0.5,1,1\n"
    assert read("d-train.arff", data).labels == [["A", "B"]]
    assert read("d-train.arff", data, hints={"label_columns": ["A"]}).labels == [["A"]]
    write("pom.xml", "<project><broken")
    write("d.xml", XML.format("B"))
    assert read("d-train.arff", data).feature_names == ["x", "A"]
    assert read("d-train.arff", data, label_column="a").labels == [["A"]]


def test_nominal_and_string_attributes(read):
    corpus = read(
        "a.txt",
        "% a comment\n@RELATION 'r: -C 1'\n@ATTRIBUTE A {1,0}\n@attribute id string\n"
        "@attribute 'the colour' {red, 'a, b'}\n@DATA\n{1 'd,1'}\n{0 0, 1 d2, 2 'a, b'}\n",
    )
    assert corpus.feature_names == ["the colour=red", "the colour=a, b"]
    assert corpus.features.toarray().tolist() == [[1, 0], [0, 1]]
    assert (corpus.ids, corpus.labels) == (["d,1", "d2"], [["A"], []])


def test_a_string_alone_is_the_text(read):
    header = "@relation 'r: -C 1'\n@attribute A {0,1}\n@attribute body string\n@data\n"
    assert read("a.arff", header + "1,'d\\'água,\\npão'\n0,?\n").texts == ["d'água,\npão", ""]


def test_unknown_labels_do_not_stop_prediction(write, stream):
    (batch,) = stream(write("a.arff", HEADER + "0.5,?,?\n"))
    assert batch.features.tolist() == [[0.5]]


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
    corpus = read("a.arff", LABELS_FIRST + "@attribute x numeric % size\n@data\n" + rows)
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
    corpus = read("a.arff", LABELS_FIRST + attributes + "1,0,'rye','2020-01-01 10:00'\n")
    assert corpus.texts == ["rye"]


def test_nominal_numbers_are_categories(read):
    corpus = read("a.arff", LABELS_FIRST + "@attribute zip {11000,60200}\n@data\n1,0,60200\n")
    assert corpus.feature_names == ["zip=11000", "zip=60200"]
    assert corpus.features.tolist() == [[0, 1]]


def test_a_model_trained_on_their_magnitudes_still_gets_those(read):
    text = LABELS_FIRST + "@attribute zip {11000,60200}\n@data\n1,0,60200\n"
    assert read("a.arff", text, hints={"format": "arff"}).features.tolist() == [[60200]]


def test_a_missing_feature_is_zero_and_counted(read):
    attributes = "@attribute x real\n@attribute y real\n@data\n"
    with pytest.warns(UserWarning, match="2 missing value"):
        corpus = read("a.arff", LABELS_FIRST + attributes + "1,0,1,?\n0,1,?,2\n")
    assert corpus.features.tolist() == [[1, 0], [0, 2]]


def test_an_index_is_always_its_own_column(read):
    corpus = read("a.txt", "# made by hand\n1, 2 3:0.5 1:2 # why\n 2:1\n+1 1:1\n")
    assert corpus.features.toarray().tolist() == [[0, 2, 0, 0.5], [0, 0, 1, 0], [0, 1, 0, 0]]
    assert corpus.labels == [["1", "2"], [], ["+1"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.arff", HEADER, "has only a header"),
        ("a.arff", HEADER + "1,0\n", "line 6: 2 value"),
        ("a.arff", HEADER + "nan,0,1\n", "line 6: a feature is not a finite"),
        ("a.arff", HEADER + "1,0,2\n", "line 6: the label 'B' is '2'"),
        ("a.arff", HEADER + "'1,0,1\n", "line 6: a quote is not closed"),
        ("a.arff", HEADER + "{3 1}\n", "line 6: an index is outside"),
        ("a.arff", HEADER + "{0 1, 0 2}\n", "line 6: expected"),
        ("a.arff", HEADER + "{0 1, 1 1\n", "line 6: expected"),
        ("a.arff", HEADER.replace("-C -2", ""), "--label-column"),
        ("a.arff", HEADER.replace("-2", "9"), "-C 9 does not fit"),
        ("a.arff", HEADER.replace(" B ", " A "), "line 4: 'A' is declared twice"),
        ("a.svm", "1 1:1\n2 1:x\n", "line 2: expected labels"),
        ("a.svm", "1 -1:1\n", "line 1: expected labels"),
        ("a.svm", "1 1:1 1:2\n", "line 1: a feature's index occurs twice"),
        ("a.txt", "1 2 2\n1 2:1\n", "line 2: outside the 2 features"),
        ("a.txt", "3 2 2\n1 1:1\n", "3 documents are declared, but there are 1"),
    ],
)
def test_faults_are_named(read, name, text, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        read(name, text)


def test_wide_sparse_features_are_never_made_dense(write):
    path = write("a.svm", "".join(f"{i % 7} {i}:1 199999:2\n" for i in range(20_000)))
    tracemalloc.start()
    try:
        corpus = read_corpus(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (corpus.features.shape, corpus.features.nnz) == ((20_000, 200_000), 40_000)
    assert peak < 100e6
