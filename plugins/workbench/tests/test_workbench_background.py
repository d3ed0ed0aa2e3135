"""The work in the background, turn by turn, with a project opened anew where a kill would be."""

import errno
import os
import unicodedata

import pytest

from plugins.workbench.tests.coders import codes_of, examples_of, table
from textcat_core import LabelTable, ModelError, Pipeline, note, read_corpus

pytest.importorskip("fastapi")

from textcat_serve import codes
from textcat_workbench import importing, listing, uploads
from textcat_workbench.model_files import import_model
from textcat_workbench.preview import preview_file
from textcat_workbench.starts import MOST_STARTS
from textcat_workbench.store import Conflict, Store, put_setting
from textcat_workbench.workbench import Workbench


class Killed(BaseException):
    pass


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def set_options(store, **options):
    with store.writing() as db:
        put_setting(db, "options", options)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "project", create=True)
    set_options(store, clf=["knn"], accept=0.7, accept_on="top")
    yield store
    store.close()


@pytest.fixture
def add(store, tmp_path):
    def add_file(kind, content, **reading):
        (tmp_path / f"{kind}.csv").write_text(content, "utf-8")
        return importing.add_file(store, tmp_path / f"{kind}.csv", kind, reading, "Ana")

    return add_file


@pytest.fixture
def untrained(add, parts):
    add("examples", examples_of(parts[0]))
    add("batch", table(["text"], zip(parts[1].texts)))


@pytest.fixture
def bench(store, untrained):
    """The project after its first training."""
    bench = opened(store)
    assert bench.worker.run()
    return bench


def opened(store):
    return Workbench(store, 300, 1, "cpu")


def models(store):
    with store.reading() as db:
        return [(model["created_by"], model["in_use"]) for model in listing.models(db)]


@pytest.mark.usefixtures("untrained")
def test_a_model_that_was_kept_is_in_use_after_a_kill(store, monkeypatch):
    bench = opened(store)
    monkeypatch.setattr(bench, "_loaded", raising(Killed))
    with pytest.raises(Killed):
        bench.do_pending_work()
    assert not bench.overview()["ready"]
    bench = opened(store)
    bench.do_pending_work()
    assert models(store) == [("Ana", True)]
    assert bench.queue.next("Ana", "1")["document"]


def test_a_given_model_is_in_use_after_a_kill(store, model):
    assert import_model(store, model, "Ana")
    assert opened(store).overview()["ready"]


def test_a_request_to_retrain_outlives_the_server(store, bench):
    bench.retrain("Bia")
    with pytest.raises(Conflict):
        bench.retrain("Ana")
    for _ in range(2):
        opened(store).do_pending_work()
        assert models(store) == [("Bia", True), ("Ana", False)]


@pytest.mark.usefixtures("untrained")
def test_a_training_that_keeps_killing_the_server_is_given_up(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "fit", raising(Killed))
        for _ in range(MOST_STARTS):
            with pytest.raises(Killed):
                opened(store).do_pending_work()
        opened(store).do_pending_work()
    bench = opened(store)
    assert "stopped 3 times" in bench.overview()["problem"]
    bench.retrain("Bia")
    bench.worker.run()
    assert (models(store), bench.overview()["problem"]) == ([("Bia", True)], None)


@pytest.mark.usefixtures("untrained")
def test_a_first_training_waits_for_room_on_the_disk(store, monkeypatch):
    bench = opened(store)
    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "save", raising(OSError(errno.ENOSPC, "No space left on device")))
        assert not any(bench.worker.run() for _ in range(MOST_STARTS + 1))
    assert bench.overview()["problem"] == "No space left on device"
    assert list(store.folder.rglob("*.textcat")) == []
    assert bench.worker.run()
    assert (models(store), bench.overview()["problem"]) == ([("Ana", True)], None)


def test_a_training_that_cannot_succeed_is_told_and_not_repeated(store, add, demo, monkeypatch):
    bench = opened(store)
    bench.retrain("Ana")
    bench.worker.run()
    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "fit", raising(Killed))
        bench.worker.run()
    assert opened(store).overview()["problem"]
    add("labels", codes_of(demo))
    bench.worker.run()
    assert (bench.overview()["ready"], bench.overview()["problem"]) == (True, None)


def test_a_model_that_fails_its_last_check_leaves_the_one_in_use(store, bench, monkeypatch):
    before, message = bench.overview(), "The trained model failed its last check, and is not kept."
    monkeypatch.setattr(Pipeline, "fit", raising(ModelError(message)))
    bench.retrain("Bia")
    bench.worker.run()
    assert models(store) == [("Ana", True)]
    assert bench.overview() == opened(store).overview() == before | {"problem": message}


