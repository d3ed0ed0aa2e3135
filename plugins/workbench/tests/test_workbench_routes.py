"""The workbench through its routes and commands: files in, decisions, models, and files out."""

import datetime
import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openpyxl

from plugins.workbench.tests.coders import BAKERY, Coder, codes_of, examples_of, table
from textcat_core import Pipeline


def test_the_queue_is_what_was_not_accepted_and_a_sample_of_the_rest(start, sure, parts):
    ana, test = Coder(start(), "Ana"), parts[1]
    records = dict(zip(test.texts, Pipeline.load(sure).predict(test.texts), strict=True))
    truth, seen = dict(zip(test.texts, test.labels, strict=True)), {}
    while document := ana.next():
        seen[document["text"]] = document["reason"]
        ana.act("decide", document, labels=truth[document["text"]])
    checked = [text for text, reason in seen.items() if reason == "spot-check"]
    doubted = {text: r["reason"] for text, r in records.items() if r["status"] == "review"}
    assert {text: seen[text] for text in seen.keys() - checked} == doubted
    assert len(checked) == 20 < len(test) - len(doubted) < len(test)
    project = ana.get()
    right = sum(records[text]["main"] in truth[text] for text in checked)
    assert [project["checks"][key] for key in ("checked", "right", "target")] == [20, right, 0.85]
    assert project["checks"]["low"] < right / 20 <= project["checks"]["high"]
    decided = len(seen)
    assert project["rows"] == {"total": 150, "person": decided, "model": 150 - decided, "open": 0}
    assert [(r["text"], r["source"], r["final_labels"]) for r in ana.export()] == [
        (text, "person", ";".join(truth[text]))
        if text in seen
        else (text, "model", ";".join(records[text]["labels"]))
        for text in test.texts
    ]


