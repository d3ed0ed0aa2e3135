"""Each choice rests on evidence or a flag. Where nothing settles one, reading stops."""

import json
from pathlib import Path

import pytest

from textcat_core import DataError, ReadingError, read_corpus

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CASES = Path(__file__).parent / "cases"
PRICE = "Price (fees, taxes, surcharges)"


@pytest.fixture
def labels_of(read, delimited):
    def labels(*cells, **options):
        rows = [[f"text {at}", cell] for at, cell in enumerate(cells)]
        return read("a.csv", delimited([["text", "label"], *rows]), **options).labels

    return labels


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("semicolon-titles.csv", [(4, 6), (4, 4)]),
        ("decimal-comma.csv", [(3, 6), (3, 3)]),
        ("flags.csv", [(5, 3), (5, 2)]),
        ("titlebody.csv", [(2, 2), (2, 2)]),
        ("two-sheets.xlsx", [(2, 2), (50, 1)]),
        ("quotes.csv", [(6, 4), (3, 3)]),
        ("verdict.csv", [(3, 2), (3, 2)]),
    ],
)
def test_an_ambiguous_file_stops_and_each_choice_settles_it(name, results):
    with pytest.raises(ReadingError, match=name) as caught:
        read_corpus(CASES / name)
    assert "--" not in caught.value.problem
    corpora = [read_corpus(CASES / name, **choice) for choice, _ in caught.value.choices]
    assert [(len(corpus), len(corpus.label_names())) for corpus in corpora] == results
    assert len({repr((corpus.texts, corpus.labels)) for corpus in corpora}) == 2


def test_a_mark_in_parentheses_separates_nothing():
    corpus = read_corpus(CASES / "gforms.csv")
    assert corpus.label_names() == ["Delivery", PRICE, "Support"]
    assert corpus.labels[3] == [PRICE, "Delivery"]


def test_a_piece_that_only_continues_a_label(labels_of):
    fees = "Fees, taxes and tolls"
    cells = fees, f"{fees}, Delivery", "Delivery", "Delivery, Support"
    assert labels_of(*cells)[:2] == [[fees], [fees, "Delivery"]]
    with pytest.raises(ReadingError, match="is 'Fees, taxes and tolls, Delivery' one label"):
        labels_of(*cells[1:], "Support")
    assert labels_of(*cells, "the app", "Delivery, no idea")[1::4] == [
        [fees, "Delivery"],
        ["Delivery", "no idea"],
    ]
    with pytest.raises(ReadingError, match="is 'Fees, Tolls' one label"):
        labels_of("Fees, Tolls", "Fees, Tolls, Delivery", *cells[2:], "Support")


def test_a_list_with_no_space_after_its_commas(labels_of):
    cells = "Delivery,Fees, Tolls", "Delivery,Support", "Support", "Support,Delivery"
    assert labels_of(*cells)[0] == ["Delivery", "Fees, Tolls"]
    assert labels_of("Delivery, Fees", *cells[1:])[0] == ["Delivery", "Fees"]


@pytest.mark.parametrize("mark", [";", ",", ", "])
def test_a_hash_in_every_label_is_its_own(labels_of, mark):
    cells = "FOOD#PRICE", "FOOD#TASTE", "WINE#PRICE", f"FOOD#PRICE{mark}FOOD#TASTE"
    assert labels_of(*cells)[3] == ["FOOD#PRICE", "FOOD#TASTE"]


@pytest.mark.parametrize(
    "cells",
    [
        ["FACE,NEC", "NECK,NEC", "ARM", "LEG", "EYE", "EAR", "HIP"],
        ["FOOD#PRICE", "FOOD#TASTE", "WINE#PRICE", "WINE#TASTE"],
        ["Horses; live", "Horses; for breeding", "Swine; live", "Swine; for breeding"],
    ],
)
def test_labels_that_may_hold_a_mark_are_not_cut_unasked(labels_of, cells):
    with pytest.raises(ReadingError, match="one label or several"):
        labels_of(*cells)


def test_two_columns_of_labels_are_no_ticks(read):
    corpus = read("a.csv", "text,label1,label2\nx,safe,unsafe\ny,unsafe,safe\n")
    assert corpus.label_names() == ["safe", "unsafe"]


@pytest.mark.parametrize("given", [{}, {"label_sep": ";"}, {"hints": {"label_sep": ";"}}])
def test_a_label_that_the_table_lists_is_never_cut(labels_of, given):
    known = ["Water supply; sewerage", "Mining", "Water supply"]
    cells = known[0], "Mining; Water supply; sewerage", "Water supply; Mining"
    expected = [[known[0]], ["Mining", known[0]], ["Water supply", "Mining"]]
    assert labels_of(*cells, known_labels=known, **given) == expected


