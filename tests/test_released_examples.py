"""A release's documented examples run unchanged."""

import pytest

from tests.released.driving import distinct
from tests.test_docs import PAGES, run_program, script

PROGRAMS = distinct("examples/*.py")


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_released_page_runs(path, tmp_path):
    program = path.read_text(encoding="utf-8")
    if program not in map(script, PAGES):  # test_docs.py runs those
        run_program(program, tmp_path)
