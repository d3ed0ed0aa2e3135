"""An HTTP service and a review page for textcat."""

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
        Component(
            name="review",
            summary="Code spreadsheets in the browser, with a model that does most of the work",
            target="textcat_serve.project.commands:review",
            requires=("fastapi", "uvicorn"),
        ),
        Component(
            name="export",
            summary="Write a review project's rows with their final labels",
            target="textcat_serve.project.commands:export",
            requires=("fastapi", "uvicorn"),
        ),
    ]
