"""The API of a real server: answers, errors, limits, and who may ask."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

httpx = pytest.importorskip("httpx")

JSON = {"content-type": "application/json"}
CLIENTS = 8


@pytest.fixture(scope="module")
def feedback(tmp_path_factory):
    return tmp_path_factory.mktemp("api") / "feedback.jsonl"


@pytest.fixture(scope="module")
def server(serve_for_module, model, feedback):
    proxied = "--allow-host", "codes.test", "--no-token"
    return serve_for_module(model, "--feedback", feedback, *proxied)


@pytest.fixture
def client(server):
    with server.client() as client:
        yield client


def records_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def assert_error(response, status, words):
    assert response.status_code == status, response.text
    assert words in response.json()["error"]


def test_eight_clients_get_the_answers_of_predict(server, model, demo, textcat):
    expected = records_of(textcat("predict", model, "demo"))

    def ask(first):
        with server.client() as client:
            rows = [n % len(demo) for n in range(first, 5000, CLIENTS)]
            for row in rows:
                body = {"texts": [demo.texts[row]], "ids": [demo.ids[row]]}
                answer = client.post("/v1/predict", json=body).json()
                assert answer == {"predictions": [expected[row]]}
        return len(rows)

    with ThreadPoolExecutor(CLIENTS) as pool:
        assert sum(pool.map(ask, range(CLIENTS))) == 5000


def test_records_are_those_of_predict(client, model, textcat):
    texts = ["pão e padaria", "", "???", "<script>\x00😀"]
    flags = [part for text in texts for part in ("--text", text)]
    expected = records_of(textcat("predict", model, *flags, "--top", "2", "--explain"))
    answer = client.post("/v1/predict", json={"texts": texts, "top": 2, "explain": True})
    assert answer.json()["predictions"] == expected
    assert [record["id"] for record in expected] == ["1", "2", "3", "4"]
    assert client.post("/v1/predict", json={"texts": []}).json() == {"predictions": []}


def test_information(client, demo):
    assert client.get("/health").json() == {"status": "ok"}
    info = client.get("/v1/model").json()
    assert (info["name"], info["documents"], info["feedback"]) == ("demo.textcat", len(demo), True)
    labels = client.get("/v1/labels").json()["labels"]
    assert [(row["label"], row["title"]) for row in labels] == [
        (label, demo.table.titles[label]) for label in demo.label_names()
    ]
    predict = client.get("/openapi.json").json()["paths"]["/v1/predict"]["post"]
    schema = predict["requestBody"]["content"]["application/json"]["schema"]
    assert schema["properties"]["texts"]["maxItems"] == 1000


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "Invalid JSON"),
        (b'{"texts": ["a"', 400, "Invalid JSON"),
        (b'{"texts": ["p\xe3o"]}', 400, "UTF-8"),
        (b'{"texts": ["\\ud83d"]}', 400, "lone surrogate"),
        (b'{"texts": ["\\udc00 a"]}', 400, "lone surrogate"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b'{"texts": ' + b"[" * 65 + b"]" * 65 + b"}", 422, "texts[0]"),
        (b'["a"]', 422, "The body"),
        (b'{"text": "a"}', 422, "texts: Field required"),
        (b'{"texts": "a"}', 422, "texts"),
        (b'{"texts": ["a", null]}', 422, "texts[1]"),
        (b'{"texts": ["a"], "top": -1}', 422, "top"),
        (b'{"texts": ["a"], "top": NaN}', 422, "top"),
        (b'{"texts": ["a"], "ids": []}', 422, "1 texts but 0 ids"),
        (json.dumps({"texts": ["a"] * 1001}).encode(), 413, "1,000 documents"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_explained(client, body, status, words):
    assert_error(client.post("/v1/predict", content=body, headers=JSON), status, words)


def test_wrong_paths_and_methods(client):
    assert_error(client.get("/docs"), 404, "/openapi.json")
    assert_error(client.get("/v1/predict"), 405, "GET")
    assert_error(client.get("/v1/codes?limit=some"), 422, "limit")


def test_the_limits_are_exact(client):
    def post(content):
        return client.post("/v1/predict", content=content, headers=JSON)

    assert len(post(json.dumps({"texts": ["pão"] * 1000})).json()["predictions"]) == 1000
    largest = b'{"texts": ["a"]}'.ljust(10_000_000)
    for fitting in largest, iter([largest]):
        assert post(fitting).status_code == 200
    for too_large in largest + b" ", iter([largest, b" "]):  # an iterator is sent chunked
        assert_error(post(too_large), 413, "10 MB")


def test_a_declared_size_is_refused_before_the_body_is_sent(server):
    head = "POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with server.connect() as connection:
        connection.sendall(f"{head}Content-Length: 10000001\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://other.test"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"host": "rebound.test", "origin": "http://rebound.test"}, 403),
        ({"host": "localhost.rebound.test"}, 403),
        ({"host": "rebound.test@localhost"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"content-type": "text/plain; application/json"}, 415),
        ({"content-type": "application/x-www-form-urlencoded"}, 415),
    ],
    ids=str,
)
def test_another_site_cannot_post(client, feedback, headers, status):
    body = json.dumps({"text": "forged", "labels": []})
    assert client.post("/v1/feedback", content=body, headers=JSON | headers).status_code == status
    assert not feedback.exists() or "forged" not in feedback.read_text()


def test_own_names_may_post(client):
    for headers in (
        {"host": "localhost:9", "origin": "http://localhost:9"},
        {"host": "[::1]:9", "origin": "http://[::1]:9"},
        {"host": "codes.test"},
        {"origin": "https://codes.test"},
    ):
        assert client.post("/v1/predict", json={"texts": []}, headers=headers).status_code == 200


def test_no_preflight_is_granted_and_the_page_is_confined(client):
    ask = {"origin": "http://other.test", "access-control-request-method": "POST"}
    assert "access-control-allow-origin" not in client.options("/v1/feedback", headers=ask).headers
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("path", ["/", "/v1/labels", "/absent"])
def test_no_answer_may_be_cached_sniffed_or_embedded(client, path):
    headers = client.get(path).headers
    assert headers["cache-control"] == "no-store"
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["cross-origin-resource-policy"] == "same-origin"


def test_feedback_is_checked_and_gets_an_id(client, feedback, demo, jsonl):
    label = demo.labels[0][0]
    assert_error(client.post("/v1/feedback", json={"text": "a", "labels": ["x"]}), 422, "label x")
    ids = [
        client.post("/v1/feedback", json={"text": text, "labels": [label, label]}).json()["id"]
        for text in ("bolo", "pão  doce\n", "pa\u0303o doce")
    ]
    assert ids[0] != ids[1] == ids[2]
    assert jsonl(feedback)[-1] == {"id": ids[2], "text": "pa\u0303o doce", "labels": [label]}


def test_the_token_guards_all_data(serve, model):
    with serve(model, TEXTCAT_TOKEN="s3cret").client() as client:
        for wrong in b"", b"Bearer", b"Bearer s3cre", b"Basic s3cret", b"Bearer s\xe9cret":
            for path in "/v1/model", "/v1/labels", "/v1/codes", "/%761/model":
                refused = client.get(path, headers={"authorization": wrong})
                assert_error(refused, 401, "Bearer")
        assert client.post("/v1/predict", json={"texts": ["a"]}).status_code == 401
        assert client.get("/health").status_code == client.get("/").status_code == 200
        client.headers["authorization"] = "Bearer s3cret"
        assert client.post("/v1/predict", json={"texts": ["a"]}).status_code == 200
        assert_error(client.get("/v1/model", headers={"origin": "http://other.test"}), 403, "site")
        assert_error(client.post("/v1/feedback", json={}), 404, "--feedback")


def test_a_killed_server_loses_no_acknowledged_correction(serve, model, demo, tmp_path, jsonl):
    path, labels, acknowledged = tmp_path / "feedback.jsonl", demo.labels[0], []
    server = serve(model, "--feedback", path)

    def correct(who):
        with server.client() as client:
            for n in range(1000):
                body = {"id": f"{who}-{n}", "text": demo.texts[n % 9] * 90, "labels": labels}
                try:
                    assert client.post("/v1/feedback", json=body).status_code == 200
                except httpx.TransportError:
                    return
                acknowledged.append(body)
                if len(acknowledged) >= 200:
                    server.process.kill()

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(correct, range(CLIENTS)))
    with serve(model, "--feedback", path, "--port", server.port).client() as client:
        acknowledged.append({"id": "later", "text": "padaria", "labels": []})
        assert client.post("/v1/feedback", json=acknowledged[-1]).status_code == 200
    saved = {record["id"]: record for record in jsonl(path)}
    assert len(acknowledged) > 200
    assert [saved.get(body["id"]) for body in acknowledged] == acknowledged
