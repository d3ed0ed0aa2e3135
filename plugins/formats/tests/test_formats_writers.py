import csv
import datetime
import errno
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from textcat_core import (
    Corpus,
    DataError,
    LabelTable,
    Output,
    OutputTable,
    PredictedBatches,
    registry,
)
from textcat_formats.writing import xlsx as xlsx_writer

TABLE = LabelTable({"01": "Pães", "=B": ""})
RECORD = {
    "id": "7",
    "labels": ["01", "=B"],
    "suggestions": [{"label": "01", "score": 0.934, "words": ["pão"], "neighbours": ["d1"]}],
    "confidence": 0.75,
    "status": "review",
}


def written(name, *corpora, file=None, record=RECORD):
    file = file or io.BytesIO()
    batches = ((corpus, [record] * len(corpus)) for corpus in corpora)
    registry.create("writer", name).write(PredictedBatches(batches, TABLE), file)
    return file.getvalue()


def csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def sheets(data):
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return [
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    ]


def test_a_record_is_one_json_line_to_any_reader():
    record = RECORD | {"text": "a\x85b\u2028c\u2029d"}
    data = written("jsonl", Corpus(texts=["a", "b"]), Corpus(texts=["c"]), record=record)
    assert list(map(json.loads, data.decode().splitlines())) == [record] * 3


def test_csv_keeps_the_users_columns_and_delimiter(stream):
    data = written("csv", *stream(b'id;text;Status;saldo\n007;=1+1;"a\nb";-1,5\n'))
    assert data.startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader(io.StringIO(data.decode("utf-8-sig")), delimiter=";")
    assert row == {
        "id": "007",
        "text": "'=1+1",
        "Status": "a\nb",
        "saldo": "-1,5",
        "predicted_labels": "01;=B",
        "predicted_titles": "Pães | =B",
        "confidence": "0,75",
        "status_2": "review",
        "reason": "",
        "suggestions": "01 Pães (0.93; words: pão; neighbours: d1)",
    }


def test_plain_input_gets_an_id_and_its_text():
    lines = written("csv", Corpus(texts=["@bar"])).decode("utf-8-sig").splitlines()
    assert lines[0].startswith("id,text,predicted_labels,")
    assert lines[1].startswith("7,@bar,01;=B,Pães | =B,0.75,")


@pytest.mark.parametrize(
    "formula",
    [
        *(
            "=A1",
            "+A1",
            "-A1",
            "@SUM(A1)",
            "\t=A1",
            "-1+A1",
            "+1+1",
            "＝1",
            "-LOG10(2)",
            "+SUM (1,2)",
        ),
        *("-2+3+cmd|' /C calc'!A0", '+hyperlink ("a")', "+'[a.xlsx]b'!name", '+"a"&b', "-$B$2*2"),
    ],
)
def test_csv_makes_no_formula_of_a_heading_a_cell_or_a_label(formula):
    corpus = Corpus(texts=["a"], header=[formula], cells=[[formula]])
    [row] = csv_rows(written("csv", corpus, record=RECORD | {"labels": [formula]}))
    assert row[f"'{formula}"] == row["predicted_labels"] == f"'{formula}"


@pytest.mark.parametrize(
    "text",
    [
        *("+55 11 99999-0000", "-", "- item one", "@padoca bar", "-5 kg", "+1 (202) 555-0143"),
        *("+1-202-555-0143", "- late (again)!", "@ana12 thanks", "-1.5e-3", "--", "+", "a=f(x)"),
    ],
)
def test_csv_leaves_alone_what_only_starts_with_a_sign(text):
    corpus = Corpus(texts=["a", "b"], header=["own"], cells=[[text], ["=1"]])
    assert [row["own"] for row in csv_rows(written("csv", corpus))] == [text, "'=1"]


@given(st.lists(st.lists(st.text('a ,;"\n\r\té'), min_size=2, max_size=2)), st.integers(1, 2))
def test_csv_is_quoted_as_the_csv_module_does(rows, width):
    header, *rows = [row[:width] for row in [["a", "b;"], *rows]]
    for delimiter in ",;\t":
        ours, plain = io.BytesIO(), io.StringIO()
        table = OutputTable(own=header, added=[], batches=[rows], delimiter=delimiter)
        registry.create("writer", "csv").write(table, ours)
        csv.writer(plain, delimiter=delimiter).writerows([header, *rows])
        assert ours.getvalue().decode("utf-8-sig") == plain.getvalue()


def test_suggestions_show_the_scores_of_the_records():
    scores = [0.125, 0.1249999, 0.135, 0.005, 0.995, 0.0049, 1.0]
    suggestions = [{"label": "x", "score": score} for score in scores]
    [row] = csv_rows(
        written("csv", Corpus(texts=["a"]), record=RECORD | {"suggestions": suggestions})
    )
    assert row["suggestions"] == " | ".join(f"x ({float(f'{s:.6g}'):.2f})" for s in scores)


def test_a_label_with_a_semicolon_stays_one_label():
    [row] = csv_rows(written("csv", Corpus(texts=["a"]), record=RECORD | {"labels": ["a;b", "c"]}))
    assert json.loads(row["predicted_labels"]) == ["a;b", "c"]


def test_xlsx_keeps_types_and_makes_no_formula(stream, xlsx):
    own = [
        ["id", "text", "since", "active"],
        [5, "=1+1", datetime.date(2020, 1, 2), True],
        ["007", "<script> https://example.org", "", 1.5],
    ]
    data = written("xlsx", *stream(xlsx(s=own)))
    (rows,) = sheets(data)
    assert [row[:4] for row in rows] == own
    assert rows[1][4:8] == ["01;=B", "Pães | =B", 0.75, "review"]
    xml = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in xml
    assert b"<hyperlink" not in xml
    assert b'state="frozen"' in xml


