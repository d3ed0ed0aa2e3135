"""The flags for a server's address and access, and running a server with them."""

import contextlib
import functools
import re
import socket
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from textcat_core import ConfigError
from textcat_core.cli import print_text
from textcat_serve.addresses import is_loopback, listen, url_of

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = ["Links", "Listening", "listening_options"]

TOKEN_VARIABLE = "TEXTCAT_TOKEN"
_SECONDS_TO_FINISH = 10

_OPTIONS = [
    click.option(
        "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
    ),
    click.option(
        "--port",
        default=8000,
        type=click.IntRange(0, 65535),
        metavar="N",
        show_default=True,
        help="0 picks a free port.",
    ),
    click.option(
        "--token",
        envvar=TOKEN_VARIABLE,
        help=f"Require this bearer token. {TOKEN_VARIABLE} keeps it out of the process list.",
    ),
    click.option("--no-token", is_flag=True, help="Let in anyone who can reach the server."),
    click.option(
        "--allow-host",
        "names",
        multiple=True,
        metavar="NAME",
        help="A further name that clients reach the server by, as through a proxy; repeatable.",
    ),
]


@dataclass(frozen=True)
class Links:
    """The tokens of a server that is closed by default."""

    own: Callable[[], str]
    """Gives the token of the link that is printed, where the flags give none."""
    holder: Callable[[str], object]
    """Gives the person whose personal link has that token, or None."""


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    token: str | None
    no_token: bool
    names: tuple[str, ...]

    @contextlib.contextmanager
    def bind(self, *, closed: bool = False) -> Iterator[Callable[..., None]]:
        """Bind the port before any slow work, and yield `run(app, what)`, which serves on it.
        A server that is `closed` by default needs no flag, and is run with its `Links` too."""
        self._check_access(closed)
        with listen(self.host, self.port) as listener:
            yield functools.partial(self._run, listener)

    def _check_access(self, closed: bool) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise ConfigError("A token is made of ASCII letters, digits and signs, without spaces.")
        if self.token and self.no_token:
            raise ConfigError(f"Give either a token (--token or {TOKEN_VARIABLE}) or --no-token.")
        if (self.names or not is_loopback(self.host)) and not (
            self.token or self.no_token or closed
        ):
            flag = f"--allow-host '{self.names[0]}'" if self.names else f"--host '{self.host}'"
            raise ConfigError(
                f"{flag} would let other machines read and change all that is served. Set "
                f"{TOKEN_VARIABLE} or --token, or pass --no-token if the network is trusted or a "
                "proxy checks who is asking."
            )

    def _run(
        self,
        listener: socket.socket,
        app: "ASGIApp",
        what: str,
        links: Links | None = None,
        logged: Collection[str] = (),
    ) -> None:
        """With `logged`, which are the application's paths, each request is logged."""
        import uvicorn

        from textcat_serve.guard import Guard
        from textcat_serve.request_log import RequestLog
        from textcat_serve.stalls import Connection

        token, address = self.token, url_of(listener)
        if links and not (token or self.no_token):
            token = links.own()
            address += f"/#token={token}"
        names = [self.host, socket.gethostname()]
        guarded = Guard(app, token, names, self.names, links.holder if links else None)
        config = uvicorn.Config(
            RequestLog(guarded, logged) if logged else guarded,
            http=Connection,
            log_level="warning",
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        print_text(f"Serving {what} at {address} (Ctrl-C stops it)")
        uvicorn.Server(config).run(sockets=[listener])


def listening_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags, and give them to the command as `listening`."""

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        listening = Listening(*(values.pop(field.name) for field in fields(Listening)))
        command(listening=listening, **values)

    for option in reversed(_OPTIONS):
        option(gathered)
    return gathered
