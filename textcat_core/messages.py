"""Telling the warnings of textcat and its plugins from those of the libraries that they use."""

import linecache
import sys
from importlib import metadata

from textcat_core.plugin.registry import registry

__all__ = ["is_own_warning"]


def is_own_warning() -> bool:
    """From a `warnings.showwarning` hook: whether textcat or a plugin called `warnings.warn`.

    The file that a warning names does not tell, since `stacklevel` makes that the caller's.
    """
    frame = sys._getframe(2)  # what called the hook
    while frame.f_back and frame.f_globals.get("__name__") in ("warnings", "_py_warnings"):
        frame = frame.f_back
    # Compiled code has no frame, so its warnings seem to come from the line that called it.
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    if line and "warn(" not in line:
        return False
    package = _package(frame.f_globals.get("__name__", ""))
    return package == "textcat_core" or package in _plugin_packages()


def _plugin_packages() -> set[str]:
    targets = [entry.record.target for entry in registry.entries()]
    targets += [point.value for point in metadata.entry_points(group="textcat")]
    return {_package(t if isinstance(t, str) else t.__module__) for t in targets}


def _package(name: str) -> str:
    return name.partition(":")[0].partition(".")[0]
