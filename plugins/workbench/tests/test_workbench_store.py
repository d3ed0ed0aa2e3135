"""The project's folder: a database that is lost or stale, migrations, and who may read it."""

import contextlib
import re
import shutil
import sqlite3
import sys
import unicodedata
from pathlib import Path

import pytest

from plugins.workbench.tests.coders import Coder
from textcat_core import DataError
from textcat_workbench import importing, migrations
from textcat_workbench.cells import pack, search_form
from textcat_workbench.store import Store, setting, text_key

RELEASED = Path(__file__).parents[3] / "tests/released/d463a5a/stored/project"
COMMANDS = [("review", "copy"), ("export", "copy", "-o", "out.csv")]


def contents(folder):
    """Without the empty log and the index of it, which SQLite makes in order to read."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.stat().st_size)
    return {path: path.read_bytes() for path in files if not path.name.endswith("-shm")}


def refusals(refusal):
    """What each command says of the project `copy`, none of whose files it may change."""
    before = contents("copy")
    for command in COMMANDS:
        yield refusal(*command)
        assert contents("copy") == before


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        (None, "is missing"),
        (0, "is empty"),
        (50, "is damaged"),
        (8192, "is damaged"),
        (-99, "is damaged"),
    ],
)
def test_a_lost_database_stops_every_command_and_costs_no_file(refusal, size, cause):
    database = shutil.copytree(RELEASED, Path("copy")) / "project.sqlite"
    if size is None:
        database.unlink()
    else:
        database.write_bytes(database.read_bytes()[:size])
    Path("copy/project.sqlite-wal").write_text("the latest changes")
    for message in refusals(refusal):
        assert f"project.sqlite {cause}" in message
        assert "Nothing was deleted" in message


@pytest.mark.parametrize("is_young", [True, False])
def test_a_copy_without_its_log_is_refused_until_the_log_is_back(refusal, textcat, is_young):
    if not is_young:
        shutil.copytree(RELEASED, "project")
    Path("more.csv").write_text("text\nxyzzy 2\n")
    with contextlib.closing(Store(Path("project"), create=True)) as store:
        importing.add_file(store, Path("more.csv"), "batch", {}, "Ana")
        shutil.copytree("project", "copy", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
        [added] = Path("copy").glob("files/*/more.csv")
        for message in refusals(refusal):
            assert f"no record of {added.parent.relative_to('copy')}." in message
        shutil.copy("project/project.sqlite-wal", "copy")
    textcat(*COMMANDS[1])
    assert "xyzzy 2" in Path("out.csv").read_text("utf-8")


@pytest.mark.parametrize(("step", "kept"), [("flush", []), ("locate", ["new.csv"])])
def test_a_kill_keeps_a_file_exactly_if_it_was_recorded(tmp_path, monkeypatch, step, kept):
    (path := tmp_path / "new.csv").write_text("text\npadaria\n")
    with contextlib.closing(Store(tmp_path / "project", create=True)) as store:
        monkeypatch.setattr(store, step, lambda _: sys.exit())
        with pytest.raises(SystemExit):
            importing.add_file(store, path, "batch", {}, "Ana")
    with contextlib.closing(Store(store.folder)) as store:
        store.recover()
    assert [file.name for file in store.folder.glob("files/*/*")] == kept
    assert not contents(store.folder / "incoming")


def test_a_migration_that_fails_half_way_leaves_the_version_before_it(tmp_path, monkeypatch):
    folder, released = shutil.copytree(RELEASED, tmp_path / "project"), migrations.MIGRATIONS[:]

    def open_with(*scripts):
        steps = [lambda db, sql=sql: migrations.run_script(db, sql) for sql in scripts]
        for module in "migrations", "store":
            monkeypatch.setattr(f"textcat_workbench.{module}.MIGRATIONS", released + steps)
        with contextlib.closing(Store(folder)) as store, store.reading() as db:
            [events] = db.execute("SELECT count(*) FROM events").fetchone()
            return migrations.schema_version(db) - len(released), setting(db, "steps"), events

    first = """INSERT INTO settings VALUES ('steps', '"a;b"')"""
    half = "CREATE TABLE more (n); DELETE FROM events WHERE action = 'undo';"
    with pytest.raises(DataError, match="no such table: absent"):
        open_with(first, f"{half} DELETE FROM absent;")
    assert open_with(first) == (1, "a;b", 6)
    assert open_with(first, half) == (2, "a;b", 5)
    with pytest.raises(DataError, match=f"schema version {len(released) + 2}.* Upgrade textcat"):
        open_with(first)


def test_a_released_projects_rows_are_found_again_and_nothing_else_changes(tmp_path):
    folder, text = shutil.copytree(RELEASED, tmp_path / "project"), "한국 パン Pão"
    as_released = unicodedata.normalize("NFKD", "한국 パン pao")
    with contextlib.closing(sqlite3.connect(folder / "project.sqlite")) as db, db:
        db.execute("UPDATE rows SET cells = ?, words = ? WHERE id = 1", [pack([text]), as_released])
        queries = [
            "SELECT id, file, position, text, cells, words FROM rows",
            "SELECT id, text, action, labels, who, at, previous FROM events",
            "SELECT id, key, text, record FROM texts",
            "SELECT id, path, digest, reading, header, rows, added_by, added_at FROM files",
            "SELECT id, path, digest, origin, documents, figures, last_event FROM models",
            "SELECT * FROM settings",
        ]
        before = {row for query in queries for row in db.execute(query)}
    with contextlib.closing(Store(folder)) as store, store.reading() as db:
        after = {tuple(row) for query in queries for row in db.execute(query)}
        keys = db.execute("SELECT key, text FROM texts").fetchall()
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    [changed] = after - before
    assert len(after) == len(before)
    assert changed[-1] == search_form([text.upper()])
    assert {key == text_key(text) for key, text in keys} == {True}


def test_no_sql_is_newer_than_the_sqlite_of_rhel_9_and_debian_11():
    newer = r"RETURNING|DROP COLUMN|MATERIALIZED|STRICT|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM"
    newer += r"|->>|\b(unixepoch|concat|concat_ws|string_agg|jsonb\w*|timediff|unhex)\("
    sources = [*(package := Path(migrations.__file__).parent).rglob("*.py"), *package.glob("*.sql")]
    assert [path.name for path in sources if re.search(newer, path.read_text("utf-8"))] == []


@pytest.mark.skipif(sys.platform == "win32", reason="has no such permissions")
@pytest.mark.parametrize("is_new", [True, False])
def test_only_its_owner_can_read_a_project(review, tmp_path, is_new):
    folder = tmp_path / "project"
    if not is_new:
        shutil.copytree(RELEASED, folder)
    ana = Coder(review(folder, "--clf", "knn"), "Ana")
    ana.add("coded.csv", "text,label\npadaria,4712100\nbar,5611201\n", "examples")
    ana.upload("waiting.csv", "text\npadaria\n")
    paths = [folder, *folder.rglob("*")]
    assert {"project.sqlite-wal", "model.textcat", "waiting.csv"} < {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
