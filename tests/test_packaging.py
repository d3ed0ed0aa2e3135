"""Real builds and installs, each into a throw-away environment and without a package index.

pip installs only our own distributions. What they declare that they need, and nothing else, is
then linked in from the environment that runs the tests.
"""

import ast
import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.build import build_wheel
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PLUGINS = sorted(path.parent.name for path in ROOT.glob("plugins/*/pyproject.toml"))
MAIN_JOB = ["pipeline", "--clf", "vgram-cor", "--metrics", "all"]
MAIN_JOB_PLUGINS = ["formats", "lemma", "text", "vgram", "decisions", "metrics"]
BARE = {"TEXTCAT_BARE": "1"}

IMPORT_EVERYTHING = """
import importlib, pkgutil, sys
from textcat_core import registry

package = importlib.import_module(sys.argv[1])
assert registry.entries() and not registry.faults(), registry.faults()
assert "numpy" not in sys.modules, "the hooks import numpy"
for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
    importlib.import_module(module.name)
for entry in registry.entries():
    entry.load()
print(*{entry.distribution for entry in registry.entries()})
"""


def run(*command, cwd=None, status=0, **variables):
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", *BARE)}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=inherited | variables, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def build(project, folder, *options, **variables):
    command = sys.executable, "-m", "build", "--no-isolation", "--outdir", folder
    run(*command, *options, project, **variables)
    [wheel] = folder.glob("*.whl")
    return wheel


@functools.cache
def plugin_wheel(source, name):
    """By the backend's own hook, which spares the three processes of `build`."""
    root = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))
    assert settings(name)["build-system"] == root["build-system"]
    with contextlib.chdir(source / "plugins" / name):
        return source.parent / "wheels" / build_wheel(str(source.parent / "wheels"))


@functools.cache
def installed(name):
    """A library's version, its requirements, and its top files and folders. Reading is slow."""
    found = metadata.distribution(name)
    tops = {file.parts[0] for file in found.files} - {"..", "__pycache__"}
    return found.version, found.requires, [found.locate_file(top) for top in tops]


def link(requirements, site, extras=()):
    """Link the requirements that apply, and theirs in turn, into the folder `site`."""
    for need in map(Requirement, requirements or ()):
        applies = not need.marker or any(need.marker.evaluate({"extra": e}) for e in ("", *extras))
        present = any(metadata.distributions(name=need.name, path=[str(site)]))
        if not applies or (present and not need.extras):
            continue
        assert not need.name.startswith("textcat"), f"pip would look {need.name} up on an index"
        version, requires, tops = installed(need.name)
        assert need.specifier.contains(version, prereleases=True), f"{need} is not met"
        for top in tops:
            if not (site / top.name).exists():
                (site / top.name).symlink_to(top)
        link(requires, site, need.extras)


class Environment:
    def __init__(self, folder, build_tools, home):
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        self.scripts, self.site = Path(paths["scripts"]), Path(paths["purelib"])
        self.python = shutil.which("python", path=self.scripts)
        self.cache, self.build_tools, self.home = folder.with_name("kernels"), build_tools, home

    def pip(self, *arguments, **variables):
        pip = sys.executable, "-m", "pip", "--python", self.python, "--no-cache-dir"
        return run(*pip, *arguments, cwd=self.home, PYTHONPATH=str(self.build_tools), **variables)

    def install(self, *targets, **variables):
        options = "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"
        self.pip("install", *options, *targets, **variables)
        for name, distribution in self.distributions().items():
            if name.startswith("textcat"):
                link(distribution.requires, self.site)
        # numba knows a cached kernel by its file's path and time. With the same of both in every
        # environment, the kernels are compiled only once.
        for source in self.site.glob("textcat_*/**/*.py"):
            os.utime(source, (1e9, 1e9))

    def distributions(self):
        found = metadata.distributions(path=[str(self.site)])
        return {canonicalize_name(distribution.name): distribution for distribution in found}

    def textcat(self, *arguments, status=0):
        command = self.scripts / "textcat", *arguments
        return run(*command, cwd=self.home, status=status, NUMBA_CACHE_DIR=str(self.cache))

    def json(self, *arguments):
        return json.loads(self.textcat(*arguments, "--json"))

    def plugins(self):
        listing = self.json("plugins")
        assert listing["broken"] == []
        return {row["plugin"]: row["distribution"] for row in listing["components"]}

    def check_main_job(self):
        assert list(self.home.iterdir()) == []
        result = self.json(*MAIN_JOB)
        assert len(result["metrics"]) == 19
        assert result["metrics"]["r-precision"]["mean"] > 0.5
        assert not {"torch", "fastapi", "distributed"}.intersection(self.distributions())


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return tmp_path_factory.mktemp("packaging")


@pytest.fixture(scope="module")
def source(workshop):
    """A copy of what a build reads, so that nothing is written to the checkout."""
    copy = workshop / "source"
    for folder in "textcat_core", "plugins":
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":  # a file in a linked working tree
            shutil.copy(file, copy)
    return copy


@pytest.fixture(scope="module")
def bundled_wheel(source, workshop):
    return build(source, workshop / "bundled")  # by way of the source distribution


@pytest.fixture(scope="module")
def bare_wheel(source, workshop):
    return build(source, workshop / "bare", "--wheel", **BARE)


@pytest.fixture
def environment(workshop, tmp_path_factory):
    build_tools = workshop / "build-tools"
    build_tools.mkdir(exist_ok=True)
    link(["hatchling"], build_tools)
    return Environment(workshop / "venv", build_tools, tmp_path_factory.mktemp("home"))


