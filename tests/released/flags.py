"""The flags of the textcat that is installed, as JSON values."""

import click

from tests.released.driving import command_group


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
