"""Loading the `textcat` entry points, each under a guard so that one fault spoils one plugin."""

from dataclasses import dataclass, field
from importlib import metadata

import pluggy

from textcat_core.errors import suggest
from textcat_core.plugin.hooks import HOOKS, Component


@dataclass
class Plugin:
    name: str
    distribution: str
    version: str = ""
    components: list[tuple[str, Component]] = field(default_factory=list)
    error: str | None = None


def describe_error(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it tried to exit the program (status {error.code})"
    return f"{type(error).__name__}: {error}"


def discover() -> list[Plugin]:
    # A plugin that is both bundled and installed on its own is one plugin: the first found.
    points = {(p.name, p.value): p for p in reversed([*metadata.entry_points(group="textcat")])}
    return [_load(points[key]) for key in sorted(points)]


def _load(point: metadata.EntryPoint) -> Plugin:
    plugin = Plugin(point.name, *((point.dist.name, point.dist.version) if point.dist else ("?",)))
    try:
        plugin.components = _collect(point.load())
    except (Exception, SystemExit) as error:
        plugin.error = describe_error(error)
    return plugin


def _collect(module: object) -> list[tuple[str, Component]]:
    manager = pluggy.PluginManager("textcat")
    manager.register(module)
    hooks = {caller.name for caller in manager.get_hookcallers(module) or ()}
    for name in hooks - set(HOOKS.values()):
        raise ValueError(f"unknown hook '{name}'. {suggest(name, HOOKS.values())}")
    if not hooks:
        raise ValueError("it implements no hook; mark each with @textcat_core.hookimpl")
    found = []
    for kind, hook in HOOKS.items():
        for records in getattr(manager.hook, hook)() if hook in hooks else ():
            for record in [records] if isinstance(records, Component) else records:
                if not isinstance(record, Component):
                    raise TypeError(f"{hook} must return Component records, not {record!r}")
                found.append((kind, record))
    return found
