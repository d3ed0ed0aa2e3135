"""The page of an evaluation, over what `findings` and `figures` compute."""

from dataclasses import dataclass
from typing import Any, BinaryIO

from textcat_core import Evaluation
from textcat_report.pages import render


@dataclass(kw_only=True)
class HtmlWriter:
    def write(self, result: Any, file: BinaryIO) -> None:
        # Comparisons and tunings belong to another plugin, so they are known by what they hold.
        if isinstance(result, Evaluation):
            kind = "evaluation"
        else:
            kind = "tuning" if hasattr(result, "points") else "comparison"
        page = render("textcat_report", f"{kind}.html", result=result)
        file.write(page.encode("utf-8", "replace"))