def test_the_table_settles_commas(labels_of):
    assert labels_of("06,10", "47,21", known_labels=["06.10", "47.21"]) == [["06.10"], ["47.21"]]
    assert labels_of("11,12", "13,14", known_labels=["11", "12"]) == [["11", "12"], ["13", "14"]]
    assert labels_of("Bars, pubs", known_labels=["Bars, pubs"]) == [["Bars, pubs"]]
    assert labels_of("11,12", "11", "12") == [["11", "12"], ["11"], ["12"]]


@pytest.mark.parametrize("second", [",", ", ", "|"])
def test_two_separators_both_split(labels_of, second):
    assert labels_of("a;b", "b;c", f"a{second}c") == [["a", "b"], ["b", "c"], ["a", "c"]]


def test_beside_a_separator_a_titles_comma_is_its_own(labels_of):
    assert labels_of("Bars, pubs;Hotels", "Bars, pubs") == [
        ["Bars, pubs", "Hotels"],
        ["Bars, pubs"],
    ]


def test_a_missing_second_code(read):
    corpus = read_corpus(CASES / "r-na.csv")
    assert corpus.labels[2:4] == [["13"], ["11", "12"]]
    assert (corpus.label_names(), corpus.reading["missing"]) == (["11", "12", "13"], ["NA"])
    for word in "NA", "#N/A", "NULL", "-":
        corpus = read("a.csv", f"text,code1,code2\nx,a,{word}\ny,a,b\n")
        assert corpus.labels == [["a"], ["a", "b"]]


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["NA", "11", "120"], {}, []),
        (["N/A", "01.1", "47.11;01.1"], {}, []),
        (["NA", "EU"], {}, ["NA"]),
        (["NA", "EU"], {"missing": "NA"}, []),
        (["NA", "EU"], {"known_labels": ["EU"]}, []),
        (["NA", "EU"], {"hints": {"missing": ["NA"]}}, []),
        (["NA", "11"], {"known_labels": ["NA", "11"]}, ["NA"]),
        (["NA", "11"], {"missing": "none"}, ["NA"]),
        (["99", "11"], {"missing": "99"}, []),
    ],
)
def test_whether_a_word_is_no_value(labels_of, cells, options, first):
    assert labels_of(*cells, **options)[0] == first


def test_r_quotes_every_text_and_no_missing_value(read):
    corpus = read("a.csv", '"text","label"\n"rye",NA\n"tea","cafe"\n')
    assert (corpus.labels, corpus.blanks) == ([[], ["cafe"]], [True, False])


def test_the_class_minus_one_is_not_labelled():
    with pytest.warns(UserWarning, match="row 7 has not been labelled.*as are 1 more"):
        assert len(read_corpus(CASES / "hf.parquet").without_blanks("negative")) == 6


def test_a_formula_with_no_stored_value_is_named():
    with pytest.raises(DataError, match="cell C6 has no stored value"):
        read_corpus(CASES / "formula.xlsx")
    assert len(read_corpus(CASES / "formula.xlsx", label_column="2", header_rows=1)) == 8


def test_a_far_cell_is_refused_before_the_sheet_is_loaded():
    with pytest.raises(DataError, match="1,048,576 rows and 95 columns has only 7 filled"):
        read_corpus(CASES / "far-cell.xlsx")


def test_the_table_tells_which_column_has_the_labels():
    assert read_corpus(CASES / "flags.csv", known_labels=["food", "cars"]).labels[0] == ["food"]
    known = ["is_active", "has_website"]
    assert read_corpus(CASES / "flags.csv", known_labels=known).labels[0] == ["is_active"]


def test_a_documents_title_is_text_and_a_labels_title_is_not(read):
    corpus = read("a.csv", "title,body,label\nRye,dark,a\nBuns,soft,a\nTea,hot,b\n")
    assert corpus.texts[0] == "Rye\ndark"
    corpus = read("a.csv", "title,body,label\nBakers,dark,a\nBakers,soft,a\nCafes,hot,b\n")
    assert (corpus.texts[0], corpus.reading["unused_columns"]) == ("dark", ["title"])


def test_a_longer_sheet_is_not_passed_over(read, xlsx):
    example, rows = [["text", "label"], ["tea", "a"]], [["ramo", "setor"], *[["bar", "b"]] * 5]
    with pytest.raises(ReadingError, match="--sheet example, or --sheet rows"):
        read("a.xlsx", xlsx(example=example, rows=rows))
    assert (
        len(
            read(
                "a.xlsx", xlsx(example=example, rows=rows), text_column="ramo", label_column="setor"
            )
        )
        == 5
    )


def test_a_model_remembers_what_was_settled(textcat):
    settled = {"flags.csv": "--label-column sector", "verdict.csv": "--verdict-column none"}
    for name, flags in (settled | {"semicolon-titles.csv": "--label-sep none"}).items():
        textcat("train", CASES / name, *flags.split(), "--clf", "knn:k=1", "-o", "m")
        result = textcat("evaluate", "m", CASES / name, "--metrics", "micro-recall", "--json")
        assert json.loads(result.stdout)["metrics"]["micro-recall"]["mean"] > 0.5
