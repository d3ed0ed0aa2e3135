import csv
import json
from pathlib import Path

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from textcat_audit.rows import gather_rows
from textcat_core import Corpus, DataError, read_corpus

FAST = "--clf", "linear", "--jobs", "1"
OURS = ["suspicion", "reason", "suggested", "conflicts", "position"]


@pytest.fixture
def rows(documents, textcat):
    """Id, text and label, also saved as d.csv; the sixth has 03 for 02."""
    texts, labels = documents()
    labels[5] = ["03"]
    rows = [[f"00{n}", text, labels[n][0]] for n, text in enumerate(texts)]
    save("d.csv", [["id", "text", "label"], *rows])
    return rows


def save(name, rows, sheet="Data"):
    if name.endswith(".xlsx"):
        with xlsxwriter.Workbook(name, {"strings_to_formulas": False}) as book:
            page = book.add_worksheet(sheet)
            for number, row in enumerate(rows):
                page.write_row(number, 0, row)
    else:
        with open(name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


def load(name):
    if name.endswith(".xlsx"):
        return (
            CalamineWorkbook.from_path(name)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def documents_of(name, **reading):
    corpus = read_corpus(name, **reading)
    return sorted(zip(corpus.texts, map(sorted, corpus.labels), strict=True))


def test_the_first_few_are_printed_with_titles(textcat, rows):
    save("t.csv", [["label", "title"], *([f"0{n}", f"Trade {n}"] for n in range(1, 5))])
    result = textcat("audit", "d.csv", "--labels", "t.csv", *FAST, "--accept", "0.9")
    assert result.stdout.split()[1:] == (
        f"wrong id 005 text {rows[5][1]} labels 03 Trade 3 suggested 02 Trade 2".split()
    )
    assert "1 of 80 documents look wrong" in result.stderr
    assert "ignores --accept" in result.stderr


def test_a_title_column_is_kept_and_gets_a_reminder(textcat, rows):
    rows[0][1] = "Trade 01"
    save("d.csv", [["id", "text", "label", "name"], *([*row, f"Trade {row[2]}"] for row in rows)])
    said = textcat("audit", "d.csv", "--title-column", "name", "-o", "a.csv", *FAST).stderr
    assert "clear its title in 'name'" in said
    assert "not tested" not in said
    assert load("a.csv")[1][5:9] == ["wrong", "Trade 03", "02", "Trade 02"]


def test_json_lines(textcat, rows):
    records = list(map(json.loads, textcat("audit", "d.csv", "-o", "-", *FAST).stdout.splitlines()))
    assert len(records) == 80
    assert records[0].pop("suspicion") > 0.5 > records[1]["suspicion"]
    expected = {"id": "005", "text": rows[5][1], "labels": ["03"], "suggested": ["02"]}
    assert records[0] == expected | {"reason": "wrong", "conflicts": []}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_correct_it_audit_it_again_and_train_on_it(textcat, rows, suffix):
    header = ["id", "text", "label", "reason"]
    note = "=1+1" if suffix == ".xlsx" else "mine"
    save("d.xlsx", [header, *([*row, note] for row in rows)], sheet="Mine")
    flags = [*FAST, "--sheet", "Mine"]
    assert "Warning" not in textcat("audit", "d.xlsx", "-o", f"a{suffix}", *flags).stderr
    found = load(f"a{suffix}")
    assert found[0] == [*header, "suspicion", "reason_2", *OURS[2:]]
    assert sorted(row[:4] for row in found[1:]) == sorted([*row, note] for row in rows)
    assert (found[1][0], found[1][6], int(found[1][8])) == ("005", "02", 6)

    found[1][2] = found[1][6]
    save(f"b{suffix}", found, sheet="Mine")
    again = textcat("audit", f"b{suffix}", "-o", f"c{suffix}", *flags)
    assert "0 of 80 documents look wrong" in again.stderr
    assert load(f"c{suffix}")[0] == found[0]
    textcat("train", f"c{suffix}", "-o", "m.textcat", *flags)
    assert (rows[5][1], ["02"]) in documents_of(f"c{suffix}")


def test_a_documents_rows_stay_together(textcat, rows):
    save("d.csv", [["id", "text", "label"], *rows, ["005", "", "04"], ["001", rows[1][1], "01"]])
    textcat("audit", "d.csv", "-o", "a.csv", *FAST)
    found = load("a.csv")[1:]
    assert [row[:3] for row in found[:2]] == [rows[5], ["005", "", "04"]]
    assert [row[0] for row in found[2:4]] == ["001", "001"]
    assert documents_of("a.csv") == documents_of("d.csv")


def test_a_repeated_id_finds_its_own_rows(textcat, rows):
    for number, row in enumerate(rows):
        row[0] = str(number % 3)
    rows[-1][0] = "2#2"
    save("d.csv", [["id", "text", "label"], *rows])
    textcat("audit", "d.csv", "-o", "a.csv", *FAST)
    first, *others = load("a.csv")[1:]
    assert first[:3] == rows[5]
    assert [row[5] for row in others] == [row[2] for row in others]
    assert documents_of("a.csv") == documents_of("d.csv")


@pytest.mark.parametrize("shape", ["no header", "0/1 columns", "yes or no"])
def test_other_tables_are_read_back_with_the_same_flags(textcat, rows, shape):
    names, reading = ["01", "02", "03", "04"], {}
    if shape == "no header":
        table, reading = rows, {"text_column": "2", "label_column": "3"}
    elif shape == "0/1 columns":
        table = [["text", *names], *([r[1], *(int(r[2] == n) for n in names)] for r in rows)]
    else:
        table = [["text", "label"], *([r[1], "yes" if r[2] < "03" else "no"] for r in rows)]
    save("d.csv", table)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in reading.items()]
    assert "Warning" not in textcat("audit", "d.csv", "-o", "a.csv", *FAST, *flags).stderr
    assert documents_of("a.csv", **reading) == documents_of("d.csv", **reading)
    assert rows[5][1] in load("a.csv")[1]


def test_input_that_is_no_table_becomes_one(textcat, rows):
    lines = [json.dumps({"body": text, "tags": [f"{label}, etc"]}) for _, text, label in rows]
    Path("d.jsonl").write_text("\n".join(lines))
    textcat("audit", "d.jsonl", "-o", "a.xlsx", *FAST)
    assert load("a.xlsx")[0] == ["id", "body", "tags", *OURS]
    assert documents_of("a.xlsx") == documents_of("d.jsonl")


def test_a_table_on_standard_input(textcat, rows):
    textcat("audit", "-", "-o", "a.csv", *FAST, input=Path("d.csv").read_text())
    assert load("a.csv")[1][:3] == rows[5]


def test_a_file_that_would_not_be_read_back_gets_a_warning(textcat, rows):
    save("d.csv", [["text", "label"], *([text, f"={label}"] for _, text, label in rows)])
    assert "apostrophe" in textcat("audit", "d.csv", "-o", "a.csv", *FAST).stderr
    assert "Warning" not in textcat("audit", "d.csv", "-o", "a.xlsx", *FAST).stderr


def test_a_text_column_that_was_the_only_one_left_can_still_be_found(textcat, rows):
    save("d.csv", [["my words", "label"], *(row[1:] for row in rows)])
    said = textcat("audit", "d.csv", "-o", "a.csv", *FAST).stderr
    flags = {"text_column": "my words"} if "--text-column 'my words'" in said else {}
    assert documents_of("a.csv", **flags) == documents_of("d.csv")


def test_rows_that_no_longer_match_are_refused():
    batch = Corpus(texts=["a"], header=["text"], cells=[["a"]])
    with pytest.raises(DataError, match="do not match"):
        gather_rows(Corpus(texts=["a", "b"]), [batch])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("d.csv -o d.csv", "d.csv"),
        ("missing.csv -o a.pdf", "end its name with one of .csv, .jsonl, .parquet, .sav, .xlsx"),
        ("missing.csv --clf linaer", "Did you mean linear"),
        ("d.csv --combiner rank --combiner average", "more than one --combiner"),
    ],
)
def test_bad_arguments(textcat, rows, arguments, message):
    assert message in textcat("audit", *arguments.split(), status=2).stderr
