"""The hooks. They only register light records; no computation goes through pluggy."""

from collections.abc import Callable
from dataclasses import dataclass

import pluggy

API_VERSION = 1

hookimpl = pluggy.HookimplMarker("textcat")


@dataclass(frozen=True, kw_only=True)
class Component:
    """What a hook says of one component, without importing it."""

    name: str
    """What users write."""
    summary: str
    """One line for `textcat plugins`."""
    target: str | Callable[..., object]
    """`"module:Class"`, imported on first use, or the class itself."""
    api: int = 1
    """The plugin API version that the component was written for: a number, not `API_VERSION`."""
    requires: tuple[str, ...] = ()
    """Top-level modules that must be importable."""
    install: str = ""
    """The command that installs them, when it is not `pip install` and their names."""
    libraries: tuple[str, ...] = ()
    """Distributions that shape the output; a model warns when their versions have changed."""
    tags: tuple[str, ...] = ()
    """Metrics: the groups they are in (`all`, `default` or your own). Writers: their results."""
    suffixes: tuple[str, ...] = ()
    """Readers and writers: file endings, with the dot; `*` is the reader of last resort."""
    roles: tuple[str, ...] = ()
    """What the core may choose it for. If two components have a role, users must name one.

    - `default`: a preset, representation, combiner, rescorer, decision, rulebook or reconciler,
      for a user who names none.
    - `one-label`: the decision of `--single`.
    - `uncoded`: the classifier and the combiner of `--uncoded`.
    """


HOOKS = {
    "preprocessor": "textcat_preprocessors",  # texts to texts
    "representation": "textcat_representations",  # texts to features
    "classifier": "textcat_classifiers",  # features to scores
    "combiner": "textcat_combiners",  # several members' scores to one
    "metric": "textcat_metrics",  # a prediction and the truth to a number
    "rescorer": "textcat_rescorers",  # scores and the documents' fields to better scores
    "decision": "textcat_decisions",  # scores to label sets
    "confidence": "textcat_confidences",  # the chance that a prediction is right
    "rulebook": "textcat_rulebooks",  # an index and rules, which overrule the model
    "analysis": "textcat_analyses",  # further findings about an evaluation
    "reader": "textcat_readers",  # input formats, chosen by name or suffix
    "writer": "textcat_writers",  # output formats, chosen by result and suffix
    "reconciler": "textcat_reconcilers",  # which labels, and which documents, are the same
    "dataset": "textcat_datasets",  # corpora known by name
    "preset": "textcat_presets",  # a corpus's statistics to a config
    "executor": "textcat_executors",  # places to run work other than this process
    "command": "textcat_commands",  # click commands
}
"""The hook of each kind of component. It takes no argument and returns `Component` records."""
