"""A `concurrent.futures.Executor` on a Dask cluster.

A call travels as one string of bytes under a random key. Dask therefore neither hashes the
arguments nor looks inside them, and a fault in reading them is ours to explain.
"""

import contextlib
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from importlib import metadata
from typing import Any, Literal

import cloudpickle
import dask
import distributed

from textcat_cluster import portable
from textcat_cluster.worker import Outcome, Shared
from textcat_core import ConfigError, PluginError, TextcatError, note

_PREFIX = "textcat"
_SECONDS_BETWEEN_CHECKS = 0.5
_CALLS_PER_THREAD = 3
"""Enough to keep a worker busy; the scheduler holds the data of every call that is under way."""
_ATTEMPTS_TO_SHARE = 3


class ClusterExecutor(Executor):
    def __init__(self, client: Any, address: str, patience: float) -> None:
        """`patience` is how many seconds the cluster may be without a worker."""
        self._client, self._address, self._patience = client, address, patience
        self._enter = portable.make_entry(metadata.version("textcat-core"))
        self._pending: set[Future[Any]] = set()
        self._parcels: list[str] = []
        self._threads = 0
        self._failure: Exception | None = None
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._closing = contextlib.ExitStack()
        self._closing.callback(client.close)
        # Dask would advise scattering the data, which then dies with the worker that holds it.
        quiet = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
        self._closing.enter_context(dask.config.set(quiet))
        try:
            self._drop(client.run_on_scheduler(portable.make_orphan_finder(_PREFIX)))
            self._await_workers()
        except BaseException:
            self.shutdown(wait=False)
            raise
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Blocks while the cluster has all the work that it can use."""
        future: Future[Any] = Future()
        with self._changed:
            self._changed.wait_for(lambda: self._failure or self._has_room())
            if self._failure:
                raise self._failure
            self._pending.add(future)
        future.set_running_or_notify_cancel()
        try:
            call = cloudpickle.dumps((fn, args, kwargs))
        except BaseException as error:
            self._settle(future, error=error)
            raise
        key = f"{getattr(fn, '__name__', _PREFIX).strip('_<>')}-{uuid.uuid4().hex}"
        threading.Thread(target=self._carry_out, args=(future, key, call), daemon=True).start()
        return future

    def share(self, value: Any) -> Shared:
        """Send `value` to each worker once; the result stands for it as an argument of `submit`."""
        name = f"{_PREFIX}/{self._client.id}/{uuid.uuid4().hex}"
        parcel = portable.make_parcel(cloudpickle.dumps(value))
        self._parcels.append(name)
        for _ in range(_ATTEMPTS_TO_SHARE):
            with contextlib.suppress(OSError):  # a worker died just then
                self._client.register_plugin(parcel, name=name)
                return Shared(name)
        raise TextcatError(f"Could not send the model to the Dask workers of {self._address}.")

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Disconnect. Unless told to wait, unfinished calls are given up; the cluster stays."""
        try:
            with self._changed:
                if wait and not cancel_futures:
                    self._changed.wait_for(lambda: not self._pending)
        finally:
            self._closed.set()
            self._fail(RuntimeError("The executor has been shut down."))
            with self._closing:
                self._drop(self._parcels)

    def __exit__(self, kind: object, *_: object) -> Literal[False]:
        self.shutdown(wait=kind is None)
        return False

    def _has_room(self) -> bool:
        return len(self._pending) < _CALLS_PER_THREAD * max(1, self._threads)

    def _carry_out(self, future: Future[Any], key: str, call: bytes) -> None:
        try:
            answer = self._client.submit(self._enter, call, key=key, pure=False).result()
        except distributed.KilledWorker as error:
            message = (
                f"{error.allowed_failures + 1} Dask workers died on the same piece of work, last "
                f"{error.last_worker.address}. They may be short of memory; see their logs."
            )
            self._settle(future, error=TextcatError(message))
        except (Exception, CancelledError) as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                self._fail(self._lost())  # later calls would wait for Dask to reconnect
            self._settle(future, error=error)
        else:
            try:
                self._settle(future, value=_unpack(*answer))
            except Exception as error:
                self._settle(future, error=error)

    def _settle(
        self, future: Future[Any], *, value: Any = None, error: BaseException | None = None
    ) -> None:
        with contextlib.suppress(InvalidStateError):  # it was given up meanwhile
            future.set_result(value) if error is None else future.set_exception(error)
        with self._changed:
            self._pending.discard(future)
            self._changed.notify_all()

    def _fail(self, error: Exception) -> None:
        with self._changed:
            self._failure = self._failure or error
            pending = list(self._pending)
            self._changed.notify_all()
        for future in pending:
            self._settle(future, error=error)

    def _watch(self) -> None:
        """Dask would wait for ever for a worker to come back."""
        try:
            while not self._closed.wait(_SECONDS_BETWEEN_CHECKS):
                if self._pending:
                    self._await_workers()
        except TextcatError as error:
            self._fail(error)

    def _await_workers(self) -> None:
        if self._count_threads():
            return
        note(f"Waiting up to {self._patience:g} s for a Dask worker to join {self._address}.")
        deadline = time.monotonic() + self._patience
        while not (self._closed.wait(_SECONDS_BETWEEN_CHECKS) or self._count_threads()):
            if time.monotonic() > deadline:
                raise ConfigError(
                    f"The Dask scheduler at {self._address} has no workers. "
                    f"Start one with: dask worker {self._address}"
                )

    def _count_threads(self) -> int:
        if self._client.status != "running":
            raise self._lost()
        try:
            threads = sum(self._client.nthreads().values())
        except (Exception, CancelledError) as error:
            raise self._lost() from error
        with self._changed:
            if threads != self._threads:
                self._threads = threads
                self._changed.notify_all()
        return threads

    def _drop(self, parcels: list[str]) -> None:
        while parcels and self._client.status == "running":
            with contextlib.suppress(Exception):  # the next client will drop what is left
                self._client.unregister_worker_plugin(parcels.pop())

    def _lost(self) -> TextcatError:
        return TextcatError(f"Lost the connection to the Dask scheduler at {self._address}.")


def _unpack(worker: str, answer: bytes | str) -> Any:
    """Tell the user what the call would have told them here, and return or raise as it did."""
    if isinstance(answer, str):
        raise PluginError(f"The Dask worker {worker} cannot be used: {answer}.")
    outcome: Outcome = pickle.loads(answer)
    for message in outcome.notes:
        note(message)
    for message, category in outcome.warnings:
        warnings.warn(message, category, stacklevel=1)
    value = pickle.loads(outcome.value)
    if not outcome.trace:
        return value
    if isinstance(value, PluginError | MemoryError):  # these may be this one worker's faults
        value = (PluginError if isinstance(value, PluginError) else MemoryError)(
            f"On the Dask worker {worker}: {value}"
        )
    value.add_note(f"On the Dask worker {worker}:\n{outcome.trace}")
    raise value
