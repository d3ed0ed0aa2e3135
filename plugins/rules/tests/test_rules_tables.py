"""Reading an index and rules as people save them, and stopping at their mistakes."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from textcat_core import DataError, Pipeline, read_corpus

pytestmark = pytest.mark.usefixtures("files")


def fitted(**tables):
    return Pipeline("knn", labels="codes.csv", single=True, **tables).fit(read_corpus("data.csv"))


def saved(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding)
    return name


@pytest.mark.parametrize(
    "text",
    [
        "phrase,code\nCafé farm,0111\nRye,0111\n",
        "Café farm;01.11\nRye;01.11\n",
        "Index of 2024\n\nSIC 2007\tSIC 2003\tActivity\n0111\t7001\tCafé farm\n0111\t7001\tRye\n",
        "code,title,phrase\n111,Cereals,Café farm\n111,Cereals,Rye\n",
    ],
)
def test_an_index_as_people_save_it(text):
    rows = fitted(index=saved("index.csv", text, "utf-16")).tables()["index"]
    assert rows == [{"phrase": "Café farm", "code": ["0111"]}, {"phrase": "Rye", "code": ["0111"]}]


def test_one_workbook_holds_both_with_codes_as_numbers():
    book = openpyxl.Workbook()
    book.active.append(["Ask the unit's lead before changing these"])
    sheets = {
        "Index": [["Code", "Phrase"], [111, "Rye"]],
        "Rules": [["When", "Then", "Value", "Who"], ["spelt", "Assign", 111, "unit 2"]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("unit.xlsx")
    records = fitted(index="unit.xlsx", rules="unit.xlsx").predict(["rye", "spelt bread"])
    assert [(r["labels"], r["basis"]) for r in records] == [(["0111"], "index"), (["0111"], "rule")]


def test_rows_may_be_short_and_full_of_other_punctuation():
    text = "when,then,value,column\nrye;spelt,assign,0111\nx;y,review\n"
    rows = fitted(rules=saved("rules.csv", text)).tables()["rules"]
    assert [(row["when"], row["value"]) for row in rows] == [("rye;spelt", ["0111"]), ("x;y", "")]


def test_a_frame_or_rows_serve_as_a_file_does():
    rows = [{"when": "spelt", "then": "assign", "value": 111}, {"when": "x", "then": "review"}]
    assert fitted(rules=pd.DataFrame(rows)).tables() == fitted(rules=rows).tables()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("bread,asign,1071", "line 3: `then` is 'asign'.*Did you mean assign"),
        ("bread,assign,1072", "line 3: there is no code '1072' in the label table.*1071"),
        ("bread,forbid,77", "line 3: there is no code '77'"),
        ("bread,assign,10", "line 3: 10 has codes under it.*1071"),
        ("bread,assign,", "line 3: the code is missing"),
        ("bread,assign,1071|0111", "line 3: it assigns several codes"),
        (",assign,1071", "line 3: `when` is empty"),
        ("bak*,assign,1071", "line 3: . has no meaning"),
        ("mfg,means,", "line 3: `value` must say"),
        ("OATS!,assign,1071", "line 3: .* contradicts line 2"),
        ("oats,forbid,0111", "line 3: .* contradicts line 2"),
    ],
)
def test_a_mistake_in_the_rules_stops_with_its_row(row, message):
    with pytest.raises(DataError, match=f"rules.csv, {message}"):
        fitted(rules=saved("rules.csv", f"when,then,value\noats,assign,0111\n{row}\n"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("RYE.,1071", 'line 2 has "Rye" as 0111, but line 4 has "RYE." as 1071'),
        ("Spelt,9999", "line 4: there is no code '9999'"),
        ("...,0111", "line 4: the phrase has no word"),
        ("Spelt,", "line 4: the code is missing"),
    ],
)
def test_a_mistake_in_the_index_stops_with_its_row(row, message):
    with pytest.raises(DataError, match=message):
        fitted(index=saved("index.csv", f"phrase,code\nRye,0111\nrye,0111\n{row}\n"))


def test_unclear_columns_are_a_question():
    with pytest.raises(DataError, match="Name two of them phrase and code"):
        fitted(index=saved("index.csv", "one,two,code\nRye,Grain,0111\n"))
    with pytest.raises(DataError, match=r"named when, then and value.*'if', 'do'"):
        fitted(rules=saved("rules.csv", "if,do,value\nrye,assign,0111\n"))
