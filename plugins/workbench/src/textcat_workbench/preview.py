"""How a file would be read, shown to a person before it is added."""

import contextlib
import itertools
import logging
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from textcat_core import LabelTable, ReadingError, TextcatError, preview_table, stream_corpus
from textcat_workbench import cells
from textcat_workbench.importing import Contents, header_and_cells, read_contents
from textcat_workbench.problems import errors_naming, for_page
from textcat_workbench.readings import Reading

PREVIEW_ROWS = 8
PREVIEW_LABELS = 8

_OWN = {"labels_sheet": "sheet", "labels_header_rows": "header_rows"}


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
def preview_file(path: Path, kind: str, reading: Reading, codes: LabelTable) -> dict[str, Any]:
    """The record of the reading with what it finds, or else the problem with its choices.

    The first rows are shown in both cases, if possible. `codes` is the project's code list.
    """
    shown: dict[str, Any] = {"sheets": [], "header": [], "rows": [], "reading": {}}
    outcome: dict[str, Any] = {"is_table": False, "found": None, "problem": None, "choices": []}
    taken: Reading = {}
    try:
        with errors_naming(path):
            contents = read_contents(path, kind, reading, codes)
        taken, outcome["found"] = contents.reading, _found(contents, kind)
    except TextcatError as error:
        outcome["problem"] = for_page(error)
        if isinstance(error, ReadingError):
            outcome["choices"] = [_as_sent(options) for options, _ in error.choices]
    if kind != "labels":
        with contextlib.suppress(TextcatError):  # with no labels to read, this may get further
            batch = next(stream_corpus(path, **reading))
            header, rows = header_and_cells(batch)
            shown["rows"] = [list(map(cells.shown, row)) for row in rows[:PREVIEW_ROWS]]
            shown["header"], taken = header, taken or batch.reading
    with contextlib.suppress(TextcatError):
        place = {key: taken[key] for key in ("sheet", "header_rows") if key in taken}
        table = preview_table(path, **reading | place)
        shown |= {key: value for key, value in table.items() if value}
        outcome["is_table"] = bool(table["header"])
    shown["rows"] = shown["rows"][:PREVIEW_ROWS]
    return shown | outcome | {"reading": shown["reading"] | taken}


def _as_sent(choice: Mapping[str, object]) -> Reading:
    """A choice as the page sends it, where a code list has a preview and a sheet of its own."""
    sent = {}
    for key, value in choice.items():
        is_one_of_several = key.endswith("_columns") and isinstance(value, str)
        sent[_OWN.get(key, key)] = [value] if is_one_of_several else value
    return sent


def _found(contents: Contents, kind: str) -> dict[str, object]:
    """How much was read, and some labels: a code list's first, or the data's commonest."""
    table, coded = contents.table, contents.coded
    uses = Counter(itertools.chain.from_iterable(coded.labels if coded else ()))
    labels = table.titles if kind == "labels" else dict(uses.most_common())
    some = [
        {"label": label, "title": table.titles.get(label, ""), "rows": uses[label]}
        for label in itertools.islice(labels, PREVIEW_LABELS)
    ]
    levels = table.counts()["levels"] if kind == "labels" else None
    return {"rows": contents.count, "labels": len(labels), "levels": levels, "some": some}
