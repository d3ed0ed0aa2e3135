"""The feedback file, the review file, and what the command refuses before it serves."""

import errno
import io
import json
import os
import socket
from pathlib import Path

import numpy as np
import pytest

from textcat_core import ConfigError, Corpus, DataError, Pipeline, merge_corpora, read_corpus
from textcat_serve.feedback import Feedback
from textcat_serve.lines import text_id
from textcat_serve.review import Queue, read_review


def predicted(id_, text, confidence=0.5, status="review"):
    record = {"id": id_, "labels": [], "suggestions": [], "confidence": confidence}
    return record | {"status": status, "text": text}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "feedback.jsonl"


@pytest.fixture
def refusal(textcat, monkeypatch):
    """The message with which `serve` stops; it never gets as far as serving."""
    uvicorn = pytest.importorskip("uvicorn")
    pytest.importorskip("fastapi")
    monkeypatch.delenv("TEXTCAT_TOKEN", raising=False)
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_, **__: pytest.fail("it served"))
    return lambda *arguments: textcat("serve", "--port", "0", *arguments, status=2).stderr


def test_a_later_line_wins(path):
    feedback = Feedback(path)
    feedback.append("7", "pão\u2028doce\n", ["A"])
    feedback.append("7", "pão\u2028doce\n", ["B"])
    assert Feedback(path).find("PÃO doce") == ["B"]
    assert Feedback(path).find("another text") is None
    assert read_corpus(path).labels == [["B"]]


def test_a_decision_on_another_text_replaces_nothing_in_training(path):
    texts, feedback = ["pão", "bolo", "bar"], Feedback(path)
    for id_, text in [("1", "pão"), ("2", "bolo"), ("3", "oficina"), ("3", "pneus")]:
        feedback.append(id_, text, ["B"])
    merged = merge_corpora([Corpus(texts=texts, labels=[*"AAA"], ids=[*"123"]), read_corpus(path)])
    assert merged.texts == ["bar", "pão", "bolo", "oficina", "pneus"]


@pytest.mark.parametrize("zeros", [b"", b"\0\0\0"])
def test_a_line_torn_at_any_byte_is_set_aside(path, jsonl, zeros, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    Feedback(path).append("1", "pão", ["A"])
    whole = path.read_bytes()
    for cut in range(1, len(whole) - 1):
        path.write_bytes(whole + whole[:cut] + zeros)
        with pytest.warns(UserWarning, match="cut short"):
            Feedback(path).append("2", "bolo", [])
        assert [record["id"] for record in jsonl(path)] == ["1", "2"]
        assert Path(f"{path}.torn").read_bytes().endswith(whole[:cut] + zeros + b"\n")


def test_a_whole_last_line_without_its_newline_is_kept(path, jsonl):
    feedback = Feedback(path)
    path.write_text('{"id": "1", "text": "pão", "labels": ["A"]}', encoding="utf-8-sig")
    feedback.append("2", "bolo", [])
    assert [record["id"] for record in jsonl(path)] == ["1", "2"]


def test_the_line_is_synced_and_a_failed_write_leaves_nothing(path, monkeypatch, jsonl):
    feedback, synced = Feedback(path), []
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(jsonl(path)))
    feedback.append("1", "pão", ["A"])
    assert synced[0] == [{"id": "1", "text": "pão", "labels": ["A"]}]

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        feedback.append("2", "bolo", [])
    assert jsonl(path) == synced[0]
    assert feedback.find("bolo") is None


def test_a_line_that_the_system_takes_in_pieces_is_written_whole(path, monkeypatch, jsonl):
    class Hesitant(io.FileIO):
        def write(self, data):
            return super().write(data[:5])

    def opened(name, mode, buffering):
        return Hesitant(name, mode)

    monkeypatch.setattr("textcat_serve.feedback.open", opened, raising=False)
    Feedback(path).append("1", "pão", ["A"])
    assert jsonl(path) == [{"id": "1", "text": "pão", "labels": ["A"]}]


def test_another_server_is_locked_out_while_a_line_is_written(path, monkeypatch):
    fcntl, refused = pytest.importorskip("fcntl"), []

    def try_to_lock(_):
        with path.open("rb") as file, pytest.raises(BlockingIOError) as refusal:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        refused.append(refusal)

    monkeypatch.setattr(os, "fsync", try_to_lock)
    Feedback(path).append("1", "pão", ["A"])
    assert refused


def test_a_file_moved_away_is_begun_again(path, jsonl):
    feedback = Feedback(path)
    feedback.append("1", "pão", [])
    path.rename(path.with_name("monday.jsonl"))
    assert feedback.find("pão") is None
    assert not path.exists()
    feedback.append("2", "bolo", [])
    assert [record["id"] for record in jsonl(path)] == ["2"]


def test_a_file_edited_meanwhile_is_read_again(path):
    feedback = Feedback(path)
    feedback.append("1", "pão", ["A"])
    path.write_text(path.read_text("utf-8").replace('"A"', '"A", "B"'), "utf-8")
    assert feedback.find("pão") == ["A", "B"]
    with path.open("a") as file:
        file.write("\nnotes\n")
    for _ in range(2):
        with pytest.raises(DataError, match="line 3: this is not feedback"):
            feedback.append("2", "bolo", [])


