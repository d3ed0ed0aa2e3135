"""A reader for each format, and one that tells the format from the content."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from textcat_core import Corpus, DataError, LabelTable, ReadingError, ReadOptions, Sheet
from textcat_formats.cells import cell_texts
from textcat_formats.code_lists.grid import IsName, every_sheet
from textcat_formats.code_lists.label_map import read_label_map
from textcat_formats.code_lists.label_table import read_label_sheets
from textcat_formats.code_lists.sheets import as_sheets
from textcat_formats.code_lists.skos import rdf_syntax, read_skos
from textcat_formats.document_files.extraction import document_kind, only_document
from textcat_formats.document_files.folders import Folder, json_documents
from textcat_formats.documents import batches, collect
from textcat_formats.exports.arff import Arff
from textcat_formats.exports.arff_header import is_arff
from textcat_formats.exports.fasttext import FASTTEXT_LABEL, fasttext_documents, plain_documents
from textcat_formats.exports.libsvm import is_libsvm, libsvm_vectors
from textcat_formats.input_file import File
from textcat_formats.labels.table_corpus import read_table, stream_table
from textcat_formats.reconciling.recoding import recode_labels
from textcat_formats.tables.delimited import delimited_table, find_layout, is_table
from textcat_formats.tables.json_records import json_folder_table, json_table
from textcat_formats.tables.parquet import is_parquet, parquet_table
from textcat_formats.tables.spss_stata import is_spss_or_stata, spss_or_stata_table
from textcat_formats.tables.table import TOP_ROWS, Table, WantedColumns, first_batch
from textcat_formats.tables.workbooks import is_workbook, workbook_table

PREVIEW_ROWS = 8


@dataclass(kw_only=True)
class FileReader:
    """The base of the file readers. It opens the source once, since it may be a pipe."""

    def read(self, source: str, options: ReadOptions) -> Corpus:
        return self.read_file(File(source, options))

    def stream(self, source: str, options: ReadOptions) -> Iterator[Corpus]:
        return self.stream_file(File(source, options))

    def read_file(self, file: File) -> Corpus:
        raise NotImplementedError

    def stream_file(self, file: File) -> Iterator[Corpus]:
        raise NotImplementedError


class TableReader(FileReader):
    """Spreadsheets, Parquet and delimited text, by content: many an .xls is really a CSV."""

    def table(self, file: File, wanted: WantedColumns) -> Table:
        if (kind := document_kind(file)) in ("pdf", "docx"):
            raise DataError(f"{file.name} is a {kind.upper()} document, not a table.")
        if is_workbook(file):
            return workbook_table(file, wanted)
        if is_parquet(file):
            return parquet_table(file)
        if is_spss_or_stata(file):
            return spss_or_stata_table(file)
        if re.match(r"<(\?xml|!doctype|html|table)", file.first_line, re.IGNORECASE):
            raise DataError(f"{file.name} is HTML or XML. Open it and save it as xlsx or CSV.")
        return delimited_table(file, wanted)

    def read_file(self, file: File) -> Corpus:
        return read_table(self.table(file, WantedColumns.documents(file.options)), file.options)

    def stream_file(self, file: File) -> Iterator[Corpus]:
        return stream_table(self.table(file, WantedColumns.documents(file.options)), file.options)

    def preview(self, source: str, options: ReadOptions) -> dict[str, Any]:
        file = File(source, options)
        try:
            table = self.table(file, WantedColumns.documents(options))
        except ReadingError as error:
            if sheets := [choice["sheet"] for choice, _ in error.choices if "sheet" in choice]:
                return {"sheets": sheets}
            raise
        rows = [cell_texts(row) for row in first_batch(table).rows[:PREVIEW_ROWS]]
        shown = {"header": table.header, "rows": rows, "reading": table.reading}
        subheader = [table.subheader.get(i, "") for i in range(len(table.header))]
        return shown | {"sheets": list(table.sheets), "subheader": subheader}

    def read_labels(self, source: str, options: ReadOptions) -> LabelTable:
        file = File(source, options)
        if not _is_binary(file) and rdf_syntax(file):
            return read_skos(file)
        return read_label_sheets(every_sheet(file, self.table), options)

    def read_sheets(self, source: str, options: ReadOptions, is_name: IsName) -> list[Sheet]:
        file = File(source, options)
        # The header's names tell the delimiter, where rows are short or hold other punctuation.
        top = () if _is_binary(file) else file.first_lines[:TOP_ROWS]
        names = tuple(filter(is_name, {c for line in top for c in re.split(r'[,;\t|"]', line)}))
        return as_sheets(every_sheet(file, self.table, names), is_name)

    def map_labels(self, source: str, options: ReadOptions, corpus: Corpus) -> Corpus:
        """Recode by the map in `source`. Of the corpus's `options`, only the language applies."""
        tables = every_sheet(File(source, ReadOptions(lang=options.lang)), self.table)
        return recode_labels(corpus, read_label_map(tables))


