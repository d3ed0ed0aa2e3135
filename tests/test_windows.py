"""What differs on Windows, by simulation."""

import builtins
import errno
import io
import json
import os
import sys
from pathlib import Path

import click
import pytest

from textcat_core import Pipeline
from textcat_core.cli import main


@pytest.fixture
def model(textcat):
    Pipeline(clf="knn").fit(["bread", "tyres"], ["bakery", "garage"]).save("m.textcat")
    Path("out.csv").write_text("earlier")
    return "m.textcat"


def sharing_violation(path):
    return PermissionError(errno.EACCES, "The file is used by another process", str(path))


def test_an_output_that_is_open_is_refused_before_the_work(textcat, model, monkeypatch):
    def open_unless_held(path, mode="r", *arguments, real=open, **options):
        if str(path).endswith("out.csv") and mode not in ("r", "rb"):
            raise sharing_violation(path)
        return real(path, mode, *arguments, **options)

    monkeypatch.setattr(builtins, "open", open_unless_held)
    result = textcat("predict", "not even read", "--text", "bread", "-o", "out.csv", status=2)
    assert "out.csv: it is open in Excel" in result.stderr


def test_excels_owner_file_in_a_shared_folder(textcat, model):
    Path("~$out.csv").touch()
    result = textcat("predict", model, "--text", "bread", "-o", "out.csv", status=2)
    assert "delete ~$out.csv" in result.stderr


def test_an_output_opened_meanwhile_is_kept_under_another_name(textcat, model, monkeypatch):
    def refuse(source, target):
        raise sharing_violation(target)

    Path("out (2).csv").write_text("taken")
    monkeypatch.setattr(os, "replace", refuse)
    result = textcat("predict", model, "--text", "bread", "-o", "out.csv", status=2)
    assert "out (3).csv" in result.stderr
    assert "bakery" in Path("out (3).csv").read_text(encoding="utf-8")
    assert [Path(name).read_text() for name in ("out.csv", "out (2).csv")] == ["earlier", "taken"]


def run_main(monkeypatch, *arguments):
    """With click's own expansion of arguments, which it applies where `os.name` is nt."""

    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr(click.core, "os", Windows())
    monkeypatch.setattr(sys, "argv", ["textcat", *arguments])
    with pytest.raises(SystemExit) as stop:
        main.main()
    return stop.value.code


def test_a_text_is_no_pattern(model, monkeypatch, capsys):
    assert run_main(monkeypatch, "predict", model, "--text", "*") == 0
    assert json.loads(capsys.readouterr().out)["id"] == "1"


def test_data_files_may_be_a_pattern(textcat, monkeypatch):
    for name in "AB":
        Path(f"part-{name}.csv").write_text(f"text,label\n{name * 3},{name}\n")
    assert run_main(monkeypatch, "train", "part-*.csv", "--clf", "knn", "-o", "m.textcat") == 0
    assert Pipeline.load("m.textcat").label_names == ["A", "B"]


class ClosedPipe(io.RawIOBase):
    def writable(self):
        return True

    def write(self, data):
        raise OSError(errno.EINVAL, "Invalid argument")


@pytest.mark.parametrize("arguments", [["predict", "--text", "a"], ["inspect"]])
def test_a_closed_pipe_is_no_crash(model, monkeypatch, capsys, arguments):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(ClosedPipe(), "utf-8"))
        assert run_main(patch, arguments[0], model, *arguments[1:]) == 0
    assert "Invalid" not in capsys.readouterr().err


def test_another_invalid_argument_is_still_a_fault(textcat, model, monkeypatch):
    monkeypatch.setattr(os, "fsync", ClosedPipe().write)
    result = textcat("predict", model, "--text", "bread", "-o", "out.csv", status=2)
    assert "out.csv: Invalid argument" in result.stderr
