"""The server's log: a line for each request, with nothing that its sender wrote."""

import contextlib
import sys
import time
from collections.abc import Collection
from datetime import UTC, datetime

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textcat_core.unicode import printable

_METHODS = "GET", "HEAD", "POST"


def log(line: str) -> None:
    with contextlib.suppress(OSError):  # a full disk or a closed pipe must not stop the service
        sys.stderr.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {printable(line)}\n")


class RequestLog:
    """A path that is not among `paths` may hold a text, as a query may, and is logged as `-`."""

    def __init__(self, app: ASGIApp, paths: Collection[str]) -> None:
        self._app, self._paths = app, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500  # unless it answers

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            if scope["path"].startswith("/v1/") or status != 200:
                client = scope["client"][0] if scope.get("client") else "-"
                method = scope["method"] if scope["method"] in _METHODS else "-"
                path = scope["path"] if scope["path"] in self._paths else "-"
                milliseconds = 1000 * (time.perf_counter() - start)
                log(f"{client} {method} {path} {status} {milliseconds:.0f} ms")
