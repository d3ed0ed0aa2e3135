"""The page: templates that escape every value, over what `findings` and `figures` compute."""

import base64
import functools
import hashlib
import json
import shlex
import statistics
from dataclasses import dataclass
from importlib import resources
from typing import Any, BinaryIO

import jinja2

from textcat_core import Evaluation
from textcat_report import figures, findings, summary


@dataclass(kw_only=True)
class HtmlWriter:
    def write(self, result: Any, file: BinaryIO) -> None:
        # Comparisons and tunings belong to another plugin, so they are known by what they hold.
        if isinstance(result, Evaluation):
            kind = "evaluation"
        else:
            kind = "tuning" if hasattr(result, "points") else "comparison"
        page = _environment().get_template(f"{kind}.html").render(result=result)
        file.write(page.encode("utf-8", "replace"))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textcat_report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"figures": figures, "findings": findings, "summary": summary}
    script = resources.files("textcat_report").joinpath("templates/tables.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"script": script, "script_hash": f"sha256-{digest}"}
    environment.filters |= {
        "shell": shlex.join,
        "count": "{:,}".format,
        "share": "{:.1%}".format,
        "figure": "{:.4f}".format,
        "css_share": "{:.2%}".format,
        "json": functools.partial(json.dumps, indent=2, ensure_ascii=False, default=str),
        "mean": statistics.fmean,
        "deviation": statistics.stdev,
    }
    return environment
