"""An HTTP service for a saved model, and the web page that the workbench builds on."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="serve",
            summary="Serve a saved model over HTTP, with a page for trying it on a text",
            target="textcat_serve.command:serve",
            requires=("fastapi", "uvicorn"),
        ),
    ]
