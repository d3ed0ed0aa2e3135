"""Who may reach a project: the guards on every route, the upload limit, and a proxy with TLS."""

import asyncio
import contextlib
import re
import ssl
import threading

import httpx
import pytest

from plugins.workbench.tests.coders import BAKERY, HALF_AN_UPLOAD, Coder, table

pytest.importorskip("fastapi")

from fastapi.testclient import TestClient

from textcat_serve.guard import Guard
from textcat_workbench import uploads
from textcat_workbench.routes import project_app
from textcat_workbench.store import Store
from textcat_workbench.workbench import Workbench

TOKEN = {"Authorization": "Bearer secret"}
FILE = {"Content-Type": "application/octet-stream"}
PUBLIC_NAME = "coding.example"


@pytest.fixture
def app(tmp_path):
    with contextlib.closing(Store(tmp_path / "project", create=True)) as store:
        yield project_app(Workbench(store, 300, 1, "cpu"))


def client_of(app, token=None):
    return TestClient(Guard(app, token, []), "http://localhost")


def routes_of(app):
    """Every method and path, with its parameters filled in."""
    return [
        (method, path.format(id=1, token="0" * 16))
        for path, methods in app.openapi()["paths"].items()
        for method in methods
    ]


def test_the_description_has_the_fields_of_nested_bodies(app):
    described = app.openapi()
    body = described["paths"]["/v1/project/uploads/{token}/preview"]["post"]["requestBody"]
    reading = body["content"]["application/json"]["schema"]["properties"]["reading"]
    assert "text_columns" in reading["properties"]
    assert "$defs" not in str(described)


def test_every_route_refuses_a_wrong_token_host_or_origin(app):
    locked, unlocked, routes = client_of(app, "secret"), client_of(app), routes_of(app)
    assert sum(path.startswith("/v1/project") for _, path in routes) >= 17
    for method, path in routes:

        def status(client, headers, method=method, path=path):
            return client.request(method, path, headers=headers).status_code

        assert status(unlocked, {"Host": "rebound.example"}) == 403, path
        assert status(unlocked, {"Origin": "http://other.example"}) == 403, path
        assert status(locked, TOKEN | {"Origin": "null"}) == 403, path
        assert status(locked, TOKEN | {"Origin": "http://localhost"}) not in (401, 403, 405), path
        if path != "/health":
            assert status(locked, {}) == status(locked, {"Authorization": "Bearer x"}) == 401, path


def test_no_route_takes_what_another_sites_form_can_send(app):
    client = client_of(app)
    for path in (path for method, path in routes_of(app) if method == "post"):
        for kind in "text/plain", "application/x-www-form-urlencoded", "multipart/form-data":
            reply = client.post(f"{path}?name=a.csv", content="{}", headers={"Content-Type": kind})
            assert reply.status_code == 415, path


def test_an_upload_over_the_stated_limit_is_refused_and_not_kept(app, tmp_path, monkeypatch):
    client, path = client_of(app), "/v1/project/uploads?name=a.csv"
    assert client.get("/v1/project").json()["upload_limit"] == 200_000_000
    claimed = client.post(path, headers=FILE | {"Content-Length": "200000001"})
    assert claimed.json() == {"error": "The file is over the limit of 200 MB."}
    monkeypatch.setattr(uploads, "LIMIT", 1000)
    unclaimed = client.post(path, content=iter([b"x" * 600, b"x" * 401]), headers=FILE)
    assert (claimed.status_code, unclaimed.status_code) == (413, 413)
    assert list(tmp_path.rglob("a.csv")) == []
    assert client.post(path, content=b"x" * 1000, headers=FILE).status_code == 200


def test_a_stalled_upload_is_timed_out_and_not_kept(review, tmp_path):
    server = review(tmp_path / "project", TEXTCAT_STALL_SECONDS="2")
    with server.connect() as connection:
        connection.sendall(server.signed(HALF_AN_UPLOAD))
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert list(tmp_path.rglob("half.csv")) == []


class Proxy:
    """Ends TLS on loopback. Like nginx by default, it may put the server's address in `Host`."""

    def __init__(self, server, keeps_host):
        trustme = pytest.importorskip("trustme")
        authority, self.trusting = trustme.CA(), ssl.create_default_context()
        authority.configure_trust(self.trusting)
        own = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(own)
        self.behind, self.keeps_host, self.loop = server.port, keeps_host, asyncio.new_event_loop()
        starting = asyncio.start_server(self.relay, "127.0.0.1", 0, ssl=own)
        self.listener = self.loop.run_until_complete(starting)
        self.port = self.listener.sockets[0].getsockname()[1]
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    async def relay(self, from_client, to_client):
        """One request a connection."""
        head = await from_client.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?im)^content-length: (\d+)", head)
        body = await from_client.readexactly(int(length[1]) if length else 0)
        if not self.keeps_host:
            head = re.sub(rb"(?im)^host: [^\r]*", b"Host: 127.0.0.1:%d" % self.behind, head)
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.behind)
        to_server.write(head[:-2] + b"X-Forwarded-Proto: https\r\n\r\n" + body)
        to_client.write(await from_server.read())
        to_server.close()
        to_client.close()

    def client(self, name=PUBLIC_NAME):
        """As a browser that knows the proxy by `name`."""
        place = f"{name}:{self.port}"
        headers = {"Host": place, "Origin": f"https://{place}", "Connection": "close"}
        url = f"https://127.0.0.1:{self.port}"
        return httpx.Client(
            base_url=url, headers=headers, verify=self.trusting, timeout=180, trust_env=False
        )

    def close(self):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.listener.close()
        self.loop.close()


@pytest.mark.parametrize(("keeps_host", "token"), [(True, None), (False, "secret")])
def test_the_whole_job_behind_a_proxy_with_tls(review, sure, tmp_path, keeps_host, token):
    flags = ["--allow-host", PUBLIC_NAME, *(["--token", token] if token else ["--no-token"])]
    server = review(tmp_path / "project", "--model", sure, *flags)
    with contextlib.closing(Proxy(server, keeps_host)) as proxy:
        ana = Coder(proxy, "Ana")
        assert "<html" in ana.client.get("/").text
        assert ana.client.get("/v1/project").status_code == (401 if token else 200)
        ana.client.headers.update(TOKEN)
        ana.add("a.csv", table(["n", "text"], [(1, "xyzzy")]))
        ana.act("decide", ana.next(), labels=[BAKERY])
        assert [(r["n"], r["final_labels"]) for r in ana.export()] == [("1", BAKERY)]
        assert proxy.client("other.example").get("/v1/project", headers=TOKEN).status_code == 403
