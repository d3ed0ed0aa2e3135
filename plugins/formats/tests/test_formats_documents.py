"""PDF, Word and HTML files, alone and in folders."""

import csv
import gzip
import io
import sys
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from textcat_core import ConfigError, DataError, read_corpus
from textcat_formats import limits

SCAN = None
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def pdf(*pages, trailer=""):
    """A PDF file with each page's lines, or with a picture for a page that is SCAN."""
    kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        content = "500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        if page is not SCAN:
            lines = " ".join(f"({line}) '" for line in page.split("\n"))
            content = f"BT /F 12 Tf 14 TL 50 700 Td {lines} ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode("cp1252")


def locked_pdf():
    key = "<" + "ab" * 32 + ">"
    return pdf("x", trailer=f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >>")


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


def word(text, xml=""):
    document = docx.Document()
    paragraph = document.add_paragraph(text)
    spaces = (
        f'{nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    )
    paragraph._p.extend(parse_xml(f"<w:p {spaces}>{xml}</w:p>"))
    return saved(document)


@pytest.fixture
def text(write, stream):
    def only(name, content, **options):
        (batch,) = stream(write(name, content), **options)
        assert batch.ids == [name]
        return batch.texts[0]

    return only


def test_a_pdf_is_its_pages_with_broken_words_mended(text):
    found = text("a.pdf", pdf("Padaria e confei-\ntaria\npão", "second page"))
    assert found.split() == ["Padaria", "e", "confeitaria", "pão", "second", "page"]


def test_scanned_pages_among_others_are_named(text):
    with pytest.warns(UserWarning, match=r"a.pdf: page\(s\) 2, 4 are scans"):
        assert text("a.pdf", pdf("cover", SCAN, "", SCAN)) == "cover"


def test_a_word_file_has_its_tables_in_reading_order(text):
    document = docx.Document()
    document.add_paragraph("be").add_run("fore\ttab").bold = True
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "merged"
    table.cell(1, 0).add_table(1, 1).cell(0, 0).text = "nested"
    table.cell(1, 1).text = "kůň"
    document.add_paragraph("after")
    expected = ["before", "tab", "merged", "nested", "kůň", "after"]
    assert text("a.docx", saved(document)).split() == expected


def test_a_word_file_is_read_with_its_changes_accepted_and_each_box_once(text):
    def run(words):
        return f"<w:r><w:t>{words}</w:t><w:br/></w:r>"

    box = f"<w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent>"
    xml = (
        f"<w:ins>{run('new')}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
        f"<w:moveFrom>{run('moved')}</w:moveFrom><w:moveTo>{run('moved')}</w:moveTo>"
        f"<w:sdt><w:sdtContent>{run('field')}</w:sdtContent></w:sdt><w:r><mc:AlternateContent>"
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
    )
    assert text("a.docx", word("", xml)).split() == ["new", "moved", "field", "box"]


def test_a_page_loses_its_markup_and_keeps_its_words_apart(text):
    page = (
        "<!DOCTYPE html><title>Title</title><style>p {}</style><script>var a = '<p>';</script>"
        "<h1>un<b>bro</b>ken</h1>loose<p>a<br>b &amp; c<!-- note --><ul><li>d<li>e</ul>"
        "<table><td>f<td>g</table><select><option>h<option>i</select><center>hy&shy;phen</center>"
    )
    assert (
        " ".join(text("a.html", page).split()) == "Title unbroken loose a b & c d e f g h i hyphen"
    )


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta charset="iso-8859-2">', "iso-8859-2"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=windows-1250">', "cp1250"),
        ('<?xml version="1.0" encoding="iso-8859-2"?>', "iso-8859-2"),
        ("", "utf-8"),
        ("", "utf-16"),
    ],
)
def test_a_page_is_in_the_charset_that_it_declares(text, head, encoding):
    assert text("a.htm", f"{head}<p>Š ž".encode(encoding)) == "Š ž"


def test_the_flag_overrules_a_page_that_declares_the_wrong_charset(text):
    page = '<meta charset="utf-8"><p>kůň'.encode("cp1250")
    assert text("a.html", page, encoding="cp1250") == "kůň"


@pytest.mark.parametrize("name", ["download", "a.txt", "a.php", "a.pdf"])
@pytest.mark.parametrize(
    "content",
    [pdf("two\nlines"), word("two\nlines"), b"<!-- saved -->\n<html>\n<p>two\n<p>lines"],
    ids=["pdf", "docx", "html"],
)
def test_content_tells_the_kind(text, stream, name, content):
    assert text(name, content) == "two\nlines"
    assert [batch.texts for batch in stream(gzip.compress(content))] == [["two\nlines"]]


def test_lines_with_markup_stay_lines(write, stream):
    (batch,) = stream(write("a.txt", "<p>one</p>\n<p>two</p>\n"))
    assert len(batch) == 2