def test_a_correction_reaches_every_id_of_its_text(path):
    feedback = Feedback(path)
    feedback.append("1", "pão", ["A"])
    feedback.append("2", "bolo", ["A"])
    feedback.append("77", "Pão", ["B"])
    corpus = read_corpus(path)
    assert dict(zip(corpus.ids, corpus.labels, strict=True)) == {
        "1": ["B"],
        "2": ["A"],
        "77": ["B"],
    }
    feedback.append("78", "pão", ["B"])
    assert len(path.read_bytes().splitlines()) == 5


@pytest.mark.parametrize(
    "content", ["text,labels", '{"id": "1", "te\n{}\n', json.dumps(predicted("1", "a"))]
)
def test_a_file_of_something_else_is_left_alone(path, content):
    path.write_text(content)
    with pytest.raises(DataError, match="line 1: this is not feedback"):
        Feedback(path)
    assert path.read_text() == content


def test_the_queue_is_least_confident_first_and_wraps_round(path, jsonl):
    records = [
        predicted("a", "A", 0.6),
        predicted("b", "B", 0.99, "accept"),
        predicted("c", "C", 0.1),
        predicted("d", "D\ud83d", 0.3),
    ]
    feedback = Feedback(path)
    queue = Queue(read_review(jsonl(path.with_name("r.jsonl"), records)), feedback)
    assert [queue.document(at)["text"] for at in (1, 2, 3)] == ["C", "D?", "A"]
    assert queue.document(0) is queue.document(4) is None
    feedback.append("d", "D?", [])
    assert [queue.progress(after)["next"] for after in range(4)] == [1, 3, 3, 1]
    assert (queue.progress()["done"], queue.document(2)["confirmed"]) == (1, [])


@pytest.mark.parametrize(
    ("ids", "texts", "expected"),
    [
        ("123", "ABA", ["1", "2", "3"]),
        ("xxx", "ABA", ["x", "x"]),
        (" x", "AB", [text_id("A"), "x"]),
    ],
)
def test_a_document_keeps_its_id(path, jsonl, ids, texts, expected):
    assert [each.id for each in read_review(jsonl(path, map(predicted, ids, texts)))] == expected


def test_feedback_under_made_up_ids_still_resumes(path, jsonl):
    """An earlier release wrote these for ids that were 1 to N, or that recurred."""
    lines = [(text_id("A"), "A"), (f"2:{text_id('B')}", "B")]
    jsonl(path, [{"id": id_, "text": text, "labels": []} for id_, text in lines])
    documents = read_review(jsonl(path.with_name("r.jsonl"), map(predicted, "123", "ABC")))
    assert Queue(documents, Feedback(path)).progress() == {"total": 3, "done": 2, "next": 3}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_review_file_from_windows(path, encoding):
    path.write_bytes(
        f"{json.dumps(predicted('a', 'pão'), ensure_ascii=False)}\r\n".encode(encoding)
    )
    assert [each.text for each in read_review(path)] == ["pão"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"id": "1", "labels": [], "suggestions": []}', "trained with --accept"),
        ("id,text,status", "-o FILE.jsonl"),
        (json.dumps(predicted("1", "a", float("nan"))), "confidence"),
        (json.dumps(predicted("1", "a") | {"fallback": "47"}), "the fallback an object"),
        ("", "is empty"),
    ],
)
def test_a_bad_review_file_is_explained(refusal, model, content, words):
    Path("r.jsonl").write_text(content)
    assert words in refusal(model, "--review", "r.jsonl", "--feedback", "f.jsonl")


def test_feedback_cannot_be_an_input_or_unwritable(refusal, model):
    Path("r.jsonl").write_text(json.dumps(predicted("1", "a")))
    Path("link.jsonl").symlink_to(model)
    assert "it is the model" in refusal(model, "--feedback", "link.jsonl")
    assert "review file" in refusal(model, "--review", "r.jsonl", "--feedback", "./r.jsonl")
    assert "with .jsonl" in refusal(model, "--feedback", "f.csv")
    assert "no writable folder" in refusal(model, "--feedback", "absent/f.jsonl")
    assert "needs --feedback" in refusal(model, "--review", "r.jsonl")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "127.0.0.1.other.test"])
def test_another_address_needs_the_token_or_the_flag(refusal, model, monkeypatch, host):
    def listen(*_):
        raise ConfigError("It would listen.")

    monkeypatch.setattr("textcat_serve.listening.listen", listen)  # so nothing is ever bound
    assert "--no-token" in refusal(model, "--host", host)
    assert "A token is made of" in refusal(model, "--host", host, "--token", "")
    assert "would listen" in refusal(model, "--host", host, "--token", "s3cret")
    assert "would listen" in refusal(model, "--host", host, "--no-token")
    assert "Give either" in refusal(model, "--host", host, "--token", "s3cret", "--no-token")


def test_a_port_in_use(refusal, model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal(model, "--port", port)


def test_a_model_of_ready_features(refusal):
    Pipeline("knn:k=1", decision="top").fit(np.eye(3), [["A"], ["B"], ["C"]]).save("m")
    assert "only a model of texts" in refusal("m")
