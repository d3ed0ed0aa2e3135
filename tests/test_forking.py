"""`predict` runs the model in a second process where that is safe, with the same result."""

import csv
import sys

import pytest

from tests.processes import python
from textcat_core import Pipeline

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

START = """
import os, signal, threading
from textcat_core.forking import map_in_fork
parent = os.getpid()
def run(work, count=5):
    for result in map_in_fork(lambda n: (work(n), os.getpid() != parent), range(count)):
        print(*result)
"""


def ran(code, status=0):
    done = python("-c", START + code, status=status)
    return done.stdout.splitlines(), done.stderr


def test_a_child_does_the_work_in_order_and_is_gone_afterwards():
    lines, error = ran("run(lambda n: n * n); os.wait()", status=1)
    assert lines == [f"{n * n} True" for n in range(5)]
    assert "ChildProcessError" in error


@pytest.mark.parametrize(
    "code",
    [
        "run(int, 1)",
        "threading.Thread(target=threading.Event().wait, daemon=True).start(); run(int, 3)",
        "os.fork = lambda: os.stat('no such file'); run(int, 3)",
    ],
    ids=["one item", "other threads", "no fork"],
)
def test_the_parent_does_the_work_where_a_child_is_of_no_use_or_unsafe(code):
    lines, _ = ran(code)
    assert lines in (["0 False"], ["0 False", "1 False", "2 False"])
    assert (len(lines) == 1) == ("1)" in code)


def test_the_parent_takes_over_from_a_child_that_dies():
    dying = "lambda n: os.kill(os.getpid(), 9) if n == 2 and os.getpid() != parent else n"
    assert ran(f"run({dying})")[0] == ["0 True", "1 True", "2 False", "3 False", "4 False"]


def test_an_error_is_raised_once_and_by_the_parent():
    lines, error = ran("run(lambda n: 6 // (2 - n))", status=1)
    assert (lines, error.count("ZeroDivisionError")) == (["3 True", "6 True"], 1)


def test_predict_writes_the_same_with_one_job_and_two(demo, tmp_path):
    model, source = tmp_path / "m.textcat", tmp_path / "in.csv"
    Pipeline("linear", accept=0.6, accept_on="top").fit(demo).save(model)
    with source.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(demo.texts * 15)])
    runs = []
    for jobs in "12":
        command = "predict", model, source, "--jobs", jobs, "-o", (output := tmp_path / "out.csv")
        said = python("-m", "textcat_core", *map(str, command)).stderr
        runs.append((said, output.read_bytes()))
    assert runs[0] == runs[1]
    assert "9,000 documents" in runs[0][0]
