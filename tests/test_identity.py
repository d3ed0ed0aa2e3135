"""Documents keep their identity: none is lost, and none gets another's labels."""

import hashlib
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_core import Corpus, ModelError, Pipeline, merge_corpora, read_corpus
from textcat_core.data.labels import to_label_sets
from textcat_core.model.documents import Documents
from textcat_core.unicode import plain_form

KNN = ["--clf", "knn:k=1", "--decision", "top"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, rows, **more):
    records = ({"id": id_, "text": text, "labels": labels} | more for id_, text, labels in rows)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def rows_of(corpus, start, ids):
    return list(zip(ids, corpus.texts[start:], corpus.labels[start:], strict=False))


def pairs(corpus):
    return list(zip(corpus.texts, corpus.labels, strict=True))


def documents(model):
    return Pipeline.load(model).info()["documents"]


def table(name, rows):
    Path(name).write_text("id,text,label\n" + rows, encoding="utf-8")
    return name


def remembered(model):
    """Each document of a saved kNN as its id and labels."""
    fitted = Pipeline.load(model)._fitted
    documents, Y = fitted.memory.documents, fitted.memory.Y
    return dict(zip(documents.ids, to_label_sets(Y, fitted.labels.names), strict=True))


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        (
            "1,padaria e confeitaria,bakery\n2,bar e lanchonete,bar\n3,oficina mecanica,garage",
            "1,padaria e confeitaria,bakery\n2,bar e lanchonete,bar\n3,escola de idiomas,school",
            ["bakery", "bar", "garage", "school"],
        ),
        (
            "1,Comércio varejista de calçados,shoes\n2,Padaria e confeitaria,bakery\n"
            "3,Oficina mecânica,garage",
            "1,Comércio varejista de carnes,butcher\n9,Bar e lanchonete,bar",
            ["bakery", "bar", "butcher", "garage", "shoes"],
        ),
    ],
)
def test_a_shared_id_replaces_no_other_text(textcat, first, second, labels):
    files = table("a.csv", first), table("b.csv", second)
    textcat("train", *files, *KNN, "-o", "both")
    textcat("train", files[0], *KNN, "-o", "m")
    textcat("learn", "m", files[1])
    assert remembered("m") == remembered("both")
    assert sorted(label for [label] in remembered("m").values()) == labels


@pytest.mark.parametrize("listed", [True, False])
def test_concatenated_records_all_stay_unless_replaced(textcat, listed):
    texts = ["padaria", "bar do ze", "oficina", "escola de idiomas", "hotel fazenda", "farmacia"]
    rows = [(n % 3 + 1, text, [text] if listed else text) for n, text in enumerate(texts)]
    name = write("a.jsonl", rows)
    assert sorted(pairs(read_corpus(name))) == sorted((text, [text]) for text in texts)
    said = textcat("train", name, *KNN, "--replace", "-o", "m").stderr
    assert remembered("m") == {str(n): [text] for n, text in enumerate(texts[3:], 1)}
    assert "3 document(s) were replaced" in said


def test_a_row_for_each_label_gives_none_to_another_text():
    rows = "1,padaria,bakery\n1,padaria,cafe\n2,bar,bar\n2,bar,snack\n"
    rows += "3,oficina mecanica de automoveis,garage\n3,escola,school"
    labels = read_corpus(table("a.csv", rows)).labels
    assert labels == [["bakery", "cafe"], ["bar", "snack"], ["garage"], ["school"]]


def test_a_correction_finds_a_document_that_had_to_be_renamed(textcat):
    files = table("a.csv", "1,padaria,a\n1,bar,b"), table("b.csv", "1,escola,c\n2,hotel,d")
    fixes = write("f.jsonl", [(1, "Escola", ["x"]), (1, "bar", ["y"])], decided_at="2026-01-01")
    expected = {"1": ["a"], "2": ["d"], "b.csv:1": ["x"], "1#2": ["y"]}
    textcat("train", *files, fixes, *KNN, "-o", "m")
    assert remembered("m") == expected
    textcat("train", *files, *KNN, "-o", "m")
    for _ in range(2):
        textcat("learn", "m", fixes)
        assert remembered("m") == expected
    said = textcat("learn", "m", table("c.csv", "1,lanchas,z"), "--replace").stderr
    assert remembered("m") == {"2": ["d"], "1": ["z"]}
    assert "3 earlier document(s) were replaced" in said


def test_ids_that_only_look_renamed_are_distinct():
    old = Corpus(texts=["um", "dois"], labels=["a", "b"], ids=["p#1", "p#2"])
    new = Corpus(texts=["dois"], labels=["c"], ids=["p#3"])
    assert len(merge_corpora([old, new], replace=True)) == 3


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("7,padaria,a\n7,Padaria e bar,b", [("padaria", ["a"]), ("Padaria e bar", ["b"])]),
        ("7,padaria,a\n7,PADARIA,b", [("padaria", ["a", "b"])]),
        ("7,padaria,a\n7,,b", [("padaria", ["a", "b"])]),
        ("7,padaria,a\n7,oficina,b\n7,,c", [("padaria", ["a"]), ("oficina", ["b", "c"])]),
        ("7,padaria,a;b\n7,padarias,c;a", [("padaria", ["a", "b"]), ("padarias", ["c", "a"])]),
    ],
)
def test_rows_of_a_table_join_only_on_equal_id_and_text(rows, expected):
    Path("a.csv").write_text(f"id,text,labels\n{rows}\n")
    corpus = read_corpus("a.csv", label_sep=";")
    assert pairs(corpus) == expected
    assert len(set(corpus.ids)) == len(corpus)


