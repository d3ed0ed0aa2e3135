"""An index of phrases and house rules, which overrule the model."""

from textcat_core import Component, hookimpl


@hookimpl
def textcat_rulebooks() -> list[Component]:
    return [
        Component(
            name="phrases",
            summary="Applies --index and --rules, by whole words and phrases.",
            target="textcat_rules.rulebook:Rulebook",
            roles=("default",),
        )
    ]
