"""`predict` runs the model in other processes where that is safe, with the same result."""

import csv
import sys

import pytest

from tests.processes import python
from textcat_core import Pipeline

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

START = """
import os, signal, threading
from textcat_core.forking import map_in_forks
parent = os.getpid()
def run(work, count=5, threads=2):
    def job(n, _):
        return work(n), os.getpid() != parent
    for result in map_in_forks(job, range(count), threads):
        print(*result)
"""


def ran(code, status=0):
    done = python("-c", START + code, status=status)
    return done.stdout.splitlines(), done.stderr


def test_children_do_all_but_the_first_item_in_order_and_are_gone_afterwards():
    lines, error = ran("run(lambda n: n * n, 12, 3); os.wait()", status=1)
    assert lines == [f"{n * n} {n > 0}" for n in range(12)]
    assert "ChildProcessError" in error


def test_the_children_share_the_threads():
    lines, _ = ran("print(*map_in_forks(lambda n, threads: threads, range(4), 6))")
    assert lines == ["6 2 2 2"]


@pytest.mark.parametrize(
    "code",
    [
        "run(int, 3, threads=1)",
        "threading.Thread(target=threading.Event().wait, daemon=True).start(); run(int, 3)",
        "os.fork = lambda: os.stat('no such file'); run(int, 3)",
        "once = [os.fork]; os.fork = lambda: once.pop()() if once else os.stat(''); run(int, 3)",
    ],
    ids=["one thread", "other threads", "no fork", "no second fork"],
)
def test_the_parent_does_the_work_where_children_are_of_no_use_or_unsafe(code):
    assert ran(code)[0] == ["0 False", "1 False", "2 False"]


def test_the_parent_takes_over_from_a_child_that_dies():
    dying = "lambda n: os.kill(os.getpid(), 9) if n == 2 and os.getpid() != parent else n"
    assert ran(f"run({dying})")[0] == ["0 False", "1 True", "2 False", "3 False", "4 False"]


def test_an_error_is_raised_once_and_by_the_parent():
    lines, error = ran("run(lambda n: 6 // (2 - n))", status=1)
    assert (lines, error.count("ZeroDivisionError")) == (["3 False", "6 True"], 1)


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
