"""The readers."""

from collections.abc import Iterator
from dataclasses import dataclass

from textcat_core import Corpus, LabelTable, ReadOptions
from textcat_formats.decoding import File
from textcat_formats.delimited import delimited_table
from textcat_formats.records import json_table
from textcat_formats.table import Table, Wanted
from textcat_formats.tabular import read_label_rows, read_table, stream_table


@dataclass(kw_only=True)
class CsvReader:
    def table(self, file: File, wanted: Wanted) -> Table:
        return delimited_table(file, wanted)

    def read(self, source: str, options: ReadOptions) -> Corpus:
        return read_table(self.table(File(source, options), Wanted.documents(options)), options)

    def stream(self, source: str, options: ReadOptions) -> Iterator[Corpus]:
        return stream_table(self.table(File(source, options), Wanted.documents(options)), options)

    def read_labels(self, source: str, options: ReadOptions) -> LabelTable:
        return read_label_rows(
            self.table(File(source, options), Wanted(("parent", "label", "title")))
        )


@dataclass(kw_only=True)
class JsonReader(CsvReader):
    def table(self, file: File, wanted: Wanted) -> Table:
        return json_table(file)
