"""Time-outs for a client that stops in the middle of a request."""

import asyncio
import math
import os

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive
from uvicorn.protocols.http.h11_impl import H11Protocol

from textcat_core import ConfigError

STALL_VARIABLE = "TEXTCAT_STALL_SECONDS"
_SECONDS = 30
_SLOWEST_BYTES_A_SECOND = 1000


def stall_seconds() -> float:
    """How many seconds a client may keep the server waiting."""
    given = os.environ.get(STALL_VARIABLE) or _SECONDS
    try:
        if 0 < (seconds := float(given)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise ConfigError(f"{STALL_VARIABLE} must be a number above 0, not '{given}'.")


def timing_out(receive: Receive, seconds: float) -> Receive:
    """`receive`, which raises a 408 when the body stalls.

    The body may pause for `seconds`, and must arrive at 1 kB a second on average.
    """
    left: float | None = seconds

    async def timed() -> Message:
        nonlocal left
        if left is None:  # the body is whole, and all that can follow is the disconnection
            return await receive()
        loop = asyncio.get_running_loop()
        deadline = loop.time() + left
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            cause = "The request stalled before all of it had arrived. Send it again."
            raise HTTPException(408, cause, {"Connection": "close"}) from None
        earned = len(message.get("body", b"")) / _SLOWEST_BYTES_A_SECOND
        left = min(seconds, deadline - loop.time() + earned) if message.get("more_body") else None
        return message

    return timed


class Connection(H11Protocol):
    """Closed when it goes too long without a request to answer.

    uvicorn's own timer starts only after a reply, and the next byte stops it for good. That lets
    through a stall in the headers, and one in the body of a request that was already refused.
    """

    _waiting: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait()

    def on_response_complete(self) -> None:
        self._wait()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def _wait(self) -> None:
        self._stop_waiting()
        self._waiting = self.loop.call_later(stall_seconds(), self._close_unless_answering)

    def _stop_waiting(self) -> None:
        if self._waiting:
            self._waiting.cancel()

    def _close_unless_answering(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
