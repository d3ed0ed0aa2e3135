"""A project of every schema version opens, and work on it goes on.

The folders tests/released/project-N are never rewritten. Their texts and labels are model-written.
`python -m plugins.serve.tests.test_project_released` adds the one for a new schema version.
"""

import contextlib
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from plugins.serve.tests.coders import table

pytest.importorskip("fastapi")

from textcat_serve.project import export, intake, listing
from textcat_serve.project.store import SCHEMA_VERSION, Store, put_setting
from textcat_serve.project.workbench import Workbench

RELEASED = Path(__file__).parents[3] / "tests" / "released"
TRADES = {"10.1": "padaria", "10.2": "confeitaria", "45.1": "oficina"}
PLACES = "central", "do bairro", "da praça", "nova", "da esquina", "popular", "real", "do porto"


def exported(store):
    with store.reading() as db:
        finished = export.finished_table(db, export.batches(db, None), Counter())
        rows = [row for batch in finished.batches for row in batch]
    return json.loads(json.dumps([[*finished.own, *finished.added], *rows]))


def add(store, kind, name, header, rows):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_text(table(header, rows), "utf-8")
        intake.add_file(store, path, kind, {}, "first")


@pytest.mark.filterwarnings("ignore:The model was made with")
@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_a_released_project_opens_and_work_goes_on(version, tmp_path):
    folder = shutil.copytree(RELEASED / f"project-{version}", tmp_path / "released")
    expected = json.loads((folder / "export.json").read_text("utf-8"))
    with contextlib.closing(Store(folder / "project")) as store:
        bench = Workbench(store, 300, 1, "cpu")
        bench.catch_up()
        assert exported(store) == expected
        assert bench.service.predictor.pipeline.predict(["oficina"])[0]["labels"] == ["45.1"]
        assert [*bench.service.codes.search("padarias")[0]] == ["10.1"]

        reopened = bench.desk.next("third", "new")["document"]
        assert [event["action"] for event in reopened["history"]] == ["reopen", "decide"]
        undone = bench.desk.act(reopened["id"], "undo", "third", "new", reopened["version"])
        assert undone["decided_by"] == "second"

        add(store, "batch", "later.csv", ["text"], [["PÃES  e Bolos"]])
        bench.retrain("third")
        bench.catch_up()
        assert exported(store)[-1][2:5] == [["10.1", "10.2"], "padaria | confeitaria", "person"]
        with store.reading() as db:
            assert [model["documents"] for model in listing.models(db)] == [26, 24]


def write_project(folder):
    """It has each kind of file, rows of each source, and every kind of event."""
    with contextlib.closing(Store(folder / "project", create=True)) as store:
        with store.writing() as db:
            put_setting(db, "options", {"clf": ["knn"], "accept": 0.6})
        codes = [("10", "alimentos", ""), ("45", "veículos", "")]
        codes += [(label, title, label[:2]) for label, title in TRADES.items()]
        add(store, "labels", "codes.csv", ["label", "title", "parent"], codes)
        examples = [(f"{t} {place}", label) for label, t in TRADES.items() for place in PLACES]
        add(store, "examples", "coded.csv", ["text", "labels"], examples)
        texts = "pães e bolos", "mecânica", "xyzzy", "oficina central", "Pães e bolos", "=1+1"
        add(store, "batch", "new.csv", ["n", "text"], enumerate(texts))
        bench = Workbench(store, 300, 1, "cpu")
        bench.catch_up()
        bench.desk.act(1, "decide", "first", "tab", 0, ["10.1", "10.2"])
        bench.desk.act(2, "decide", "second", "tab", 0, ["45.1"])
        bench.desk.act(2, "reopen", "first", "tab", 1)
        bench.desk.act(3, "decide", "second", "tab", 0, [])
        bench.desk.act(3, "undo", "second", "tab", 1)
        (folder / "export.json").write_text(json.dumps(exported(store)) + "\n", "utf-8")


if __name__ == "__main__":
    (new := RELEASED / f"project-{SCHEMA_VERSION}").mkdir()
    write_project(new)
