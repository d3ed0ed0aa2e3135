"""A call as it runs on a worker, with everything that it would have told the user."""

import contextlib
import logging
import pickle
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from textcat_core import PluginError
from textcat_core.messages import is_own_warning


@dataclass(frozen=True)
class Shared:
    """Stands, as an argument of `submit`, for a value that every worker already has."""

    name: str


@dataclass
class Outcome:
    value: bytes = b""
    """The pickled result, or the pickled exception when there is a `trace`."""
    trace: str = ""
    notes: list[str] = field(default_factory=list)
    warnings: list[tuple[str, type[Warning]]] = field(default_factory=list)


def run(call: bytes, parcels: Mapping[str, Any]) -> bytes:
    outcome = Outcome()
    with _listener.recording(outcome):
        try:
            function, args, kwargs = _load(call)
            args = [_resolve(value, parcels) for value in args]
            kwargs = {key: _resolve(value, parcels) for key, value in kwargs.items()}
            outcome.value = cloudpickle.dumps(function(*args, **kwargs))
        except Exception as error:
            outcome.value, outcome.trace = _dump_error(error), traceback.format_exc()
    return pickle.dumps(outcome)


def _load(payload: bytes) -> Any:
    try:
        return pickle.loads(payload)
    except (ImportError, AttributeError) as error:
        raise PluginError(f"The work needs code that is not installed here: {error}.") from error


_unpacking = threading.Lock()


def _resolve(value: Any, parcels: Mapping[str, Any]) -> Any:
    if not isinstance(value, Shared):
        return value
    parcel = parcels[value.name]
    with _unpacking:
        if not hasattr(parcel, "value"):
            parcel.value = _load(parcel.content)
            del parcel.content
    return parcel.value


def _dump_error(error: Exception) -> bytes:
    try:
        payload = cloudpickle.dumps(error)
        pickle.loads(payload)  # an exception with a constructor of its own often cannot be read
    except Exception:
        return pickle.dumps(PluginError(f"{type(error).__name__}: {error}"))
    return payload


class _Listener(logging.Handler):
    """Gives each thread's warnings and notes to the call that it is running.

    Both are process-wide, and `catch_warnings` cannot overlap with itself, so the first call
    to start installs the hooks and the last to end removes them.
    """

    def __init__(self) -> None:
        super().__init__()
        self._outcomes: dict[int, Outcome] = {}
        self._hooks = contextlib.ExitStack()
        self._changing = threading.Lock()

    @contextlib.contextmanager
    def recording(self, outcome: Outcome) -> Iterator[None]:
        with self._changing:
            if not self._outcomes:
                self._install()
            self._outcomes[threading.get_ident()] = outcome
        try:
            yield
        finally:
            with self._changing:
                del self._outcomes[threading.get_ident()]
                if not self._outcomes:
                    self._hooks.close()

    def _install(self) -> None:
        logger = logging.getLogger("textcat")
        self._hooks.callback(logger.setLevel, logger.level)
        self._hooks.callback(logger.removeHandler, self)
        logger.setLevel(logging.INFO)
        logger.addHandler(self)
        self._hooks.enter_context(warnings.catch_warnings())
        warnings.simplefilter("always", append=True)  # the next client has not seen them yet
        self._show_elsewhere = warnings.showwarning
        warnings.showwarning = self._show  # type: ignore[assignment]

    def _show(self, message: Warning | str, category: type[Warning], *where: Any) -> None:
        outcome = self._outcomes.get(threading.get_ident())
        if outcome is None or not is_own_warning():
            self._show_elsewhere(message, category, *where)
            return
        # The client need not have the library that defines the category.
        built_in = next(base for base in category.__mro__ if base.__module__ == "builtins")
        if (warning := (str(message), built_in)) not in outcome.warnings:
            outcome.warnings.append(warning)

    def emit(self, record: logging.LogRecord) -> None:
        if outcome := self._outcomes.get(threading.get_ident()):
            outcome.notes.append(record.getMessage())


_listener = _Listener()
