"""Groups of options that several commands share."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def option_group(name: str, build: Callable[..., Any], *options: Decorator) -> Decorator:
    """Add `options` to a command, which gets `build(**their values)` as its argument `name`.

    An option may itself be a group.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            group = build(**{key: values.pop(key) for key in keys})
            return command(**values, **{name: group})

        declared: list[click.Parameter] = vars(gather).setdefault("__click_params__", [])
        decorated: Callable[..., Any] = gather
        keys = []
        for option in reversed(options):
            decorated = option(decorated)
            keys.append(getattr(option, "group_name", None) or str(declared[-1].name))
        return decorated

    vars(decorate)["group_name"] = name
    return decorate


def _number_or_file(_: click.Context, __: click.Parameter, value: str | None) -> Any:
    for kind in int, float:
        with contextlib.suppress(ValueError):
            return value and kind(value)
    return value


unlabelled_option = click.option(
    "--unlabelled",
    type=click.Choice(["negative", "skip"]),
    help="A blank label says that none applies, or its row is left out.  [default: skip up to 2%]",
)

model_options = option_group(
    "model",
    dict,
    click.option(
        "--clf",
        multiple=True,
        metavar="SPEC",
        help="Classifier (name:key=value,...), preset or .toml; repeatable.  [default: auto]",
    ),
    click.option("--lang", metavar="XX", help="Language; runs its lemmatizer before --pre."),
    click.option("--pre", multiple=True, metavar="SPEC", help="Preprocessor; repeatable."),
    click.option("--rep", metavar="SPEC", help="Representation.  [default: the classifier's own]"),
    click.option(
        "--combiner", multiple=True, metavar="SPEC", help="Joins several --clf.  [default: average]"
    ),
    click.option("--decision", metavar="SPEC", help="From scores to labels.  [default: tuned]"),
    click.option("--single", is_flag=True, default=None, help="Exactly one label a document."),
    unlabelled_option,
    click.option("--labels", metavar="TABLE", help="Table of label, title and optional parent."),
    click.option(
        "--titles/--no-titles",
        default=None,
        help="Train on label titles too.  [default: when there is a table]",
    ),
    click.option("--top-labels", type=int, metavar="N", help="Keep the N most frequent labels."),
    click.option(
        "--dev",
        metavar="X",
        callback=_number_or_file,
        help="Held-out share, count or file.  [default: 0.1; inner folds on small data]",
    ),
    click.option("--inner-folds", type=int, metavar="K", help="Take held-out scores from K folds."),
    click.option(
        "--refit/--no-refit",
        default=None,
        help="Refit on everything after holding out.  [default: refit]",
    ),
    click.option(
        "--accept",
        type=float,
        metavar="P",
        help="Learn a confidence cut-off at which this share of accepted documents is right.",
    ),
    click.option(
        "--accept-on",
        type=click.Choice(["set", "top"]),
        help="What must be right: the whole label set, or the first label.  [default: set]",
    ),
    click.option(
        "--shortlist",
        type=int,
        metavar="K",
        help="Scores kept per document; 0 keeps all.  [default: 100 above 2,000 labels]",
    ),
    click.option("--config", metavar="FILE.toml", help="Config file; flags override it."),
    click.option("--seed", type=int, help="Seed of every random choice.  [default: 0]"),
)

reading_options = option_group(
    "reading",
    dict,
    click.option("--format", metavar="NAME", help="Input format.  [default: guessed]"),
    click.option(
        "--text-column",
        "text_columns",
        multiple=True,
        metavar="C",
        help="Name or number; repeatable.",
    ),
    click.option(
        "--label-column",
        "label_columns",
        multiple=True,
        metavar="C",
        help="Name or number; repeatable.",
    ),
    click.option("--id-column", metavar="C", help="Column of document ids, or `none`."),
    click.option("--title-column", metavar="C", help="Column with the title of the row's label."),
    click.option("--group-column", metavar="C", help="Column of groups that no split divides."),
    click.option("--weight-column", metavar="C", help="Column of how much each document counts."),
    click.option("--label-sep", metavar="S", help="Between the labels in a cell, or `none`."),
    click.option(
        "--verdict-column", metavar="C", help="Accepts or rejects the row's label, or `none`."
    ),
    click.option("--delimiter", metavar="D", help="Between a table's cells.  [default: guessed]"),
    click.option(
        "--quoting",
        type=click.Choice(["csv", "none"]),
        help="Quotes enclose cells, or are plain text.  [default: guessed]",
    ),
    click.option("--encoding", metavar="E", help="Text encoding.  [default: guessed]"),
    click.option("--sheet", metavar="S", help="Sheet of a workbook."),
    click.option(
        "--header-rows",
        type=click.IntRange(0),
        metavar="N",
        help="Rows above the first document.  [default: guessed]",
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="WORD",
        help="Stands in a label cell for no value, or `none`; repeatable.",
    ),
    click.option("--label-map", metavar="TABLE", help="Recode labels by a table of old and new."),
    click.option(
        "--fold-labels",
        is_flag=True,
        help="Join labels that differ in accents too, and not only in case or spacing.",
    ),
)

replace_option = click.option(
    "--replace", is_flag=True, help="A later id replaces an earlier one, however unlike the texts."
)
label_edition_option = click.option(
    "--label-edition",
    type=click.Choice(["old", "new"]),
    help="Which labels of the model's label map DATA has.  [default: what they show]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
metrics_option = click.option(
    "--metrics", default="default", metavar="all|A,B", help="Metrics; `all` is the paper's 19."
)
by_label_option = click.option(
    "--by-label", metavar="FILE", help="Also write each label's figures as a table."
)
report_option = click.option("--report", metavar="FILE.html", help="Also write a report page.")
