"""Documents to label: one per row, in order, without holding the file."""

import gzip
import json
import tracemalloc

import pytest

from textcat_core import DataError

THREE = ["pão", "", "???"]


def texts(batches):
    return [text for batch in batches for text in batch.texts]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("auto", "pão\n\n???\n"),
        ("auto", "pão\r\n\r\n???"),
        ("auto", "id;text\n7;pão\n7;\n8;???\n"),
        ("auto", '{"text": "pão"}\n{"text": null}\n{"text": "???", "labels": [{}]}\n'),
        ("auto", '["pão", "", "???"]'),
        ("csv", "text\npão\n\n???\n\n"),
        ("csv", 'Empresas\ntexto\npão\n""\n???\n'),
        ("csv", "pão\n\n???\n"),
        ("csv", "id,ramo,labels\n1,pão,A\n2,,\n3,???,\n"),
    ],
)
def test_three_rows_give_three_documents(stream, write, name, text):
    assert texts(stream(write("new", text), name)) == THREE
    assert texts(stream(gzip.compress(text.encode("cp1252")), name)) == THREE


def test_a_workbook_on_standard_input(stream, xlsx):
    assert texts(stream(xlsx(s=[["text"], *([text] for text in THREE)]))) == THREE


@pytest.mark.parametrize(
    "lines",
    [
        ["pães, bolos", "bar, restaurante", "peças, pneus"],
        ["[red] alerta", "texto", '"aspas', "{chaves}"],
        ["aberto 10:30", "bar", "1 2 3"],
        ["bar", "descrição, categoria"],
    ],
)
def test_prose_stays_plain_lines(stream, lines):
    assert texts(stream("\n".join(lines).encode())) == lines


def test_a_single_column_is_not_split(stream):
    assert texts(stream(b"text\nbolos, doces\nbar, cafe\n", "csv")) == ["bolos, doces", "bar, cafe"]


def test_a_table_keeps_its_cells(stream):
    (batch,) = stream(b"n;ramo;uf\n07;bar;ES\n", hints={"text_columns": ["Ramo"], "id_column": "n"})
    assert (batch.ids, batch.texts) == (["07"], ["bar"])
    assert (batch.header, batch.cells) == (["n", "ramo", "uf"], [["07", "bar", "ES"]])


def test_an_unknown_table_lists_its_columns(stream):
    with pytest.raises(DataError, match=r"'foo', 'bar'.*--text-column.*--format lines"):
        texts(stream(b"foo,bar\na,b\n", "csv"))


def test_batches_are_bounded_in_documents_and_characters(stream):
    assert list(map(len, stream(b"a\n" * 5000))) == [2048, 2048, 904]
    assert list(map(len, stream((b"a " * 2_500_000 + b"\n") * 3))) == [2, 1]


@pytest.mark.parametrize(
    "save",
    [
        "\n".join,
        lambda rows: "id,text\n" + "".join(f"1,{row}\n" for row in rows),
        lambda rows: "".join(json.dumps({"text": row}) + "\n" for row in rows),
        lambda rows: json.dumps([{"text": row} for row in rows]),
    ],
    ids=["lines", "csv", "jsonl", "json"],
)
def test_memory_does_not_grow_with_the_input(stream, save):
    def peak(count):
        data = save([f"{row} " + "pães e bolos " * 20 for row in range(count)]).encode()
        tracemalloc.start()
        try:
            assert sum(map(len, stream(data))) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(14_000) < 1.2 * peak(7000)
