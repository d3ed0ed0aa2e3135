"""Components by kind and name. A look-up imports only the thing named."""

import functools
import importlib.util
import inspect
import pkgutil
import re
import threading
from dataclasses import dataclass
from typing import Any

from textcat_core.errors import ConfigError, PluginError, suggest
from textcat_core.plugin.discovery import Plugin, describe_error, discover
from textcat_core.plugin.hooks import API_VERSION, HOOKS, Component
from textcat_core.plugin.parameters import bind
from textcat_core.plugin.spec import Spec

LOCAL = "local"
"""The plugin that holds classes registered at run time."""


@dataclass(frozen=True)
class Entry:
    """A component's record, and where it came from."""

    kind: str
    record: Component
    plugin: str
    distribution: str

    @property
    def full_name(self) -> str:
        return f"{self.plugin}/{self.record.name}"

    def __str__(self) -> str:
        return f"{self.kind} '{self.record.name}' (plugin {self.plugin}, from {self.distribution})"

    def problem(self) -> str | None:
        """Why the component cannot be used, as far as is known without importing it."""
        if self.record.api != API_VERSION:
            return f"is written for plugin API {self.record.api}; this core has API {API_VERSION}"
        if missing := [module for module in self.record.requires if not _importable(module)]:
            command = self.record.install or f"pip install {' '.join(missing)}"
            return f"needs {' and '.join(missing)}; install with: {command}"
        return None

    def load(self) -> Any:
        if problem := self.problem():
            raise PluginError(f"The {self} {problem}")
        if not isinstance(self.record.target, str):
            return self.record.target
        try:
            return pkgutil.resolve_name(self.record.target)
        except (Exception, SystemExit) as error:
            raise PluginError(f"The {self} failed to import: {describe_error(error)}") from error


class Registry:
    """The installed components, by kind and name. `textcat_core.registry` is the one instance."""

    def __init__(self) -> None:
        self._local: dict[tuple[str, str], Component] = {}
        self._plugins: list[Plugin] | None = None
        self._lock = threading.RLock()

    def names(self, kind: str) -> list[str]:
        """The names of every component of one kind."""
        return sorted({entry.record.name for entry in self.entries(kind)})

    def get(self, kind: str, name: str) -> Any:
        """The class behind `name` or `plugin/name`."""
        return self.find(kind, name).load()

    def create(self, kind: str, spec: str) -> Any:
        """A component from its written form, `name:key=value`, with its parameters checked."""
        parsed = Spec.parse(spec)
        cls = self.get(kind, parsed.name)
        return cls(**bind(cls, parsed.parameters, parsed.name))

    def register(self, kind: str, name: str, cls: Any = None) -> Any:
        """Name a class in this process, as a notebook does; without `cls`, a class decorator.

        Registering a name again replaces the earlier class, so that a cell can be run twice.
        """
        if cls is None:
            return functools.partial(self.register, kind, name)
        _check_kind(kind)
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ConfigError(f"'{name}' cannot be a name: use letters, digits and hyphens.")
        summary = (inspect.getdoc(cls) or name).splitlines()[0]
        self._local[kind, name] = Component(name=name, summary=summary, target=cls)
        return cls

    def plugins(self) -> list[Plugin]:
        """Every installed plugin, broken ones included."""
        with self._lock:
            if self._plugins is None:
                self._plugins = []  # a plugin may use the registry while it is imported
                self._plugins = discover()
        local = [(kind, record) for (kind, _), record in self._local.items()]
        return self._plugins + ([Plugin(LOCAL, "this process", components=local)] if local else [])

    def entries(self, kind: str | None = None) -> list[Entry]:
        if kind is not None:
            _check_kind(kind)
        return [
            Entry(its_kind, record, plugin.name, plugin.distribution)
            for plugin in self.plugins()
            for its_kind, record in plugin.components
            if kind in (None, its_kind)
        ]

    def matches(self, kind: str | None, name: str) -> list[Entry]:
        return [
            entry
            for entry in self.entries(kind)
            if name in (entry.record.name, entry.full_name, _longest_name(entry))
        ]

    def find(self, kind: str, name: str) -> Entry:
        found = self.matches(kind, name)
        if len(found) > 1:
            choices = " or ".join(f"{self.shortest_name(e)} (from {e.distribution})" for e in found)
            raise ConfigError(f"Several plugins have a {kind} '{name}'. Write {choices}.")
        if not found:
            names = self.names(kind) + (self.names("preset") if kind == "classifier" else [])
            raise ConfigError(f"Unknown {kind} '{name}'. {suggest(name, names)}{self.faults()}")
        return found[0]

    def default(self, kind: str, role: str = "default") -> str:
        """The name of the one component that has that role, for a user who named none."""
        found = [self.shortest_name(e) for e in self.entries(kind) if role in e.record.roles]
        if len(found) != 1:
            who = f"Both {' and '.join(found)} offer" if found else "No installed plugin offers"
            raise ConfigError(
                f"{who} to be the {role} {kind}, so name one. "
                f"{suggest('', self.names(kind))}{self.faults()}"
            )
        return found[0]

    def shortest_name(self, entry: Entry) -> str:
        """The shortest name that picks this entry and no other."""
        for name in entry.record.name, entry.full_name:
            if len(self.matches(entry.kind, name)) == 1:
                return name
        return _longest_name(entry)

    def faults(self) -> str:
        """A line per broken plugin, for a message about something that was not found."""
        return "".join(
            f"\nThe plugin {plugin.name} (from {plugin.distribution}) is broken: {plugin.error}"
            for plugin in self.plugins()
            if plugin.error
        )


def _longest_name(entry: Entry) -> str:
    """Two distributions may give their entry points one name."""
    return f"{entry.distribution}/{entry.full_name}"


def _check_kind(kind: str) -> None:
    if kind not in HOOKS:
        raise ConfigError(f"Unknown kind of component '{kind}'. {suggest(kind, HOOKS)}")


def _importable(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False


registry = Registry()