@pytest.mark.filterwarnings("ignore:An accuracy of", "ignore:The held-out scores")
def test_neither_compared_model_trains_on_near_copies_of_held_out_texts(store, add, monkeypatch):
    def near_copies(numbers, endings):
        rows = [
            (" ".join([*(f"w{n}x{word}" for word in range(12)), ending]), "ab"[n % 2])
            for n in numbers
            for ending in endings
        ]
        return table(["text", "labels"], rows)

    def originals(corpus):
        return {text.split()[0] for text in corpus.texts}

    def predict(model, texts, predict=Pipeline.predict, **options):
        if options.get("top") == 1:
            asked = {text.split()[0] for text in texts}
            overlaps.append((len(texts), asked & trained_on.get(id(model), first)))
        return predict(model, texts, **options)

    def fit(model, corpus, fit=Pipeline.fit):
        trained_on[id(model)] = originals(corpus)
        models_kept.append(model)
        return fit(model, corpus)

    overlaps, trained_on, models_kept, bench = [], {}, [], opened(store)
    add("examples", near_copies(range(30), ["old"]))
    bench.do_pending_work()
    first = {f"w{n}x0" for n in range(30)}
    monkeypatch.setattr(Pipeline, "fit", fit)
    monkeypatch.setattr(Pipeline, "predict", predict)
    add("examples", near_copies(range(60), ["one", "two"]))
    bench.do_pending_work()
    assert overlaps == [(20, set())] * 2 + [(10, set())] * 2


def test_what_was_accepted_comes_last_until_a_new_model_has_scored_it(store, bench, sure):
    with store.reading() as db:
        doubted = {id_ for [id_] in db.execute("SELECT id FROM rows WHERE place IS NOT NULL")}
    assert 0 < len(doubted) < 150
    import_model(store, sure, "Ana")
    assert {bench.queue.next("Ana", str(n))["document"]["id"] for n in doubted} == doubted


@pytest.mark.usefixtures("bench")
def test_a_project_whose_model_is_damaged_opens_and_can_be_retrained(store):
    [path] = store.folder.glob("models/*/*")
    path.write_bytes(b"")
    bench = opened(store)
    assert "Retrain" in bench.overview()["problem"]
    bench.retrain("Bia")
    bench.worker.run()
    assert (bench.overview()["ready"], bench.overview()["problem"]) == (True, None)


def test_texts_are_equal_however_their_accents_are_encoded(store, add):
    texts = [unicodedata.normalize(form, "Pão de AÇÚCAR") for form in ("NFC", "NFD")]
    add("batch", table(["text"], zip([*texts, "pao de acucar"])))
    with store.reading() as db:
        assert [rows for [rows] in db.execute("SELECT count(*) FROM rows GROUP BY text")] == [2, 1]


def test_an_upload_goes_an_hour_after_the_last_look_at_it(store):
    paths = []
    for name in "left.csv", "looked at.csv":
        with store.new_file("uploads", name) as path:
            path.touch()
            os.utime(path, (0, path.stat().st_mtime - uploads.KEPT_SECONDS - 1))
        paths += store.folder.glob(f"uploads/*/{name}")
    uploads.find(store, paths[1].parent.name)
    opened(store).do_pending_work()
    assert list(store.folder.glob("uploads/*")) == [paths[1].parent]


def test_the_first_search_finds_its_index_built(store, add, demo, monkeypatch):
    bench = opened(store)
    add("labels", codes_of(demo))
    bench.do_pending_work()
    monkeypatch.setattr(codes, "Index", raising(AssertionError))
    assert bench.service.codes.search("padaria")[1]


def test_notes_outlast_a_restart_and_are_searched_and_learned_but_exclusions_are_not(store, add):
    set_options(store)
    rows = [("a", "padaria", "baguetes; broas", "quindim"), ("b", "doceria de broas", "", "")]
    add("labels", table(["label", "title", "includes", "excludes"], rows))
    bench = opened(store)
    bench.do_pending_work()
    codes = bench.service.codes
    assert codes.notes("a") == {"notes": ("baguetes; broas",), "excludes": ("quindim",)}
    assert codes.search("baguete") == ({"a": "baguetes"}, 1)
    assert list(codes.search("broas")[0]) == ["b", "a"]
    assert codes.search("quindim") == ({}, 0)
    assert bench.service.predictor.pipeline.predict(["baguete"])[0]["labels"] == ["a"]


def test_synonyms_outlast_a_restart_a_further_code_list_and_retraining(store, add, tmp_path):
    given = LabelTable({"a": "padaria", "b": "oficina"}, synonyms={"b": ("garage", "autoservis")})
    Pipeline(labels=given).fit([], []).save(tmp_path / "first.textcat")
    set_options(store)
    import_model(store, tmp_path / "first.textcat", "Ana")
    add("labels", table(["label", "title"], [("b", "oficina mecânica"), ("c", "farmácia")]))
    bench = opened(store)
    bench.do_pending_work()
    assert models(store) == [("Ana", True), ("Ana", False)]
    assert bench.service.codes.search("garages") == ({"b": "garage"}, 1)
    assert bench.service.predictor.pipeline.predict(["autoservis"])[0]["labels"] == ["b"]


