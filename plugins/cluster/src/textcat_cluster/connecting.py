"""The `dask` executor component: from an address to a connection."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import dask
import distributed
from dask.utils import parse_timedelta

from textcat_cluster.executor import ClusterExecutor
from textcat_core import ConfigError


@dataclass(kw_only=True)
class Dask:
    """A Dask cluster, given by its scheduler's address."""

    def connect(self, address: str) -> ClusterExecutor:
        place, _, port = address.rpartition(":")
        if not (place.rpartition("/")[2] and port.isdecimal() and 0 < int(port) < 65536):
            raise ConfigError(f"'{address}' is no scheduler's address; write tcp://HOST:PORT.")
        patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        try:
            client = _connecting(address, patience).result(patience)
        except OSError as error:
            raise ConfigError(
                f"No Dask scheduler answered at {address} in {patience:g} s. Start one with "
                "`dask scheduler`, or leave out --scheduler to work in this process."
            ) from error
        except Exception as error:
            raise ConfigError(
                f"Cannot use {address} as a Dask scheduler ({type(error).__name__}: {error}). "
                "Give the address that `dask scheduler` prints after 'Scheduler at'."
            ) from error
        return ClusterExecutor(client, address, patience)


class _Client(distributed.Client):
    def start(self, **options: Any) -> None:
        try:
            super().start(**options)
        except Exception:
            self.close()  # left half-started, it would stall the program's exit
            raise


def _connecting(address: str, patience: float) -> Future[Any]:
    """In a thread, since Dask's own timeout misses a port that accepts and then says nothing."""
    client: Future[Any] = Future()

    def connect() -> None:
        try:
            client.set_result(_Client(address, timeout=patience, set_as_default=False))
        except Exception as error:
            client.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    return client
