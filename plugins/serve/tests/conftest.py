"""A small model, and real servers on loopback."""

import json
import os
import re
import subprocess
import sys

import pytest

from plugins.serve.tests.coders import DEADLINE, table
from textcat_core import Pipeline, read_corpus


class Server:
    def __init__(self, name, arguments, log, env):
        command = [sys.executable, "-m", "textcat_core", name, "--port", "0"]
        inherited = {key: value for key, value in os.environ.items() if key != "TEXTCAT_TOKEN"}
        self.log = log
        with open(log, "ab") as errors:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env=inherited | env,
            )

    def await_ready(self):
        ready = re.search(r"http://127\.0\.0\.1:(\d+)", self.process.stdout.readline())
        assert ready, self.log.read_text()
        self.url, self.port = ready[0], int(ready[1])
        return self

    def client(self):
        import httpx

        return httpx.Client(base_url=self.url, timeout=DEADLINE, trust_env=False)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def starting_servers(folder, name="serve"):
    pytest.importorskip("fastapi")
    pytest.importorskip("uvicorn")
    servers = []

    def start(*arguments, **env):
        servers.append(Server(name, arguments, folder / f"{name}-{len(servers)}.log", env))
        return servers[-1].await_ready()

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def serve(tmp_path):
    yield from starting_servers(tmp_path)


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    yield from starting_servers(tmp_path_factory.mktemp("servers"))


@pytest.fixture
def review(tmp_path):
    yield from starting_servers(tmp_path, "review")


@pytest.fixture(scope="module")
def review_for_module(tmp_path_factory):
    yield from starting_servers(tmp_path_factory.mktemp("servers"), "review")


@pytest.fixture(scope="session")
def demo():
    return read_corpus("demo")


@pytest.fixture(scope="session")
def model(tmp_path_factory, demo):
    path = tmp_path_factory.mktemp("model") / "demo.textcat"
    Pipeline("knn", accept=0.8, accept_on="top").fit(demo).save(path)
    return path


@pytest.fixture(scope="session")
def parts(demo):
    return demo.split(0.25)


@pytest.fixture(scope="session")
def sure(tmp_path_factory, parts):
    path = tmp_path_factory.mktemp("sure") / "sure.textcat"
    Pipeline("linear", accept=0.85, accept_on="top").fit(parts[0]).save(path)
    return path


@pytest.fixture
def start(review, sure, parts, tmp_path):
    """A project with a model that accepts some of a batch of new rows."""
    (tmp_path / "new.csv").write_text(table(["n", "text"], enumerate(parts[1].texts)), "utf-8")
    return lambda *more, **env: review(
        tmp_path / "project", "--model", sure, "--add", tmp_path / "new.csv", *more, **env
    )


@pytest.fixture
def jsonl():
    """Read a JSON Lines file, leaving out its times, or, given records, write one."""

    def read_or_write(path, records=None):
        if records is None:
            records = map(json.loads, path.read_bytes().splitlines())
            return [{k: v for k, v in each.items() if k != "decided_at"} for each in records]
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return read_or_write
