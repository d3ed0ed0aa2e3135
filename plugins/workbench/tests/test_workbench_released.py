"""The first project that was kept in tests/released opens, and work on it goes on.

Its texts and labels are model-written. tests/test_released_files.py opens those of later releases.
"""

import contextlib
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

pytest.importorskip("fastapi")

from textcat_workbench import export, importing, listing
from textcat_workbench.store import Store
from textcat_workbench.workbench import Workbench

RELEASED = Path(__file__).parents[3] / "tests" / "released"


def exported(store):
    with store.reading() as db:
        finished = export.finished_table(db, export.batches(db, None), Counter())
        rows = [row for batch in finished.batches for row in batch]
    return json.loads(json.dumps([[*finished.own, *finished.added], *rows]))


@pytest.mark.filterwarnings("ignore:The model was made with")
def test_a_released_project_opens_and_work_goes_on(tmp_path):
    folder = shutil.copytree(RELEASED / "project-1", tmp_path / "released")
    expected = json.loads((folder / "export.json").read_text("utf-8"))
    with contextlib.closing(Store(folder / "project")) as store:
        bench = Workbench(store, 300, 1, "cpu")
        bench.do_pending_work()
        assert exported(store) == expected
        assert bench.service.predictor.pipeline.predict(["oficina"])[0]["labels"] == ["45.1"]
        assert [*bench.service.codes.search("padarias")[0]] == ["10.1"]

        reopened = bench.queue.next("third", "new")["document"]
        assert [event["action"] for event in reopened["history"]] == ["reopen", "decide"]
        undone = bench.queue.act(reopened["id"], "undo", "third", "new", reopened["version"])
        assert undone["decided_by"] == "second"

        (tmp_path / "later.csv").write_text("text\nPÃES  e Bolos\n", "utf-8")
        importing.add_file(store, tmp_path / "later.csv", "batch", {}, "third")
        bench.retrain("third")
        bench.do_pending_work()
        assert exported(store)[-1][2:5] == [["10.1", "10.2"], "padaria | confeitaria", "person"]
        with store.reading() as db:
            assert [model["documents"] for model in listing.models(db)] == [26, 24]