BAD = [
    ("scan.pdf", pdf(SCAN, SCAN), "is a scan with no text"),
    ("locked.pdf", locked_pdf(), "is encrypted"),
    ("cut.pdf", pdf("text")[:60], "is damaged"),
    ("blank.pdf", pdf(""), "holds no text"),
    ("scan.docx", word("", "<w:r><w:drawing/></w:r>"), "is a scan with no text"),
    ("locked.docx", OLE + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
    ("old.doc", OLE, "is in the format of Word 97-2003"),
    ("cut.docx", word("text")[:3000], "is damaged"),
    ("app.html", b"<script>start()</script>", "holds no text"),
    ("cut.txt.gz", gzip.compress(b"text")[:-9], "is damaged"),
]


@pytest.mark.parametrize(("name", "content", "fault"), BAD, ids=[bad[0] for bad in BAD])
def test_a_bad_file_is_named_with_its_fault(text, name, content, fault):
    with pytest.raises(DataError, match=f"{name} {fault}"):
        text(name, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", pdf("text"), "one document with no labels"),
        ("a.xlsx", word("text"), "is a DOCX document, not a table"),
        ("a.csv", pdf("text"), "is a PDF document, not a table"),
        ("a.csv", "<html><table><tr><td>text</table>", "save it as xlsx or CSV"),
    ],
    ids=range(4),
)
def test_a_document_is_no_table(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.pdf", pdf("many words")), ("a.docx", word("many words")), ("a.html", "many words")],
    ids=range(3),
)
def test_the_limit_on_a_document_holds(text, monkeypatch, name, content):
    monkeypatch.setattr(limits, "MAX_CHARACTERS", 9)
    with pytest.raises(DataError, match="over the limit"):
        text(name, content)


def test_a_word_file_that_expands_too_far_is_refused(text, monkeypatch):
    data = io.BytesIO(word("text"))
    with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/media/zeros", bytes(10_000_000))
    monkeypatch.setattr(limits, "MAX_EXPANDED", 1000)
    with pytest.raises(DataError, match="expands past the limit"):
        text("a.docx", data.getvalue())


def test_the_missing_extra_is_named_before_a_folder_is_read(write, stream, monkeypatch):
    write("a.txt", "text")
    path = write("z.pdf", pdf("text"))
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(ConfigError, match="`documents` extra: pip install pypdfium2"):
        stream(path.parent)


@pytest.mark.parametrize(
    ("folder", "labels"),
    [
        ("{}/", {}),
        ("", {"cats.txt": "1.pdf A\n2 B\n3.html C\n"}),
        ("", {"1.tsv": "A", "2.key": "B", "3.tsv": "C"}),
    ],
)
def test_labelled_folders_take_these_files(write, tmp_path, folder, labels):
    files = {"1.pdf": pdf("one"), "2.docx": word("two"), "3.html": "<p>three"}
    for label, (name, content) in zip("ABC", files.items(), strict=True):
        write(folder.format(label) + name, content)
    for name, content in labels.items():
        write(name, content)
    corpus = read_corpus(tmp_path)
    assert (corpus.texts, corpus.labels) == (["one", "two", "three"], [["A"], ["B"], ["C"]])


@pytest.mark.filterwarnings("default::UserWarning")
def test_train_and_predict_name_every_file_that_they_leave(textcat, write, tmp_path):
    for number in range(3):
        write(f"in/bread/{number}.pdf", pdf(f"bread rolls {number}"))
        write(f"in/cars/{number}.docx", word(f"tyres engines {number}"))
    write("in/cars/slides.pptx", b"PK")
    write("in/loose.html", "<p>tyres")
    for name, content, _ in BAD:
        write(f"in/bread/{name}", content)
    model, coded = tmp_path / "m.textcat", tmp_path / "coded.csv"
    trained = textcat("train", tmp_path / "in", "--clf", "vgram-cor", "-o", model).stderr
    predicted = textcat("predict", model, tmp_path / "in", "-o", coded).stderr
    for said in trained, predicted:
        assert "cars/slides.pptx" in said
        assert all(f"{name} {fault}" in " ".join(said.split()) for name, _, fault in BAD)
    assert "loose.html" in trained
    rows = list(csv.DictReader(coded.read_text("utf-8-sig").splitlines()))
    found = {row["id"]: row["predicted_labels"] for row in rows}
    assert (len(found), found["bread/0.pdf"], found["loose.html"]) == (7, "bread", "cars")


def test_a_folder_of_scans_is_an_error(write, stream):
    with pytest.raises(DataError, match=r"no document that can be read:\s+\S+a.pdf is a scan"):
        list(stream(write("a.pdf", pdf(SCAN)).parent))
