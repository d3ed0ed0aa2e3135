"""The codes in a table's cells, spelt as the label table and the documents spell them."""

import difflib
import re
from collections.abc import Sequence

from textcat_core import Corpus, LabelTable
from textcat_rules.tables import Row, Table


class Codes:
    """The codes that an index or a rule may name."""

    def __init__(self, corpus: Corpus) -> None:
        self.table, self._rules = corpus.table or LabelTable(), corpus.label_rules
        self.labels = {*corpus.label_names(), *self.table.leaves}
        """Those that a document can get."""
        self.known = {*self.labels, *self.table.titles, *self.table.parents.values()}
        self.is_closed = bool(self.table.titles) and "title_column" not in corpus.reading
        """Whether a code list says which codes there are."""

    def match(self, table: Table, rows: Sequence[Row], column: str) -> list[tuple[str, ...]]:
        """Each row's codes. Those that match no known one stay as they were written."""
        written = [self._split(row.cells[column]) for row in rows]
        for row in (row for row, codes in zip(rows, written, strict=True) if not codes):
            raise row.error("the code is missing.")
        # A spreadsheet program drops a number's leading zeros on its way to a CSV file too.
        numeric = table.numeric | {code for codes in written for code in codes if code.isdigit()}
        corpus = Corpus(texts=[""] * len(rows), labels=written, name=table.name)
        corpus.numeric_labels = numeric
        corpus = corpus.with_rules(folds_accents=self._rules.folds_accents)
        return list(map(tuple, corpus.match_labels(self.known).labels))

    def check(self, row: Row, codes: Sequence[str], *, may_be_parent: bool = False) -> None:
        for code in codes:
            if code not in self.known:
                where = "the label table" if self.is_closed else "the documents or the index"
                nearest = difflib.get_close_matches(code, sorted(self.known), 1)
                hint = f" Did you mean {nearest[0]}?" if nearest else ""
                raise row.error(f"there is no code {code!r} in {where}.{hint}")
            if code not in self.labels and not may_be_parent:
                below = next(k for k in sorted(self.labels) if code in self.table.lineage(k))
                raise row.error(f"{code} has codes under it. Name one of those, such as {below}.")

    def add(self, codes: set[str]) -> None:
        self.labels |= codes
        self.known |= codes

    def _split(self, cell: str) -> list[str]:
        """A known code stays whole. A comma separates only known codes, or numbers."""
        codes = []
        for part in [cell] if cell in self.known else map(str.strip, re.split(r"[;|\n]", cell)):
            listed = [each.strip() for each in part.split(",")]
            are_codes = all(each in self.known for each in listed)
            is_list = part not in self.known and (
                are_codes or re.fullmatch(r"\d\S*(, \d\S*)+", part)
            )
            codes += listed if is_list else [part]
        return list(filter(None, codes))
