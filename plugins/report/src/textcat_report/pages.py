"""Pages from templates that escape every value. Another plugin's may extend `page.html`."""

import base64
import functools
import hashlib
import json
import shlex
import statistics
from importlib import resources

import jinja2

from textcat_report import figures, findings, quotes, summary
from textcat_report.charts import Scale

__all__ = ["Scale", "render"]


def render(package: str, template: str, **values: object) -> str:
    """Fill in a template from the `templates` folder of `package`."""
    return _environment(package).get_template(template).render(values)


@functools.cache
def _environment(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(list(map(jinja2.PackageLoader, [package, "textcat_report"]))),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"figures": figures, "findings": findings}
    environment.globals |= {"quotes": quotes, "summary": summary}
    script = resources.files("textcat_report").joinpath("templates/tables.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"script": script, "script_hash": f"sha256-{digest}"}
    environment.filters |= {
        "shell": shlex.join,
        "count": "{:,}".format,
        "share": "{:.1%}".format,
        "target": figures.percent,
        "figure": "{:.4f}".format,
        "css_share": "{:.2%}".format,
        "json": functools.partial(json.dumps, indent=2, ensure_ascii=False, default=str),
        "mean": statistics.fmean,
        "deviation": statistics.stdev,
    }
    return environment
