"""A release's documented examples run unchanged."""

import ast

import pytest

from tests.released.driving import distinct
from tests.test_docs import PAGES, run_program, script


def steps(program):
    """The statements and command lines of an example, without what its release ran them by."""
    found = []
    for node in ast.parse(program).body:
        match node:
            case ast.Import(names) | ast.ImportFrom(_, names) if all(
                (name.asname or "").startswith("_") for name in names
            ):
                pass
            case ast.FunctionDef("_run"):
                pass
            case ast.Expr(ast.Call(ast.Name("_run"), [given, *_])):
                command = ast.literal_eval(given)
                lines = command if isinstance(command, str) else command[-1]
                found += [f"$ {line}" for line in lines.replace("\\\n", " ").splitlines()]
            case _:
                found.append(ast.unparse(node))
    return found


TODAY = [steps(program) for program in map(script, PAGES) if program]


def is_run_today(program):
    """Whether a page of today has exactly its steps in a row, so that test_docs.py runs them."""
    own = steps(program)
    return any(page[at : at + len(own)] == own for page in TODAY for at in range(len(page)))


PROGRAMS = [p for p in distinct("examples/*.py") if not is_run_today(p.read_text("utf-8"))]


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_released_page_runs(path, tmp_path):
    run_program(path.read_text(encoding="utf-8"), tmp_path)


def test_only_what_ran_a_command_is_ignored_in_comparing_examples():
    old = "from subprocess import run as _run\n_run(['bash', '-c', 'a\\nb -x'])\nimport c\nc.d()"
    new = "import json as _json\ndef _run(): ...\n_run('a', '')\n_run('b -x', '1')\nimport c\nc.d()"
    assert steps(old) == steps(new) == ["$ a", "$ b -x", "import c", "c.d()"]
    assert not is_run_today(old)
