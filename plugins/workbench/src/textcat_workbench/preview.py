"""How a file would be read, shown to a person before it is added."""

import contextlib
import itertools
import logging
import threading
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from textcat_core import Corpus, DataError, TextcatError, read_corpus, stream_corpus
from textcat_workbench import cells
from textcat_workbench.importing import Reading, errors_naming, header_and_cells, read_codes

PREVIEW_ROWS = 8


@contextlib.contextmanager
def _without_notes() -> Iterator[None]:
    """Drop this thread's log notes, since a preview tries readings that are not taken."""
    log, own = logging.getLogger("textcat"), threading.get_ident()
    log.addFilter(others := lambda record: record.thread != own)
    try:
        yield
    finally:
        log.removeFilter(others)


@_without_notes()
def preview_file(path: Path, kind: str, reading: Reading, no_header: bool) -> dict[str, object]:
    """How the file would be read. Where it cannot be, its columns are still shown if possible."""
    shown: dict[str, object] = {"header": [], "rows": [], "reading": {}, "problem": None}
    shown["sheets"] = _sheets(path)
    try:
        with errors_naming(path):
            if kind == "labels":
                table = read_codes(path, reading)
                first = itertools.islice(table.titles.items(), PREVIEW_ROWS)
                rows = [[label, title, table.parents.get(label, "")] for label, title in first]
                return shown | {"header": ["label", "title", "parent"], "rows": rows}
            shown |= _first_rows(path, reading, no_header)
            shown["reading"] = _first_batch(path, reading).reading
            if kind == "examples" or reading.get("label_columns"):
                shown["reading"] = read_corpus(path, **reading).reading
    except TextcatError as error:
        shown["problem"] = str(error)
    return shown


def _sheets(path: Path) -> list[str]:
    """A workbook's visible worksheets."""
    # calamine may only open what the reader has found to fit in memory.
    for number in "1", "2", "3":  # the first may be empty
        with contextlib.suppress(TextcatError):
            anyhow = {"sheet": number, "text_columns": ["1"], "id_column": "none"}
            if "sheet" not in _first_batch(path, anyhow).reading:
                break
            with path.open("rb") as file:
                sheets = CalamineWorkbook.from_filelike(file).sheets_metadata
            wanted = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
            return [sheet.name for sheet in sheets if (sheet.typ, sheet.visible) == wanted]
    return []


def _first_rows(path: Path, reading: Reading, no_header: bool) -> dict[str, object]:
    try:
        batch = _first_batch(path, reading | {"text_columns": ["1"]} if no_header else reading)
    except DataError:
        # Any column will do for a look. Given by number, it may turn the header into a row.
        batch = _first_batch(path, reading | {"text_columns": ["1"], "id_column": "none"})
        if batch.reading.get("header_rows") == 0:
            name = next(filter(None, map(cells.shown, batch.cells[0])), "1")
            batch = _first_batch(path, reading | {"text_columns": [name], "id_column": "none"})
    header, rows = header_and_cells(batch)
    return {"header": header, "rows": [list(map(cells.shown, row)) for row in rows[:PREVIEW_ROWS]]}


def _first_batch(path: Path, reading: Reading) -> Corpus:
    for batch in stream_corpus(path, **reading):
        return batch
    raise DataError(f"{path} holds no documents.")
