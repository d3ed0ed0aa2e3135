"""The plugin's hooks. Every textcat command imports this module, so keep heavy imports out."""

from textcat_core import Component, hookimpl


@hookimpl
def textcat_preprocessors() -> list[Component]:
    return [
        Component(
            name="my-preprocessor",
            summary="Cuts each word down to its first letters",
            target="textcat_my_preprocessor.preprocessor:MyPreprocessorPreprocessor",
            api=1,
        )
    ]
