"""Finding the pinned releases, driving textcat, and comparing with what a release gave."""

import contextlib
import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from textcat_core.cli.main import cli
from textcat_core.model.modelfile import describe_model

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/stored.json"))


def read(path):
    text = Path(path).read_text(encoding="utf-8")
    return json_lines(text) if Path(path).suffix == ".jsonl" else json.loads(text)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def release_name(release):
    return release.name


def having(path):
    """The releases that pinned that file or folder."""
    return [release for release in RELEASES if (release / path).exists()]


def distinct(pattern):
    """The releases' files or folders that match, but for exact copies of another."""

    def content(path):
        files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
        return tuple(file.read_bytes() for file in files)

    paths = [path for release in RELEASES for path in sorted(release.glob(pattern))]
    return list({content(path): path for path in paths}.values())


def textcat(command):
    """Run a command line in this process, and give its standard output."""
    result = CliRunner().invoke(cli, command, catch_exceptions=False)
    assert result.exit_code == 0, f"textcat {command}\n{result.output}"
    return result.stdout


@contextlib.contextmanager
def serving(arguments):
    """A client of `textcat serve` or `review`, which runs on a free loopback port."""
    import httpx

    command = [sys.executable, "-m", "textcat_core", *arguments.split(), "--port", "0"]
    env = {key: value for key, value in os.environ.items() if key != "TEXTCAT_TOKEN"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            url = re.search(
                r"(http://127\.0\.0\.1:\d+)(?:/#token=(\w+))?", server.stdout.readline()
            )
            assert url, "The server did not start."
            with httpx.Client(base_url=url[1], timeout=180, trust_env=False) as client:
                if url[2]:
                    client.headers["Authorization"] = f"Bearer {url[2]}"
                yield client
        finally:
            server.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)


def retrain(client):
    """Have a project train a new model, and wait until that has scored the rows."""
    client.post("/v1/project/models", json={"who": "second"}).raise_for_status()
    while client.get("/v1/project").json()["job"]:
        time.sleep(0.1)


def project_answers(client):
    """What a project holds: its files, models, rows and export, and how its model predicts."""
    found = {}
    for part in "files", "models", "rows":
        found[part] = client.get(f"/v1/project/{part}").json()[part]
    export = client.get("/v1/project/export?format=csv").content.decode("utf-8-sig")
    question = {"texts": ["loja de roupas e moda", "xyzzy"], "top": 2}
    found["export"] = list(csv.DictReader(export.splitlines()))
    return found | client.post("/v1/predict", json=question).json()


def has_early_cutoff(model):
    """Whether it was saved before the cut-off had its bound and its test of wording."""
    steps = describe_model(model)["steps"]
    return any(step["kind"] == "confidence" and step["state_version"] == 1 for step in steps)


def in_review(records):
    return [record | {"status": "review"} for record in records]


def cut_to(old, new):
    """`new` without the keys that it has gained, and with numbers that may differ by rounding."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return pytest.approx(new, abs=1e-4) if isinstance(new, float) else new
