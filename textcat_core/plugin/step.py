"""A component in use. Every call into a plugin passes here, so that a fault names its owner."""

import contextlib
import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from typing import Any, Self

from textcat_core.contracts.abilities import Abilities
from textcat_core.errors import ModelError, PluginError, TextcatError
from textcat_core.plugin.discovery import describe_error
from textcat_core.plugin.parameters import bind, flattened, parameters_of
from textcat_core.plugin.registry import LOCAL, Entry, registry
from textcat_core.plugin.spec import Spec, write_values


@contextlib.contextmanager
def blame(entry: Entry, action: str) -> Iterator[None]:
    """Turn an unexpected error in the block into a `PluginError` that names the component."""
    try:
        yield
    except (TextcatError, MemoryError, OSError, Warning):
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"The {entry} failed in {action}: {describe_error(error)}") from error


class Step:
    """A component built from checked parameters, with its registry entry and its abilities."""

    def __init__(self, entry: Entry, parameters: Mapping[str, Any]) -> None:
        cls = entry.load()
        self.entry = entry
        self.fitted = False
        with blame(entry, "its constructor"):
            values = bind(cls, parameters, entry.record.name)
            self.parameters = flattened(values)
            self.component = cls(**values)
        self.abilities = Abilities(self.component)

    @classmethod
    def create(cls, kind: str, spec: str) -> Self:
        parsed = Spec.parse(spec)
        return cls(registry.find(kind, parsed.name), parsed.parameters)

    @property
    def spec(self) -> str:
        """The written form with every default spelled out; equal for equal components."""
        return str(Spec.of(registry.shortest_name(self.entry), self.parameters))

    @property
    def brief(self) -> str:
        """The written form without the parameters that are at their defaults."""
        defaults = [(p.name, p.default) for p in parameters_of(self.entry.load()).values()]
        changed = {k: v for k, v in self.parameters.items() if (k, v) not in defaults}
        return str(Spec.of(registry.shortest_name(self.entry), changed))

    def fresh(self) -> Self:
        return type(self)(self.entry, write_values(self.parameters))

    def takes(self, method: str, argument: str) -> bool:
        """Whether the method names that argument."""
        code = getattr(getattr(self.component, method, None), "__code__", None)
        return bool(code and argument in inspect.getargs(code).args)

    def call(self, method: str, *args: Any, **kwargs: Any) -> Any:
        with blame(self.entry, method):
            result = getattr(self.component, method)(*args, **kwargs)
        self.fitted |= method in ("fit", "fit_transform", "set_state")
        return result

    def stream(self, method: str, *args: Any) -> Iterator[Any]:
        """A call whose result is an iterator, which may fail at any item."""
        with blame(self.entry, method):
            yield from getattr(self.component, method)(*args)

    def fault(self, what: str) -> PluginError:
        return PluginError(f"The {self.entry} {what}.")

    def saved(self) -> dict[str, Any]:
        """What a model file holds of this step."""
        record = self.entry.record
        saved: dict[str, object] = {
            "kind": self.entry.kind,
            "name": record.name,
            "plugin": self.entry.plugin,
            "distribution": self.entry.distribution,
            "parameters": self.parameters,
            "libraries": {name: _version(name) for name in record.libraries},
        }
        if self.fitted:
            if not (self.abilities.get_state and self.abilities.set_state):
                raise self.fault("learns, but has no get_state and set_state, so cannot be saved")
            saved["state_version"] = self.abilities.state_version
            saved["state"] = self.call("get_state")
        return saved

    @classmethod
    def restore(cls, saved: Mapping[str, Any], check: Callable[[Self], None] | None = None) -> Self:
        """`check` may refuse the step before its state is read."""
        step = cls(_saved_entry(saved), write_values(saved["parameters"]))
        if check:
            check(step)
        for library, version in saved["libraries"].items():
            if (installed := _version(library)) != version:
                warnings.warn(
                    f"The model was made with {library} {version}, and {installed} is installed: "
                    f"'{saved['name']}' may now treat some texts differently.",
                    stacklevel=2,
                )
        if "state" in saved:
            if saved["state_version"] > step.abilities.state_version:
                raise ModelError(f"It was saved by a newer {step.entry}; upgrade that plugin.")
            step.call("set_state", saved["state"], saved["state_version"])
        return step

    def __reduce__(self) -> tuple[Any, ...]:
        # Between processes a step travels as it does in a model file: by name and state.
        return Step.restore, (self.saved(),)


def _saved_entry(saved: Mapping[str, Any]) -> Entry:
    kind, name, plugin = saved["kind"], saved["name"], saved["plugin"]
    found = registry.matches(kind, f"{plugin}/{name}")
    if not found and plugin == LOCAL:  # a notebook's class may since have become a plugin
        found = registry.matches(kind, name)
    if found:
        return min(found, key=lambda entry: entry.distribution != saved["distribution"])
    if plugin == LOCAL:
        raise PluginError(f"The {kind} '{name}' is missing: name it with registry.register first.")
    raise PluginError(
        f"The {kind} '{name}' is missing: it comes from the plugin {plugin} in the distribution "
        f"{saved['distribution']}, which is not installed here.{registry.faults()}"
    )


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "none"
