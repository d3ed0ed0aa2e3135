import csv
import io
import json
import shlex
import sys
import warnings
import zipfile
from xml.sax.saxutils import escape

import pytest
import xlsxwriter

from textcat_core import ReadOptions, read_corpus, registry


@pytest.fixture
def write(tmp_path):
    """Save text as UTF-8, or bytes as they are, and give the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(write):
    return lambda name, content, **options: read_corpus(write(name, content), **options)


@pytest.fixture
def stream(monkeypatch):
    """The batches that `predict` would get from a path, or from bytes on standard input."""

    def batches(source, format="auto", **options):
        if isinstance(source, bytes):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(source)))
            source = "-"
        return registry.create("reader", format).stream(str(source), ReadOptions(**options))

    return batches


@pytest.fixture
def xlsx():
    """The bytes of a workbook, from each sheet's rows."""

    def build(**sheets):
        data = io.BytesIO()
        options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
        with xlsxwriter.Workbook(data, options) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return data.getvalue()

    return build


@pytest.fixture
def ods():
    """The bytes of an OpenDocument spreadsheet, whose last row may be repeated."""

    def cell(value, times):
        start = f'<table:table-cell table:number-columns-repeated="{times}" office:value-type='
        if isinstance(value, int):
            return f'{start}"float" office:value="{value}"/>'
        return f'{start}"string"><text:p>{escape(value)}</text:p></table:table-cell>'

    def build(rows, down=1, across=1, edit=lambda xml: xml):
        repeats = [(1, 1)] * (len(rows) - 1) + [(down, across)]
        body = "".join(
            f'<table:table-row table:number-rows-repeated="{down}">'
            f"{''.join(cell(value, across) for value in row)}</table:table-row>"
            for row, (down, across) in zip(rows, repeats, strict=True)
        )
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        )
        content = (
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Folha">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>"
        )
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", edit(content))
        return data.getvalue()

    return build


@pytest.fixture
def delimited():
    """The text of a CSV file, from its rows."""

    def build(rows, delimiter=","):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
        return text.getvalue()

    return build


@pytest.fixture
def advised(textcat, write):
    """What `inspect` says of a file, and its JSON once it is given a flag that it offered."""

    def follow(name, content, flag, status=2):
        path = write(name, content)
        with warnings.catch_warnings(action="default"):
            said = " ".join(textcat("inspect", path, status=status).stderr.split())
        assert flag in said
        result = textcat("inspect", path, *shlex.split(flag), "--json")
        assert flag not in " ".join(result.stderr.split())
        return said, json.loads(result.stdout)

    return follow
