"""Further columns, read into `Corpus.fields`."""

import pytest

from textcat_core import Corpus, DataError, concatenate, merge_corpora, stream_corpus

SHOPS = "id,text,label,Staff,town\n1,rye loaf,bakery,4,Brno\n2,tea,cafe,,#N/A\n3,oil,garage,5,Aš\n"


def test_fields_are_read_and_recorded(read):
    corpus = read("a.csv", SHOPS, field_columns=["staff"], carried_columns=["TOWN"])
    assert corpus.fields == {"Staff": ["4", "", "5"], "TOWN": ["Brno", "", "Aš"]}
    assert list(corpus.learned_fields()) == corpus.reading["field_columns"] == ["Staff"]
    assert corpus.take([2, 0]).fields == {"Staff": ["5", "4"], "TOWN": ["Aš", "Brno"]}


def test_a_later_file_is_read_by_the_first_ones_names(read, write):
    first = read("a.csv", SHOPS, field_columns=["4"], carried_columns=["town"])
    later = write("b.jsonl", '{"text": "buns", "STAFF": 7.0, "Town": null}\n')
    [batch] = stream_corpus(later, hints=first.reading)
    assert batch.fields == {"Staff": ["7"], "town": [""]}
    assert concatenate([first, batch]).fields["Staff"] == ["4", "", "5", "7"]
    again = read("c.csv", "id,text,label,staff,town\n2,tea,cafe,9,\n", hints=first.reading)
    assert merge_corpora([first, again]).fields["Staff"] == ["4", "5", "9"]


@pytest.mark.parametrize(("name", "text"), [("b.csv", "text,town\ntea,Aš\n"), ("b.txt", "tea\n")])
def test_a_later_file_must_have_the_fields(read, write, name, text):
    first = read("a.csv", SHOPS, field_columns=["staff"])
    with pytest.raises(DataError, match="no column 'Staff'"):
        list(stream_corpus(write(name, text), hints=first.reading))


def test_the_rows_of_an_id_share_their_fields(read):
    rows = "id,text,label,staff\n1,tea and buns,cafe,3\n1,,bakery,\n2,oil,garage,5\n"
    assert read("a.csv", rows, field_column="staff").fields == {"staff": ["3", "5"]}


def test_the_label_is_no_field(read):
    with pytest.raises(DataError, match="'label' cannot be both field and label"):
        read("a.csv", SHOPS, field_columns=["label"], label_columns=["label"])


def test_fields_from_python():
    assert Corpus(texts=["a", "b"], fields={"n": [2.0, None]}).fields == {"n": ["2", ""]}
    with pytest.raises(DataError, match="2 documents but 1 values of 'n'"):
        Corpus(texts=["a", "b"], fields={"n": [1]})


def test_rows_of_one_id_and_text_with_other_fields_stay_apart(read):
    rows = "id,text,label,year\n1,tea,cafe,2020\n1,tea,shop,2021\n1,tea,kiosk,\n"
    corpus = read("a.csv", rows, field_column="year")
    assert corpus.labels == [["cafe"], ["shop", "kiosk"]]
    assert corpus.fields == {"year": ["2020", "2021"]}
