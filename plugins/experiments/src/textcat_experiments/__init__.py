"""Comparison, tuning and error analysis for textcat. The public names load on first use."""

from typing import TYPE_CHECKING

import lazy_loader

from textcat_core import Component, hookimpl

if TYPE_CHECKING:
    from textcat_experiments.comparison import Comparison, compare
    from textcat_experiments.tuning import Tuning, tune

__all__ = ["Comparison", "Tuning", "compare", "tune"]
_MODULES = {"comparison": ["Comparison", "compare"], "tuning": ["Tuning", "tune"]}
# Without its `__dir__`, which would hide the hooks from pluggy.
__getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs=_MODULES)


@hookimpl
def textcat_commands() -> list[Component]:
    commands = {
        "compare": "Compare methods on the same folds, with significance tests.",
        "tune": "Search a grid of parameters on the training data.",
    }
    return [
        Component(name=name, summary=summary, target=f"textcat_experiments.commands:{name}")
        for name, summary in commands.items()
    ]


@hookimpl
def textcat_writers() -> list[Component]:
    both = ("comparison", "tuning")
    writers = [
        ("results-json", "Json", ".json", both, "A comparison or a tuning as JSON"),
        ("results-csv", "Csv", ".csv", both, "The figures of a comparison or a tuning as CSV"),
        ("markdown", "Markdown", ".md", ("comparison",), "A comparison's tables in Markdown"),
        ("latex", "Latex", ".tex", ("comparison",), "A comparison's tables in LaTeX"),
        ("toml", "Toml", ".toml", ("tuning",), "The best config of a tuning"),
    ]
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_experiments.writers:{kind}Writer",
            suffixes=(suffix,),
            tags=tags,
        )
        for name, kind, suffix, tags, summary in writers
    ]


@hookimpl
def textcat_analyses() -> list[Component]:
    analyses = [
        ("member-errors", "MemberErrors", "Which errors an ensemble's members share, per label"),
        ("f1-by-label-count", "F1ByLabelCount", "F1 by the number of true labels, and its bound"),
        ("by-frequency", "ByFrequency", "Figures for frequent, rare and unseen labels"),
        ("histograms", "Histograms", "Documents by their numbers of labels and of words"),
    ]
    return [
        Component(name=name, summary=summary, target=f"textcat_experiments.analyses:{target}")
        for name, target, summary in analyses
    ]
