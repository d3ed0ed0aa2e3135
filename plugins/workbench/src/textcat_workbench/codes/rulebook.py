"""A project's index and rules. It keeps their rows, which every training uses."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textcat_core import ConfigError, Corpus, OutputTable, Pipeline, registry, some
from textcat_workbench import fields
from textcat_workbench.codes.changes import Change
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.table import current_edition, label_table
from textcat_workbench.store import lacks_training_files, put_setting, setting

Tables = dict[str, list[dict[str, Any]]]
"""The rows of `index` and of `rules`, as `Pipeline` takes them."""

NONE = Path("none")
"""In place of a file, it takes the project's table away."""

_COLUMNS = {"index": ["phrase", "code"], "rules": ["when", "then", "value", "column"]}
_CODES = {"index": "code", "rules": "value"}


def listed_tables(db: sqlite3.Connection) -> Tables:
    """In today's codes. A row is `lost` if its code was retired or split, or is now a parent."""
    mover, edition = Mover(db), setting(db, "tables_edition") or 0
    parents = {p for [p] in db.execute("SELECT parent FROM codes WHERE NOT retired")}

    def moved(row: dict[str, Any], key: str) -> dict[str, Any]:
        if not isinstance(row[key], list):
            return row
        found = mover.labels(row[key], edition)
        if row.get("then") == "forbid":  # what was forbidden is so in every part
            codes = [*found.labels, *found.candidates]
            return row | ({key: codes} if codes else {"lost": True})
        is_changed = edition != current_edition(db)
        is_lost = found.lost or (is_changed and not parents.isdisjoint(found.labels))
        return row | ({"lost": True} if is_lost else {key: found.labels})

    tables = setting(db, "tables") or {}
    return {name: [moved(row, _CODES[name]) for row in rows] for name, rows in tables.items()}


def project_tables(db: sqlite3.Connection) -> Tables:
    """The rows that can act."""
    kept = {k: [r for r in rows if not r.get("lost")] for k, rows in listed_tables(db).items()}
    return {name: rows for name, rows in kept.items() if rows}


def as_output(db: sqlite3.Connection, name: str) -> OutputTable:
    """A table that `--index` or `--rules` reads."""
    header = _COLUMNS[name]
    cells = ([row[key] for key in header] for row in listed_tables(db).get(name, ()))
    rows = [["; ".join(cell) if type(cell) is list else cell for cell in row] for row in cells]
    codes = [header.index(_CODES[name])]
    return OutputTable(own=[], added=header, batches=[rows], label_columns=codes, sheet=name)


def ruled_columns(db: sqlite3.Connection) -> list[str]:
    """The columns that rules look at, which every batch and every file of examples must have."""
    return list(setting(db, "ruled_columns", []))


def use_columns(db: sqlite3.Connection, rules: Path | list[dict[str, Any]] | None) -> None:
    """Before any rows are added: settle the columns that they are to be read with."""
    if rules is None:
        return
    names = [] if not rules or rules == NONE else _rulebook().columns_of(rules, _lang(db))
    rows = db.execute("SELECT name FROM files WHERE kind != 'labels' AND NOT removed")
    known = *ruled_columns(db), *fields.project_fields(db)
    if not (files := [name for [name] in rows]):
        put_setting(db, "ruled_columns", names)
    elif new := [name for name in names if name not in known]:
        raise ConfigError(
            f"The rules look at the column {some(map(repr, new))}, and the project read "
            f"{some(files)} without it. Remove those files and add them again."
        )


def adopted(db: sqlite3.Connection, model: Pipeline) -> Change:
    """A model that is brought in leaves its own tables to the models that follow it."""
    return _change(db, project_tables(db), project_tables(db) | model.tables())


def replaced(db: sqlite3.Connection, given: Mapping[str, Path | list[dict[str, Any]]]) -> Change:
    """With other tables, from files or rows, which are checked against the project's codes."""
    old = project_tables(db)
    sources = {key: own for key, own in {**old, **given}.items() if own and own != NONE}
    use_columns(db, given.get("rules"))
    before, after = _fitted(db, old), _fitted(db, sources)
    change = _change(db, before.tables(), after.tables())
    if change.settings:
        _check_trainable(db)
        change.ruled_rows = _count_ruled_otherwise(db, before, after)
    return change


def _change(db: sqlite3.Connection, old: Tables, new: Tables) -> Change:
    settings = {"tables": new, "tables_edition": current_edition(db) + 1} if new != old else {}
    return Change("tables", settings=settings, about={k: len(new.get(k, ())) for k in _CODES})


def _check_trainable(db: sqlite3.Connection) -> None:
    if lacks_training_files(db):
        raise ConfigError(
            "An index and rules act in training, and the project lacks the files that its first "
            "model was trained on. Add them as examples. "
            "Or train that model with --index and --rules."
        )


def _count_ruled_otherwise(db: sqlite3.Connection, before: Any, after: Any) -> int:
    """Among the open batches' rows that people have not coded."""
    found = db.execute(
        "SELECT texts.text, fields, count(*) FROM files JOIN rows ON file = files.id JOIN texts "
        "ON texts.id = rows.text WHERE closed_at IS NULL AND source IN ('model', 'open') "
        "GROUP BY texts.id"
    ).fetchall()
    texts, values = [row[0] for row in found], [fields.unpacked(row[1]) for row in found]

    def effects(rulebook: Any) -> list[object]:
        expanded, rulings = rulebook.apply(texts, fields.as_columns(values, rulebook.columns))
        said = (r and (r.given, r.forbidden, r.reason) for r in rulings)
        return list(zip(expanded, said, strict=True))

    compared = zip(found, effects(before), effects(after), strict=True)
    return sum(row[2] for row, old, new in compared if old != new)


def _fitted(db: sqlite3.Connection, sources: Mapping[str, object]) -> Any:
    """Codes that people have given may be assigned, though they have others under them."""
    used = db.execute(
        "SELECT value FROM files JOIN json_each(reading, '$.labels') WHERE NOT removed"
    )
    table = label_table(db)
    labels = sorted({label for [label] in used if label in table.titles})
    codes = Corpus(texts=[], table=table, declared_labels=labels)
    single = bool(setting(db, "options", {}).get("single"))
    return _rulebook().fit(codes, **sources, single=single, lang=_lang(db))


def _lang(db: sqlite3.Connection) -> str | None:
    return setting(db, "options", {}).get("lang")


def _rulebook() -> Any:
    return registry.create("rulebook", registry.default("rulebook"))