def test_xlsx_escapes_what_looks_like_its_own_markup():
    texts = ["<r>a & b</r>", "bell\x07"]
    (rows,) = sheets(written("xlsx", Corpus(texts=texts)))
    assert [row[1] for row in rows[1:]] == texts


def test_a_text_too_long_for_a_cell_goes_on_in_further_columns():
    texts = ["short", "word " * 8_000, "😀" * 40_000]
    [[header, *rows]] = sheets(written("xlsx", Corpus(texts=texts)))
    assert header[-3:] == ["suggestions", "text (part 2)", "text (part 3)"]
    assert [row[1] + row[-2] + row[-1] for row in rows] == texts
    assert max(len(str(cell).encode("utf-16-le")) for row in rows for cell in row) <= 2 * 32_767


def test_rows_beyond_excels_last_go_on_in_another_sheet(monkeypatch):
    monkeypatch.setattr(xlsx_writer, "MAX_ROWS", 3)
    with pytest.warns(UserWarning, match="fill 2 sheets"):
        found = sheets(written("xlsx", Corpus(texts=["a", "b", "c"])))
    assert [[row[1] for row in rows] for rows in found] == [["text", "a", "b"], ["text", "c"]]


def test_columns_beyond_excels_last_are_refused_and_not_dropped():
    header = [f"c{n}" for n in range(16_384)]
    with pytest.raises(DataError, match="at most 16,384 columns"):
        written("xlsx", Corpus(texts=["a"], header=header, cells=[header]))


def test_the_columns_do_not_depend_on_what_the_first_batch_holds(read):
    sure = RECORD | {"status": "accept", "main": None}
    fallback = {"label": "0", "title": "Food", "level": 1, "confidence": 0.95}
    unsure = RECORD | {"main": "01", "reason": "unsure", "fallback": fallback}
    batches = [
        (Corpus(texts=["a"], header=["text", "label"], cells=[["a", "b"]]), [record])
        for record in (sure, unsure)
    ]
    file = io.BytesIO()
    table = LabelTable(TABLE.titles, {"01": "0"})
    registry.create("writer", "csv").write(PredictedBatches(batches, table), file)
    first, second = csv_rows(file.getvalue())
    new = ["main", "reason", *(f"fallback_{key}" for key in fallback)]
    assert [first[name] for name in new] == [""] * 6
    assert [second[name] for name in new] == ["01", "unsure", "0", "Food", "1", "0.95"]
    assert read("coded.csv", file.getvalue()).labels == [["b"], ["b"]]


def test_records_without_a_status_get_no_columns_for_reviewing():
    record = {key: RECORD[key] for key in ("id", "labels", "suggestions")}
    [row] = csv_rows(written("csv", Corpus(texts=["a"]), record=record))
    assert list(row) == ["id", "text", "predicted_labels", "predicted_titles", "suggestions"]


def write_table(path, **fields):
    rows = [["007", "=1+1", datetime.date(2020, 1, 2), ("01", "02"), 0.5]]
    table = OutputTable(own=["id", "note", "note"], added=["final", "ID"], batches=[rows], **fields)
    Output("table", path).write(table)
    return path.read_bytes()


def test_a_table_in_each_format(tmp_path):
    assert write_table(tmp_path / "t.csv", delimiter=";").decode("utf-8-sig").splitlines() == [
        "id;note;note;final;ID_2",
        """007;'=1+1;2020-01-02;"01;02";0,5""",
    ]
    assert sheets(write_table(tmp_path / "t.xlsx")) == [
        [
            ["id", "note", "note", "final", "ID_2"],
            ["007", "=1+1", datetime.date(2020, 1, 2), "01;02", 0.5],
        ]
    ]
    assert json.loads(write_table(tmp_path / "t.jsonl")) == {
        "id": "007",
        "note": "=1+1",
        "note_2": "2020-01-02",
        "final": ["01", "02"],
        "ID_2": 0.5,
    }


@pytest.mark.parametrize(
    ("wanted", "name"), [("Dados", "Dados"), ("a/" + "b" * 40, "a " + "b" * 29)]
)
def test_a_sheet_gets_a_name_that_excel_allows(tmp_path, wanted, name):
    data = write_table(tmp_path / "t.xlsx", sheet=wanted)
    assert CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names == [name]


def test_label_columns_are_formatted_as_text(tmp_path):
    def styled(**fields):
        book = zipfile.ZipFile(io.BytesIO(write_table(tmp_path / "t.xlsx", **fields)))
        is_text = b'formatCode="@"' in book.read("xl/styles.xml")
        return is_text and b'<c r="A2" s=' in book.read("xl/worksheets/sheet1.xml")

    assert styled(label_columns=[0])
    assert not styled(label_columns=[3])


class FullDisk(io.BytesIO):
    def write(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("name", ["jsonl", "csv", "xlsx"])
def test_a_full_disk_surfaces(name):
    with pytest.raises(OSError, match="No space"):
        written(name, Corpus(texts=["a"]), file=FullDisk())


def test_a_full_scratch_disk_surfaces(monkeypatch):
    monkeypatch.setattr(zipfile.ZipFile, "write", lambda *_: FullDisk().write(b""))
    with pytest.raises(OSError, match="No space"):
        written("xlsx", Corpus(texts=["a"]))
