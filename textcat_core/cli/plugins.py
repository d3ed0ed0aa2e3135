"""`textcat plugins`."""

import dataclasses
from typing import Any

import click

from textcat_core.cli import options
from textcat_core.cli.output import print_fields, print_json, print_table, print_text
from textcat_core.errors import ConfigError, PluginError, suggest
from textcat_core.plugin.hooks import API_VERSION, HOOKS
from textcat_core.plugin.parameters import parameters_of
from textcat_core.plugin.registry import Entry, registry
from textcat_core.plugin.spec import Spec, write_value
from textcat_core.plugin.step import blame


@click.command()
@click.argument("name", required=False)
@click.option("--check", metavar="NAME", help="Run the contract checks on a component or a plugin.")
@options.json_option
def plugins(name: str | None, check: str | None, as_json: bool) -> None:
    """List the components, or show one's parameters."""
    if check:
        _check(check, as_json)
    elif name:
        _show([_details(entry) for entry in _named(name)], as_json)
    else:
        _list(as_json)


def _named(name: str) -> list[Entry]:
    """The components of that name or, if there is none, those of the plugin of that name."""
    everything = registry.entries()
    found = registry.matches(None, name) or [entry for entry in everything if entry.plugin == name]
    if not found:
        hint = suggest(name, (entry.record.name for entry in everything))
        raise ConfigError(f"No component is called '{name}'. {hint}{registry.faults()}")
    return found


def _summary(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.record.name,
        "kind": entry.kind,
        "plugin": entry.plugin,
        "distribution": entry.distribution,
        "summary": entry.record.summary,
        "available": entry.problem() is None,
        "problem": entry.problem(),
    }


def _list(as_json: bool) -> None:
    entries = sorted(registry.entries(), key=lambda entry: list(HOOKS).index(entry.kind))
    broken = [plugin for plugin in registry.plugins() if plugin.error]
    if as_json:
        faults = [
            {"plugin": p.name, "distribution": p.distribution, "error": p.error} for p in broken
        ]
        print_json(
            {"api": API_VERSION, "components": list(map(_summary, entries)), "broken": faults}
        )
        return
    rows = []
    for entry in entries:
        name, available = registry.shortest_name(entry), "no" if entry.problem() else "yes"
        rows.append([entry.kind, name, entry.distribution, available, entry.record.summary])
    print_table(["kind", "name", "distribution", "available", "summary"], rows)
    problems = [f"\nThe {entry} {entry.problem()}" for entry in entries if entry.problem()]
    if problems or broken:
        print_text("".join(problems) + registry.faults())


def _details(entry: Entry) -> dict[str, Any]:
    details = _summary(entry)
    try:
        target = entry.load()
    except PluginError as error:
        return details | {"available": False, "problem": str(error), "parameters": []}
    with blame(entry, "declaring its parameters"):
        declared = parameters_of(target).values() if isinstance(target, type) else ()
    details["parameters"] = [
        {
            "name": parameter.name.replace("_", "-"),
            "allowed": parameter.allowed,
            "meaning": parameter.metadata.get("help", ""),
        }
        | ({} if parameter.default is dataclasses.MISSING else {"default": parameter.default})
        for parameter in declared
    ]
    return details


def _show(components: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json({"components": components})
        return
    for at, details in enumerate(components):
        print_text(("\n" if at else "") + "{name}: {summary}".format(**details))
        fields = [(key.capitalize(), details[key]) for key in ("kind", "plugin", "distribution")]
        print_fields([*fields, ("Available", details["problem"] or "yes")])
        rows = []
        for each in details["parameters"]:
            default = write_value(each["default"]) if "default" in each else "required"
            rows.append([each["name"], default, each["allowed"], each["meaning"]])
        if rows:
            print_text()
            print_table(["parameter", "default", "allowed", "meaning"], rows)


def _check(spec: str, as_json: bool) -> None:
    from textcat_core import testing

    parsed = Spec.parse(spec)
    entries = [entry for entry in _named(parsed.name) if entry.kind in testing.KINDS]
    if not entries:
        raise ConfigError(f"There are contract checks only for: {', '.join(testing.KINDS)}.")
    specs = [str(Spec(registry.shortest_name(entry), parsed.parameters)) for entry in entries]
    results = [
        {"component": named, "check": check, "passed": not fault, "fault": fault}
        for entry, named in zip(entries, specs, strict=True)
        for check, fault in testing.run_checks(entry.kind, named).items()
    ]
    if as_json:
        print_json({"checks": results})
    else:
        rows = [
            [r["component"], r["check"], f"FAILED: {r['fault']}" if r["fault"] else "ok"]
            for r in results
        ]
        print_table(["component", "check", "result"], rows)
    if not all(result["passed"] for result in results):
        click.get_current_context().exit(1)
