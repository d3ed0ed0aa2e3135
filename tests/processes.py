"""Running Python, textcat and installed plugins in other processes."""

import os
import shutil
import subprocess
import sys
import tomllib

MAIN = "from textcat_core.cli.main import main; main()"


def python(*arguments, status=0, cwd=None, **variables):
    """Run Python with more environment variables, and check its exit status."""
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout[-4000:] + done.stderr[-4000:]
    return done


class Site:
    """A folder on the path of other processes, which looks as if pip had installed into it."""

    def __init__(self, folder):
        self.folder = folder

    def install(self, source):
        project = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))["project"]
        shutil.copytree(source / "src", self.folder, dirs_exist_ok=True)
        self.declare(project["name"], project["version"], project["entry-points"]["textcat"])

    def declare(self, name, version, points):
        info = self.folder / f"{name.replace('-', '_')}-{version}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        lines = [f"{point} = {module}\n" for point, module in points.items()]
        (info / "entry_points.txt").write_text("".join(["[textcat]\n", *lines]))

    def run(self, module, *arguments, status=0):
        path = os.pathsep.join(filter(None, [str(self.folder), os.environ.get("PYTHONPATH")]))
        return python("-m", module, *arguments, status=status, cwd=self.folder, PYTHONPATH=path)
