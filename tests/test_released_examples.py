"""A release's documented examples run unchanged."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released.driving import distinct
from tests.test_docs import PAGES, script

PROGRAMS = distinct("examples/*.py")


def fault(program, folder):
    (folder / "examples.py").write_text(program, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "stdin": subprocess.DEVNULL}
    result = subprocess.run(
        [sys.executable, "examples.py"], capture_output=True, text=True, **options
    )
    return f"status {result.returncode}\n{result.stderr[-4000:]}" if result.returncode else None


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_released_page_runs(path, tmp_path):
    program = path.read_text(encoding="utf-8")
    run_by_test_docs = program in map(script, PAGES)
    found = None if run_by_test_docs else fault(program, tmp_path)
    assert found is None, found