@pytest.mark.install
def test_main_job_after_installing_the_folder(environment, source):
    environment.install(source)
    assert environment.plugins() == dict.fromkeys(PLUGINS, "textcat-core")
    environment.check_main_job()
    missing = environment.textcat("pipeline", "--clf", "cnn", status=2)
    assert "needs torch; install with: " in missing
    assert '".[encoders]"' in environment.textcat("pipeline", "--clf", "semantic", status=2)


@pytest.mark.install
def test_main_job_after_installing_the_wheel(environment, bundled_wheel):
    environment.install(bundled_wheel)
    environment.check_main_job()
    extras = environment.distributions()["textcat-core"].metadata.get_all("Provides-Extra")
    assert {"neural", "encoders", "serve", "dask", "all"} <= set(extras)
    requires = environment.distributions()["textcat-core"].requires
    serve = {Requirement(need).name for need in requires if "'serve'" in need.replace('"', "'")}
    assert {"fastapi", "uvicorn"} < serve
    assert len(list(environment.site.glob("textcat_*/py.typed"))) == len(PLUGINS) + 1
    for source in ROOT / "plugins/serve/src", ROOT / "plugins/workbench/src":
        needed = {path.relative_to(source) for path in source.glob("*/**/*.*")}
        needed -= {path for path in needed if "__pycache__" in path.parts}
        assert {"start.js", "cs.json"} < {path.name for path in needed}
        assert [path for path in needed if not (environment.site / path).exists()] == []


@pytest.mark.install
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_main_job_after_installing_from_a_git_url(environment, source, tmp_path):
    repository = shutil.copytree(source, tmp_path / "repository")
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]:
        run(*git, *step, cwd=repository)
    environment.install(f"git+{repository.as_uri()}")
    environment.check_main_job()


@pytest.mark.install
def test_main_job_on_the_bare_core_with_plugins_one_by_one(environment, source):
    environment.install(source, **BARE)
    assert environment.plugins() == {}
    assert "Unknown classifier 'vgram-cor'" in environment.textcat(*MAIN_JOB, status=2)
    for name in MAIN_JOB_PLUGINS:
        environment.install(source / "plugins" / name)
    assert environment.plugins() == {name: f"textcat-{name}" for name in MAIN_JOB_PLUGINS}
    environment.check_main_job()


@pytest.mark.install
@pytest.mark.parametrize("name", PLUGINS)
def test_plugin_imports_against_the_bare_core(environment, source, bare_wheel, tmp_path, name):
    names = with_all_it_needs(name)
    wheels = [plugin_wheel(source, each) for each in names]
    try:
        environment.install(bare_wheel, *wheels)
    except metadata.PackageNotFoundError as error:
        if "tool" not in settings(name):  # only a plugin that is an extra may lack something
            raise
        pytest.skip(f"needs {error.name}")
    owners = run(environment.python, "-c", IMPORT_EVERYTHING, f"textcat_{name}", cwd=tmp_path)
    assert set(owners.split()) == {f"textcat-{each}" for each in names}


@pytest.mark.install
def test_a_strangers_plugin_from_scaffold_to_uninstall(environment, bundled_wheel, tmp_path):
    environment.install(bundled_wheel)
    environment.textcat("new-plugin", "rocchio")
    environment.install(build(environment.home / "rocchio", tmp_path))
    shutil.rmtree(environment.home / "rocchio")
    assert environment.plugins()["rocchio"] == "textcat-rocchio"
    assert "FAILED" not in environment.textcat("plugins", "--check", "rocchio")

    alone = ["demo", "--clf", "rocchio"]
    both = [*alone, "--clf", "vgram-cor"]
    for options, members in (alone, 1), (both, 2):
        result = environment.json("pipeline", *options, "--folds", 2)
        assert len(result["config"]["members"]) == members
        assert result["metrics"]["r-precision"]["mean"] > 0.4  # guessing gives under 0.1
    assert set(environment.json("compare", *both, "--folds", 2)["methods"]) == set(both[2::2])

    environment.textcat("train", *alone, "-o", "m.textcat")
    predict = "predict", "m.textcat", "--text", "padaria e confeitaria"
    assert json.loads(environment.textcat(*predict))["labels"]
    environment.pip("uninstall", "--yes", "textcat-rocchio")
    assert "the distribution textcat-rocchio" in environment.textcat(*predict, status=2)


def settings(plugin):
    return tomllib.loads((ROOT / "plugins" / plugin / "pyproject.toml").read_text("utf-8"))


def plugins_needed_by(plugin):
    needs = {Requirement(need).name for need in settings(plugin)["project"]["dependencies"]}
    return [name for name in PLUGINS if f"textcat-{name}" in needs]


def with_all_it_needs(plugin):
    """Those that it needs, theirs, and then itself."""
    needed = (name for each in plugins_needed_by(plugin) for name in with_all_it_needs(each))
    return [*dict.fromkeys(needed), plugin]


def imported_modules(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_each_plugin_declares_every_library_that_it_imports():
    """Importing misses a library that the core brings, or that is imported inside a function."""
    providers = metadata.packages_distributions()
    undeclared = []
    for name in PLUGINS:
        project = settings(name)["project"]
        extras = project.get("optional-dependencies", {}).values()
        needs = [*project["dependencies"], *(need for extra in extras for need in extra)]
        declared = {canonicalize_name(Requirement(need).name) for need in needs}
        own = {"textcat_core", f"textcat_{name}", *sys.stdlib_module_names}
        own |= {f"textcat_{other}" for other in plugins_needed_by(name)}
        for module in set(imported_modules(ROOT / "plugins" / name / "src")) - own:
            if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module]))):
                undeclared.append(f"{name} imports {module}")
    assert undeclared == []