@pytest.mark.filterwarnings("ignore:An accuracy of")
def test_options_given_with_a_retraining_are_used_and_remembered(store, bench):
    bench.retrain("Ana", accept=None, accept_on="set")
    bench.do_pending_work()
    config = bench.service.predictor.pipeline.config
    assert (config.accept, config.accept_on) == (0.9, "set")
    with store.reading() as db:
        assert opened(store).options(db) == {
            "lang": None,
            "accept": 0.9,
            "accept_on": "set",
            "single": False,
        }


@pytest.mark.filterwarnings("ignore:With no examples to hold out")
@pytest.mark.parametrize("with_examples", [False, True])
def test_only_a_project_without_examples_asks_in_the_teaching_order(store, add, with_examples):
    set_options(store)
    add("labels", table(["label", "title"], [("a", "padaria"), ("b", "oficina")]))
    bench = opened(store)
    bench.do_pending_work()
    if with_examples:
        add("examples", table(["text", "labels"], [("padaria", "a"), ("oficina", "b")]))
    add("batch", table(["text"], zip(["xyzzy", "padaria nova", "padaria nova 2"])))
    bench.do_pending_work()
    assert (bench.queue.next("Ana", "1")["document"]["text"] == "xyzzy") == with_examples


@pytest.mark.filterwarnings("ignore:An accuracy of")
@pytest.mark.parametrize(("unlabelled", "documents"), [(None, 4), ("negative", 7)])
def test_blank_labels_are_skipped_and_a_person_s_none_is_learnt(store, add, unlabelled, documents):
    set_options(store, clf=["knn"], unlabelled=unlabelled)
    rows = [("padaria", "a"), ("oficina", "b"), ("bolos", "a"), *((t, "") for t in "xyz")]
    add("examples", table(["text", "labels"], rows))
    add("batch", "text\nnada\n")
    bench = opened(store)
    bench.queue.act(1, "decide", "Ana", "1", 0, [])
    bench.do_pending_work()
    assert bench.service.predictor.info["documents"] == documents


def test_decisions_are_not_recoded_by_the_label_map_of_a_given_model(store, add, tmp_path):
    (old := tmp_path / "old.csv").write_text("text,label\npadaria,a\noficina,b\n")
    (swap := tmp_path / "map.csv").write_text("old,new\na,b\nb,a\n")
    given = Pipeline("knn:k=1", decision="top").fit(read_corpus(old, label_map=swap))
    given.save(tmp_path / "given.textcat")
    add("batch", table(["text"], ([f"bolo {n}"] for n in range(30))))
    bench = opened(store)
    import_model(store, tmp_path / "given.textcat", "Ana")
    bench.reload()
    for id_ in range(1, 31):
        bench.queue.act(id_, "decide", "Ana", "1", 0, ["b"])
    bench.retrain("Ana")
    bench.do_pending_work()
    assert bench.overview()["problem"] is None
    assert bench.service.predictor.pipeline.predict(["bolo"])[0]["labels"] == ["b"]


@pytest.mark.filterwarnings("ignore:An accuracy of")
def test_a_split_code_is_guessed_in_examples_and_is_no_decision_in_a_batch(store, add, tmp_path):
    set_options(store)
    (split := tmp_path / "map.csv").write_text("old,new\ns,a\ns,b\nt,c\n")
    add("labels", table(["label", "title"], [("a", "padaria"), ("b", "oficina"), ("c", "bar")]))
    rows = [("oficina e funilaria", "s"), ("boteco", "t")]
    add("examples", table(["text", "label"], rows), label_map=str(split))
    coded = {"label_map": str(split), "label_columns": ["label"]}
    add("batch", table(["text", "label"], [("bar e padaria", "s;t")]), **coded)
    bench = opened(store)
    bench.do_pending_work()
    assert bench.service.predictor.pipeline.predict(["funilaria"])[0]["labels"] == ["b"]
    with store.reading() as db:
        assert not db.execute("SELECT * FROM events").fetchall()


def test_a_preview_logs_none_of_the_readings_that_it_tries(store, tmp_path, caplog):
    (path := tmp_path / "new.csv").write_text(table(["n", "text"], [(1, "padaria")]), "utf-8")
    caplog.set_level("INFO", "textcat")
    assert preview_file(store, path, "batch", {})["rows"] == [["1", "padaria"]]
    note("Later.")
    assert caplog.messages == ["Later."]
