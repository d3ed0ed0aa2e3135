"""Access control: the token, the Host and Origin checks, and the security headers."""

import secrets
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textcat_serve.addresses import as_ip
from textcat_serve.messages import Reply, error_reply
from textcat_serve.stalls import stall_seconds, timing_out

PRIVATE = "/v1/"
"""What needs the token. The page's own files, /health and the OpenAPI hold no data."""

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """`holder` gives the person who has some other token, or None. The application finds them in
    the scope's `user`, and in its `auth` whether a token was asked for."""

    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        names: Iterable[str],
        proxies: Iterable[str] = (),
        holder: Callable[[str], object] | None = None,
    ) -> None:
        self._app, self._token, self._holder, self._seconds = app, token, holder, stall_seconds()
        self._proxies = {_hostname(name) for name in proxies} - {""}
        self._names = {"localhost", *map(_hostname, names), *self._proxies} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *_HEADERS]}
            await send(message)

        refusal = await self._refusal(scope)
        await (refusal or self._app)(scope, timing_out(receive, self._seconds), send_with_headers)

    async def _refusal(self, scope: Scope) -> Reply | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _hostname(host)
        # DNS rebinding needs a name of the attacker's own, and cannot supply a token.
        if not (self._token or name in self._names or as_ip(name)):
            return error_reply(
                403, f"Unknown host '{name[:100]}'. If it is yours, serve with --allow-host."
            )
        if origin is not None and not self._is_own(origin, host):
            return error_reply(403, "Requests from another site's page are refused.")
        if scope["path"].startswith(PRIVATE) and not await self._admit(scope, headers):
            message = "Send the server's token in the header Authorization: Bearer TOKEN."
            return error_reply(401, message, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_own(self, origin: str, host: str) -> bool:
        place = origin.partition("://")[2].lower()
        return bool(place) and (place == host.lower() or _hostname(place) in self._proxies)

    async def _admit(self, scope: Scope, headers: Headers) -> bool:
        scope.update(auth=bool(self._token), user=None)
        if not self._token:
            return True
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return False
        if secrets.compare_digest(given.strip().encode(), self._token.encode()):
            return True
        if self._holder:
            scope["user"] = await run_in_threadpool(self._holder, given.strip())
        return scope["user"] is not None


def _hostname(place: str) -> str:
    """The name in `name:port`, in lower case; empty when it is malformed."""
    try:
        return "" if "@" in place else urlsplit(f"//{place}").hostname or ""
    except ValueError:
        return ""
