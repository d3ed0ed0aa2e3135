"""The public names, components and flags of the textcat that is installed, as JSON values."""

import dataclasses
import importlib
import inspect
import re
import typing

import click

import textcat_core as core
from tests.released.driving import command_group

CORE_MODULES = ["", ".cli", ".compute", ".estimator", ".testing"]
REQUIRED, COMPUTED = "<required>", "<computed>"

_LEFT_OUT = re.compile(
    r"\w+\.set_\w+_request"  # scikit-learn adds these
    r"|outcome\.of"  # takes a record that no public name gives
)


def exports():
    """Everything in an `__all__`, by its dotted name."""
    packages = {ours.record.target.partition(":")[0].partition(".")[0] for ours in our_entries()}
    names = [f"textcat_core{name}" for name in CORE_MODULES] + sorted(packages)
    modules = map(importlib.import_module, names)
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


def our_entries():
    return [entry for entry in core.registry.entries() if entry.distribution == "textcat-core"]


def instances():
    """An object of each exported class that has fields, and of each class handed to users."""
    from textcat_core.estimator import TextcatClassifier
    from textcat_experiments import compare, tune

    corpus = core.read_corpus("demo").take(range(60))
    cheap = {"folds": 2, "metrics": "micro-f1", "decision": "top:k=1"}
    comparison = compare(corpus, ["knn", "knn:k=3"], **cheap)
    tuning = tune(corpus, {"clf.k": [3, 5]}, clf="knn", **cheap)
    evaluation = comparison.methods["knn"]
    prediction, experiment = evaluation.outcome.prediction, _experiment()
    entry = core.registry.find("classifier", "knn")
    exported = [
        *(corpus, corpus.table, comparison, tuning, evaluation, evaluation.config, prediction),
        *(experiment, experiment.running, experiment.output("predictions", "never-written.csv")),
        *(entry.record, core.Context(), core.ReadOptions(), core.Spec.parse("knn:k=3")),
        core.Explanation(prediction.sets, [[0]] * len(corpus)),
        core.MemberScores([prediction.scores], prediction.lengths),
        core.PredictedBatches([], corpus.table),
        core.Pipeline("knn").fit(corpus),
        TextcatClassifier("knn").fit(corpus.texts, corpus.labels),
    ]
    handed = {
        "registry": core.registry,
        "entry": entry,
        "plugin": core.registry.plugins()[0],
        "outcome": evaluation.outcome,
        "member": evaluation.config.members[0],
        "split": core.Context().split(evaluation.outcome.truth),
        "pair test": comparison.tests[0],
        "standing": comparison.order[0],
        "point": tuning.best,
    }
    return {type(each): each for each in exported}, handed


def _experiment():
    from textcat_core.cli import experiment_options

    @click.command()
    @experiment_options
    def command(experiment):
        _ = experiment.running.progress  # on a terminal, its first use needs the running command
        return experiment

    return command.main([], standalone_mode=False)


def names():
    samples, handed = instances()
    found = {name: _export(thing, samples) for name, thing in exports().items()}
    return found | {name: {"members": _members(name, type(v), v)} for name, v in handed.items()}


def _export(thing, samples):
    if isinstance(thing, int | tuple):
        return {"value": thing}
    if not isinstance(thing, type):
        return {"parameters": parameters(thing)} if inspect.isfunction(thing) else {}
    if issubclass(thing, Exception):
        return {"bases": [base.__name__ for base in thing.__mro__[1:-2]]}
    members = {"members": _members(thing.__name__, thing, samples.get(thing))}
    if typing.Protocol in thing.__bases__:
        return members
    return {"parameters": parameters(thing), "record": dataclasses.is_dataclass(thing)} | members


def _members(owner, cls, sample):
    """A method's parameters, or None for what is only read."""
    found = set(getattr(sample, "__dict__", ()))
    for base in cls.__mro__:
        if base.__module__.startswith("textcat"):
            found |= {*vars(base), *inspect.get_annotations(base)}
    public = (n for n in found if n[0] != "_" or n in ("__call__", "__len__", "__or__"))
    kept = sorted(name for name in public if not _LEFT_OUT.fullmatch(f"{owner}.{name}"))
    return {name: method_parameters(cls, sample, name) for name in kept}


def method_parameters(cls, sample, name):
    if sample is not None:
        member = getattr(sample, name)
        return parameters(member) if inspect.ismethod(member) or _is_static(cls, name) else None
    member = getattr(cls, name, None)
    return parameters(member)[1:] if inspect.isfunction(member) else None


def _is_static(cls, name):
    return isinstance(inspect.getattr_static(cls, name, None), staticmethod)


def parameters(function):
    """[name, kind, default] for each."""
    declared = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name.lower(), _default(each.default)] for each in declared]


def _default(value):
    if value is inspect.Parameter.empty:
        return REQUIRED
    if isinstance(value, type):
        return value.__name__
    return COMPUTED if repr(value).startswith("<") else repr(value)


def components():
    return {f"{entry.kind} {entry.full_name}": component(entry) for entry in our_entries()}


def component(entry):
    found = {"tags": list(entry.record.tags), "suffixes": list(entry.record.suffixes)}
    if isinstance(target := entry.load(), type):
        found["parameters"] = parameters(target)
        hints = typing.get_type_hints(target)
        choices = {name: _literals(hints.get(name)) for name, _, _ in found["parameters"]}
        found["choices"] = {name: values for name, values in choices.items() if values}
    return {key: value for key, value in found.items() if value}


def _literals(hint):
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    return [value for part in typing.get_args(hint) for value in _literals(part)]


def flags():
    """By command: each flag under every spelling, and each argument under its position."""
    group = command_group()
    context = click.Context(group, **group.context_settings)
    commands = {f"textcat {n}": group.get_command(context, n) for n in group.list_commands(context)}
    return {name: _flags(each, context) for name, each in ({"textcat": group} | commands).items()}


def _flags(command, context):
    found, position = {}, 0
    for parameter in command.get_params(context):
        info = parameter.to_info_dict()
        spellings = info["opts"] + info["secondary_opts"]
        if isinstance(parameter, click.Argument):
            position += 1
            spellings = [f"argument {position}"]
        is_switch = info.get("is_flag") and not info["secondary_opts"]
        facts = {
            "flag": info.get("is_flag") or None,
            "required": info["required"] or None,
            "multiple": info["multiple"] or info["nargs"] == -1 or None,
            "default": (info["default"] or None) if is_switch else info["default"],
            "choices": list(info["type"].get("choices", ())) or None,
            "variable": info["envvar"],
        }
        for spelling in spellings:
            found[spelling] = {key: value for key, value in facts.items() if value is not None}
    return found
