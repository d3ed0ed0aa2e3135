import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from textcat_core import Pipeline, cross_validate, read_corpus, registry
from textcat_scaffold.project import KINDS, LONGEST_NAME


def python(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def scaffolded(textcat, monkeypatch):
    """Write a plugin, and register what its hook names for the length of the test."""
    monkeypatch.setattr(registry, "_local", {})

    def write(name, kind):
        textcat("new-plugin", name, "--kind", kind)
        monkeypatch.syspath_prepend(Path(name, "src").resolve())
        project = tomllib.loads(Path(name, "pyproject.toml").read_text())["project"]
        module = project["entry-points"]["textcat"][name]
        [record] = runpy.run_path(f"{name}/src/{module}/__init__.py")[f"textcat_{kind}s"]()
        registry._local[kind, record.name] = record

    return write


@pytest.mark.parametrize("kind", KINDS)
def test_its_own_tests_pass(textcat, kind):
    textcat("new-plugin", "my-thing", "--kind", kind)
    assert "2 passed" in python("pytest", "-q", "-W", "error", cwd="my-thing")


@pytest.mark.parametrize("name", ["a", "x" * 20])
@pytest.mark.parametrize("kind", KINDS)
def test_its_code_is_ruff_clean(textcat, kind, name):
    textcat("new-plugin", name, "--kind", kind)
    assert "passed" in python("ruff", "check", "--select", "B,E,F,I,PT,RUF,SIM,UP,W", cwd=name)
    assert "already formatted" in python("ruff", "format", "--check", cwd=name)


@pytest.mark.parametrize("kind", KINDS)
def test_the_commands_in_its_readme_run(textcat, scaffolded, kind):
    name = f"own-{kind}"
    scaffolded(name, kind)
    lines = Path(name, "README.md").read_text().splitlines()
    commands = [line.split()[1:] for line in lines if line.startswith("textcat ")]
    assert len(commands) == 3
    for command in commands:
        assert name in textcat(*command, *["--folds", 2] * (command[0] == "pipeline")).stdout
    installs = [line for line in lines if line.startswith("pip install")]
    assert installs == ["pip install --no-deps -e .", "pip install pytest build"]


def test_the_classifier_is_short_and_learns(scaffolded):
    name = "rocchio"
    scaffolded(name, "classifier")
    assert len(next(Path(name).rglob("classifier.py")).read_text().splitlines()) <= 45
    [result] = cross_validate(read_corpus("demo"), Pipeline(name), folds=3)
    assert result.mean("r-precision") > 0.6  # guessing among the 25 labels gives under 0.1


@pytest.mark.parametrize(
    ("name", "distribution", "cls"),
    [
        ("my_model2", "textcat-my-model2", "MyModel2Classifier"),
        ("textcat-bayes", "textcat-bayes", "BayesClassifier"),
        ("None", "textcat-none", "NoneClassifier"),
    ],
)
def test_derives_its_names(textcat, name, distribution, cls):
    textcat("new-plugin", name)
    project = tomllib.loads(Path(name, "pyproject.toml").read_text())["project"]
    module = distribution.replace("-", "_")
    assert project["name"] == distribution
    assert project["entry-points"]["textcat"] == {name: module}
    assert f"class {cls}:" in Path(name, "src", module, "classifier.py").read_text()


BAD_NAMES = "", "2fast", "a b", "../up", "a/b", "a--b", "a-", "a.b", "café", "textcat-2", "a\n"


@pytest.mark.parametrize("name", [*BAD_NAMES, "x" * (LONGEST_NAME + 1)])
def test_refuses_a_bad_name(textcat, tmp_path, name):
    assert "cannot be a plugin's name" in textcat("new-plugin", name, status=2).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "kind", "owner"),
    [
        ("vgram-cor", "classifier", "the classifier 'vgram-cor' (plugin vgram"),
        ("auto", "classifier", "the preset 'auto'"),
        ("all", "metric", "a group of metrics"),
        ("text", "combiner", "a plugin from textcat-"),
        ("core", "classifier", "the installed module textcat_core"),
    ],
)
def test_refuses_a_taken_name(textcat, tmp_path, name, kind, owner):
    assert f"is taken by {owner}" in textcat("new-plugin", name, "--kind", kind, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_leaves_an_existing_folder_alone(textcat):
    Path("mine").mkdir()
    Path("mine/README.md").write_text("precious")
    assert "mine already exists" in textcat("new-plugin", "mine", status=2).stderr
    assert [path.read_text() for path in Path("mine").iterdir()] == ["precious"]


def test_a_full_disk_leaves_nothing_behind(textcat, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    assert "No space left" in textcat("new-plugin", "mine", status=2).stderr
    assert list(tmp_path.iterdir()) == []
