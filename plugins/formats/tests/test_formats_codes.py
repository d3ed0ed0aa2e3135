"""Codes that a spreadsheet has turned into numbers."""

from pathlib import Path

import pytest

from textcat_core import Corpus, read_corpus, read_label_table

CASES = Path(__file__).parent / "cases"
NACE = "01.11 01.42 01.61 03.22 08.11 11.05 14.20 16.10 32.20 47.11 62.01 81.10"


@pytest.mark.filterwarnings("error")
def test_zeros_come_back_within_a_codes_parts(read, write, xlsx):
    numbers = 16.1, 32.2, 81.1, 14.2, 11.05, 47.11, 62.01, 1.11
    firms = read("firms.xlsx", xlsx(Firms=[["text", "code"], *([f"f{n}", n] for n in numbers)]))
    table = write("nace.csv", "code,title\n" + "".join(f"{k},t{k}\n" for k in NACE.split()))
    codes = [code for [code] in firms.with_table(read_label_table(table)).labels]
    assert codes == ["16.10", "32.20", "81.10", "14.20", "11.05", "47.11", "62.01", "01.11"]


@pytest.mark.parametrize(
    ("numbers", "known", "matched"),
    [
        ("16.1", "01.61 16.01", "16.1"),
        ("16 47.11", "01.6 16.00 47.11", "16.00 47.11"),
        ("1", "01 01.0", "01"),
        ("16.1", "16.10 16.100", "16.1"),
        ("16.1 1.11", "0111 0161 1610", "1610 0111"),
        ("16.1 32.2", "0161 0322 1610 3220", "16.1 32.2"),
        ("6.1 6.10", "6.10", "6.1 6.10"),
        ("6.10", "6.1", "6.10"),
        ("111301", "0111-3/01", "0111-3/01"),
    ],
)
def test_a_number_matches_only_the_one_code_that_it_can_be(numbers, known, matched):
    labels = numbers.split()
    corpus = Corpus(texts=["x"], labels=[labels], numeric_labels=frozenset(labels))
    assert corpus.match_labels(known.split()).labels == [matched.split()]


def test_a_code_that_was_text_gains_no_zeros():
    assert Corpus(texts=["x"], labels=["16.1"]).match_labels(["16.10"]).labels == [["16.1"]]


def test_a_label_map_of_numbers_matches_codes_with_their_zeros(read, write, xlsx):
    table = write("map.xlsx", xlsx(Map=[["old", "new"], [16.1, "wood"], [1.61, "farm"]]))
    corpus = read("a.csv", "text,label\nx,16.10\ny,01.61\n", label_map=table)
    assert corpus.labels == [["wood"], ["farm"]]


def test_firms_with_numeric_codes():
    table = read_label_table(CASES / "nace-classes.csv")
    codes = {code for [code] in read_corpus(CASES / "firms.xlsx").with_table(table).labels}
    assert {"16.10", "32.20", "81.10", "14.20", "01.11"} <= codes <= table.titles.keys() - {"01.61"}


def test_closing_punctuation_makes_no_label_of_its_own():
    apart = ["C", "C#", "C++", ".NET", "NET", "1", "1.1", "11", "...", "."]
    alike = ["garage", "garage", "garage.", "GARAGE,", "\uff47arage\u3002", "1", "1."]
    corpus = Corpus(texts=["x"] * 17, labels=apart + alike).match_labels()
    assert corpus.label_names() == sorted([*apart, "garage"])
