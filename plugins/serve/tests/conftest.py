"""A small model, and real servers on loopback."""

import json
import os
import re
import socket
import subprocess
import sys

import pytest

from textcat_core import Pipeline, read_corpus

DEADLINE = 180
LINK = re.compile(r"(http://127\.0\.0\.1:(\d+))(?:/#token=(\w+))?")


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
        ready = LINK.search(self.process.stdout.readline())
        assert ready, self.log.read_text()
        self.link, self.url, self.port, self.token = ready[0], ready[1], int(ready[2]), ready[3]
        return self

    def client(self, token=None):
        """With that token, or else with the one of the printed link, if it has one."""
        import httpx

        token = token or self.token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=DEADLINE, trust_env=False)

    def signed(self, request):
        """The bytes of a request, with the token of the printed link."""
        return request.replace(b"\r\n", f"\r\nAuthorization: Bearer {self.token}\r\n".encode(), 1)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=DEADLINE)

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
    assert not [server.log for server in servers if "Traceback" in server.log.read_text()]


@pytest.fixture
def serve(tmp_path):
    yield from starting_servers(tmp_path)


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    yield from starting_servers(tmp_path_factory.mktemp("servers"))


@pytest.fixture
def refusal(textcat, monkeypatch):
    """The message with which a command stops; it never gets as far as serving."""
    uvicorn = pytest.importorskip("uvicorn")
    pytest.importorskip("fastapi")
    monkeypatch.delenv("TEXTCAT_TOKEN", raising=False)
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_, **__: pytest.fail("it served"))

    def run(command, *arguments):
        port = ["--port", 0] if command in ("serve", "review") else []
        return " ".join(textcat(command, *port, *arguments, status=2).stderr.split())

    return run


@pytest.fixture(scope="session")
def demo():
    return read_corpus("demo")


@pytest.fixture(scope="session")
def model(tmp_path_factory, demo):
    path = tmp_path_factory.mktemp("model") / "demo.textcat"
    Pipeline("knn", accept=0.8, accept_on="top").fit(demo).save(path)
    return path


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
