"""Files as their makers saved them."""

import numpy as np
import pytest
from scipy import sparse

from textcat_core import read_corpus, read_label_table


@pytest.mark.parametrize(
    ("name", "documents", "labels", "width", "is_sparse", "a_label"),
    [
        ("yeast-train.arff", 1500, 14, 103, False, "Class14"),
        ("yeast-test.arff", 917, 14, 103, False, "Class1"),
        ("medical-train.arff", 333, 45, 1449, True, "Class-4-753_0"),
        ("medical-test.arff", 645, 45, 1449, True, "Class-44-786_07"),
        ("Music.arff", 592, 6, 71, False, "amazed-suprised"),
        ("yeast-300.svm", 300, 13, 104, True, "12"),
        ("delicious-test.txt.gz", 3185, 983, 500, True, "982"),
    ],
)
def test_feature_files(data_dir, name, documents, labels, width, is_sparse, a_label):
    corpus = read_corpus(data_dir / "formats" / name)
    assert corpus.features.shape == (documents, width)
    assert sparse.issparse(corpus.features) == is_sparse
    assert corpus.features.dtype == np.float64
    assert len(corpus.label_names()) == labels
    assert a_label in corpus.label_names()


def test_the_xml_beats_a_stale_c_option(data_dir):
    corpus = read_corpus(data_dir / "formats/medical-train.arff")
    assert all(label.startswith("Class-") for label in corpus.label_names())
    assert not any(name.startswith("Class-") for name in corpus.feature_names)


def test_yeast_has_the_same_numbers_in_both_formats(data_dir):
    libsvm = read_corpus(data_dir / "formats/yeast-300.svm")
    arff = read_corpus(data_dir / "formats/yeast-test.arff")
    np.testing.assert_allclose(libsvm.features.toarray()[:2, 1:], arff.features[:2])
    assert arff.features.min() < 0


def test_fasttext(data_dir):
    corpus = read_corpus(data_dir / "formats/cooking-300.txt")
    assert (len(corpus), corpus.labels[0]) == (300, ["sauce", "cheese"])
    assert not any("__label__" in text for text in corpus.texts)


def test_the_workbook_equals_the_clean_corpus(data_dir):
    corpus = read_corpus(data_dir / "formats/CNAE-F.xls")
    assert (len(corpus), len(corpus.label_names())) == (3289, 764)  # eight ids have two texts
    assert corpus.reading["text_columns"] == ["Objeto Social"]
    parts = [read_corpus(data_dir / f"cnae-companies/{p}.jsonl.gz") for p in ("train", "test")]
    clean = {i: set(ls) for part in parts for i, ls in zip(part.ids, part.labels, strict=True)}
    found = {}
    for id_, labels in zip(corpus.ids, corpus.labels, strict=True):
        found.setdefault(corpus.original_ids.get(id_, id_), set()).update(labels)
    assert found == clean


def test_the_workbook_with_flags(data_dir):
    corpus = read_corpus(
        data_dir / "formats/CNAE-F.xls",
        text_column="objeto social",
        label_column="CNAE-Fiscal",
        id_column="Nº Identificador",
        title_column="Denominacao CNAE-Fiscal",
    )
    assert len(corpus) == 3289
    assert set(corpus.table.titles) == set(corpus.label_names())


def test_a_label_table_with_parents(data_dir):
    table = read_label_table(data_dir / "cnae-ibge/labels.csv")
    assert len(table.leaves) == 1332
    assert len(table.lineage("0111301")) == 5
