"""`textcat discover`."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from textcat_core import read_label_table

DISCOVER = "discover", "answers.csv", "--encoder", "none", "--jobs", 1
HOSTILE = '=HYPERLINK("x") <script>late delivery</script>'


def write_csv(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def answers(textcat, survey):
    texts, subjects = survey((8, 20, 20, 20, 20))
    texts, subjects = [*texts, HOSTILE, "", "don't know"], [*subjects, "delivery", "", ""]
    write_csv("answers.csv", ["id", "answer"], [(f"r{n}", text) for n, text in enumerate(texts)])
    return texts, subjects


@pytest.mark.parametrize("table", ["themes.csv", "themes.xlsx"])
def test_the_table_starts_a_model_by_its_examples(textcat, answers, table):
    result = textcat(*DISCOVER, "-o", table, "--assign", "rows.jsonl")
    assert "5 themes in 2 groups, for 89 of the 91 rows" in result.stderr
    assert "Took the texts for English. Compared the texts by their words" in result.stderr
    records = list(map(json.loads, Path("rows.jsonl").read_text().splitlines()))
    assert [record["id"] for record in records] == [f"r{n}" for n in range(91)]
    assert [(r["labels"], r["reason"]) for r in records[-2:]] == [([], "blank"), ([], "dont_know")]
    listed = read_label_table(table)
    assert listed.counts() == {"labels": 7, "leaves": 5, "levels": 2}
    staff = records[answers[1].index("staff")]
    assert staff["suggestions"][0]["title"] == listed.titles[staff["labels"][0]]
    assert "impolite" not in staff["suggestions"][0]["title"].lower()
    textcat("train", "--labels", table, "-o", "first.textcat", "--jobs", 1)
    predicted = textcat("predict", "first.textcat", "--text", "impolite").stdout
    assert json.loads(predicted)["labels"] == staff["labels"]


def test_texts_stay_text_in_every_file(textcat, answers):
    write_csv("answers.csv", ["answer"], [[text] for text in [*answers[0], *[HOSTILE] * 30]])
    textcat(*DISCOVER, "-o", "themes.xlsx", "--assign", "rows.xlsx", "--report", "page.html")
    for name in "themes.xlsx", "rows.xlsx":
        cells = [cell for row in openpyxl.load_workbook(name).active for cell in row]
        assert {cell.data_type for cell in cells if "=HYPERLINK" in str(cell.value)} == {"s"}
    page = Path("page.html").read_text()
    assert "&lt;script&gt;late" in page
    assert page.count("<script>") == 1
    assert page.count("<circle") == len(read_label_table("themes.xlsx").leaves)
    textcat(*DISCOVER, "-o", "themes.csv")
    rows = list(csv.reader(Path("themes.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    assert any(row[-1].startswith("'=HYPERLINK") for row in rows)


def test_coded_rows_of_the_data_are_the_lists_examples(textcat, answers):
    codes = {"price": "P", "staff": "S", "app": "A", "delivery": "D"}
    labels = [codes.get(subject, "") if n % 2 else "" for n, subject in enumerate(answers[1])]
    write_csv("answers.csv", ["answer", "label"], zip(answers[0], labels, strict=True))
    write_csv("list.csv", ["label", "title"], [(code, f"Kind {code}") for code in codes.values()])
    textcat(*DISCOVER, "--labels", "list.csv", "-o", "new.csv", "--report", "page.html")
    (title,) = read_label_table("new.csv").titles.values()
    assert "refund" in title.lower()


def test_a_list_that_lacks_nothing_is_said_to(textcat, answers):
    textcat(*DISCOVER, "-o", "themes.csv")
    result = textcat(*DISCOVER, "--labels", "themes.csv", "-o", "new.csv", "--report", "page.html")
    assert "no theme that the code list lacks" in result.stderr
    assert "Already in the code list" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "answers.csv"], "answers.csv"),
        (["-o", "a.csv", "--assign", "./a.csv"], "a file of their own"),
        (["-o", "a.csv", "--report", "a.pdf"], ".html"),
        (["-o", "a.csv", "--coded", "answers.csv"], "--labels"),
        (["-o", "a.csv", "--themes", 500], "500 themes need as many different answers"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(textcat, answers, flags, message):
    before = Path("answers.csv").read_bytes()
    assert message in textcat(*DISCOVER, *flags, status=2).stderr
    assert [path.read_bytes() for path in Path().iterdir()] == [before]
