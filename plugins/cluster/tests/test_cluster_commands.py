"""With --scheduler, each command gives what it gives in process."""

import json
import signal
from pathlib import Path

import pytest

from textcat_core import read_corpus

METHODS = ["--clf", "probe", "--clf", "knn", "--clf", "vgram-cor:neurons=16"]
DOCUMENTS = 18_000


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(each) for key, each in value.items() if key != "seconds"}
    return [without_times(each) for each in value] if isinstance(value, list) else value


def exit_codes(cluster):
    return sorted(process.poll() or 0 for process in cluster.workers.values())


def test_train_with_members_gives_the_same_model(textcat, cluster):
    train = ["train", "demo", *METHODS, "--accept", "0.9"]
    textcat(*train, "-o", "here.textcat")
    textcat(*train, "-o", "there.textcat", "--scheduler", cluster.address)
    here, there = (textcat("predict", f"{m}.textcat", "demo").stdout for m in ("here", "there"))
    assert there.splitlines() == here.splitlines()
    assert len(cluster.events("fit")) == 6  # five inner folds, and the whole


def test_shortlists_give_the_same_results(textcat, cluster):
    run = ["pipeline", "demo", "--clf", "knn", "--clf", "linear:negatives=hard", "--folds", "2"]
    run += ["--combiner", "rank:trees=3", "--dev", "0.3", "--shortlist", "5", "--json"]
    here, there = (textcat(*run, *more).stdout for more in ([], ["--scheduler", cluster.address]))
    assert json.loads(here)["config"]["shortlist"] == 5
    assert without_times(json.loads(there)) == without_times(json.loads(here))


def test_tune_gives_the_same_result(textcat, cluster):
    tune = ["tune", "demo", "--clf", "knn", "--grid", "clf.k=1,5,20"]
    textcat(*tune, "-o", "here.toml")
    textcat(*tune, "-o", "there.toml", "--scheduler", cluster.address)
    assert Path("there.toml").read_text() == Path("here.toml").read_text()


def test_warnings_and_notes_reach_the_user_on_every_run(textcat, cluster):
    train = ["train", "demo", "--clf", "probe:mood=talkative", "--decision", "top", "-o", "m"]
    for _ in range(3):  # so that one of the two workers sees it twice
        said = textcat(*train, "--scheduler", cluster.address).stderr
        assert said.count("Warning: The probe warns.") == said.count("The probe remarks.") == 1
        assert "divide by zero" not in said


def test_errors_read_as_in_process(textcat, cluster):
    train = ["train", "demo", "-o", "m", "--scheduler", cluster.address, "--clf"]
    refusal = textcat(*train, "probe:mood=refusing", status=2).stderr
    assert refusal.endswith("Error: The probe refuses this data.\n")
    fault = textcat(*train, "probe:mood=broken", status=2).stderr
    assert "On the Dask worker tcp://127.0.0.1:" in fault
    assert "failed in fit: KeyError: 'oops'" in fault


@pytest.mark.parametrize("kill", [False, True])
def test_compare_gives_the_same_results(textcat, cluster, kill):
    compare = ["compare", "demo", *METHODS, "--folds", "3", "--dev", "0.2", "--json"]
    here = json.loads(textcat(*compare).stdout)
    if kill:
        cluster.set_trap()
    there = textcat(*compare, "--scheduler", cluster.address)
    assert without_times(json.loads(there.stdout)) == without_times(here)
    assert len(cluster.events("fit")) >= 6
    assert exit_codes(cluster) == [-signal.SIGKILL if kill else 0, 0]


@pytest.mark.parametrize("kill", [False, True])
def test_predict_gives_the_same_records_and_sends_the_model_once(textcat, cluster, kill):
    texts = read_corpus("demo").texts
    lines = (json.dumps({"text": f"{texts[i % len(texts)][:60]} {i}"}) for i in range(DOCUMENTS))
    Path("new.jsonl").write_text("\n".join(lines))
    textcat("train", "demo", "--clf", "probe", "-o", "m")
    here = textcat("predict", "m", "new.jsonl").stdout.splitlines()
    if kill:
        cluster.set_trap()
    there = textcat("predict", "m", "new.jsonl", "--scheduler", cluster.address)
    assert len(here) == DOCUMENTS
    assert there.stdout.splitlines() == here
    assert "Warning" not in there.stderr
    assert sorted(cluster.events("load")) == sorted(str(p.pid) for p in cluster.workers.values())
    assert exit_codes(cluster) == [-signal.SIGKILL if kill else 0, 0]


def test_a_plugin_missing_on_a_worker_is_named(textcat, bare_cluster):
    address = bare_cluster.staff("lacking", probe=False).address
    textcat("train", "demo", "--clf", "probe", "-o", "m")
    for command in ["pipeline", "--clf", "probe"], ["predict", "m", "--text", "padaria"]:
        said = textcat(*command, "--scheduler", address, status=2).stderr
        assert "(lacking): The classifier 'probe' is missing" in said
        assert "the plugin probe in the distribution textcat-probe" in said


def test_a_worker_without_textcat_is_named(textcat, bare_cluster):
    hidden = "import sys; sys.modules['textcat_cluster'] = None; "
    address = bare_cluster.staff("plain", prelude=hidden).address
    textcat("train", "demo", "--clf", "probe", "-o", "m")
    said = textcat("predict", "m", "--text", "padaria", "--scheduler", address, status=2).stderr
    assert "(plain) cannot be used: textcat with its cluster plugin is not installed" in said
