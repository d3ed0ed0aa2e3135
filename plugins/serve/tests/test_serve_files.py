"""The feedback file, and what the command refuses before it serves."""

import errno
import io
import json
import os
import socket
import sys
from pathlib import Path

import filelock
import numpy as np
import pytest

from textcat_core import ConfigError, Corpus, DataError, Pipeline, merge_corpora, read_corpus
from textcat_serve.feedback import Feedback

PREDICTED = {"id": "1", "text": "a", "labels": [], "suggestions": []}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "feedback.jsonl"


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

    def opened(name, mode, buffering, opener):
        return Hesitant(name, mode, opener=opener)

    monkeypatch.setattr("textcat_serve.feedback.open", opened, raising=False)
    Feedback(path).append("1", "pão", ["A"])
    assert jsonl(path) == [{"id": "1", "text": "pão", "labels": ["A"]}]


def test_another_server_is_locked_out_while_a_line_is_written(path, monkeypatch):
    feedback, other = Feedback(path), filelock.FileLock(path.with_name(f".{path.name}.lock"))

    def try_to_lock(_):
        with pytest.raises(filelock.Timeout):
            other.acquire(blocking=False)

    monkeypatch.setattr(os, "fsync", try_to_lock)
    feedback.append("1", "pão", ["A"])
    assert other.acquire(blocking=False)


def test_two_servers_see_each_other_s_lines(path):
    one, other = Feedback(path), Feedback(path)
    one.append("1", "pão", ["A"])
    other.append("2", "PÃO", ["B"])
    assert one.find("pão") == ["B"]
    one.append("1", "pão", [])
    assert other.find("pão") == []


@pytest.mark.skipif(sys.platform == "win32", reason="has no such permissions")
@pytest.mark.filterwarnings("ignore:The last line")
def test_only_its_owner_can_read_feedback(path):
    def modes():
        return {file.stat().st_mode & 0o777 for file in path.parent.iterdir()}

    Feedback(path).append("1", "pão", ["A"])
    assert modes() == {0o600}
    path.chmod(0o664)
    path.write_bytes(path.read_bytes() + b'{"id": "2')
    Feedback(path)
    assert modes() == {0o600}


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
    corpus, expected = read_corpus(path), [("1", ["B"]), ("2", ["A"]), ("77", ["B"])]
    assert sorted(zip(corpus.ids, corpus.labels, strict=True)) == expected
    feedback.append("78", "pão", ["B"])
    assert len(path.read_bytes().splitlines()) == 5


@pytest.mark.parametrize("content", ["text,labels", '{"id": "1", "te\n{}\n', json.dumps(PREDICTED)])
def test_a_file_of_something_else_is_left_alone(path, content):
    path.write_text(content)
    with pytest.raises(DataError, match="line 1: this is not feedback"):
        Feedback(path)
    assert path.read_text() == content


def test_feedback_cannot_be_an_input_or_unwritable(refusal, model):
    Path("link.jsonl").symlink_to(model)
    assert "it is the model" in refusal("serve", model, "--feedback", "link.jsonl")
    assert "with .jsonl" in refusal("serve", model, "--feedback", "f.csv")
    assert "no writable folder" in refusal("serve", model, "--feedback", "absent/f.jsonl")


@pytest.mark.parametrize(
    "flags",
    [
        *(("--host", host) for host in ["0.0.0.0", "::", "", "192.0.2.1", "127.0.0.1.other.test"]),
        ("--allow-host", "codes.test"),
    ],
)
def test_other_machines_need_the_token_or_the_flag(refusal, model, monkeypatch, flags):
    def listen(*_):
        raise ConfigError("It would listen.")

    monkeypatch.setattr("textcat_serve.listening.listen", listen)  # so nothing is ever bound
    assert "--no-token" in refusal("serve", model, *flags)
    assert "A token is made of" in refusal("serve", model, *flags, "--token", "")
    assert "would listen" in refusal("serve", model, *flags, "--token", "s3cret")
    assert "would listen" in refusal("serve", model, *flags, "--no-token")
    assert "Give either" in refusal("serve", model, *flags, "--token", "s3cret", "--no-token")


def test_a_port_in_use(refusal, model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("serve", model, "--port", port)


def test_a_model_of_ready_features(refusal):
    Pipeline("knn:k=1", decision="top").fit(np.eye(3), [["A"], ["B"], ["C"]]).save("m")
    assert "only a model of texts" in refusal("serve", "m")
