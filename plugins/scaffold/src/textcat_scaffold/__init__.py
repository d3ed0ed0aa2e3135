"""Starting points for textcat plugins."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="new-plugin",
            summary="Write a small working plugin to start from.",
            target="textcat_scaffold.command:new_plugin",
        )
    ]
