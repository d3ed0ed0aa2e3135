"""Headers, columns and labels."""

import datetime
import gzip
import io

import pytest
import xlsxwriter

from textcat_core import DataError, read_label_table

ROWS = [["id", "text", "labels"], [1, "pão", "A;B"], [2, "bar", "B"], [3, "nada", ""]]
CLEAN = ["1", "2", "3"], ["pão", "bar", "nada"], [["A", "B"], ["B"], []]


def content(corpus):
    return corpus.ids, corpus.texts, corpus.labels


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffid,text,labels\n1,pão,A;B\n2,bar,B\n3,nada,",
        'sep=;\nid;text;labels\n1;pão;"A;B"\n2;bar;B\n3;nada;\n',
        "Relatório, março\n\n ID ; Objeto  Social ;CNAE\n1;pão;A|B\n;;\n\n2;bar;B\n3;nada;\n",
        "Texto;;\nGerado em:;2024;\nid;descricao;Rótulos\n1;pão;A, B\n2;bar;B\n3;nada;\n",
        "IČO\tPředmět podnikání\tŠtítky\n1\tpão\t['A', 'B']\n2\tbar\t['B']\n3\tnada\t[]\n",
        "id,text,labels\n1,pão,['A' 'B']\n2,bar,['B']\n3,nada,[]\n",
        'id,text,labels\n1,pão,"[A, B]"\n2,bar,[B]\n3,nada,[]\n',
        'id, text, labels\n1, pão, "A; B;"\n2, "bar", B\n3, nada, \n',
        "id,text,cnae1,cnae_2\n1,pão,A,B\n2,bar,B,B\n3,nada,,\n",
        "id,text,A,B\n1,pão,1,1\n2,bar,0,1\n3,nada,0,0\n",
        "id,text,A,B\n1,pão,x,sim\n2,bar,,TRUE\n3,nada,,não\n",
        "id,text,label\n1,pão,A\n2,bar,B\n1,Pão,B\n1,,A\n3,nada,\n",
        ",id,text,labels,,\n0,1,pão,A;B,,\n1,2,bar,B\n2,3,nada,,,,\n",
        "id,text,labels\n1,pão,A;B\n\ufeffid,text,labels\n2,bar,B\n3,nada,\n",
        "id,text,labels\n1\xa0,pão\0\0,A;\u200bB\n2,bar,B\n3,nada,\n",
        "uuid,id,body,text,tags,labels\nu,1,b,pão,t,A;B\nv,2,b,bar,t,B\nw,3,b,nada,t,\n",
        "id,ramo,labels\n1,pão,A;B\n2,bar,B\n3,nada,\n",
    ],
)
def test_every_layout_equals_the_clean_file(read, text):
    assert content(read("data.csv", text)) == CLEAN


def test_spreadsheets_equal_the_clean_file(read, xlsx, ods):
    titled = [["", "Empresas"], [], *(["", *row] for row in ROWS)]
    assert content(read("a.xlsx", xlsx(notes=[["Leia-me"]], data=titled, empty=[]))) == CLEAN
    assert content(read("b.ods", ods(ROWS))) == CLEAN
    assert content(read("c.xlsx.gz", gzip.compress(xlsx(data=ROWS)))) == CLEAN
    assert content(read("misnamed.csv", xlsx(data=ROWS))) == CLEAN
    assert read("misnamed.xls", "text\tlabel\npão\tA\n").labels == [["A"]]


def test_equal_sheets_need_a_flag(read, xlsx):
    book = xlsx(train=ROWS, test=ROWS[:2])
    with pytest.raises(DataError, match=r"'train', 'test'.*--sheet"):
        read("a.xlsx", book)
    assert len(read("a.xlsx", book, sheet="TEST")) == 1
    with pytest.raises(DataError, match="no sheet 'dev'"):
        read("a.xlsx", book, sheet="dev")


def test_a_hidden_sheet_is_read_only_when_named(read):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        for name, rows in ("shown", ROWS), ("old", ROWS[:2]):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        sheet.hide()
    assert content(read("a.xlsx", data.getvalue())) == CLEAN
    assert len(read("a.xlsx", data.getvalue(), sheet="old")) == 1


def test_cells_merged_down_belong_to_each_row(read):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ROWS[0])
        sheet.merge_range("A2:A3", "1")
        sheet.merge_range("B2:B3", "pão")
        sheet.write_column("C2", ["A", "B"])
    assert content(read("a.xlsx", data.getvalue())) == (["1"], ["pão"], [["A", "B"]])


def test_numbers_as_labels(read, write, xlsx):
    corpus = read("a.xlsx", xlsx(s=[["text", "label"], ["a", 111301], ["b", "06.10"], ["c", 6.1]]))
    assert corpus.labels == [["111301"], ["06.10"], ["6.1"]]
    table = read_label_table(write("t.csv", "label,title\n0111301,Arroz\n06.10,a\n6.1,b\n"))
    assert corpus.with_table(table).labels[0] == ["0111301"]
    corpus = read("a.jsonl", '{"text": "a", "labels": [6.10, 6.1, 111301.0, null]}')
    assert corpus.labels == [["6.10", "6.1", "111301"]]
    corpus = read("a.csv", 'text,labels\na,"[06.10, 0111301]"\nb,111301\n')
    assert (corpus.labels, corpus.numeric_labels) == ([["06.10", "0111301"], ["111301"]], set())


