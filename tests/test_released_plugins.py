"""Plugins written for a release run unchanged: its scaffolds, and one on its provisional hooks."""

import json
import re
import shutil
from importlib import metadata

import pytest

from tests.processes import Site
from tests.released.driving import distinct, having, json_lines, read, release_name

SCAFFOLDING = sorted({path.parents[1] for path in distinct("plugins/my-*")})


class PluginSite(Site):
    def leave_out(self, *plugins):
        """Hide bundled plugins, by a record of the core that is found before the real one."""
        core = metadata.distribution("textcat-core")
        points = core.entry_points.select(group="textcat")
        self.declare(
            core.name, core.version, {p.name: p.value for p in points if p.name not in plugins}
        )

    def textcat(self, arguments):
        done = self.run("textcat_core", *arguments.split())
        self.notes = done.stderr
        return json.loads(done.stdout or "null")

    def noted(self, word):
        """The JSON values that the last command's components noted after that word."""
        return json_lines("\n".join(re.findall(rf"^{word} (.*)", self.notes, re.MULTILINE)))


@pytest.fixture
def site(tmp_path):
    return PluginSite(tmp_path)


@pytest.fixture(params=having("plugins/provisional"), ids=release_name)
def provisional(site, request):
    site.install(request.param / "plugins/provisional")
    return site


@pytest.mark.parametrize("release", having("hooks.json"), ids=release_name)
def test_every_hook_is_still_called(site, release):
    hooks = read(release / "hooks.json")
    record = "Component(name='any', summary='Any', target='builtins:object')"
    functions = (f"@hookimpl\ndef {hook}(): return [{record}]\n" for hook in hooks)
    source = "from textcat_core import Component, hookimpl\n" + "".join(functions)
    (site.folder / "every_hook.py").write_text(source)
    site.declare("every-hook", "1", {"every": "every_hook"})
    listed = site.textcat("plugins --json")
    assert listed["broken"] == []
    kinds = {c["kind"] for c in listed["components"] if c["plugin"] == "every" and c["available"]}
    assert kinds == set(hooks.values())


@pytest.mark.parametrize("release", SCAFFOLDING, ids=release_name)
def test_the_scaffolds_pass_their_own_tests(site, release):
    scaffolds = list(release.glob("plugins/my-*"))
    for scaffold in scaffolds:
        site.install(scaffold)
        shutil.copytree(scaffold / "tests", site.folder / "tests", dirs_exist_ok=True)
    assert f"{2 * len(scaffolds)} passed" in site.run("pytest", "-q", "tests").stdout


@pytest.mark.parametrize("release", SCAFFOLDING, ids=release_name)
def test_the_scaffolds_run_in_a_pipeline(site, release):
    for scaffold in release.glob("plugins/my-*"):
        site.install(scaffold)
    steps = "--pre my-preprocessor --rep my-representation --clf my-classifier --clf knn"
    steps += " --combiner my-combiner"
    result = site.textcat(f"pipeline demo {steps} --metrics my-metric --folds 2 --json")
    assert result["metrics"]["my-metric"]["mean"] > 0.3  # guessing gives under 0.1
    site.textcat(f"train demo {steps} -o my.textcat")
    assert site.textcat("predict my.textcat --text padaria")["labels"]


def test_a_data_set_preset_classifier_decision_and_analysis(provisional):
    options = "--seed 3 --jobs 1 --device cpu --metrics micro-f1 --json"
    result = provisional.textcat(f"pipeline fruit --clf simple {options}")
    assert result["metrics"]["micro-f1"]["mean"] == 1
    assert result["config"]["decision"] == "usual"
    sizes = {"ids": 3, "texts": 3, "truth": [3, 3], "scores": [3, 3]}
    assert result["analysis"]["sizes"] == sizes | {"labels": ["apple", "lemon", "plum"]}
    assert provisional.noted("statistics")[-1].items() >= {"documents": 30, "labels": 3}.items()
    running = {"seed": 3, "threads": 1, "device": "cpu"}
    rows = {"rows": 33, "groups": 30, "titles": 3, "split": 33, "titles_held": False}
    assert running | rows | {"frequencies": [10, 10, 10]} in provisional.noted("context")
    [fruit] = [each for each in provisional.textcat("datasets --json") if each["name"] == "fruit"]
    assert (fruit["terms"], fruit["cached"]) == ("Free.", False)


def test_a_reader_and_a_writer(provisional):
    files = {
        "old": "".join(f"a=red apple {'o' * n}\nb=sour lemon {'o' * n}\n" for n in range(9)),
        "table": "a=Apples\nb=Lemons\n",
        "new": "=lemon\n=apple\n",
    }
    for name, text in files.items():
        (provisional.folder / f"{name}.pairs").write_text(text)
    provisional.textcat("train old.pairs --labels table.pairs --clf simple -o my.textcat")
    provisional.textcat("predict my.textcat new.pairs -o out.titles")
    lines = (provisional.folder / "out.titles").read_text().splitlines()
    assert lines == ["line-0: lemon: Lemons", "line-1: apple: Apples"]


def test_commands(provisional):
    options = "--clf centroids --decision truthful --metrics micro-f1"
    printed = provisional.textcat(f"measure fruit {options} -o a.means")
    assert printed == {"documents": 30, "clf": ["centroids"]}
    provisional.textcat("train fruit --clf simple -o my.textcat")
    running = provisional.textcat("retest my.textcat b.means --jobs 1")
    assert running == {"jobs": 1, "device": "auto"}
    for name in "a.means", "b.means":
        assert read(provisional.folder / name) == {"micro-f1": 1}


def test_a_confidence_and_an_executor_in_place_of_ours(provisional):
    provisional.leave_out("decisions", "cluster")
    provisional.textcat("train fruit --clf simple --accept 0.8 --scheduler threads -o my.textcat")
    assert provisional.noted("connected") == ["threads"]
    command = "predict my.textcat --text citrus --text xyzzy"
    printed = provisional.run("textcat_core", *command.split()).stdout
    found = [(r["labels"], r["confidence"], r["status"]) for r in json_lines(printed)]
    assert found == [(["lemon"], 0.75, "accept"), ([], 0, "review")]
