"""Downloads, from a stand-in for the hub on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from textcat_core import ConfigError
from textcat_encoders.source import Source

constants = pytest.importorskip("huggingface_hub.constants")

COMMIT = "c" * 40
FILES = {"config.json": b"{}", "model.safetensors": b"weights"}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        request, headers = f"{self.command} {self.path}", {"X-Repo-Commit": COMMIT}
        for part, answers in self.server.faults.items():
            if part in request and answers:
                status, code = answers.pop()
                return self.answer(status, b"", {"X-Error-Code": code})
        if "/resolve/" in self.path:
            body = FILES[self.path.rpartition("/")[2]]
            headers["ETag"] = hashlib.sha1(body).hexdigest()
        elif "/tree/" in self.path:
            listed = [{"type": "file", "path": n, "size": len(FILES[n]), "oid": n} for n in FILES]
            body = json.dumps(listed).encode()
        else:
            body = json.dumps({"id": "some/model", "sha": COMMIT}).encode()
        self.answer(200, body, headers)

    do_HEAD = do_GET

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """By a part of the request, the statuses and error codes to answer with first."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.faults = {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: 0))
        yield server.faults
        server.shutdown()


@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize("part", ["/revision/", "/tree/", "HEAD /some", "GET /some"])
def test_a_passing_outage_is_waited_out(faults, part, times):
    faults[part] = [(503, "")] * times
    source = Source.find("some/model")
    assert {path.name: path.read_bytes() for path in source.folder.iterdir()} == FILES
    assert (source.revision, faults[part]) == (COMMIT, [])


@pytest.mark.parametrize(
    ("part", "answer", "said"),
    [
        ("/", (503, ""), r"could not be downloaded \(.*503"),
        ("/resolve/", (401, "GatedRepo"), "is gated. Ask for access"),
        ("/", (403, "GatedRepo"), "is gated. Ask for access"),
        ("/", (404, "RepoNotFound"), "no public model"),
    ],
)
def test_a_refusal_is_named(faults, part, answer, said):
    faults[part] = [answer] * 100
    with pytest.raises(ConfigError, match=said):
        Source.find("some/model")
