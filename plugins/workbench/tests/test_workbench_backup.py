"""Backing up a project that is in use, and exporting one that is read-only."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("fastapi")

from textcat_workbench import copying, importing, removal
from textcat_workbench.migrations import schema_version
from textcat_workbench.store import Store

RELEASED = Path(__file__).parents[3] / "tests/released/d463a5a/stored/project"
posix = pytest.mark.skipif(sys.platform == "win32", reason="has no such permissions")


@pytest.fixture
def store(tmp_path, textcat):
    """An open project, whose last file is recorded only in the write-ahead log."""
    with contextlib.closing(Store(shutil.copytree(RELEASED, tmp_path / "project"))) as store:
        add(store, "more.csv")
        yield store


def add(store, name):
    (path := store.folder.parent / name).write_text(f"text\nxyzzy {name}\n")
    return importing.add_file(store, path, "batch", {}, "Ana")


def exported(textcat, project):
    textcat("export", project, "-o", "out.csv")
    return Path("out.csv").read_text("utf-8")


def state(folder, pattern="**/*"):
    paths = Path(folder).glob(pattern)
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in paths}


def test_a_backup_of_an_open_project_is_that_project(store, textcat):
    [folder] = (path.parent for path in store.folder.glob("files/*/more.csv"))
    (folder / "map.csv").write_text("old,new\n")
    stored = state(store.folder, "[fm]*/*/*")
    folder.rename(store.folder / "incoming/files" / folder.name)
    with store.writing() as db:
        db.execute("UPDATE events SET who = 'not committed'")
        textcat("backup", "project", "backups/january")
        db.execute("UPDATE events SET who = 'later'")
    assert state("backups/january", "[fm]*/*/*") == stored
    assert os.listdir("backups") == ["january"]
    assert sorted(os.listdir("backups/january")) == ["files", "models", "project.sqlite"]
    if sys.platform != "win32":
        assert not [path for path in Path("backups").rglob("*") if path.stat().st_mode & 0o077]
    rows = exported(textcat, "backups/january")
    assert "xyzzy more.csv" in rows
    assert ("second" in rows, "not committed" in rows, "later" in rows) == (True, False, False)


def test_a_backup_upgrades_neither_the_project_nor_its_copy(textcat):
    shutil.copytree(RELEASED, "project")
    Path("copy").mkdir()
    textcat("backup", "project", "copy")
    for folder in "project", "copy":
        with contextlib.closing(sqlite3.connect(f"{folder}/project.sqlite")) as db:
            assert schema_version(db) == 1


def test_a_file_that_is_removed_meanwhile_is_not_in_the_backup(store, textcat, monkeypatch):
    file, copy_database = add(store, "wrong.csv"), copying._copy_database

    def then_remove(*folders):
        recorded = copy_database(*folders)
        for path in list(store.folder.glob("files/*/wrong.csv")):
            removal.remove_file(store, file, "Ana")
            shutil.rmtree(path.parent, ignore_errors=True)
        return recorded

    monkeypatch.setattr(copying, "_copy_database", then_remove)
    textcat("backup", "project", "copy")
    assert "wrong.csv" not in exported(textcat, "copy")
    assert state("copy", "files/**/*") == state("project", "files/**/*")


def test_a_backup_that_cannot_be_whole_leaves_nothing(store, refusal, monkeypatch):
    shutil.copytree("project", "stale", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    (shutil.copytree(RELEASED, Path("damaged")) / "project.sqlite").write_text("no database" * 99)
    before = sorted(os.listdir())
    assert "is inside the project" in refusal("backup", "project", "project/files/copy")
    assert "exists already" in refusal("backup", "project", "stale")
    assert "not a project" in refusal("backup", "absent", "copy")
    assert "stale/project.sqlite is older" in refusal("backup", "stale", "copy").replace("\\", "/")
    assert "is damaged" in refusal("backup", "damaged", "copy")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: os.close(-1))
        assert "Cannot back up" in refusal("backup", "project", "copy")
    next(store.folder.glob("files/*/more.csv")).unlink()
    assert "more.csv, so no backup was made" in refusal("backup", "project", "copy")
    assert sorted(os.listdir()) == before


def run_bound_by_modes(*arguments):
    """Root may write anywhere, so it runs Python without the capability that allows that."""
    bound = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to be bound by a file's mode")
    return subprocess.run([*bound, sys.executable, *arguments], capture_output=True, text=True)


@posix
def test_read_only_projects_are_exported_and_stay_as_they_are(store, textcat):
    shutil.copytree(RELEASED, "old")
    shutil.copytree("project", "killed")
    shutil.copytree("project", "log-only", ignore=shutil.ignore_patterns("*-shm"))
    shutil.copytree("project", "only-the-folder")
    expected = dict.fromkeys(
        ["killed", "log-only", "only-the-folder"], exported(textcat, "project")
    )
    expected["old"] = exported(textcat, shutil.copytree(RELEASED, "writable"))
    assert expected["old"] != expected["killed"]
    for name in expected:
        for path in Path(name), *(() if name == "only-the-folder" else Path(name).rglob("*")):
            path.chmod(0o555 if path.is_dir() else 0o444)
    before = [state(name) for name in expected]
    assert "PermissionError" in run_bound_by_modes("-c", "open('old/x', 'w')").stderr
    script = (
        "import sys; from textcat_core.cli.main import cli\n"
        "for name in sys.argv[1:]:\n"
        "    cli(['export', name, '-o', f'{name}.csv'], standalone_mode=False)"
    )
    done = run_bound_by_modes("-c", script, *expected)
    assert done.returncode == 0, done.stderr
    assert {name: Path(f"{name}.csv").read_text("utf-8") for name in expected} == expected
    assert exported(textcat, "old") == expected["old"]
    assert [state(name) for name in expected] == before
