"""SIGTERM and SIGHUP end a real process at once, and leave its files as they were."""

import os
import signal
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.processes import MAIN
from textcat_core.files import atomic_write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

PRELUDE = """
import os, signal, threading
from textcat_core.files import atomic_write
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup

def stall(*_):
    print("stalled", flush=True)
    threading.Event().wait()
"""
TRAIN = ["train", "data.csv", "--clf", "knn", "-o", "m.textcat"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Path("out").write_text("earlier")


@pytest.fixture
def model(textcat):
    Path("data.csv").write_text("text,labels\npão doce,a\ncarro novo,b\n", encoding="utf-8")
    textcat(*TRAIN)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@contextmanager
def started(script, *arguments):
    command = [sys.executable, "-c", PRELUDE + script, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def end(process, number=signal.SIGTERM):
    """A shell reports death by a signal as 128 and its number: 143 for SIGTERM."""
    process.send_signal(number)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == -number, errors
    assert "Traceback" not in errors


def check_nothing_changes(script, *arguments, number=signal.SIGTERM):
    before = contents()
    with started(script, *arguments) as process:
        assert "stalled\n" in process.stdout, process.stderr.read()
        assert list(Path().rglob("*.tmp"))
        end(process, number)
    assert contents() == before


@pytest.mark.parametrize(
    "arguments",
    [
        TRAIN,
        ["learn", "m.textcat", "data.csv"],
        ["predict", "m.textcat", "data.csv", "-o", "o.csv"],
        ["evaluate", "m.textcat", "data.csv", "--report", "o.html"],
    ],
    ids=["train", "learn", "predict", "report"],
)
def test_a_command_that_is_writing_leaves_nothing(model, arguments):
    check_nothing_changes(f"os.fsync = stall\n{MAIN}", *arguments)


def test_a_workbook_leaves_none_of_its_parts(model):
    script = f"import xlsxwriter; xlsxwriter.Workbook.close = stall\n{MAIN}"
    check_nothing_changes(script, "predict", "m.textcat", "data.csv", "-o", "o.xlsx")


def test_saving_from_python_leaves_nothing(model):
    script = "import textcat_core; os.fsync = stall\n"
    check_nothing_changes(script + "textcat_core.Pipeline.load('m.textcat').save('out')")


def test_a_download_leaves_no_part(monkeypatch):
    monkeypatch.setenv("TEXTCAT_CACHE", os.getcwd())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("datasets").mkdir()
    before = contents()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/reuters.zip"
        script = f"from textcat_formats.datasets import Reuters; Reuters.url = {url!r}\n"
        with started(script + "Reuters().load()") as process, server.accept()[0]:
            assert contents() != before
            end(process)
    assert contents() == before


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_running_threads_are_not_waited_for(name):
    script = """
from textcat_core.compute import run_chunks
with atomic_write("out"):
    run_chunks(lambda at, _: threading.Event().wait() if at else stall(), 2, size=1, threads=2)
"""
    check_nothing_changes(script, number=signal.Signals[name])


@pytest.mark.parametrize(
    "steps",
    [
        "signal.signal(signal.SIGHUP, signal.SIG_IGN); write(lambda: signal.raise_signal(1))",
        "signal.signal(signal.SIGTERM, print); write(lambda: signal.raise_signal(15))",
        "write(lambda: os.wait() if os.fork() else signal.raise_signal(15))",
    ],
    ids=["nohup", "own handler", "forked child"],
)
def test_a_signal_that_is_not_ours_lets_the_write_finish(steps):
    script = """
def write(meanwhile):
    with atomic_write("out") as file:
        meanwhile()
        file.write(b"later")
"""
    with started(script + steps) as process:
        assert process.wait(60) == 0, process.stderr.read()
    assert contents() == {Path("out"): b"later"}


def test_the_signals_are_left_alone_outside_a_write_and_by_other_threads():
    def write():
        with atomic_write("out"):
            return signal.getsignal(signal.SIGTERM)

    write()
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(write).result() == signal.SIG_DFL


def test_the_service_shuts_down_in_order(model):
    script = """
import uvicorn
async def shutdown(*arguments, real=uvicorn.Server.shutdown, **options):
    await real(*arguments, **options)
    os.remove("out")
uvicorn.Server.shutdown = shutdown
"""
    with started(script + MAIN, "serve", "m.textcat", "--port", "0") as process:
        url = process.stdout.readline().split()[3]
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60).close()
        end(process)
    assert not Path("out").exists()