def test_no_two_get_one_document_until_its_lease_expires(start):
    server = start(TEXTCAT_LEASE_SECONDS="600")
    coders = [Coder(server, f"coder {n}") for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        ids = [document["id"] for document in pool.map(Coder.next, coders)]
    assert len(set(ids)) == 8
    assert coders[0].next()["id"] == ids[0]
    assert coders[0].open(ids[1])["held_by"] == "coder 1"
    server.kill()
    server = start(TEXTCAT_LEASE_SECONDS="0.000001")
    first = Coder(server, "Ana").next()["id"]
    assert first not in ids
    assert Coder(server, "Bia").next()["id"] == first


def test_a_skipped_document_comes_round_and_is_free_for_others(start):
    server = start()
    ana, bia, order = Coder(server, "Ana"), Coder(server, "Bia"), []
    document = ana.next()
    for _ in range(ana.get()["queue"]):
        order.append(document["id"])
        document = ana.next(skip=document["id"])
    assert len(set(order)) == len(order)
    assert [document["id"], bia.next()["id"]] == order[:2]


def test_a_stale_save_is_a_conflict_and_every_step_can_be_undone(start, demo):
    server = start()
    ana, bia = Coder(server, "Ana"), Coder(server, "Bia")
    one, other = demo.label_names()[:2]
    stale = ana.next()
    bia.act("decide", stale, labels=[one])
    assert bia.act("decide", stale, labels=[one])["version"] == 1  # sent again, and no conflict
    current = ana.act("decide", stale, 409, labels=[other])
    assert (current["decided_by"], current["labels"][0]["label"]) == ("Bia", one)
    ana.act("decide", current, 422, labels=["no such code"])
    document = ana.act("reopen", ana.act("decide", current, labels=[other]))
    assert (document["source"], document["reason"]) == ("open", "reopened")
    states = []
    while document["can_undo"]:
        document = ana.act("undo", document)
        states.append(document["decided_by"])
    assert states == ["Ana", "Bia"]
    document = ana.act("undo", document)  # which a lead may, though the page does not offer it
    assert document["decided_by"] is None
    bia.act("undo", document, 422)
    history = [f"{each['who']}: {each['action']}" for each in document["history"]]
    assert history == [*["Ana: undo"] * 3, "Ana: reopen", "Ana: decide", "Bia: decide"]


def test_batches_with_other_columns_are_joined_and_a_removed_one_leaves(start):
    ana = Coder(start(), "Ana")
    before, texts = ana.get()["queue"], ["xyzzy", " XYZZY"]
    file = ana.add("new.csv", table(["ramo", "text"], zip("ab", texts, strict=True)))["file"]
    assert (file["name"], ana.get()["queue"]) == ("new (2).csv", before + 1)
    assert [(r["n"], r["ramo"]) for r in ana.export()[149:]] == [("149", ""), ("", "a"), ("", "b")]
    ana.post(f"files/{file['id']}/remove", who="Ana")
    assert (ana.get()["queue"], ana.get()["rows"]["total"], len(ana.export())) == (before, 150, 150)


def test_rows_are_found_a_page_at_a_time(start, parts):
    ana = Coder(start(), "Ana")
    ana.add("b.csv", "cnpj,text\n12.345/0001,Pão 100% CASEIRO\n9,100 pães\n")
    [row] = ana.get("/rows", q="caseiro PAO 345/ 0%")["rows"]
    ana.act("decide", ana.open(row["document"]), labels=[BAKERY])
    assert [r["line"] for r in ana.get("/rows", by="Ana", label=BAKERY, file=2)["rows"]] == [2]
    page, texts = {"next": 0}, []
    while page["next"] is not None:
        page = ana.get("/rows", file=1, limit=40, after=page["next"])
        texts += [each["text"] for each in page["rows"]]
    assert (texts, page["total"]) == (parts[1].texts, 150)


def test_a_bad_file_gets_the_readers_message_and_adds_nothing(start, tmp_path):
    ana = Coder(start(), "Ana")
    before = ana.get("/files"), ana.get()["rows"]
    torn, again = "text,n\n" + "padaria,1\n" * 3000 + "a,b,c\n", (tmp_path / "new.csv").read_bytes()
    assert ana.add("../torn.csv", torn, status=422)["error"].startswith("torn.csv, line 3002: 3 c")
    assert "spreadsheet" in ana.add("a.xlsx", b"PK\x03\x04 no", status=422)["error"]
    assert "another edition" in ana.add("e.csv", "text,label\na,x\n", "examples", 422)["error"]
    assert "as new.csv" in ana.add("again.csv", again, status=409)["error"]
    assert (ana.get("/files"), ana.get()["rows"]) == before
    assert len(list((tmp_path / "project/files").iterdir())) == 1


def test_the_preview_shows_the_columns_that_the_reader_cannot_tell_apart(start):
    ana = Coder(start(), "Ana")
    upload = ana.upload("a.csv", "Empresas\n\nfirma;ramo;feito\nA;padaria;\nB;oficina;4721102\n")
    shown = ana.post(f"{upload}/preview", kind="batch")
    assert "cannot tell where the text is" in shown["problem"]
    assert (shown["header"], shown["rows"][0]) == (["firma", "ramo", "feito"], ["A", "padaria", ""])
    reading = {"text_columns": ["ramo"], "label_columns": ["feito"]}
    assert ana.post(f"{upload}/preview", kind="batch", reading=reading)["problem"] is None
    file = ana.post(f"{upload}/confirm", who="Ana", kind="batch", reading=reading)["file"]
    assert (file["rows"], file["person"]) == (2, 1)
    bare = ana.upload("b.csv", "A,padaria\nB,oficina\n")
    shown = ana.post(f"{bare}/preview", kind="batch", reading={"header_rows": 0})
    assert (shown["header"], len(shown["rows"])) == (["1", "2"], 2)
    assert shown["sheets"] == []
    reading = {"no_header": True, "text_columns": ["2"], "label_columns": ["3"]}
    assert ana.add("d.csv", f"7,pão,{BAKERY}\n8,bar,\n", **reading)["file"]["person"] == 1
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name in "maio", "junho", "velho":
        book.create_sheet(name).append(["text"])
        book[name].append([f"padaria de {name}"])
    book["velho"].sheet_state = "hidden"
    book.save(saved)
    upload = ana.upload("c.xlsx", saved.getvalue())
    shown = ana.post(f"{upload}/preview", kind="batch")
    assert shown["sheets"] == ["maio", "junho"]
    assert "several sheets" in shown["problem"]
    shown = ana.post(f"{upload}/preview", kind="batch", reading={"sheet": "junho"})
    assert shown["rows"] == [["padaria de junho"]]


def test_from_a_code_list_through_retraining_and_back(review, demo, tmp_path):
    ana = Coder(review(tmp_path / "project", "--lang", "pt", "--accept", "0.7"), "Ana")
    assert not ana.get()["ready"]
    ana.add("codes.csv", codes_of(demo), "labels")
    single = [row for row, labels in enumerate(demo.labels) if len(labels) == 1]
    truth = {demo.texts[row]: demo.labels[row] for row in single}
    ana.add("new.csv", table(["text"], ([text] for text in truth)))
    assert ana.get()["rows"]["open"] == ana.get()["queue"] == len(truth)
    ana.act("decide", ana.next(), labels=["47"])
    for _ in range(240):
        document = ana.next()
        ana.act("decide", document, labels=truth[document["text"]])
    assert ana.get()["new_decisions"] == 241
    project = ana.retrain()
    new, old, _ = ana.models()  # the batch had a model from titles made again
    assert (new["in_use"], new["documents"], old["origin"]) == (True, 240, "titles")
    figures = new["figures"]
    assert figures["documents"] == 80
    assert figures["before"]["first"] < figures["after"]["first"] < 1
    assert (project["rows"]["person"], project["new_decisions"]) == (241, 0)
    assert project["rows"]["model"] > 0
    ana.post(f"models/{old['id']}/use", who="Ana")
    total = len(truth)
    assert ana.wait()["rows"] == {"total": total, "person": 241, "model": 0, "open": total - 241}


def test_retraining_uses_the_training_files_under_decisions(start_trainable, parts, tmp_path):
    ana, train = Coder(start_trainable(), "Ana"), parts[0]
    (tmp_path / "old.csv").unlink()
    other = next(label for label in train.label_names() if label not in train.labels[0])
    ana.add("b.csv", table(["text", "code"], [(train.texts[0], other)]), label_columns=["code"])
    ana.retrain()
    new, _ = ana.models()
    assert (new["documents"], new["figures"]["on"]) == (len(train), "earlier")
    ana.post(f"models/{new['id']}/use", who="Ana")
    reply = ana.client.post("/v1/predict", json={"texts": train.texts[:1]}).json()
    assert reply["predictions"][0]["labels"] == [other]


def test_a_project_trains_with_the_groups_and_weights_of_its_files(review, demo, tmp_path):
    rows = zip(demo.texts, map(";".join, demo.labels), strict=True)
    rows = [(*row, f"firm {n // 50}", n % 3) for n, row in enumerate(rows)]
    (path := tmp_path / "old.csv").write_text(table(["text", "labels", "firm", "w"], rows), "utf-8")
    flags = "--clf", "linear", "--group-column", "firm", "--weight-column", "w"
    Coder(review(tmp_path / "project", "--train", path, *flags), "Ana").wait()
    [model] = map(Pipeline.load, (tmp_path / "project").rglob("*.textcat"))
    corpus = model.read(path, group_column="firm", weight_column="w")
    expected = Pipeline(config=model.config).fit(corpus)
    assert model.info()["documents"] == 400
    assert model.info()["acceptance"] == expected.info()["acceptance"]
    np.testing.assert_array_equal(*(m.prediction(demo).scores for m in (model, expected)))


def test_a_model_that_forgets_or_is_clearly_worse_is_not_put_in_use(start, parts):
    ana = Coder(start("--clf", "vgram:neurons=2,synapses=4"), "Ana")
    for _ in range(5):
        ana.act("decide", ana.next(), labels=[BAKERY])
    ana.retrain()
    ana.add("few.csv", examples_of(parts[0]), "examples")
    worse, forgetful, _ = ana.models()
    assert (forgetful["in_use"], forgetful["set_aside"]) == (False, "forgets")
    assert (worse["in_use"], worse["set_aside"]) == (False, "worse")


def test_a_given_model_that_can_learn_keeps_what_it_knew(review, model, tmp_path):
    ana = Coder(review(tmp_path / "project", "--model", model), "Ana")
    ana.add("b.csv", f"text,code\naluguel de lanchas,{BAKERY}\n", label_columns=["code"])
    ana.add("c.csv", "text\nnada\n")
    ana.act("decide", ana.next(), labels=[])
    ana.add("e.csv", f"text,label\nfrete de balsas,{BAKERY}\nsem código,\n", "examples")
    assert [(m["documents"], m["in_use"]) for m in ana.models()] == [(603, True), (600, False)]


def test_export_gives_a_workbook_its_own_cells_back(review, sure, textcat, refusal):
    rows = [
        ["007", "=1+1", 1.5, datetime.datetime(2026, 1, 2, 3, 4), True],
        [8, "<script>padaria</script>", None, datetime.time(3, 4), "x"],
        [9, None, -2, datetime.timedelta(hours=30), "=1+1"],
    ]
    book = openpyxl.Workbook()
    for row in ["id", "text", "source", "", "source"], *rows:
        book.active.append(row)
    for cell in book.active["B2"], book.active["E4"]:
        cell.data_type = "s"
    book.save("in.xlsx")
    review("project", "--model", sure, "--add", "in.xlsx")
    assert "3 rows" in textcat("export", "project", "--batch", "in", "-o", "out.xlsx").stderr
    header, *written = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    added = ["final_labels", "final_titles", "source_2", "decided_by", "decided_at"]
    added += ["model", "confidence"]
    assert [cell.value for cell in header] == ["id", "text", "source", None, "source", *added]
    assert [[cell.value for cell in row[:5]] for row in written] == rows
    assert "f" not in {cell.data_type for row in written for cell in row}
    [kept] = Path("project/files").glob("*/*")
    assert kept.read_bytes() == Path("in.xlsx").read_bytes()
    assert "There are: in.xlsx" in refusal("export", "project", "--batch", "x", "-o", "o.csv")


def test_the_same_command_starts_the_project_again_but_not_twice(start, refusal):
    server = start()
    ana = Coder(server, "Ana")
    ana.act("decide", ana.next(), labels=[BAKERY])
    before = ana.export(), ana.get("/models"), ana.get("/files")
    assert "served already" in refusal("review", "project")
    server.kill()
    ana = Coder(start(), "Ana")
    assert (ana.export(), ana.get("/models"), ana.get("/files")) == before


def test_what_is_no_project_of_this_version_is_left_alone(refusal):
    Path("work/files").mkdir(parents=True)
    assert "nor empty" in refusal("review", "work")
    assert "not a project" in refusal("export", "absent", "-o", "o.csv")
    Path("work/project.sqlite").write_text("no database " * 99)
    assert "not a database" in refusal("export", "work", "-o", "o.csv")
    Path("work/project.sqlite").unlink()
    sqlite3.connect("work/project.sqlite").execute("PRAGMA user_version = 99")
    assert "Upgrade textcat" in refusal("export", "work", "-o", "o.csv")
    assert {path.name for path in Path().iterdir()} == {"work"}


def test_the_same_command_does_not_bring_back_a_removed_file(start, tmp_path):
    server = start()
    Coder(server, "Ana").post("files/1/remove", who="Ana")
    server.kill()
    server = start()
    ana = Coder(server, "Ana")
    assert ana.get("/files")["files"] == []
    assert "was removed from the project" in server.log.read_text()
    upload = ana.upload("new.csv", "text\nleft alone\n")
    ana.post(f"{upload}/cancel", who="Ana")
    ana.post(f"{upload}/confirm", 404, who="Ana", kind="batch")
    assert ana.add("new.csv", (tmp_path / "new.csv").read_bytes())["file"]["rows"] == 150
    assert list(tmp_path.glob("project/uploads/*")) == []
