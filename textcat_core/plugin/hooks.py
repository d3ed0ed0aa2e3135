"""The hooks. They only register light records; no computation goes through pluggy."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pluggy

API_VERSION = 1

hookimpl = pluggy.HookimplMarker("textcat")
hookspec = pluggy.HookspecMarker("textcat")


@dataclass(frozen=True, kw_only=True)
class Component:
    """What a hook says of one component, without importing it."""

    name: str
    summary: str
    target: str | Any
    """`"module:Class"`, imported on first use, or the class itself."""
    api: int = 1
    """The plugin API version that the component was written for."""
    requires: tuple[str, ...] = ()
    """Top-level modules that must be importable."""
    install: str = ""
    """The command that installs them, when it is not `pip install` and their names."""
    libraries: tuple[str, ...] = ()
    """Distributions that shape the output; a model warns when their versions have changed."""
    tags: tuple[str, ...] = ()
    """Metrics: the groups they are in (`all`, `default`). Writers: the results they write."""
    suffixes: tuple[str, ...] = ()
    """Readers and writers: file endings, with the dot; `*` is the reader of last resort."""


class Hooks:
    @hookspec
    def textcat_preprocessors(self) -> Iterable[Component] | None:
        """Steps from texts to texts."""

    @hookspec
    def textcat_representations(self) -> Iterable[Component] | None:
        """Steps from texts to features."""

    @hookspec
    def textcat_classifiers(self) -> Iterable[Component] | None:
        """Steps from features to label scores."""

    @hookspec
    def textcat_combiners(self) -> Iterable[Component] | None:
        """Steps from several members' scores to one."""

    @hookspec
    def textcat_metrics(self) -> Iterable[Component] | None:
        """Measures of a prediction against the truth."""

    @hookspec
    def textcat_decisions(self) -> Iterable[Component] | None:
        """Provisional. Rules from scores to label sets."""

    @hookspec
    def textcat_confidences(self) -> Iterable[Component] | None:
        """Provisional. Estimates of the chance that a prediction is right."""

    @hookspec
    def textcat_analyses(self) -> Iterable[Component] | None:
        """Provisional. Further findings about an evaluation, for its JSON and its report."""

    @hookspec
    def textcat_readers(self) -> Iterable[Component] | None:
        """Provisional. Input formats, chosen by name or suffix."""

    @hookspec
    def textcat_writers(self) -> Iterable[Component] | None:
        """Provisional. Output formats, chosen by result type and suffix."""

    @hookspec
    def textcat_datasets(self) -> Iterable[Component] | None:
        """Provisional. Corpora known by name."""

    @hookspec
    def textcat_presets(self) -> Iterable[Component] | None:
        """Provisional. Functions from a corpus's statistics to a config."""

    @hookspec
    def textcat_executors(self) -> Iterable[Component] | None:
        """Provisional. Places to run work other than this process."""

    @hookspec
    def textcat_commands(self) -> Iterable[Component] | None:
        """Provisional. click commands."""


HOOKS = {
    "preprocessor": "textcat_preprocessors",
    "representation": "textcat_representations",
    "classifier": "textcat_classifiers",
    "combiner": "textcat_combiners",
    "metric": "textcat_metrics",
    "decision": "textcat_decisions",
    "confidence": "textcat_confidences",
    "analysis": "textcat_analyses",
    "reader": "textcat_readers",
    "writer": "textcat_writers",
    "dataset": "textcat_datasets",
    "preset": "textcat_presets",
    "executor": "textcat_executors",
    "command": "textcat_commands",
}
"""The hook of each kind of component."""
