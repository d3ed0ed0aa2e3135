"""The version of this release, and the locked versions of what the tests run on."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

RELEASED = ["0.1.0"]
ROOT = Path(__file__).parent.parent
CORE, *PLUGINS = (
    tomllib.loads(path.read_text("utf-8"))
    for path in [ROOT / "pyproject.toml", *ROOT.glob("plugins/*/pyproject.toml")]
)


def test_the_core_and_its_plugins_share_a_version_that_no_release_had():
    version = CORE["project"]["version"]
    assert {plugin["project"]["version"] for plugin in PLUGINS} == {version}
    assert Version(version) > max(map(Version, RELEASED))


def declared():
    yield from CORE["tool"]["hatch"]["metadata"]["hooks"]["custom"]["dependencies"]
    for needs in CORE["dependency-groups"].values():
        yield from needs
    for project in (plugin["project"] for plugin in PLUGINS):
        for needs in project["dependencies"], *project.get("optional-dependencies", {}).values():
            yield from (need for need in needs if not need.startswith("textcat"))


def test_the_lock_pins_every_declared_dependency_within_its_bounds():
    lines = (ROOT / "test-lock.txt").read_text("utf-8").splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w-]+==[\w.]+", line)] == []
    pins = dict(line.split("==") for line in lines)
    unmet = [
        str(need)
        for need in map(Requirement, declared())
        if (pin := pins.get(canonicalize_name(need.name))) is None or pin not in need.specifier
    ]
    assert unmet == [], "run `tox -e lock -- --no-upgrade`"
