"""Every command line that a release took is still taken, with the same defaults."""

import click
import pytest

from tests.released.driving import having, read
from textcat_core.cli.main import cli

COMMANDS = [
    (release.name, command, old)
    for release in having("flags.json")
    for command, old in read(release / "flags.json").items()
]
WITHDRAWN = {"--review"}


def flags(name):
    """Today's flags of a command under every spelling, and its arguments under their positions."""
    context = click.Context(cli, **cli.context_settings)
    command = cli if name == "textcat" else cli.get_command(context, name.split()[1])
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


def changes(old, new):
    """A flag may become optional or repeatable, and gain choices."""
    kept = ["flag", *(key for key in ("multiple", "variable") if key in old)]
    kept += [] if "required" in old else ["default"]
    found = [key for key in kept if new.get(key) != old.get(key)]
    if "required" in new and "required" not in old:
        found.append("required")
    if "choices" in new and not ("choices" in old and set(new["choices"]) >= set(old["choices"])):
        found.append("choices")
    return found


@pytest.mark.parametrize(
    ("release", "command", "old"), COMMANDS, ids=[f"{r}-{name}" for r, name, _ in COMMANDS]
)
def test_a_command_takes_the_flags_that_it_took(release, command, old):
    new = flags(command)
    assert old.keys() - new.keys() <= WITHDRAWN
    changed = {flag: changes(old[flag], new[flag]) for flag in old.keys() & new.keys()}
    assert not any(changed.values()), changed
    assert [flag for flag in new.keys() - old.keys() if "required" in new[flag]] == []
