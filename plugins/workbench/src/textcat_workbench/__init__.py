"""The workbench: a team codes its spreadsheets in the browser, with a model that learns from it."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_commands() -> list[Component]:
    summaries = {
        "review": "Code spreadsheets in the browser, with a model that does most of the work",
        "export": "Write a review project's rows with their final labels",
    }
    needs = "fastapi", "uvicorn"
    return [
        Component(name=n, summary=s, target=f"textcat_workbench.commands:{n}", requires=needs)
        for n, s in summaries.items()
    ]
