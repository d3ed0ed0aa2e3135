"""A kill during a change to files, codes or batches leaves all of the change, or none of it."""

import contextlib
import itertools
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from plugins.workbench.tests.coders import BAKERY, Coder, until
from plugins.workbench.tests.projects import CODES
from textcat_workbench.store import Store

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PARTS = [{"label": "11", "title": "pão"}, {"label": "12", "title": "bolo"}]
CHANGES = {
    "shared decision": lambda ana: ana.decide("jan0", "20", scope="text"),
    "labelled batch": lambda ana: ana.add_rows("mar", ("pão", "20"), "café"),
    "removal": lambda ana: ana.do("files/2/remove"),
    "closing": lambda ana: ana.do("files/2/close"),
    "reopening": lambda ana: ana.do("files/3/reopen"),
    "proposal": lambda ana: ana.do("codes/add", label="50", title="hotel", proposal=1),
    "edit": lambda ana: ana.do("codes/edit", label="10", title="padarias", parent="40"),
    "merge": lambda ana: ana.do("codes/merge", labels=["10"], into="30"),
    "split": lambda ana: ana.do("codes/split", label="10", into=PARTS),
    "retirement": lambda ana: ana.do("codes/retire", labels=["10"]),
    "undoing": lambda ana: ana.do("codes/changes/2/undo"),
    "index": lambda ana: ana.do("codes/tables", index=[{"phrase": "hotel", "code": ["30"]}]),
    "edition": lambda ana: ana.add_codes(
        {"1": "x", "20": CODES["20"]}, "b.csv", moves={"10": ["1"]}
    ),
    "double share": lambda ana: ana.do("agreement", share=1),
    "referral": lambda ana: ana.do("documents/4/comment", text="hotel?", refer=True),
    "invitation": lambda ana: ana.do("people", name="Bia"),
}


def contents(folder):
    """What the next start would find."""
    with contextlib.closing(Store(folder)) as store:
        store.recover()
        with store.reading() as db:
            tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            tables = [name for [name] in tables if name != "leases"]
            rows = {name: list(map(tuple, db.execute(f"SELECT * FROM {name}"))) for name in tables}
    return rows, sorted(path.relative_to(folder) for path in folder.glob("*/*/**/*.*"))


@pytest.mark.parametrize("change", CHANGES)
def test_the_folder_is_whole_at_any_statement_of_a_change(ana, change, tmp_path, monkeypatch):
    """A killed process leaves its files as they are at that moment, and so does a copy."""
    ana.add_rows("jan", "pão", "pão", ("bolo", "10"), "hotel")
    ana.do(f"files/{ana.add_rows('feb', ('boteco', '30'))}/close")
    ana.decide("jan0", "10", scope="text")
    ana.do("proposals", title="hotel", document=ana.row("jan3")["id"])
    ana.do("codes/merge", labels=["30"], into="20") if change == "undoing" else None
    store, copies, statements = ana.project.store, [], itertools.count()

    def copy(statement="COMMIT"):
        is_write = not statement.startswith(("SELECT", "BEGIN", "ROLLBACK", "--"))
        if statement.startswith(("COMMIT", "PRAGMA")) or (is_write and next(statements) % 4 == 0):
            without_index = shutil.ignore_patterns("*-shm")
            copies.append(
                shutil.copytree(store.folder, tmp_path / str(len(copies)), ignore=without_index)
            )

    def connect(*arguments, connect=sqlite3.connect, **options):
        (db := connect(*arguments, **options)).set_trace_callback(copy)
        return db

    copy()
    with monkeypatch.context() as patch:
        store.close()
        patch.setattr(sqlite3, "connect", connect)
        patch.setattr(ana, "wait", lambda: None)
        CHANGES[change](ana)
        store.close()
    copy()
    before, *during, after = map(contents, copies)
    assert (before != after, len(during) > 1) == (True, True)
    assert all(found in (before, after) for found in during)


def test_a_killed_server_keeps_every_change_that_it_acknowledged(start):
    server, acknowledged = start(), []
    ana = Coder(server, "Ana")

    def work():
        with contextlib.suppress(httpx.TransportError):
            for n in itertools.count():
                for path, body in (
                    ("files/1/close", {}),
                    ("codes/edit", {"label": BAKERY, "title": f"padaria {n}"}),
                    ("files/1/reopen", {}),
                ):
                    ana.post(path, who="Ana", **body)
                    acknowledged.append(path.replace("files/1/", "").replace("/", "-"))

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        try:
            until(lambda: len(acknowledged) >= 10 or working.done())
        finally:
            server.kill()
    assert working.exception() is None
    history = [
        entry["what"] for entry in Coder(start(), "Ana").get("/history", limit=500)["history"]
    ]
    made = history[: history.index("add-file")][::-1]
    assert acknowledged in (made, made[:-1])
