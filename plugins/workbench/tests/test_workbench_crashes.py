"""Real servers that are killed, or cannot write: what was acknowledged is kept."""

import contextlib
import itertools
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from plugins.workbench.tests.coders import BAKERY, HALF_AN_UPLOAD, Coder, table, until


def many_rows(count):
    return table(["n", "text"], ((n, f"padaria número {n}") for n in range(count)))


def decided(coder):
    return {(r["text"], r["decided_by"]) for r in coder.export() if r["final_labels"] == BAKERY}


def check_sound(project):
    with contextlib.closing(sqlite3.connect(project / "project.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        counted = (
            "SELECT file, source, count(*), count(place) FROM rows WHERE source != '' GROUP BY 1, 2"
        )
        kept = "SELECT file, source, rows, queued FROM totals WHERE rows"
        assert set(db.execute(kept)) == set(db.execute(counted))
        paths = db.execute("SELECT path FROM files WHERE NOT deleted UNION SELECT path FROM models")
        assert set(project.glob("*/*/**/*.*")) == {project / path for [path] in paths}


def is_being_written(project):
    with contextlib.closing(sqlite3.connect(project / "project.sqlite", timeout=0)) as db:
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
        return False


def test_a_kill_among_decisions_loses_none_that_was_acknowledged(start, tmp_path):
    server, acknowledged = start(), []
    Coder(server, "Ana").add("many.csv", table(["text"], ([f"xq{n}"] for n in range(1000))))

    def work(coder):
        with contextlib.suppress(httpx.TransportError):
            while document := coder.next():
                coder.act("decide", document, labels=[BAKERY])
                acknowledged.append((document["text"], coder.who))

    with ThreadPoolExecutor(4) as pool:
        working = [pool.submit(work, Coder(server, f"coder {n}")) for n in range(4)]
        try:
            until(lambda: len(acknowledged) >= 60)
        finally:
            server.kill()
    assert [each.exception() for each in working] == [None] * 4
    ana = Coder(start(), "Ana")
    assert set(acknowledged) <= decided(ana)
    assert ana.next()["text"] not in dict(acknowledged)
    assert len(dict(acknowledged)) == len(acknowledged)
    check_sound(tmp_path / "project")


def test_a_kill_in_an_upload_adds_the_file_whole_or_not_at_all(start, tmp_path):
    server, project, content = start(), tmp_path / "project", many_rows(5000)
    ana = Coder(server, "Ana")
    first = ana.act("decide", ana.next(), labels=[BAKERY])
    upload = ana.upload("many.csv", content)
    with server.connect() as half, ThreadPoolExecutor() as pool:
        half.sendall(server.signed(HALF_AN_UPLOAD))
        until(lambda: list(project.glob("incoming/*/*/half.csv")))
        confirming = pool.submit(ana.post, f"{upload}/confirm", who="Ana", kind="batch")
        until(lambda: confirming.done() or is_being_written(project))
        server.kill()
    ana = Coder(start(), "Ana")
    was_added = ana.wait()["rows"]["total"] > 150
    assert was_added or isinstance(confirming.exception(), httpx.TransportError)
    check_sound(project)
    ana.add("many.csv", content, status=409 if was_added else 200)
    assert [file["rows"] for file in ana.get("/files")["files"]] == [150, 5000]
    assert ana.get()["rows"]["total"] == 5150
    assert ana.open(first["id"])["decided_by"] == "Ana"


def test_a_retraining_that_is_killed_is_taken_up_again(start_trainable, tmp_path):
    server, project = start_trainable(), tmp_path / "project"
    ana = Coder(server, "Ana")
    document = ana.next()
    ana.post("models", who="Ana")
    ana.act("decide", document, labels=[BAKERY])
    with contextlib.closing(sqlite3.connect(project / "project.sqlite")) as db:
        until(lambda: db.execute("SELECT max(starts) FROM trainings").fetchone()[0])
    server.kill()
    ana = Coder(start_trainable(), "Ana")
    ana.wait()
    assert [model["origin"] for model in ana.models()] == ["trained", "given"]
    assert (document["text"], "Ana") in decided(ana)
    assert ana.next()["suggestions"]
    check_sound(project)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of another process's files")
def test_a_full_disk_is_an_error_and_work_goes_on_once_there_is_room(start_trainable, tmp_path):
    import resource

    server = start_trainable()
    ana, project = Coder(server, "Ana"), tmp_path / "project"
    document, upload = ana.next(), ana.upload("more.csv", many_rows(10))
    before = ana.export()

    def leave(room):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))

    leave(0)
    signed = {"who": "Ana", "session": "Ana", "version": 0, "labels": [BAKERY]}
    refusals = [
        ana.post(f"documents/{document['id']}/decide", 507, **signed),
        ana.post(f"{upload}/confirm", 507, who="Ana", kind="batch"),
        ana.post("models", 507, who="Ana"),
    ]
    assert all("cannot be written" in refusal["error"] for refusal in refusals)
    with pytest.raises(httpx.HTTPStatusError, match="507"):
        ana.upload("other.csv", many_rows(20))
    with pytest.raises(httpx.HTTPStatusError, match="507"):
        ana.export()
    assert ana.get()["rows"]["person"] == 0
    leave(resource.RLIM_INFINITY)
    assert ana.export() == before

    # Room for a few decisions and the request, but not for the model.
    with contextlib.closing(sqlite3.connect(project / "project.sqlite")) as db:
        until(lambda: not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
    leave(40_000)
    ana.post("models", who="Ana")
    until(lambda: ana.get()["problem"])
    saved = set()
    for id_ in itertools.count(1):
        reply = ana.client.post(f"/v1/project/documents/{id_}/decide", json=signed)
        if reply.status_code == 507:
            break
        saved.add((reply.raise_for_status().json()["document"]["text"], "Ana"))
    leave(resource.RLIM_INFINITY)
    until(lambda: len(ana.models()) == 2 and not ana.get()["problem"])
    ana.post(f"{upload}/confirm", who="Ana", kind="batch")
    assert {each for each in decided(ana) if each[1]} == saved
    assert ana.wait()["rows"]["total"] == 160
    check_sound(project)
