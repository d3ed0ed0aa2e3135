"""An HTTP service and a review page for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="serve",
            summary="Serve a saved model over HTTP, with a page for reviewing labels",
            target="textcat_serve.command:serve",
            requires=("fastapi", "uvicorn"),
        )
    ]
