"""Where the pins are, and how to drive textcat from outside, whatever its inner layout."""

import contextlib
import json
import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from unittest import mock

import click
from click.testing import CliRunner

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/stored.json"))


def read(path):
    text = Path(path).read_text(encoding="utf-8")
    return json_lines(text) if Path(path).suffix == ".jsonl" else json.loads(text)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def pinned(file):
    """(release, name, what is pinned) for every entry of that file in every release."""
    return [(r.name, name, entry) for r in RELEASES for name, entry in read(r / file).items()]


def command_group():
    """The click group that the console script starts."""
    [script] = metadata.entry_points(group="console_scripts", name="textcat")
    with mock.patch.object(click.Command, "main", autospec=True) as started:
        script.load()()
    return started.call_args.args[0]


def textcat(command):
    """Run a command line in this process, and give its standard output."""
    result = CliRunner().invoke(command_group(), command, catch_exceptions=False)
    assert result.exit_code == 0, f"textcat {command}\n{result.output}"
    return result.stdout


@contextlib.contextmanager
def serving(arguments):
    """A client of `textcat serve`, which runs on a free loopback port."""
    import httpx

    command = [sys.executable, "-m", "textcat_core", "serve", "--port", "0", *arguments.split()]
    env = {key: value for key, value in os.environ.items() if key != "TEXTCAT_TOKEN"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert url, "The server did not start."
            with httpx.Client(base_url=url[0], timeout=180, trust_env=False) as client:
                yield client
        finally:
            server.kill()
