"""Self-contained HTML reports for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_writers() -> list[Component]:
    return [
        Component(
            name="html",
            summary="An evaluation, a comparison or a tuning as one self-contained page",
            target="textcat_report.writer:HtmlWriter",
            tags=("evaluation", "comparison", "tuning"),
            suffixes=(".html", ".htm"),
        )
    ]
