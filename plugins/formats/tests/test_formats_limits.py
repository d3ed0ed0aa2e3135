import bz2
import gzip
import io
import json
import zipfile

import pytest
import xlsxwriter

from textcat_core import DataError, read_corpus, read_label_table
from textcat_formats import limits

LONGEST = 10_000_000


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.csv", "text,label\n{},A\n"),
        ("a.jsonl", '\n{{"text": "{}", "labels": ["A"]}}'),
        ("a.json", '[\n{{"text": "{}", "labels": ["A"]}}]'),
        ("a.txt", "\n__label__A {}"),
    ],
)
def test_document_size(read, name, template):
    assert len(read(name, template.format("a" * LONGEST)).texts[0]) == LONGEST
    with pytest.raises(DataError, match="line 2: a document is over the limit of 10,000,000"):
        read(name, template.format("a" * (LONGEST + 1)))


def test_document_size_in_a_folder(write, tmp_path):
    write("A/1.txt", "a" * (LONGEST + 1))
    with pytest.raises(DataError, match=r"1\.txt: a document is over the limit"):
        read_corpus(tmp_path)


@pytest.mark.parametrize("start", [b"", b'["'])
def test_an_endless_line_is_refused_before_its_end(stream, monkeypatch, start):
    monkeypatch.setattr(limits, "MAX_RECORD", 500_000)
    with pytest.raises(DataError, match="line 1: a document is over the limit"):
        list(stream(start + b"a" * 3_000_000))


def test_label_count(read, write, monkeypatch):
    labels = list(map(str, range(1_000_001)))
    for name, text in [
        ("a.jsonl", json.dumps({"text": "a", "labels": labels})),
        ("a.svm", ",".join(labels) + " 1:1"),
        ("a.xmc", "1 1 1000001\n0 0:1"),
    ]:
        with pytest.raises(DataError, match=r"limit (of|is) 1,000,000"):
            read(name, text)
    monkeypatch.setattr(limits, "MAX_LABELS", 1000)
    with pytest.raises(DataError, match="line 1002: over the limit"):
        read_label_table(write("t.csv", "\n".join(["label", *labels[:1500]])))


@pytest.mark.parametrize("template", ["{}", "[{}]"])
def test_json_depth(read, template):
    def nested(depth):
        extra = "[" * (depth - 1) + "]" * (depth - 1)
        return template.format(f'{{"text": "{"[" * 99}", "labels": ["A"], "extra": {extra}}}')

    assert len(read("a.json", nested(64))) == 1
    for depth in 65, 100_000:
        with pytest.raises(DataError, match="line 1: JSON is nested past the limit of 64"):
            read("a.json", nested(depth))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_expansion_of_compressed_text(read, stream, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_EXPANDED", 1_000_000)
    header = pack(b"text,label\na,A\n")
    assert len(read("a.csv.gz", header + pack(b"a" * 900_000 + b",A\n"))) == 2
    bomb = header + pack(b"a" * 100_000 + b",A\n") * 30
    with pytest.raises(DataError, match="expands past the limit"):
        read("a.csv.gz", bomb)
    with pytest.raises(DataError, match="expands past the limit"):
        list(stream(bomb))


def test_expansion_of_a_workbook(read, xlsx, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED", 1_000_000)
    data = io.BytesIO(xlsx(s=[["text", "label"], ["a", "A"]]))
    with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 3_000_000)
    with pytest.raises(DataError, match="expands past the limit"):
        read("a.xlsx", data.getvalue())


def test_expansion_through_repeated_cells(read, xlsx, ods, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED", 1_000_000)
    rows = [["text", "label"], ["a" * 30_000, "A"]]
    assert len(read("a.ods", ods(rows, down=3))) == 3
    for name, data in ("a.xlsx", xlsx(s=rows + rows[1:] * 99)), ("a.ods", ods(rows, down=100)):
        with pytest.raises(DataError, match="expands past the limit"):
            read(name, data)


def test_a_sheet_too_large_to_hold(read, ods):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "far")
    with pytest.raises(DataError, match="1,048,576 rows and 16,384 columns has only 2 filled"):
        read("a.xlsx", data.getvalue())
    with pytest.raises(DataError, match="1,000,001 rows and 16,000 columns would need"):
        read("a.ods", ods([["text"], [1]], down=1_000_000, across=16_000))


@pytest.mark.parametrize(
    "text", ["1 999999999999 2\n0 0:1", "99999999999999 2 2\n0 0:1", "0 99999999999999999999:1"]
)
def test_declared_dimensions(read, text):
    with pytest.raises(DataError, match=r"line 1: .*(over the limit|would need)"):
        read("a.svm", text)


def test_xml_entities(read, write):
    write("a.xml", '<!DOCTYPE l [<!ENTITY e "A">]><labels><label name="&e;"/></labels>')
    with pytest.raises(DataError, match="XML entities are not allowed"):
        read("a.arff", "@relation r\n@attribute x real\n@attribute A {0,1}\n@data\n1,1\n")


def test_xml_entities_in_a_spreadsheet(read, ods):
    rows = [["text", "label"], ["a", "A"]]
    with pytest.raises(DataError, match="XML entities are not allowed"):
        read("a.ods", ods(rows, edit=lambda xml: '<!DOCTYPE d [<!ENTITY e "A">]>' + xml))
