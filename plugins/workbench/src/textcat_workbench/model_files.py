"""A project's models: loading one, recording a new one, and bringing one in."""

import contextlib
import functools
import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from textcat_core import DataError, Pipeline, note, some
from textcat_workbench import fields, history, training_requests
from textcat_workbench.codes import changes, editions, rulebook
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.table import all_codes, current_edition
from textcat_workbench.scoring import put_in_use
from textcat_workbench.store import (
    Conflict,
    Missing,
    Store,
    digest_of,
    insert,
    now,
    put_setting,
    setting,
)


def usable_path(db: sqlite3.Connection, model: int) -> str:
    """Refuses a model that is withdrawn, whose file is deleted."""
    if not (found := db.execute("SELECT * FROM models WHERE id = ?", [model]).fetchone()):
        raise Missing(f"There is no model {model}.")
    if found["withdrawn"]:
        raise Conflict(f"Model {model} learned from a file that has been removed.")
    return found["path"]


def load_model(store: Store, model: int, **running: Any) -> Pipeline:
    with store.reading() as db:
        path = usable_path(db, model)
    return Pipeline.load(store.locate(path), **running)


@contextlib.contextmanager
def recording(
    store: Store, pipeline: Pipeline, write: Callable[[Path], object], **columns: object
) -> Iterator[tuple[sqlite3.Connection, int]]:
    """Write a model file, and yield the open transaction that records it, with its id."""
    info = pipeline.info()
    accepts = info["acceptance"] and info["acceptance"].get("accepted")
    with store.new_file("models", "model.textcat") as path:
        write(path)
        file = {"path": store.flush(path), "digest": digest_of(path), "created_at": now()}
        with store.writing() as db:
            about = {"documents": info["documents"], "accepts": accepts}
            yield db, insert(db, "models", **file, **about, **columns)


def import_model(store: Store, source: Path, who: str, edition: int | None = None) -> bool:
    """Copy a model in and put it in use, unless the project has it.

    It is taken to have been trained on the examples that are there, in the codes of `edition`,
    which by default is today's.
    """
    with store.reading() as db:
        if db.execute("SELECT 1 FROM models WHERE digest = ?", [digest_of(source)]).fetchone():
            return False
        examples = db.execute("SELECT id FROM files WHERE kind = 'examples' AND NOT removed")
        files = [file for [file] in examples]
    pipeline = Pipeline.load(source)
    info = pipeline.info()
    if info["input"] != "texts":
        raise DataError(f"{source} reads ready features; people can only review texts.")
    learned = files if info["documents"] else []
    origin = {"origin": "given" if info["documents"] else "titles", "created_by": who}
    known = {"last_event": 0, "last_file": max(learned, default=0), "figures": "null"}
    known["config"] = json.dumps(pipeline.config.to_dict())
    copy = functools.partial(shutil.copyfile, source)
    with recording(store, pipeline, copy, **origin, **known) as (db, model):
        history.record(db, who, "add-model", model=model, name=source.name)
        fields.use_fields(db, info["reading"].get("field_columns", ()))
        adopt_codes(db, pipeline, source.name, who)
        edition = current_edition(db) if edition is None else edition
        _check_labels(db, pipeline.label_names, edition, source.name)
        changes.apply(db, rulebook.adopted(db, pipeline, edition), who)
        db.execute(
            "UPDATE models SET edition = ?, learned_from = ? WHERE id = ?",
            [edition, json.dumps(learned), model],
        )
        put_setting(db, "given", [*setting(db, "given", []), model])
        put_in_use(db, model)
        training_requests.overrule(db)
        if training := training_requests.pending(db):
            training_requests.end(db, training["id"])
    return True


def adopt_codes(db: sqlite3.Connection, pipeline: Pipeline, name: str, who: str) -> None:
    """A first model gives its codes to a project that has no list of its own."""
    if not (setting(db, "model") or editions.has_own_list(db)):
        first = editions.found_codes(all_codes(db), pipeline.table, pipeline.label_names)
        first.about = {"name": name}
        changes.apply(db, first, who)


def _check_labels(db: sqlite3.Connection, labels: list[str], edition: int, name: str) -> None:
    mover = Mover(db)
    absent = [label for label in labels if mover.label(label, edition).reason == "unknown-label"]
    lacks = f"The code list lacks {len(absent):,} of the {len(labels):,} labels of {name}"
    if len(absent) > len(labels) / 2:
        raise DataError(f"{lacks} ({some(absent)}). Is it a model of another edition?")
    if absent:
        note(f"{lacks} ({some(absent)}). They are never suggested or accepted.")
