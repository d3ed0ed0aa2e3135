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
from textcat_workbench.store import lacks_training_files, project_language, put_setting, setting

Rows = list[dict[str, Any]]
Tables = dict[str, Rows]
"""The rows of `index` and of `rules`, as `Pipeline` takes them."""

NONE = Path("none")
"""In place of a file, it takes the project's table away."""

_COLUMNS = {"index": ["phrase", "code"], "rules": ["when", "then", "value", "column"]}
_CODES = {"index": "code", "rules": "value"}


def listed_tables(db: sqlite3.Connection) -> Tables:
    """In today's codes. A row is `lost` if its code was retired or split, or is now a parent."""
    return _moved(db, _stored(db))


def _moved(db: sqlite3.Connection, tables: Tables) -> Tables:
    mover, today = Mover(db), current_edition(db)
    parents = {p for [p] in db.execute("SELECT parent FROM codes WHERE NOT retired")}

    def moved(row: dict[str, Any], key: str) -> dict[str, Any]:
        edition = row.pop("edition")
        if not isinstance(row[key], list):
            return row
        found = mover.labels(row[key], edition)
        if row.get("then") == "forbid":  # what was forbidden is so in every part
            codes = [*found.labels, *found.candidates]
            return row | ({key: codes} if codes else {"lost": True})
        is_lost = found.lost or (edition != today and not parents.isdisjoint(found.labels))
        return row | ({"lost": True} if is_lost else {key: found.labels})

    return {name: [moved(row, _CODES[name]) for row in rows] for name, rows in tables.items()}


def _stored(db: sqlite3.Connection) -> Tables:
    """Each row with the `edition` of its codes. One that was lost at a saving has kept its own."""
    saved, tables = {"edition": setting(db, "tables_edition") or 0}, setting(db, "tables") or {}
    return {name: [saved | row for row in rows] for name, rows in tables.items()}


def project_tables(db: sqlite3.Connection) -> Tables:
    """The rows that can act."""
    kept = {name: _acting(rows) for name, rows in listed_tables(db).items()}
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


def use_columns(db: sqlite3.Connection, rules: Path | Rows | None) -> None:
    """Before any rows are added: settle the columns that they are to be read with."""
    if rules is None:
        return
    names = (
        [] if not rules or rules == NONE else _rulebook().columns_of(rules, project_language(db))
    )
    rows = db.execute("SELECT name FROM files WHERE kind != 'labels' AND NOT removed")
    known = *ruled_columns(db), *fields.project_fields(db)
    if not (files := [name for [name] in rows]):
        put_setting(db, "ruled_columns", names)
    elif new := [name for name in names if name not in known]:
        raise ConfigError(
            f"The rules look at the column {some(map(repr, new))}, and the project read "
            f"{some(files)} without it. Remove those files and add them again."
        )


def adopted(db: sqlite3.Connection, model: Pipeline, edition: int) -> Change:
    """A model that is brought in leaves its own tables to the models that follow it."""
    own = {k: [row | {"edition": edition} for row in rows] for k, rows in model.tables().items()}
    acting = {name: _acting(rows) for name, rows in _moved(db, own).items()}
    return _change(db, project_tables(db), project_tables(db) | acting, {})


def replaced(db: sqlite3.Connection, given: Mapping[str, Path | Rows]) -> Change:
    """With other tables, from files or rows, which are checked against the project's codes.

    A lost row stays unless its own table is given without it.
    """
    old = project_tables(db)
    acting = {key: own if isinstance(own, Path) else _acting(own) for key, own in given.items()}
    sources = {key: own for key, own in {**old, **acting}.items() if own and own != NONE}
    use_columns(db, acting.get("rules"))
    before, after = _fitted(db, old), _fitted(db, sources)
    change = _change(db, before.tables(), after.tables(), given)
    if change.settings:
        _check_trainable(db)
        change.ruled_rows = _count_ruled_otherwise(db, before, after)
    return change


def _acting(rows: Rows) -> Rows:
    return [{k: v for k, v in row.items() if k != "lost"} for row in rows if not row.get("lost")]


def _change(
    db: sqlite3.Connection, old: Tables, new: Tables, given: Mapping[str, Path | Rows]
) -> Change:
    """`old` and `new` are the rows that act."""
    stored, whole, drops_lost = _stored(db), dict(new), False
    for name, listed in listed_tables(db).items():
        sent = given.get(name, listed)
        wanted = [] if isinstance(sent, Path) else [row for row in sent if row.get("lost")]
        lost = [pair for pair in zip(listed, stored[name], strict=True) if pair[0].get("lost")]
        if kept := [as_stored for row, as_stored in lost if row in wanted]:
            whole[name] = [*new.get(name, ()), *kept]
        drops_lost |= len(kept) < len(lost)
    settings = {"tables": whole, "tables_edition": current_edition(db) + 1}
    about = {name: len(whole.get(name, ())) for name in _CODES}
    return Change("tables", settings=settings if new != old or drops_lost else {}, about=about)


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
    return _rulebook().fit(codes, **sources, single=single, lang=project_language(db))


def _rulebook() -> Any:
    return registry.create("rulebook", registry.default("rulebook"))
