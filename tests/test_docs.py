"""The examples in the README and docs/ run, page by page, each page in an empty folder.

`python` and `console` blocks are run. A block after `<!-- file: path -->` is written there.
`sh` blocks need outside files, the network or a long time, and are not run.

A command must print the lines that are shown under it (but for those with …), and the files that it
names as output must open.
"""

import itertools
import json
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

import textcat_core
from tests.processes import python
from textcat_core import Pipeline, testing
from textcat_core.plugin.hooks import HOOKS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\s*)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:[^$].*\n)*)", re.MULTILINE)
PRELUDE = """
import json as _json, subprocess as _subprocess
from pathlib import Path as _Path

def _run(command, shown):
    done = _subprocess.run(["bash", "-ec", command], check=True, stdout=_subprocess.PIPE)
    with open(".commands.jsonl", "a") as log:
        print(_json.dumps([command, shown, done.stdout.decode()]), file=log)
"""


def script(page):
    """One Python program that does all that the page shows, in order."""
    lines = []
    for path, language, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if path:
            lines.append(f"_Path({path!r}).parent.mkdir(parents=True, exist_ok=True)")
            lines.append(f"_Path({path!r}).write_text({body!r}, encoding='utf-8')")
        elif language == "python":
            lines.append(body)
        elif language == "console":
            lines += [f"_run{each!r}" for each in COMMAND.findall(body.replace("\\\n", " "))]
    return PRELUDE + "\n".join(lines) if lines else None


def check_command(command, shown, printed, folder):
    for line in shown.splitlines():
        assert "…" in line or " ".join(line.split()) in " ".join(printed.split()), command
    words = shlex.split(command, comments=True)
    if words[0] != "textcat":
        return
    values = list(itertools.pairwise(words))
    files = [folder / value for flag, value in values if flag in ("-o", "--report")]
    for path in files:
        check_file(path)
    if "--json" in words:
        assert json.loads(printed), command
    elif words[1] == "predict" and "--text" in words and not files:
        records = list(map(json.loads, printed.splitlines()))
        assert len(records) == words.count("--text"), command
        assert records[0]["labels"], command
    elif words[1] in ("pipeline", "evaluate", "compare", "tune"):
        assert re.search(r"\b0\.[1-9]\d", printed), f"{command} shows no score of 0.1 or more"
    elif not files and words[1] not in ("learn", "new-plugin", "review", "backup"):
        assert printed.strip(), command


def check_file(path):
    """It opens as what its name says, and has content."""
    if path.suffix == ".textcat":
        assert len(Pipeline.load(path).label_names) > 1
    elif path.suffix == ".toml":
        assert tomllib.loads(path.read_text(encoding="utf-8"))["members"]
    elif path.suffix == ".xlsx":
        _, *rows = (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
        assert rows
        assert all(map(any, rows))
    else:
        assert len(path.read_text(encoding="utf-8").splitlines()) > 1


def run_program(program, folder):
    (folder / "examples.py").write_text(program, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return python("examples.py", cwd=folder, PATH=path)


ALONE = [page for page in PAGES if script(page) and page.name != "production.md"]
"""That one needs servers, which test_production.py starts."""


@pytest.mark.parametrize("page", ALONE, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    run_page(page, tmp_path)


def run_page(page, folder, again=""):
    """`again` is Python to run after all that the page shows."""
    (log := folder / ".commands.jsonl").touch()
    result = run_program(f"{script(page)}\n{again}", folder)
    assert not re.search(r"\bnan\b|^(\[\]|None|Empty DataFrame)$", result.stdout, re.MULTILINE)
    for line in log.read_text().splitlines():
        check_command(*json.loads(line), folder)


@pytest.mark.parametrize(
    "page", [*PAGES, *ROOT.glob("plugins/*/README.md")], ids=lambda p: str(p.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_hook_and_check_is_documented():
    """The site cannot see the core's lazy names by itself, so api.md lists them."""
    lists = re.findall(r"members: \[(.*?)]", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)
    assert set(textcat_core.__all__) - set(re.findall(r"\w+", " ".join(lists))) == set()
    hooks = (ROOT / "docs/hooks.md").read_text("utf-8")
    assert [hook for hook in HOOKS.values() if f"`{hook}`" not in hooks] == []
    assert [each.name for each in testing.CHECKS if f"`{each.name}`" not in testing.__doc__] == []
