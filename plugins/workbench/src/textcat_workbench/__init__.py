"""The workbench: a team codes its spreadsheets in the browser, with a model that learns from it."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_commands() -> list[Component]:
    summaries = {
        "commands:review": (
            "Code spreadsheets in the browser, with a model that does most of the work"
        ),
        "commands:export": "Write a review project's rows with their final labels",
        "results.commands:statement": "Write the quality statement of a review project's batch",
        "backup:backup": "Copy a review project, even while it is being served",
    }
    needs = "fastapi", "uvicorn"
    return [
        Component(name=t.split(":")[1], summary=s, target=f"{__name__}.{t}", requires=needs)
        for t, s in summaries.items()
    ]


@hookimpl
def textcat_writers() -> list[Component]:
    return [
        Component(
            name="statement-html",
            summary="A batch's quality statement as one self-contained page",
            target=f"{__name__}.results.statement:PageWriter",
            tags=("statement",),
            suffixes=(".html", ".htm"),
        )
    ]