def test_files_that_number_their_own_rows_keep_every_document(textcat, demo):
    first = write("a.jsonl", rows_of(demo, 0, range(1, 301)))
    second = write("b.jsonl", rows_of(demo, 300, [n for n in range(1, 41) if n != 9]))
    said = textcat("train", first, second, *KNN, "-o", "m").stderr
    assert documents("m") == 339
    assert "b.jsonl: 39 id(s) also belong to earlier documents" in said
    textcat("train", first, second, *KNN, "--replace", "-o", "m")
    assert documents("m") == 300
    textcat("train", first, *KNN, "-o", "m")
    for _ in range(2):  # the second time they are known
        textcat("learn", "m", second)
        assert documents("m") == 339
    textcat("train", first, *KNN, "-o", "m")
    textcat("learn", "m", second, "--replace")
    assert documents("m") == 300


def test_edited_texts_replace_only_when_asked(demo):
    old = demo.take(range(50))
    texts = [text.upper().replace("A", "Á", 1) + " ltda" for text in old.texts[:4]] + ["oficina"]
    new = Corpus(texts=texts, labels=["x"] * 5, ids=old.ids[:5])
    assert pairs(merge_corpora([old, new])) == pairs(old) + pairs(new)
    assert pairs(merge_corpora([old, new], replace=True)) == pairs(old)[5:] + pairs(new)


def test_a_decision_replaces_only_the_same_text(demo):
    old = demo.take(range(5))
    rows = [(id_, text, ["x"]) for id_, text in zip(old.ids, old.texts[:3], strict=False)]
    rows += [(old.ids[4], "oficina", ["y"]), (old.ids[4], "lanchas", ["z"])]
    feedback = read_corpus(write("f.jsonl", rows, decided_at="2026-01-01T00:00:00+00:00"))
    assert len(feedback) == 5
    assert pairs(merge_corpora([old, feedback])) == pairs(old)[3:] + pairs(feedback)


def test_a_decision_replaces_its_text_though_its_id_came_earlier_with_another():
    old = Corpus(texts=["padaria", "oficina"], labels=["a", "b"], ids=["3", "4"])
    rows = [("3", "lanchas", ["y"]), ("3", "Padaria", ["z"])]
    feedback = read_corpus(write("f.jsonl", rows, decided_at="2026-01-01T00:00:00+00:00"))
    once = merge_corpora([old, feedback])
    assert pairs(once) == pairs(merge_corpora([once, feedback])) == pairs(old)[1:] + pairs(feedback)
    assert len(set(once.ids)) == 3


def test_ready_features_that_share_ids_are_all_kept():
    first, second = (Corpus(features=np.eye(3) * n, labels=[*"abc"], ids=[*"123"]) for n in (1, 2))
    assert [len(merge_corpora([first, later])) for later in (first, second)] == [3, 6]


@pytest.mark.parametrize("seed", range(20))
def test_no_merge_pairs_a_text_with_anothers_labels(demo, seed):
    rng, parts = random.Random(seed), []
    for name in "abc":
        rows = [(rng.randrange(9), demo.texts[n], [str(n)]) for n in rng.sample(range(12), 8)]
        parts.append(read_corpus(write(f"{name}.jsonl", rows)))
    merged = merge_corpora(parts, replace=seed % 2)
    assert all(demo.texts[int(label)] == text for text, [label] in pairs(merged))
    assert len(set(merged.ids)) == len(merged)
    assert pairs(merged)[-len(parts[-1]) :] == pairs(parts[-1])


def test_learning_from_several_processes_at_once_loses_nothing(textcat, demo):
    textcat("train", write("a.jsonl", rows_of(demo, 0, range(50))), *KNN, "-o", "m")
    names = [write(f"{n}.jsonl", rows_of(demo, n, range(n, n + 10))) for n in (100, 200, 300)]
    command = [sys.executable, "-m", "textcat_core", "learn", "m"]
    processes = [subprocess.Popen([*command, name]) for name in names]
    assert [process.wait() for process in processes] == [0] * 3
    assert documents("m") == 80
    assert {path.name for path in Path().iterdir()} == {"m", "a.jsonl", *names}


def test_threads_that_update_a_model_take_turns(demo):
    Pipeline("knn", decision="top").fit(demo.take(range(20))).save("m")

    def add(n):
        with Pipeline.updating("m") as model:
            model.learn([f"texto {n}"], [demo.labels[0]])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(8)))
    assert documents("m") == 28


def test_an_update_does_not_overwrite_a_model_trained_meanwhile(demo):
    Pipeline("knn", decision="top").fit(demo.take(range(20))).save("m")
    with pytest.raises(ModelError, match="changed by something else"), Pipeline.updating("m"):
        Pipeline("knn", decision="top").fit(demo.take(range(30))).save("m")
    assert documents("m") == 30


@given(st.lists(st.text(" \t\n\x1f\xa0\u2003\u200baAßÉe\u0301\ud800", max_size=8)))
def test_a_batch_gets_the_keys_and_lengths_that_its_texts_have_alone(texts):
    documents = Documents.prepare(Corpus(texts=texts), {})
    plain = (plain_form(text).encode("utf-8", "surrogatepass") for text in texts)
    digests = [hashlib.blake2b(text, digest_size=8).digest() for text in plain]
    assert documents.keys.tolist() == [int.from_bytes(digest, "little") for digest in digests]
    assert documents.lengths.tolist() == [len(text.split()) for text in texts]
