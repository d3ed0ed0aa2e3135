"""How a file would be read, shown to a person before it is added."""

import contextlib
import itertools
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textcat_core import ReadingError, TextcatError, preview_table, stream_corpus
from textcat_workbench import cells, importing
from textcat_workbench.codes import changes, editions
from textcat_workbench.codes.editions import Choices
from textcat_workbench.codes.table import active, all_codes, label_table
from textcat_workbench.contents import Contents, header_and_cells, read_contents
from textcat_workbench.notes import collecting_notes
from textcat_workbench.problems import errors_naming, for_page, named
from textcat_workbench.readings import Reading
from textcat_workbench.store import Store, digest_of

PREVIEW_ROWS = 8
PREVIEW_LABELS = 8
UNKNOWN_LABELS = 20

_OWN = {"labels_sheet": "sheet", "labels_header_rows": "header_rows"}


@collecting_notes()  # of readings that are tried, and not taken
def preview_file(
    store: Store, path: Path, kind: str, reading: Reading, choices: Choices = importing.NO_CHOICES
) -> dict[str, Any]:
    """The record of the reading with what it finds, or else the problem with its choices.

    The first rows are shown in both cases, if possible. A file with no problem can be added.
    """
    shown: dict[str, Any] = {"sheets": [], "header": [], "rows": [], "reading": {}}
    outcome: dict[str, Any] = {"is_table": False, "found": None, "problem": None, "choices": []}
    taken: Reading = {}
    with store.reading() as db:
        codes = label_table(db)
    try:
        with errors_naming(path), collecting_notes() as notes:
            contents = read_contents(path, kind, reading, codes)
            taken = contents.reading
            outcome["found"] = _tried(store, path, kind, reading, contents, choices)
    except TextcatError as error:
        outcome["problem"] = for_page(error)
        if isinstance(error, ReadingError):
            outcome["choices"] = [_as_sent(options) for options, _ in error.choices]
    outcome["warnings"] = _warnings(notes, path)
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


def _warnings(notes: list[logging.LogRecord], path: Path) -> list[str]:
    """What the reader warned of or left out, but not its account of the reading."""
    said = (note.getMessage().removeprefix("Warning: ") for note in notes)
    return [*dict.fromkeys(for_page(named(e, path)) for e in said if not e.startswith("Read"))]


def _tried(
    store: Store, path: Path, kind: str, reading: Reading, contents: Contents, choices: Choices
) -> dict[str, object]:
    """What adding the file would do, from a transaction that is rolled back."""
    digest, edition = digest_of(path), None
    with store.trying() as db:
        importing.check_addable(db, kind, digest, reading, contents)
        old = all_codes(db)
        change = importing.code_change(db, old, kind, contents, choices)
        if change and kind == "labels" and old:
            edition = editions.difference(db, old, change) | changes.apply(db, change, "")
    codes = active(old | (change.codes if change else {}))
    table, uses = contents.table, contents.label_counts()
    labels = table.titles if kind == "labels" else dict(uses.most_common())
    some = [
        {"label": k, "title": codes[k].title if k in codes else "", "rows": uses[k]}
        for k in itertools.islice(labels, PREVIEW_LABELS)
    ]
    unknown = [{"label": k, "rows": count} for k, count in uses.most_common() if k not in codes]
    return {
        "rows": contents.count,
        "labels": len(labels),
        "levels": table.counts()["levels"] if kind == "labels" else None,
        "some": some,
        "unknown": {"count": len(unknown), "labels": unknown[:UNKNOWN_LABELS]},
        "edition": edition,
    }
