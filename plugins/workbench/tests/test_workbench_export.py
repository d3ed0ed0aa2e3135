"""`export` gives a batch's file back whole, from the project's copy of it."""

import contextlib
import csv
from pathlib import Path

import openpyxl
import pytest

from textcat_workbench.export import ADDED
from textcat_workbench.importing import add_file
from textcat_workbench.store import Store

CASES = Path(__file__).parents[2] / "formats/tests/cases"


@pytest.fixture
def store(textcat):
    with contextlib.closing(Store(Path("project"), create=True)) as store:
        yield store


@pytest.fixture
def exported(textcat):
    def rows():
        textcat("export", "project", "-o", "out.csv")
        return rows_of(Path("out.csv"))

    return rows


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_workbook_keeps_its_formulas_and_hidden_columns(store, textcat):
    add_file(store, CASES / "hidden.xlsx", "batch", {}, "Ana")
    textcat("export", "project", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["C2"].value, sheet.column_dimensions["B"].hidden) == ("=B2*2", True)
    assert [cell.value for cell in sheet["J"]] == ["source", "open", "open"]


def test_header_rows_come_once_above_the_batches_that_share_them(store, exported):
    own = rows_of(CASES / "qualtrics.csv")
    reading = {"text_columns": ["Q1"], "label_columns": ["Q2"]}
    add_file(store, CASES / "qualtrics.csv", "batch", reading, "Ana")
    rows = exported()
    assert [row[: -len(ADDED)] for row in rows] == own
    assert [row[-len(ADDED)] for row in rows[:5]] == [ADDED[0], "", "", "price", "delivery"]
    with open("later.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(own[:5])
    add_file(store, Path("later.csv"), "batch", reading, "Ana")
    assert [row[: -len(ADDED)] for row in exported()] == own + own[3:5]


@pytest.mark.parametrize(
    "copy",
    ["Title\nid,text\n1,padaria\n", "Title\nid,text\n1,oficina\n2,padaria\n", ""],
    ids=["fewer rows", "other rows", "refused"],
)
def test_a_copy_that_is_now_read_otherwise_gives_way_to_the_stored_rows(store, exported, copy):
    Path("in.csv").write_text("Title\nid,text\n1,padaria\n2,oficina\n")
    add_file(store, Path("in.csv"), "batch", {}, "Ana")
    stored = [["id", "text"], ["1", "padaria"], ["2", "oficina"]]
    assert [row[:2] for row in exported()] == [["Title"], *stored]
    next(Path("project/files").glob("*/in.csv")).write_text(copy)
    assert [row[:2] for row in exported()] == stored
