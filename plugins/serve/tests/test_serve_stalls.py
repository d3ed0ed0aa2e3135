"""A client that stops in the middle of a request is let go."""

import asyncio

import pytest

from textcat_core import ConfigError

stalls = pytest.importorskip("textcat_serve.stalls")

POST = b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n"
JSON = b"Content-Type: application/json\r\n\r\n"


@pytest.fixture(scope="module")
def server(serve_for_module, model):
    return serve_for_module(model, TEXTCAT_STALL_SECONDS="2")


@pytest.fixture
def connection(server):
    with server.connect() as connection:
        yield connection


def until_closed(connection):
    return b"".join(iter(lambda: connection.recv(4096), b""))


def test_a_stalled_body_gets_408(connection):
    connection.sendall(POST + JSON + b'{"texts": [')
    reply = until_closed(connection)
    assert reply.startswith(b"HTTP/1.1 408")
    assert b'{"error":"The request stalled' in reply


@pytest.mark.parametrize("sent", [b"", POST], ids=["nothing", "some headers"])
def test_a_stall_before_the_body_closes_the_connection(connection, sent):
    connection.sendall(sent)
    assert until_closed(connection) == b""


def test_so_does_a_stall_after_a_refusal(connection):
    connection.sendall(POST + b"\r\n")
    assert connection.recv(12) == b"HTTP/1.1 415"
    connection.sendall(b"{")
    assert until_closed(connection).endswith(b"}")


def received(chunks, gap):
    """Read a body whose chunks come `gap` seconds apart, by a clock that only they move."""

    async def read():
        loop, now, left = asyncio.get_running_loop(), [0], list(chunks)
        loop.time = lambda: now[0]

        async def receive():
            now[0] += gap
            for _ in range(3):  # so that a timer which is due can fire
                await asyncio.sleep(0)
            return {"body": left.pop(0), "more_body": bool(left)}

        timed = stalls.timing_out(receive, 30)
        return [(await timed())["body"] for _ in chunks]

    return asyncio.run(read())


def test_a_slow_upload_goes_on_and_a_trickle_does_not():
    assert received([b"x" * 20_000] * 50, gap=20) == [b"x" * 20_000] * 50
    for chunks, gap in ([b"x"] * 50, 20), ([b"x" * 10**6] * 2, 31):
        with pytest.raises(stalls.HTTPException, match="408"):
            received(chunks, gap)


@pytest.mark.parametrize("value", ["soon", "0", "nan"])
def test_a_bad_time_is_explained(monkeypatch, value):
    monkeypatch.setenv("TEXTCAT_STALL_SECONDS", value)
    with pytest.raises(ConfigError, match="above 0"):
        stalls.stall_seconds()
