"""Groups of options that several commands share."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import click

from textcat_core.data.label_file import LabelFile, columns_by_role
from textcat_core.errors import ConfigError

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


labels_reading_options = option_group(
    "labels_reading",
    dict,
    click.option(
        "--labels-column",
        "labels_columns",
        multiple=True,
        metavar="ROLE=C",
        help="The label table's label, title, parent, synonyms, notes or excludes: a name, a "
        "number or `none`; repeatable.",
    ),
    click.option("--labels-sheet", metavar="S", help="The label table's sheet."),
    click.option(
        "--labels-header-rows",
        type=click.IntRange(0),
        metavar="N",
        help="Rows above the label table's first label.",
    ),
)


def labels_options(name: str, help: str) -> Decorator:
    """--labels and the flags that say how it is read; the command gets a `LabelFile` as `name`."""

    def build(labels_path: str | None, labels_reading: dict[str, Any]) -> LabelFile | None:
        columns_by_role(labels_reading["labels_columns"])
        if not labels_path and any(value not in (None, ()) for value in labels_reading.values()):
            raise ConfigError("The flags that start with --labels- need --labels TABLE.")
        return LabelFile.of({"labels": labels_path} | labels_reading)

    path = click.option("--labels", "labels_path", metavar="TABLE", help=help)
    return option_group(name, build, path, labels_reading_options)


def read_as_only_file(file: LabelFile, reading: dict[str, Any]) -> None:
    """Where a command has no DATA, the flags that say how to read a file are the label table's."""
    for key in "sheet", "header_rows", "encoding", "delimiter", "quoting":
        if reading[key] is not None:
            own = f"labels_{key}" if key in ("sheet", "header_rows") else key
            file.options.setdefault(own, reading[key])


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
    labels_options("labels", "Table of label, title and optional parent."),
    click.option(
        "--uncoded",
        multiple=True,
        metavar="FILE",
        help="Texts with no labels, to learn from as well; repeatable.",
    ),
    click.option(
        "--titles/--no-titles",
        default=None,
        help="Train on label titles too.  [default: when there is a table]",
    ),
    click.option("--index", metavar="TABLE", help="Phrases whose code is certain."),
    click.option("--rules", metavar="TABLE", help="Rules: when, then, value and optional column."),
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
    click.option(
        "--field-column",
        "field_columns",
        multiple=True,
        metavar="C",
        help="A further column, of categories or numbers, to learn from; repeatable.",
    ),
    click.option(
        "--label-sep",
        multiple=True,
        metavar="S",
        help="Between the labels in a cell, or `none`; repeatable.",
    ),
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
