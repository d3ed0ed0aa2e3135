"""`predict -o` gives the user's table back whole, with our columns beside it."""

import csv
import datetime
import json
import re
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from textcat_core import ConfigError, Output, OutputTable, Pipeline, stream_corpus

CASES = Path(__file__).parent / "cases"
ADDED = ["predicted_labels", "suggestions"]


@pytest.fixture(scope="module")
def model():
    texts = ["padaria e confeitaria", "oficina mecânica", "total", "bill higher", "parcel late"]
    return Pipeline("linear", decision="top").fit(texts, ["01", "02", "03", "price", "delivery"])


@pytest.fixture
def predict(model, tmp_path):
    def run(source, name, **reading):
        Output("predictions", tmp_path / name).write(model.stream(source, **reading))
        return tmp_path / name

    return run


def rows_of(path):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.iter_rows(values_only=True)
        return [["" if cell is None else str(cell) for cell in row] for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit(path, change):
    edited = {name: change(name, data) for name, data in parts(path).items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in edited.items():
            archive.writestr(name, data)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_cells_that_start_with_a_sign_come_back_as_they_were(predict, name):
    assert [row[:4] for row in rows_of(predict(CASES / "plus.csv", name))] == rows_of(
        CASES / "plus.csv"
    )


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_total_keeps_its_row_and_gets_no_prediction(predict, name):
    _, *rows, total = rows_of(predict(CASES / "totals.csv", name))
    assert [row[2] for row in rows] == ["01", "02"]
    assert total == ["Total", "30", "", ""]


def test_a_total_has_an_empty_record(predict):
    last = predict(CASES / "totals.csv", "out.jsonl").read_text("utf-8").splitlines()[-1]
    assert json.loads(last) == {"id": "3", "labels": [], "suggestions": []}


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize(
    ("case", "text", "count"), [("qualtrics.csv", "Q1", 3), ("monkey.csv", "What went wrong?", 2)]
)
def test_every_header_row_is_kept_uncoded_and_read_again(predict, name, case, text, count):
    output, own = predict(CASES / case, name, text_column=text), rows_of(CASES / case)
    rows = rows_of(output)
    assert [row[:-2] for row in rows] == own
    assert [row[-2:] for row in rows[:count]] == [ADDED, *[["", ""]] * (count - 1)]
    assert [row[-2] for row in rows[count:][:2]] == ["price", "delivery"]
    [before], [after] = (stream_corpus(path, text_column=text) for path in (CASES / case, output))
    assert (after.texts, after.reading["header_rows"]) == (before.texts, count)
    assert list(after.header) == [*before.header, *ADDED]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_title_lines_stay_above_the_header(predict, write, name):
    output = predict(write("in.csv", "=Firms 2024\n\nid,text\n1,padaria\n2,oficina\n"), name)
    title, blank, header, first, _ = rows_of(output)
    assert (title[0], any(blank)) == ("'=Firms 2024" if name == "out.csv" else "=Firms 2024", False)
    assert (header, first[:3]) == (["id", "text", *ADDED], ["1", "padaria", "01"])
    assert next(stream_corpus(output)).texts == ["padaria", "oficina"]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_what_excel_cannot_hold_comes_back_as_text(predict, name):
    pytest.importorskip("pyarrow")
    [again] = stream_corpus(predict(CASES / "odd.parquet", name), text_column="description")
    assert [(row[1], row[3]) for row in again.cells] == [
        ("1850-05-01", "35200714200166000187550010000000046"),
        ("1899-12-31", "12345678901234567891"),
    ]


def test_csv_keeps_every_digit_of_a_float(tmp_path):
    Output("table", tmp_path / "t.csv").write(
        OutputTable(own=["x"], added=[], batches=[[[0.1 + 0.2]]])
    )
    assert rows_of(tmp_path / "t.csv") == [["x"], ["0.30000000000000004"]]


def test_hidden_columns_rows_formulas_and_links_stay(predict):
    before = openpyxl.load_workbook(CASES / "hidden.xlsx").active
    after = openpyxl.load_workbook(predict(CASES / "hidden.xlsx", "out.xlsx")).active
    for cell in (cell for row in before.iter_rows() for cell in row):
        again = after[cell.coordinate]
        assert (again.value, again.number_format) == (cell.value, cell.number_format)
    assert (after.column_dimensions["B"].hidden, after.row_dimensions[3].hidden) == (True, True)
    assert (after["C2"].value, after["D2"].hyperlink.target) == (
        "=B2*2",
        before["D2"].hyperlink.target,
    )
    assert [cell.value for cell in after["H"]][:2] == ["predicted_labels", "01"]


@pytest.fixture
def workbook(tmp_path):
    """A title, a margin, a gap, a filter, formats, formulas, and a sheet with a chart."""
    with xlsxwriter.Workbook(path := tmp_path / "in.xlsx") as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Firms!$D$4:$D$6"})
        book.add_worksheet("Chart").insert_chart("A1", chart)
        sheet = book.add_worksheet("Firms")
        yellow = book.add_format({"bold": True, "bg_color": "#FFFF00", "num_format": "0.0%"})
        sheet.merge_range("B1:H1", "Firms of 2024", yellow)
        sheet.write_row("B3", ["id", "text", "share"], yellow)
        sheet.write_row("B4", [1, "padaria"])
        sheet.write_formula("D4", "=1/4", yellow, 0.25)
        sheet.write_blank("E4", None, yellow)
        sheet.write_blank("H4", None, yellow)
        sheet.write("B6", 2)
        sheet.write_string("C6", "=oficina")
        sheet.write_formula("D6", "=1/0", None, "#DIV/0!")
        sheet.set_column("C:C", 44)
        sheet.set_column("E:XFD", None, None, {"hidden": True})
        sheet.autofilter("B3:D6")
    return path


def test_a_workbook_comes_back_with_only_our_columns_added(predict, workbook):
    output = predict(workbook, "out.xlsx")
    sheet = openpyxl.load_workbook(output).active
    assert [[cell.value for cell in row] for row in sheet["B1:E6"]] == [
        ["Firms of 2024", None, None, None],
        [None] * 4,
        ["id", "text", "share", "predicted_labels"],
        [1, "padaria", "=1/4", "01"],
        [None] * 4,
        [2, "=oficina", "=1/0", "02"],
    ]
    assert (sheet["C6"].data_type, sheet["E4"].number_format) == ("s", "@")
    for cell in sheet["D4"], sheet["F3"]:
        assert (cell.font.b, cell.fill.fgColor.rgb, cell.number_format) == (
            True,
            "FFFFFF00",
            "0.0%",
        )
    assert int(sheet.column_dimensions["C"].width) == 44
    assert (sheet.auto_filter.ref, sheet.column_dimensions["E"].hidden) == ("B3:F6", False)
    values = openpyxl.load_workbook(output, data_only=True)["Firms"]
    assert (values["D4"].value, values["D6"].value, values["D6"].data_type) == (
        0.25,
        "#DIV/0!",
        "e",
    )
    assert parts(output)["xl/charts/chart1.xml"] == parts(workbook)["xl/charts/chart1.xml"]
    assert b"tabSelected" not in parts(output)["xl/worksheets/sheet1.xml"]
    again = openpyxl.load_workbook(predict(output, "again.xlsx")).active
    assert (again["G3"].value, again["G6"].value) == ("predicted_labels_2", "02")


def test_a_sheet_with_prefixed_tags_and_unnumbered_rows(predict, write, xlsx):
    path = write("in.xlsx", xlsx(s=[["id", "text"], [1, "padaria"], [2, "oficina"]]))

    def respelt(name, data):
        if not name.endswith("sheet1.xml"):
            return data
        data = re.sub(rb'<row r="\d+"', b"<row", data).replace(b"xmlns=", b"xmlns:x=")
        return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", data)

    edit(path, respelt)
    assert [row[2] for row in rows_of(predict(path, "out.xlsx"))] == [ADDED[0], "01", "02"]


def test_an_excel_table_takes_in_our_columns_and_macros_are_left_out(predict, write, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "in.xlsm") as book:
        book.add_vba_project(str(write("macros.bin", "none")))
        columns = [{"header": "id"}, {"header": "text"}]
        rows = [[1, "padaria"], [2, "oficina"]]
        book.add_worksheet().add_table("A1:B3", {"data": rows, "columns": columns})
    output = predict(path, "out.xlsx")
    [table] = openpyxl.load_workbook(output).active.tables.values()
    assert (table.ref, table.autoFilter.ref) == ("A1:D3", "A1:D3")
    assert table.column_names == ["id", "text", *ADDED]
    assert not re.search(rb"vbaProject|macroEnabled", b"".join(parts(output).values()))


def test_a_label_stays_text_in_the_users_workbook(write, xlsx, tmp_path):
    label = "=1<2&\x07_x0041_"
    model = Pipeline("linear", decision="top").fit(["padaria", "oficina"], [label, "b"])
    path = write("in.xlsx", xlsx(s=[["id", "text"], [1, "padaria"]]))
    Output("predictions", tmp_path / "out.xlsx").write(model.stream(path))
    assert next(stream_corpus(tmp_path / "out.xlsx")).cells[0][2] == label
    assert b"<f>" not in parts(tmp_path / "out.xlsx")["xl/worksheets/sheet1.xml"]


def test_spss_gets_valid_names_types_and_whole_texts(tmp_path):
    names = ["What went wrong?", "what went wrong", "2024", "by", "é" * 40, ""]
    day, long = datetime.date(1850, 5, 1), "pão " * 10_000 + "fim"
    rows = [[long, "007", 1.5, day, 10**20, ("a", "b")], ["", "", "", None, 1, ()]]
    Output("table", tmp_path / "t.sav").write(OutputTable(own=names, added=[], batches=[rows]))
    frame, about = pyreadstat.read_sav(tmp_path / "t.sav")
    assert list(frame)[:6] == [
        "What_went_wrong",
        "what_went_wrong_2",
        "v2024",
        "vby",
        "é" * 29,
        "v",
    ]
    assert about.column_labels[:5] == names[:5]
    start, *middle, rest = frame.iloc[0]
    assert (start + rest, middle) == (long, ["007", 1.5, day, str(10**20), "a;b"])
    assert frame.iloc[1].isna().tolist() == [False, False, True, True, False, False, False]


def test_an_spss_file_keeps_its_codes_labels_and_missing_values(predict, tmp_path):
    day = datetime.date(2020, 1, 2)
    own = {"text": ["padaria", "", "oficina"], "sex": [1, None, 9], "day": [day, None, day]}
    pyreadstat.write_sav(
        pd.DataFrame(own),
        tmp_path / "in.sav",
        column_labels={"text": "What do you do?"},
        variable_value_labels={"sex": {1: "woman", 9: "refused"}},
        missing_ranges={"sex": [9]},
        variable_measure={"sex": "nominal"},
    )
    paths = tmp_path / "in.sav", predict(tmp_path / "in.sav", "out.sav")
    (before, was), (after, now) = (pyreadstat.read_sav(path, user_missing=True) for path in paths)
    pd.testing.assert_frame_equal(after[list(own)], before)
    assert after.predicted_labels.tolist() == ["01", "", "02"]
    assert now.column_labels[:3] == ["What do you do?", None, None]
    assert now.variable_value_labels == was.variable_value_labels != {}
    assert now.missing_ranges == was.missing_ranges != {}
    assert now.variable_measure["sex"] == "nominal"


def test_half_an_emoji_or_a_nul_costs_no_other_character(tmp_path):
    table = OutputTable(own=["x"], added=[], batches=[[["a\ud800b\0c"]]])
    for name in "t.sav", "t.xlsx":
        Output("table", tmp_path / name).write(table)
    assert pyreadstat.read_sav(tmp_path / "t.sav")[0].x[0] == "a?b c"
    assert rows_of(tmp_path / "t.xlsx")[1] == ["a?b_x0000_c"]


def test_without_its_extra_spss_is_refused_before_the_work(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ConfigError, match="`spss` extra"):
        Output("predictions", tmp_path / "out.sav")