class JsonReader(TableReader):
    def table(self, file: File, wanted: WantedColumns) -> Table:
        return json_table(file)


class SkosReader(FileReader):
    def read_file(self, file: File) -> Corpus:
        raise DataError(f"{file.name} is a vocabulary, with no documents. Pass it as --labels.")

    def stream_file(self, file: File) -> Iterator[Corpus]:
        yield self.read_file(file)

    def read_labels(self, source: str, options: ReadOptions) -> LabelTable:
        return read_skos(File(source, options))


class ArffReader(FileReader):
    def read_file(self, file: File) -> Corpus:
        return Arff(file, labelled=True).whole()

    def stream_file(self, file: File) -> Iterator[Corpus]:
        return Arff(file, labelled=False).batches()


class LibsvmReader(FileReader):
    def read_file(self, file: File) -> Corpus:
        return libsvm_vectors(file).whole()

    def stream_file(self, file: File) -> Iterator[Corpus]:
        return libsvm_vectors(file).batches()


class FastTextReader(FileReader):
    def read_file(self, file: File) -> Corpus:
        return collect(fasttext_documents(file), file.name, reading=file.reading("fasttext"))

    def stream_file(self, file: File) -> Iterator[Corpus]:
        return batches(fasttext_documents(file), file.name, reading=file.reading("fasttext"))


class LinesReader(FileReader):
    def read_file(self, file: File) -> Corpus:
        if not file.first_line:
            raise DataError(f"{file.name} is empty.")
        problem = f"{file.name} holds plain lines with no labels, which only `predict` takes."
        raise ReadingError(problem, ({"format": None}, "if it is in another format"))

    def stream_file(self, file: File) -> Iterator[Corpus]:
        return batches(plain_documents(file), file.name, reading=file.reading("lines"))


class DocumentReader(FileReader):
    def read_file(self, file: File) -> Corpus:
        raise DataError(
            f"{file.name} is one document with no labels, which only `predict` takes. To train, "
            "put such files in a subfolder for each label. Save a table as xlsx or CSV."
        )

    def stream_file(self, file: File) -> Iterator[Corpus]:
        yield only_document(file)


@dataclass(kw_only=True)
class FolderReader:
    def read(self, source: str, options: ReadOptions) -> Corpus:
        if paths := json_documents(source):
            return read_table(json_folder_table(source, paths, options), options)
        folder = Folder(source, options)
        corpus = collect(folder.labelled_documents(), source, reading=folder.reading)
        corpus.table = LabelTable(folder.titles) if any(folder.titles.values()) else None
        return corpus

    def stream(self, source: str, options: ReadOptions) -> Iterator[Corpus]:
        if paths := json_documents(source):
            return stream_table(json_folder_table(source, paths, options), options)
        folder = Folder(source, options)
        return batches(folder.documents(), source, reading=folder.reading)


class AutoReader(TableReader):
    def read(self, source: str, options: ReadOptions) -> Corpus:
        if os.path.isdir(source):
            return FolderReader().read(source, options)
        file = File(source, options)
        reader = _recognize(file)
        if reader is None and find_layout(file, WantedColumns.documents(options)).is_regular:
            reader = TableReader()  # which lists the columns, and the flags to pick them with
        return (reader or LinesReader()).read_file(file)

    def stream(self, source: str, options: ReadOptions) -> Iterator[Corpus]:
        if os.path.isdir(source):
            return FolderReader().stream(source, options)
        file = File(source, options)
        return (_recognize(file) or LinesReader()).stream_file(file)

    def preview(self, source: str, options: ReadOptions) -> dict[str, Any]:
        reader = None if os.path.isdir(source) else _recognize(File(source, options))
        return reader.preview(source, options) if isinstance(reader, TableReader) else {}

    def table(self, file: File, wanted: WantedColumns) -> Table:
        is_json = not _is_binary(file) and _is_json(file)
        return json_table(file) if is_json else super().table(file, wanted)


def _is_binary(file: File) -> bool:
    return is_workbook(file) or is_parquet(file) or is_spss_or_stata(file)


def _recognize(file: File) -> FileReader | None:
    if document_kind(file):
        return DocumentReader()
    if _is_binary(file):
        return TableReader()
    if _is_json(file):
        return JsonReader()
    if is_arff(file):
        return ArffReader()
    options = file.options
    if (
        options.text_columns
        or options.delimiter
        or is_table(file, WantedColumns.documents(options))
    ):
        return TableReader()
    if any(map(FASTTEXT_LABEL.search, file.first_lines)):
        return FastTextReader()
    return LibsvmReader() if is_libsvm(file) else None


def _is_json(file: File) -> bool:
    start = "\n".join(line[:200] for line in file.first_lines[:20])
    return bool(re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"(?:[^"\\]|\\.)*("\s*[,\]]|$)', start))
