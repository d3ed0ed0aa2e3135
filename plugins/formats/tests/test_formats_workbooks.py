"""A sheet's cells are read as they are shown, and come back as they were."""

import io
import re

import openpyxl
import pytest
import xlsxwriter

from textcat_core import read_corpus
from textcat_formats.tables.number_formats import formatted


@pytest.fixture
def workbook(write):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "label", "other"])
        sheet.write_column(1, 0, ["rye", "wheat", "oil"])
        sheet.write_formula(1, 1, "=NA()", None, "#N/A")
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
        numbers = [(111303, "0000000"), (4538132, "00000-000"), (6.1, "00.00"), (0.25, "0%")]
        for at, (number, code) in enumerate(numbers):
            sheet.write(2 + at // 2, 1 + at % 2, number, book.add_format({"num_format": code}))
    return write("a.xlsx", data.getvalue())


def test_labels_read_as_shown_and_an_error_is_named(workbook):
    with pytest.warns(UserWarning, match="row 2 has the spreadsheet error #N/A in 'label'"):
        assert read_corpus(workbook).labels == [["0111303"], ["06.10"]]


def test_the_users_cells_come_back(textcat, workbook, tmp_path):
    textcat("train", workbook, "--clf", "knn", "-o", "m")
    textcat("predict", "m", workbook, "-o", "out.csv")
    textcat("predict", "m", workbook, "-o", "out.xlsx")
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[1:3] for line in lines[1:]] == [
        ["#N/A", "#DIV/0!"],
        ["0111303", "04538-132"],
        ["06.10", "25%"],
    ]
    before, after = (
        [(cell.value, cell.number_format) for row in sheet["A1:C4"] for cell in row]
        for path in (workbook, tmp_path / "out.xlsx")
        for sheet in openpyxl.load_workbook(path, data_only=True).worksheets
    )
    assert after == before


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (111301, r"0000\-0\/00", "0111-3/01"),
        (191, r'00"."000"."000"/"0000"-"00', "00.000.000/0001-91"),
        (6.125, "0.0", "6.125"),
        (0.075, "0.0%", "7.5%"),
        (1234.5, "#,##0.00", "1,234.50"),
        (-3, "0;(0)", "(3)"),
        (12, "[$€-407] 0", "€ 12"),
        (1234, "[<=9999]00-00;000-000", "12-34"),
        (1500, "0.00E+00", "1500"),
    ],
)
def test_number_formats_never_round(value, code, shown):
    assert str(formatted(value, code)) == shown


def test_a_cell_merged_down_and_across(read):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "label", "note"])
        sheet.write_column(1, 0, ["rye", "tart"])
        sheet.merge_range(1, 1, 2, 2, "bakery")
    assert read("a.xlsx", data.getvalue()).labels == [["bakery"], ["bakery"]]


def test_a_cell_merged_down_in_ods(read, ods):
    cell, spanned = "(?=><text:p>bakery)", ' table:number-rows-spanned="2"'
    rows = [["text", "label"], ["rye", "bakery"], ["tart"]]
    data = ods(rows, edit=lambda xml: re.sub(cell, spanned, xml))
    assert read("a.ods", data).labels == [["bakery"], ["bakery"]]


def test_excels_cell_limit_counts_utf16_units(textcat, write, tmp_path):
    textcat("train", write("a.csv", "text,label\nrye,a\noil,b\n"), "--clf", "knn", "-o", "m")
    textcat("predict", "m", "--text", "😀" * 20_000, "-o", "out.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    cells = dict(zip(header, row, strict=True))
    assert (cells["text"], cells["text (part 2)"]) == ("😀" * 16_383, "😀" * 3617)