def test_a_column_that_pandas_wrote_as_floats(read):
    corpus = read("a.csv", "text,cnae1,cnae2\na,111301,5611201.0\nb,5611201,\n")
    assert corpus.labels == [["111301", "5611201"], ["5611201"]]
    assert read("a.csv", "text,label\na,10.0\nb,10.1\n").labels == [["10.0"], ["10.1"]]


def test_a_label_turned_into_a_date_is_refused(read, xlsx):
    with pytest.raises(DataError, match="row 2: the label is a date"):
        read("a.xlsx", xlsx(s=[["text", "label"], ["a", datetime.date(2024, 10, 6)]]))


def test_a_comma_may_be_part_of_a_label(read):
    text = "id\ttext\tlabel\n1\ta\tBares, restaurantes e afins\n2\tb\tPadarias\n"
    whole = [["Bares, restaurantes e afins"], ["Padarias"]]
    with pytest.raises(DataError, match=r"line 2.*--label-sep ','.*--label-sep none"):
        read("a.tsv", text)
    assert read("a.tsv", text, label_sep="none").labels == whole
    assert read("a.tsv", text, hints={"label_sep": "none"}).labels == whole
    assert read("a.tsv", text, label_sep=",").labels[0] == ["Bares", "restaurantes e afins"]
    assert read("a.tsv", text + "3\tc\tPadarias;Lojas\n").labels[:2] == whole
    assert read("a.tsv", text + "2\tb\tLojas\n").labels[0] == whole[0]


def test_several_text_columns_and_titles(read):
    text = "nome,ramo,cod,nome do código\nZé,bar,56,Bares\nAna,,10;56,Pães;Bares\n"
    corpus = read("a.csv", text, text_columns=["NOME", "ramo"], title_column="nome do codigo")
    assert corpus.texts == ["Zé\nbar", "Ana"]
    assert corpus.table.titles == {"56": "Bares", "10": "Pães"}


def test_a_table_without_a_header(read):
    corpus = read("a.csv", "A,pão\nB,bar\n", text_column="2", label_column="1")
    assert (corpus.texts, corpus.labels) == (["pão", "bar"], [["A"], ["B"]])


def test_the_training_files_columns_beat_a_guess(read):
    hints = {"text_columns": ["ramo"], "label_columns": ["setor"]}
    corpus = read("a.csv", "text,label,Ramo,Setor\nx,y,pão,A\n", hints=hints)
    assert (corpus.texts, corpus.labels) == (["pão"], [["A"]])


def test_flags_for_the_training_file_do_not_bind_a_feedback_file(read):
    flags = {"text_column": "ramo", "label_column": "setor", "id_column": "n", "encoding": "cp1252"}
    first = read("a.csv", "n,ramo,setor\n1,pão,A\n".encode("cp1252"), **flags)
    feedback = '{"id": "1", "text": "pão", "labels": ["B"]}'
    second = read("b.jsonl", feedback, hints=first.reading, **flags)
    assert content(second) == (["1"], ["pão"], [["B"]])
    with pytest.raises(DataError, match="no column 'ramo'"):
        read("b.jsonl", feedback, **flags)


def test_repeated_ids(read, caplog):
    caplog.set_level("INFO", "textcat")
    lines = [
        '{"id": 1, "text": "pão", "labels": ["A", "B"]}',
        '{"id": "2", "text": "bar", "labels": ["B"], "saved": {"at": 5}}',
        '{"id": "1", "text": "pão doce", "labels": ["C"]}',
        '{"id": "2", "text": "bar", "labels": []}',
    ]
    assert content(read("a.jsonl", "\n".join(lines))) == (
        ["1", "1#2", "2"],
        ["pão", "pão doce", "bar"],
        [["A", "B"], ["C"], []],
    )
    assert "1 id(s) have several texts" in caplog.text
    assert "1 time(s), a later line replaced" in caplog.text
    one_each = '{"id": 1, "text": "a", "label": "A"}\n{"id": 1, "text": "a", "label": "B"}'
    assert read("b.jsonl", one_each).labels == [["A", "B"]]
    assert len(read("b.jsonl", one_each, id_column="none")) == 2


