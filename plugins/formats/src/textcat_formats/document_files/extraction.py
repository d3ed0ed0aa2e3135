"""The text of a PDF, Word or HTML file."""

import contextlib
import importlib
import io
import os
import re
import threading
import warnings
import zipfile
from collections.abc import Generator, Iterable
from types import ModuleType

from textcat_core import ConfigError, Corpus, DataError, TextcatError, some
from textcat_formats import limits
from textcat_formats.cells import normalize
from textcat_formats.documents import Document, batches
from textcat_formats.input_file import File

_ENDINGS = {"pdf": "pdf", "docx": "docx", "doc": "docx"}
_ENDINGS |= dict.fromkeys(["html", "htm", "xhtml"], "html")
_TABLE_ENDINGS = ("csv", "tsv", "tab", "xls", "xlsx")
"""Many a web site's "Excel export" is an HTML table under one of these."""
_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?(?>\s+|<\?xml.*?>|<!--.*?-->)*+<(!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_OFFICE_PART = re.compile(rb"PK\x03\x04.{26}(word|xl|ppt)/", re.DOTALL)
_OLE = b"\xd0\xcf\x11\xe0"

_SCAN = "is a scan with no text: run text recognition (OCR) on it."
_ENCRYPTED = "is encrypted: save a copy without a password."
_OLD_WORD = "is in the format of Word 97-2003: save it as DOCX."

_LIBRARIES = {"pdf": ("pypdfium2", "pypdfium2"), "docx": ("docx", "python-docx")}
_PDFIUM = threading.Lock()
"""PDFium must not run in two threads, even on different files."""
_BYTES_PER_XML_BYTE = 12

_WORD_TEXT = (
    "(.//w:p | .//w:r/w:t | .//w:r/w:tab | .//w:r/w:ptab | .//w:r/w:br | .//w:r/w:cr"
    " | .//w:r/w:noBreakHyphen)[not(ancestor::w:moveFrom | ancestor::*[local-name() = 'Fallback'])]"
)
"""`Paragraph.text` misses tracked insertions, form fields and text boxes. Word stores moved text
and text boxes twice."""
_UNSEEN = "script, style, template, noscript, iframe, noembed, noframes"
_APART = (
    ":not(a, abbr, b, bdi, bdo, big, cite, code, data, del, dfn, em, font, i, ins, kbd, mark, "
    "nobr, q, ruby, s, samp, small, span, strike, strong, sub, sup, time, tt, u, var, wbr)"
)
"""The elements that end a word: all but those that style a part of one."""


def kind_by_ending(name: str) -> str | None:
    return _ENDINGS.get(_ending(name))


def document_kind(file: File) -> str | None:
    """`pdf`, `docx` or `html`, by content and then by ending; None for any other file."""
    if file.head[:1024].lstrip().startswith(b"%PDF-"):
        return "pdf"
    if file.head.startswith(b"PK") and (part := _OFFICE_PART.search(file.head)):
        return "docx" if part[1] == b"word" else None
    if _PAGE.match(file.head) and _ending(file.source) not in _TABLE_ENDINGS:
        return "html"
    return kind_by_ending(file.source)


def check_libraries(kinds: Iterable[str | None]) -> None:
    """Ask for the extra before the first file of a folder is read, not halfway through."""
    for kind in sorted(_LIBRARIES.keys() & kinds):
        _library(kind)


def _library(kind: str) -> ModuleType:
    module, package = _LIBRARIES[kind]
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ConfigError(
            f"{kind.upper()} files need the `documents` extra: pip install {package}."
        ) from None


def only_document(file: File) -> Corpus:
    """A file that is given alone, with its name as its id."""
    kind = document_kind(file) or file.options.format or "html"
    if file.options.text_columns:
        raise DataError(
            f"{file.name} is one document, with no columns. Save a table as xlsx or CSV."
        )
    name = None if file.source == "-" else normalize(os.path.basename(file.source))
    document = Document(where=file.name, text=extract_text(file, kind), id=name)
    return next(batches([document], file.name, reading={"format": kind}))


def extract_text(file: File, kind: str) -> str:
    """The words in reading order. A file that has none, or cannot be read, is a `DataError`."""
    pieces = {"pdf": _pdf_pages, "docx": _word_runs, "html": _html_lines}[kind](file)
    try:
        with contextlib.closing(pieces):
            text = joined(pieces, file.name).replace("\xad", "").strip()
    except (TextcatError, MemoryError, Warning):
        raise
    except Exception as error:  # python-docx lets through whatever zipfile and lxml raise
        raise DataError(f"{file.name} is damaged, or is no {kind.upper()} file.") from error
    if not text:
        raise DataError(f"{file.name} holds no text.")
    return text


def joined(pieces: Iterable[str], name: str) -> str:
    """One document's text, refused as soon as it is too long."""
    text = io.StringIO()
    for piece in pieces:
        text.write(piece)
        if text.tell() > 2 * limits.MAX_CHARACTERS:  # composing accents may yet halve it
            raise limits.too_long(name)
    return normalize(text.getvalue())


def _pdf_pages(file: File) -> Generator[str]:
    pdfium, data = _library("pdf"), b"".join(file.chunks())
    scanned, has_text = [], False
    with _PDFIUM:
        try:
            pdf = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise DataError(f"{file.name} {_ENCRYPTED}") from None
            raise
        with contextlib.closing(pdf):
            for number, page in enumerate(pdf, 1):
                text = page.get_textpage().get_text_bounded()
                if text.strip():
                    has_text = True
                elif any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(str(number))
                page.close()
                yield text.replace("\x02", "") + "\n"  # the mark of a hyphen at a line's end
    if scanned and not has_text:
        raise DataError(f"{file.name} {_SCAN}")
    if scanned:
        message = f"{file.name}: page(s) {some(scanned, 20)} are scans or pictures with no text."
        warnings.warn(message, stacklevel=2)


def _word_runs(file: File) -> Generator[str]:
    docx, data = _library("docx"), b"".join(file.chunks())
    if data.startswith(_OLE):
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
        raise DataError(f"{file.name} {_ENCRYPTED if is_encrypted else _OLD_WORD}")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    limits.check_expansion(len(data), sum(part.file_size for part in parts), file.name)
    xml = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
    limits.check_fits(xml * _BYTES_PER_XML_BYTE, file.name)
    body = docx.Document(io.BytesIO(data)).element.body
    if body.xpath(".//w:drawing | .//w:pict") and not body.xpath(".//w:t[normalize-space()]"):
        raise DataError(f"{file.name} {_SCAN}")
    for element in body.xpath(_WORD_TEXT):
        yield "\n" if element.tag.endswith("}p") else str(element)


def _html_lines(file: File) -> Generator[str]:
    import turbohtml  # it takes a tenth of a second, which a table should not wait for

    markup = bytearray()
    for chunk in file.chunks():
        markup += chunk
        if len(markup) > limits.MAX_RECORD:
            raise DataError(
                f"{file.name}: a page is over the limit of {limits.MAX_RECORD:,} bytes."
            )
    source = markup.decode(file.encoding, "replace") if file.options.encoding else bytes(markup)
    page = turbohtml.parse(source, detect_encoding=True, positions=False)
    for element in page.select(_UNSEEN):
        element.extract()
    for element in page.select(_APART):
        element.insert(0, turbohtml.Text("\n"))
        element.append(turbohtml.Text("\n"))
    for line in page.text.lstrip("\ufeff").splitlines():
        if words := line.split():
            yield " ".join(words) + "\n"


def _ending(name: str) -> str:
    match = re.search(r"\.(\w+?)(\.gz|\.bz2)?$", name.lower())
    return match[1] if match else ""
