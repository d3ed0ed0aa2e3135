"""A project's index and rules. It keeps their rows, which every training uses."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textcat_core import ConfigError, Corpus, Pipeline, read_corpus, registry, some
from textcat_workbench import training_requests
from textcat_workbench.fields import project_fields
from textcat_workbench.readings import reading_of
from textcat_workbench.store import Store, label_table, put_setting, setting

Tables = dict[str, list[dict[str, Any]]]
"""The rows of `index` and of `rules`, as `Pipeline` takes them."""

NONE = Path("none")
"""In place of a file, it takes the project's table away."""

_EXAMPLES = "SELECT * FROM files WHERE kind = 'examples' AND NOT removed"
_GIVEN = "SELECT * FROM models WHERE origin = 'given' ORDER BY id DESC"


def project_tables(db: sqlite3.Connection) -> Tables:
    return dict(setting(db, "tables", {}))


def ruled_columns(db: sqlite3.Connection) -> list[str]:
    """The columns that rules look at, which every batch and every file of examples must have."""
    return list(setting(db, "ruled_columns", []))


def use_columns(db: sqlite3.Connection, rules: Path | None, model: Pipeline | None) -> None:
    """Before any rows are added: settle the columns that they are to be read with."""
    source = rules or (model.tables().get("rules") if model else None)
    if source is None:
        return
    lang = setting(db, "options", {}).get("lang")
    names = [] if source == NONE else _rulebook().columns_of(source, lang)
    rows = db.execute("SELECT name FROM files WHERE kind != 'labels' AND NOT removed")
    if not (files := [name for [name] in rows]):
        put_setting(db, "ruled_columns", names)
    elif new := [name for name in names if name not in (*ruled_columns(db), *project_fields(db))]:
        raise ConfigError(
            f"The rules look at the column {some(map(repr, new))}, and the project read "
            f"{some(files)} without it. Remove those files and add them again."
        )


def adopt_tables(db: sqlite3.Connection, model: Pipeline) -> None:
    """A model that is brought in leaves its own tables to the models that follow it."""
    if tables := model.tables():
        put_setting(db, "tables", project_tables(db) | tables)


def gives_several(tables: Tables) -> bool:
    """Whether a phrase, or a rule, gives a document more than one code."""
    assigned = [row["value"] for row in tables.get("rules", ()) if row["then"] == "assign"]
    return any(len(own) > 1 for own in [*assigned, *(r["code"] for r in tables.get("index", ()))])


def replace_tables(store: Store, files: Mapping[str, Path], who: str) -> bool:
    """Check `files` against the project's codes and, if they change its tables, ask to retrain."""
    if not files:
        return False
    with store.reading() as db:
        old, lang = project_tables(db), setting(db, "options", {}).get("lang")
        examples, table = db.execute(_EXAMPLES).fetchall(), label_table(db)
        given = db.execute(_GIVEN).fetchone()
    labels = set()
    for file in examples:
        part = read_corpus(store.locate(file["path"]), **reading_of(store, file))
        labels.update(part.match_labels(table.titles).label_names())
    labels.update(Pipeline.load(store.locate(given["path"])).label_names if given else ())
    codes = Corpus(texts=[], table=table, declared_labels=sorted(labels))
    sources = {key: source for key, source in {**old, **files}.items() if source != NONE}
    new = _rulebook().fit(codes, **sources, lang=lang).tables()
    if new == old:
        return False
    if given and sum(file["rows"] for file in examples) < given["documents"]:
        raise ConfigError(
            "An index and rules act in training, and the project lacks the files that its --model "
            "was trained on. Add them with --train, or train that model with --index and --rules."
        )
    with store.writing() as db:
        put_setting(db, "tables", new)
        training_requests.add(db, who)
    return True


def _rulebook() -> Any:
    return registry.create("rulebook", registry.default("rulebook"))