def test_a_long_cell_and_an_unquoted_quotation(read):
    long = "word " * 40_000
    assert read("a.csv", f'text,label\n"{long}",A\n').texts == [long]
    assert read("a.tsv", 'text\tlabel\n"Oi" disse\tA\n').texts == ['"Oi" disse']


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,text,label\n1,a,A\n\n2,b\n", "line 4: 2 cell"),
        ("a.csv", 'text,label\n"a\nb",A\nc, d,B\n', "line 4: 3 cell"),
        ("a.csv", 'text,label\na,A\n"b,B\nc,C\n', "line 3: a quote is not closed"),
        ("a.csv", 'text,label\n"b,B\n"c",C\n', "line 2: a quote is not closed"),
        ("a.tsv", 'text\tlabel\n"b\tB\nc\n', "line 2: a quote is not closed"),
        ("a.csv", "\n \0\u200b", "is empty"),
        ("a.csv", "text,label\n", "has only a header"),
        ("a.csv", "text,label\na,\nb, \n", "no row has a label in 'label'"),
        ("a.csv", "foo,bar\na,b\n", "'foo', 'bar'. Pass --text-column NAME --label-column"),
        ("a.txt", "foo,bar\na,b\n", "'foo', 'bar'. Pass --text-column"),
        ("a.csv", "text,tags,category\na,b,c\n", "'tags', 'category'.*--label-column"),
        ("a.csv", "text,topic,topic_id\na,b,3\n", "'topic', 'topic_id'.*--label-column"),
        ("a.csv", "text,label\n,A\n", "no row has a text in 'text'"),
        ("a.csv", "text,text,label\na,b,c\n", "--text-column"),
        ("a.csv", "text,class,sport\na,0,1\nb,1,1\n", "'class', 'sport'.*--label-column"),
        ("a.csv", "text,A,B\na,1,0\nb,0,1\nc,2,1\n", "line 4: '2' in the 0/1 column 'A'"),
        ("a.csv", "id,text,label\n1,a,A\n,,B\n", "line 3: a label with neither id nor text"),
        ("a.csv", 'text,labels\na,"[1, 0, 0]"\nb,"[0, 1]"\n', r"line 3: '\[0, 1\]' has 2 value"),
        ("a.csv", "text,label\noil,#REF!\n", "line 2 has the spreadsheet error.*No row remains"),
        ("a.jsonl", '{"text": "in Rio", "label": [[3, 6, "PLACE"]]}', "line 1: a label must be"),
        ("a.jsonl", '{"text": "a", "labels": ["A"]}\n\n{"text": ', "line 3: bad JSON"),
        ("a.jsonl", '{"text": "a", "labels": ["A"]}\n{"labels": []}', "line 2: .* no 'text'"),
        ("a.jsonl", '{"text": "a", "labels": [{"size": "A"}]}', "line 1: a label must be"),
        ("a.jsonl", '{"text": {"pt": "a"}, "labels": ["A"]}', "line 1: the text is not"),
        ("a.jsonl", "12\n", "line 1: expected an object"),
        ("a.json", '[{"text": "a", "labels": ["A"]},\n{"text":\n oops}]', "line 3: bad JSON"),
        ("a.json", '[{"text": "a", "labels": ["A"]}\n', "line 2: bad JSON"),
        ("a.json", "[]", "is empty"),
        ("a.txt", "just some prose\nand more\n", "plain lines with no labels"),
        ("a.xls", "<html><table></table></html>", "save it as xlsx or CSV"),
        ("a.xlsx", b"PK\x03\x04 cut off", "cannot be read as a spreadsheet"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "cannot be read as a spreadsheet"),
    ],
)
def test_faults_are_named(read, name, text, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        read(name, text)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "json", "arff", "svm", "ft", "txt"])
@pytest.mark.parametrize("text", ["", "\ufeff\n\n"])
def test_an_empty_file(read, suffix, text):
    with pytest.raises(DataError, match="is empty"):
        read(f"a.{suffix}", text)


@pytest.mark.parametrize(
    "text",
    [
        "label,title,parent\n01,Agro,\n0111,Arroz,01\n",
        "Tabela\nCódigo pai;Denominação;Código\n;Agro;01\n01;Arroz;0111\n01;Arroz;0111\n",
        "Kód\tNázev\tNadřazený kód\n01\tAgro\t\n0111\tArroz\t01\n",
        '{"id": "01", "name": "Agro"}\n{"id": "0111", "name": "Arroz", "parent": "01"}',
    ],
)
def test_label_tables(write, text):
    table = read_label_table(write("table.txt", text))
    assert (table.titles, table.parents) == ({"01": "Agro", "0111": "Arroz"}, {"0111": "01"})


def test_a_label_table_of_codes_needs_no_header(write):
    assert read_label_table(write("t.csv", "01,Agro\n02,Pesca\n")).leaves == ["01", "02"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("foo,bar\na,b\n", "does not say which column has the labels"),
        ("label,title\n,Agro\n", "line 2: the label is missing"),
        ("label,title,parent\na,,b\na,,c\n", "line 3: a already has the parent b"),
        ("label,title,parent\na,,b\nb,,a\n", "t.csv.*its own ancestor"),
    ],
)
def test_faults_in_label_tables(write, text, message):
    with pytest.raises(DataError, match=message):
        read_label_table(write("t.csv", text))
