"""A broken plugin is named in the message, and everything else keeps working."""

import json

import pytest

from tests.processes import Site

HEADER = "import sys\nfrom textcat_core import Component, hookimpl\n"
HOOK = """
@hookimpl
def {hook}():
    return [Component(name="{name}", summary="A test", target="{target}", {more})]
"""
CLASSIFIER = """
class Classifier:
    def fit(self, X, Y, context=None):
        self.labels = Y.shape[1]
        return self

    def scores(self, X, context=None):
        import numpy
        return numpy.full((X.shape[0], self.labels), {score}, dtype="float32")
"""


def hook(name, target="", more="", hook="textcat_classifiers"):
    return HOOK.format(hook=hook, name=name, target=target or f"plug_{name}:Classifier", more=more)


PLUGINS = {
    "raises": "raise RuntimeError('no licence file')",
    "exits": "sys.exit(3)",
    "syntax": "def",
    "misspelt": hook("misspelt", hook="textcat_clasifiers"),
    "unmarked": "def textcat_classifiers(): return []",
    "strings": "@hookimpl\ndef textcat_classifiers(): return ['strings']",
    "hook": "@hookimpl\ndef textcat_classifiers(): raise KeyError('oops')",
    "taker": hook("vgram", "plug_taker:Classifier") + CLASSIFIER.format(score=0.5),
    "nan": hook("nan") + CLASSIFIER.format(score="numpy.nan"),
    "quits": hook("quits") + CLASSIFIER.format(score="sys.exit(0)"),
    "future": hook("future", "trap:Classifier", "api=99"),
    "needy": hook("needy", "trap:Classifier", "requires=('absent_library',)"),
    "late": hook("late", "trap:Classifier"),
}
UNLOADABLE = {
    "raises": "RuntimeError: no licence file",
    "exits": "it tried to exit the program (status 3)",
    "syntax": "SyntaxError",
    "misspelt": "unknown hook 'textcat_clasifiers'. Did you mean textcat_classifiers",
    "unmarked": "mark each with @textcat_core.hookimpl",
    "strings": "must return Component records",
    "hook": "KeyError: 'oops'",
}
QUICK = ["pipeline", "demo", "--folds", "2", "--clf"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The command line in a process that has all of those plugins installed."""
    site = Site(tmp_path_factory.mktemp("site"))
    (site.folder / "trap.py").write_text("raise ImportError('the trap was imported')")
    for name, source in PLUGINS.items():
        (site.folder / f"plug_{name}.py").write_text(HEADER + source)
        site.declare(f"dist-{name}", "1.0", {name: f"plug_{name}"})

    def run(*arguments, status=0):
        done = site.run("textcat_core", *arguments, status=status)
        assert "Traceback" not in done.stderr
        return done.stderr if status == 2 else done.stdout

    return run


def test_the_listing_shows_each_fault_beside_what_works(run):
    listing = json.loads(run("plugins", "--json"))
    broken = {row["plugin"]: row for row in listing["broken"]}
    assert broken.keys() == UNLOADABLE.keys()
    for name, error in UNLOADABLE.items():
        assert broken[name]["distribution"] == f"dist-{name}"
        assert error in broken[name]["error"]
    available = {row["name"]: row["available"] for row in listing["components"]}
    assert [available[name] for name in ("vgram-cor", "future", "needy")] == [True, False, False]


@pytest.mark.parametrize(
    ("arguments", "status"), [(["plugins"], 0), ([*QUICK, "misspelt"], 2), (["raises"], 2)]
)
def test_the_table_and_a_failed_look_up_name_each_broken_plugin(run, arguments, status):
    message = run(*arguments, status=status)
    for name in UNLOADABLE:
        assert f"The plugin {name} (from dist-{name}) is broken" in message


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("nan", "returned NaN scores"),
        ("quits", "failed in scores: it tried to exit the program"),
        ("late", "failed to import: ImportError: the trap was imported"),
        # These two have the same trap as their target, and are refused before it is imported.
        ("future", "is written for plugin API 99; this core has API 1"),
        ("needy", "needs absent_library; install with: pip install absent_library"),
    ],
)
def test_a_faulty_component_is_named_with_its_plugin(run, name, fault):
    message = run(*QUICK, name, status=2)
    assert f"classifier '{name}' (plugin {name}, from dist-{name}) {fault}" in message


def test_a_faulty_member_is_named_in_an_ensemble(run):
    assert "(plugin nan, from dist-nan) returned NaN" in run(*QUICK, "knn", "--clf=nan", status=2)


def test_a_name_taken_twice_lists_both_and_each_can_be_picked(run):
    message = run(*QUICK, "vgram", status=2)
    assert "taker/vgram (from dist-taker)" in message
    assert "vgram/vgram (from textcat-" in message
    for name in "taker/vgram", "vgram/vgram":
        [member] = json.loads(run(*QUICK, name, "--json"))["config"]["members"]
        assert member["clf"].startswith(name)


def test_everything_else_keeps_working(run):
    assert "new-plugin" in run("--help")
    assert "micro-f1" in run(*QUICK, "vgram-cor:neurons=64")
    assert "FAILED" not in run("plugins", "--check", "micro-f1")
    run("train", "demo", "--clf", "knn", "-o", "m.textcat")
    assert json.loads(run("predict", "m.textcat", "--text", "padaria e confeitaria"))["labels"]
