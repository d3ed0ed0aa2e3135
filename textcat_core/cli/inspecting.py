"""`textcat inspect`."""

from typing import Any

import click

from textcat_core.cli import options
from textcat_core.cli.output import print_fields, print_json, print_table, print_text
from textcat_core.errors import some

_LABELS_SHOWN = 15


@click.command()
@click.argument("source", metavar="DATA|MODEL")
@click.option("--labels", metavar="TABLE", help="Check the labels against this table.")
@click.option("--lang", metavar="XX", help="Language; helps to guess the encoding.")
@options.json_option
@options.reading_options
def inspect(
    source: str, labels: str | None, lang: str | None, as_json: bool, reading: dict[str, Any]
) -> None:
    """Show how a data file is read, or what a model holds."""
    from textcat_core.data.reading import read_corpus, read_label_table
    from textcat_core.data.summary import describe
    from textcat_core.model.modelfile import describe_model, is_model_file

    titles: dict[str, str] = {}
    if is_model_file(source):
        summary = describe_model(source)
        fields = _model_fields(summary)
    else:
        corpus = read_corpus(source, **reading, lang=lang)
        table = read_label_table(labels, lang=lang) if labels else corpus.table
        if labels and table:
            corpus = corpus.with_table(table)
        summary = describe(corpus)
        if table:
            summary["table"] = table.counts()
        if corpus.table:
            titles = corpus.table.titles
            summary["labels_not_in_table"] = [k for k in summary["label_counts"] if k not in titles]
        fields = _data_fields(summary)
        if corpus.texts:
            fields.append(("First text", " ".join(corpus.texts[0][:200].split())))
    if as_json:
        print_json(summary)
        return
    print_fields(fields)
    print_text()
    counts = list(summary["label_counts"].items())
    rows = [[k, f"{n:,}", titles.get(k, "")] for k, n in counts[:_LABELS_SHOWN]]
    print_table(["label", "documents", "title" if titles else ""], rows)
    if len(counts) > _LABELS_SHOWN:
        print_text(f"… and {len(counts) - _LABELS_SHOWN:,} more; --json lists them all.")


def _data_fields(summary: dict[str, Any]) -> list[tuple[str, Any]]:
    from textcat_core.data.reading import describe_reading

    rare = summary["rare_labels"]
    examples = f": {some(rare)}" if rare else ""
    fields = [
        ("Read as", describe_reading(summary["reading"])),
        ("Documents", f"{summary['documents']:,}"),
        ("Labels", f"{summary['labels']:,}; {summary['labels_per_document']:.2f} per document"),
        ("Rare labels", f"{len(rare):,} with one or two documents{examples}"),
    ]
    if "table" in summary:
        sizes = "{labels:,} labels, {leaves:,} leaves, {levels} level(s)"
        fields.append(("Label table", sizes.format(**summary["table"])))
    counts = ("unlabelled_documents", "blank_labels", "duplicate_texts", "empty_texts", "features")
    return fields + [
        (k.replace("_", " ").capitalize(), f"{summary[k]:,}") for k in counts if k in summary
    ]


def _model_fields(summary: dict[str, Any]) -> list[tuple[str, Any]]:
    config = summary["config"]
    plugins = dict.fromkeys(f"{s['plugin']} ({s['distribution']})" for s in summary["steps"])
    fields = [
        ("Format", f"textcat model, version {summary['format_version']}"),
        ("Trained on", f"{summary['trained_on']}: {summary['documents']:,} documents"),
        ("Labels", f"{summary['labels']:,}; {summary['titles']:,} titles"),
        ("Can learn", "yes" if summary["can_learn"] else "no"),
        ("Plugins", ", ".join(plugins)),
    ]
    fields += [("Label map", summary["label_map"])] if summary["label_map"] else []
    fields += [("Folds labels", "yes")] if summary["fold_labels"] else []
    fields += [("Recipe", config["recipe"])] if "recipe" in config else []
    for member in config["members"]:
        steps = filter(None, [*member["pre"], member.get("rep"), member["clf"]])
        fields.append(("Member", " → ".join(steps) + (", with titles" if member["titles"] else "")))
    settings = "combiner", "decision", "accept", "seed"
    return fields + [(key.capitalize(), config[key]) for key in settings if key in config]
