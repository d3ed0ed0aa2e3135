"""What only a real process shows: its imports, memory, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import MAIN, python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and /proc")

VGRAM = ["--clf", "vgram-cor:neurons=32"]


def run(*arguments, before="", **options):
    return python("-c", f"{before}\n{MAIN}", *arguments, **options)


@pytest.fixture
def model(textcat):
    rows = "".join(f"{i},palavra{i} {['pão', 'carro'][i % 2]},{'ab'[i % 2]}\n" for i in range(99))
    Path("data.csv").write_text("id,text,labels\n" + rows, encoding="utf-8")
    textcat("train", "data.csv", *VGRAM, "-o", "m.textcat")
    Path("many.txt").write_text("pão\n" * 30_000, encoding="utf-8")
    return "m.textcat"


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["pipeline", "--help"]])
def test_help_and_plugins_import_no_numerical_library(arguments):
    result = run(
        *arguments, before="import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    )
    imported = set(result.stdout.splitlines()[-1].split())
    assert "click" in imported
    assert not imported & {"numpy", "scipy", "numba", "sklearn", "torch", "lightgbm"}


def test_the_same_seed_gives_the_same_result_in_two_processes():
    def figures(jobs):
        options = "pipeline", *VGRAM, "--clf", "linear", "--folds", "2", "--json", "--jobs", jobs
        return json.loads(run(*options, PYTHONHASHSEED=jobs).stdout)["metrics"]

    assert figures("1") == figures("2")


FULL_DISK = """
import resource, sys
sys.dont_write_bytecode = True  # Python would keep a .pyc that the limit cut short
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
"""
KILLED_WHILE_WRITING = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)"


@pytest.mark.parametrize(
    ("fault", "status"), [(FULL_DISK, 2), (KILLED_WHILE_WRITING, -9)], ids=["full", "killed"]
)
@pytest.mark.parametrize(
    ("arguments", "target"),
    [
        (["train", "data.csv", *VGRAM, "--seed", "1", "-o", "m.textcat"], "m.textcat"),
        (["learn", "m.textcat", "data.csv"], "m.textcat"),
        *((["predict", "m.textcat", "data.csv", "-o", out], out) for out in ("o.jsonl", "o.xlsx")),
    ],
    ids=["train", "learn", "jsonl", "xlsx"],
)
def test_a_failed_write_leaves_the_earlier_file_whole(
    textcat, model, fault, status, arguments, target
):
    textcat(*arguments)  # also fills numba's cache, which the limit would hit first
    if target != model:
        Path(target).write_text("earlier")
    before, files = Path(target).read_bytes(), set(os.listdir())
    result = run(*arguments, before=fault, status=status)
    assert "Traceback" not in result.stderr
    assert Path(target).read_bytes() == before
    if status == 2:
        assert f"{target}: File too large" in result.stderr
        assert set(os.listdir()) == files


def test_a_model_predicts_when_the_kernel_cache_is_on_a_full_disk(textcat, model, tmp_path):
    textcat("train", "data.csv", "--clf", "knn", "-o", model)
    cache = str(tmp_path / "cache")
    result = run("predict", model, "--text", "carro", before=FULL_DISK, NUMBA_CACHE_DIR=cache)
    assert '"labels": ["b"]' in result.stdout
    assert not list(tmp_path.rglob("*.tmp*"))


@pytest.mark.parametrize(("how", "status"), [("close", 0), ("interrupt", 130)])
def test_a_closed_pipe_and_ctrl_c_end_quietly(model, how, status):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    allow_ctrl_c = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{allow_ctrl_c}\n{MAIN}", "predict", model, "many.txt"]
    with subprocess.Popen(command, **pipes) as process:
        assert json.loads(process.stdout.readline())["labels"] == ["a"]
        if how == "close":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        assert [line[:7] for line in process.stderr] == ["Reading"]
        assert process.wait() == status


WIDE_SPARSE = """
import numpy as np, scipy.sparse, textcat_core
rng = np.random.default_rng(0)
columns = rng.integers(200_000, size=20_000 * 20)
X = scipy.sparse.csr_matrix((np.ones(len(columns)), columns, np.arange(20_001) * 20))
corpus = textcat_core.Corpus(features=X, labels=rng.integers(20, size=20_000))
methods = ["vgram-cor:neurons=64", "mlknn", "linear"]
textcat_core.cross_validate(corpus, methods, test=corpus.take(range(500)))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def test_wide_sparse_features_are_never_made_dense():
    kilobytes = python("-c", WIDE_SPARSE).stdout
    assert int(kilobytes) < 1_000_000
