"""Quotes, delimiters, and rows that are no documents."""

import pytest

from textcat_core import DataError, read_label_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SHOPS = "id,text,label,staff\n1,rye loaf,bakery,4\n2,flat white,cafe,3\n3,new clutch,garage,5\n"
FLAGS = "text,bakery,cafe\nrye loaf,1,0\nbuns and tea,1,1\nflat white,0,1\n"


def test_quotes_in_a_tsv_file_that_quotes_nothing(read):
    texts = ['"Rye" and more', "tea", '"Oil, a memoir', "tart", 'a 15" wheel', "beans"]
    rows = "".join(f"{text}\t{'abc'[i % 3]}\n" for i, text in enumerate(texts))
    assert read("a.tsv", "text\tlabels\n" + rows).texts == texts


def test_a_tsv_file_that_does_quote(read):
    corpus = read("a.tsv", 'text\tlabel\n"one\nand ""two"""\ta\nthree\tb\n')
    assert corpus.texts == ['one\nand "two"', "three"]


@pytest.mark.parametrize(("flag", "documents"), [("--quoting none", 3), ("--quoting csv", 2)])
def test_quotes_that_may_join_rows(advised, flag, documents):
    said, found = advised("a.tsv", 'text\tlabel\n"rye\ta\nwheel 15"\tb\ntea\tc\n', flag)
    assert "a.tsv, line 2: quotes make one row of 2 lines" in said
    assert found["documents"] == documents


def test_an_open_quote_in_a_csv_file(advised):
    said, found = advised("a.csv", 'text,label\ntea,a\n"rye,b\noil,c\n', "--quoting none")
    assert "a.csv, line 3: a quote is not closed" in said
    assert found["documents"] == 3


def test_commas_in_a_headerless_file_of_semicolons(read, write):
    rows = [("trigo", "0111303"), ("bar, lanches", "5611203"), ("pães, bolos", "4721102")]
    corpus = read("a.csv", "".join(f"{text};{code}\n" for text, code in rows))
    assert list(zip(corpus.texts, corpus.labels, strict=True)) == [(t, [c]) for t, c in rows]
    table = read_label_table(write("t.csv", "".join(f'"{c}";"{t}"\n' for t, c in rows)))
    assert table.titles == {code: text for text, code in rows}


@pytest.mark.parametrize(("name", "mark"), [("^", "^"), ("tab", "\t"), ("semicolon", ";")])
def test_a_named_delimiter(read, name, mark):
    assert read("a.csv", f"text{mark}label\na, b{mark}c\n", delimiter=name).texts == ["a, b"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (SHOPS + "Total,,,12\n", "line 5 is a row of totals"),
        (SHOPS + ",Total geral,,12\n", "line 5 is a row of totals"),
        (SHOPS + ",,,12\n", "line 5 is a row of totals"),
        (SHOPS + "Total: 3 firms,,,12\n", "line 5 is a row of totals"),
        (FLAGS + "Total,2,2\n", "line 5 is a row of totals"),
        (FLAGS + ",2,2\n", "line 5 is a row of totals"),
        (SHOPS + "Source: our own survey,,,\n", "line 5 is a note under the table"),
        (SHOPS + "4,oil,#N/A,2\n", "line 5 has the spreadsheet error #N/A in 'label'"),
    ],
)
def test_a_row_that_is_no_document_is_named_and_left_out(read, text, problem):
    with pytest.warns(UserWarning, match=problem):
        assert len(read("a.csv", text)) == 3


def test_a_firm_may_be_called_total(read):
    assert len(read("a.csv", SHOPS + "4,Total,4731800,9\n5,tea,cafe,1\n")) == 5


@pytest.mark.parametrize("units", [",(free text),(code),#", ",,,people", ",,,-", "int,str,str,int"])
def test_a_row_of_units_is_part_of_the_header(read, units):
    corpus = read("a.csv", SHOPS.replace("\n", f"\n{units}\n", 1))
    assert (corpus.ids, corpus.reading["header_rows"]) == (["1", "2", "3"], 2)


def test_predicting_keeps_a_total_and_marks_it(stream):
    [batch] = stream((SHOPS + "Total,,,12\n").encode())
    assert (len(batch), batch.origin.not_documents) == (4, [3])


def test_rows_of_several_lines_keep_their_numbers_across_blocks(read):
    rows = "text,label\n" + '"rye,\n""dark""\nloaf",a\nbuns,b\n' * 10_000
    assert read("a.csv", rows).texts == ['rye,\n"dark"\nloaf', "buns"] * 10_000
    with pytest.raises(DataError, match="line 40002: 3 cell"):
        read("a.csv", rows + "x,y,z\n")
