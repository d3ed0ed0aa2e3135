"""The examples in the README and docs/ run, page by page, each page in an empty folder.

`python` and `console` blocks are run. A block after `<!-- file: path -->` is written there.
`sh` blocks need outside files, the network or a long time, and are not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\s*)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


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
            commands = re.findall(r"^\$ (.*)", body.replace("\\\n", " "), re.MULTILINE)
            shell = ["bash", "-e", "-c", "\n".join(commands)]
            lines.append(f"_run({shell!r}, check=True)")
    start = "from pathlib import Path as _Path\nfrom subprocess import run as _run\n"
    return start + "\n".join(lines) if lines else None


@pytest.mark.parametrize("page", [p for p in PAGES if script(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text(script(page), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "stdin": subprocess.DEVNULL}
    result = subprocess.run(
        [sys.executable, "examples.py"], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]


@pytest.mark.parametrize(
    "page", [*PAGES, *ROOT.glob("plugins/*/README.md")], ids=lambda p: str(p.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
