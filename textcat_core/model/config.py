"""A resolved config: every step named, every default spelled out."""

import contextlib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w

from textcat_core.data.label_file import LabelFile
from textcat_core.errors import ConfigError
from textcat_core.files import FilePath
from textcat_core.plugin.parameters import param, parameters_of
from textcat_core.plugin.registry import registry
from textcat_core.plugin.step import Step

_PATHS = ("labels", "index", "rules", "dev")

FeatureKey = tuple[tuple[str, ...], str | None, bool, bool, bool, bool]


@dataclass(frozen=True, kw_only=True)
class Member:
    """One classifier of a pipeline, with the steps before it, each in its written form."""

    pre: tuple[str, ...] = ()
    rep: str | None = None
    """None when the corpus brings ready features."""
    clf: str
    titles: bool = False
    notes: bool = False
    """Whether the passages of the table's notes count as the titles do."""
    parents: bool = False
    """Whether each title is followed by those of its ancestors, a line each."""
    documents: bool = True
    """False leaves only the titles to fit on, whose few terms are quick to find in a long text."""

    @property
    def feature_key(self) -> FeatureKey:
        """Members with the same key share one fitted representation."""
        return self.pre, self.rep, self.titles, self.notes, self.parents, self.documents

    def to_dict(self) -> dict[str, Any]:
        """`notes`, `parents` and `documents` are listed only where they are not the default."""
        rare = {"parents": self.parents or None, "documents": None if self.documents else False}
        rare |= {"notes": self.notes or None}
        return _present(vars(self) | {"pre": list(self.pre)} | rare)


@dataclass(frozen=True, kw_only=True)
class Config:
    """Every step and setting of a pipeline, with the keys of a config file.

    `Pipeline.resolve` gives one, models and results record it, and `Pipeline(config=)` takes it.
    """

    members: tuple[Member, ...]
    combiner: str | None = None
    rescorer: str | None = None
    """The step that brings in the documents' fields, if they have any; or `none`."""
    decision: str
    single: bool = False
    unlabelled: Literal["negative", "skip"] | None = None
    labels: str | None = None
    labels_columns: tuple[str, ...] | None = None
    """How `labels` is read, as `ROLE=COLUMN`; and so the next two."""
    labels_sheet: str | None = None
    labels_header_rows: int | None = param(None, "rows above the first label", min=0)
    index: str | None = None
    rules: str | None = None
    top_labels: int | None = param(None, "keep only the most frequent labels", min=1)
    dev: int | float | str | None = param(None, "held-out count, share or file", above=0)
    inner_folds: int | None = param(None, "folds for held-out scores", min=2)
    refit: bool = True
    accept: float | None = param(None, "wanted accuracy of accepted documents", above=0, below=1)
    accept_on: Literal["set", "top"] = "set"
    shortlist: int | None = param(None, "scores kept per document; 0 keeps all", min=0, max=10_000)
    seed: int = param(0, "seed of every random choice", min=0, below=2**32)
    uncoded_texts: int | None = param(None, "uncoded texts that it learned from", min=1)
    """Only training sets it. The first member then reads them, and the combiner adds that one."""
    recipe: str | None = None
    """Which recipe a preset chose, and why. It changes nothing."""

    @property
    def label_file(self) -> LabelFile | None:
        """The label table's file, for `read_label_table`."""
        return LabelFile.of(vars(self))

    @property
    def rescores(self) -> bool:
        return self.rescorer not in (None, "none")

    @property
    def gives_one_label(self) -> bool:
        """Whether the decision is that of `single`, whether that or a preset chose it."""
        with contextlib.suppress(ConfigError):  # no plugin may offer one
            return self.single or self.decision == one_label_decision()
        return False

    @property
    def knows_parts_of_words(self) -> bool:
        """Whether part of a word is enough for a label. A title has one form of each word."""
        return self.single or (self.gives_one_label and any(m.titles for m in self.members))

    def describe(self) -> list[tuple[str, list[str]]]:
        """Each member's steps, the combiner and the decision, with default parameters left out."""
        lines = []
        for number, member in enumerate(self.members, 1):
            steps = [("preprocessor", spec) for spec in member.pre]
            steps += [("representation", member.rep)] if member.rep else []
            name = f"Member {number}" if len(self.members) > 1 else "Pipeline"
            lines.append((name, [*steps, ("classifier", member.clf)]))
        if self.combiner:
            lines.append(("Combiner", [("combiner", self.combiner)]))
        if self.rescores:
            lines.append(("Rescorer", [("rescorer", str(self.rescorer))]))
        lines.append(("Decision", [("decision", self.decision)]))
        return [(name, [Step.create(*step).brief for step in steps]) for name, steps in lines]

    def to_dict(self) -> dict[str, Any]:
        """JSON values in the shape of a config file."""
        members = [member.to_dict() for member in self.members]
        columns = list(self.labels_columns or ()) or None
        return _present(vars(self) | {"members": members, "labels_columns": columns})

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        members = tuple(Member(**m | {"pre": tuple(m["pre"])}) for m in values["members"])
        columns = tuple(values.get("labels_columns") or ()) or None
        return cls(**{**values, "members": members, "labels_columns": columns})

    def to_toml(self, folder: FilePath = ".") -> str:
        """The text of a config file kept in `folder`, to which its paths are relative."""
        values = self.to_dict()
        for key in _PATHS:
            if isinstance(values.get(key), str) and not os.path.isabs(values[key]):
                values[key] = os.path.relpath(values[key], folder)
        members = values.pop("members")
        return "\n".join(
            [tomli_w.dumps(values), *(f"[[members]]\n{tomli_w.dumps(m)}" for m in members)]
        )


def one_label_decision() -> str:
    return Step.create("decision", registry.default("decision", "one-label")).spec


def without_uncoded(values: Mapping[str, Any]) -> dict[str, Any]:
    """A config's values as they were before training added the member of the uncoded texts."""
    rest = dict(values)
    if rest.pop("uncoded_texts", None) is None:
        return rest
    mix = Step.create("combiner", rest.pop("combiner", "")).parameters
    if "others" not in mix or len(rest.get("members", ())) < 2:
        raise ConfigError("uncoded_texts is set by training with --uncoded: leave it out.")
    return _present(rest | {"members": rest["members"][1:], "combiner": mix["others"]})


def checked_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Every plain value of a config, typed: those given over the defaults."""
    return {
        name: parameter.convert(values[name], "the pipeline")
        if name in values
        else parameter.default
        for name, parameter in parameters_of(Config).items()
        if name not in ("members", "combiner", "decision")
    }


def read_toml(path: FilePath) -> dict[str, Any]:
    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from error
    for key in _PATHS:
        if isinstance(values.get(key), str):
            values[key] = os.path.normpath(Path(path).parent / values[key])
    return values


def _present(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
