"""`textcat inspect`."""

from typing import TYPE_CHECKING, Any

import click

from textcat_core.cli import options
from textcat_core.cli.output import print_fields, print_json, print_table, print_text
from textcat_core.data.label_file import LabelFile
from textcat_core.errors import ConfigError, some

if TYPE_CHECKING:
    from textcat_core.data.labels import LabelTable

_LABELS_SHOWN = 15


@click.command()
@click.argument("source", metavar="[DATA|MODEL]", required=False)
@options.labels_options("labels", "Check the labels against this table, or show it alone.")
@click.option("--lang", metavar="XX", help="Language; helps to guess the encoding.")
@options.json_option
@options.reading_options
def inspect(
    source: str | None,
    labels: LabelFile | None,
    lang: str | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Show how a data file or a label table is read, or what a model holds."""
    from textcat_core.data.reading import read_corpus, read_label_table
    from textcat_core.data.summary import describe
    from textcat_core.model.modelfile import describe_model, is_model_file

    if source is None:
        if labels is None:
            raise ConfigError("Give DATA, a MODEL or --labels TABLE.")
        options.read_as_only_file(labels, reading)
        _show_table(read_label_table(labels, lang=lang), as_json)
        return
    titles: dict[str, str] = {}
    if is_model_file(source):
        summary = describe_model(source)
        fields = _model_fields(summary)
    else:
        given = read_label_table(labels, lang=lang) if labels else None
        known = given.titles if given else ()
        corpus = read_corpus(source, **reading, lang=lang, known_labels=known)
        table = given or corpus.table
        if given:
            corpus = corpus.with_table(given)
        summary = describe(corpus)
        if table:
            summary |= {"table": table.counts(), "table_reading": table.reading}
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


def _show_table(table: "LabelTable", as_json: bool) -> None:
    texts = {"synonyms": table.synonyms, "notes": table.notes, "excludes": table.excludes}
    counts = {f"labels_with_{key}": len(each) for key, each in texts.items()}
    summary = {"table": table.counts(), "table_reading": table.reading, **counts}
    if as_json:
        print_json(summary)
        return
    with_texts = [(f"With {key}", f"{len(each):,} labels") for key, each in texts.items() if each]
    print_fields(_table_fields(summary) + with_texts)
    print_text()
    first = list(table.titles.items())[:_LABELS_SHOWN]
    rows = [[label, table.parents.get(label, ""), title] for label, title in first]
    print_table(["label", "parent" if table.parents else "", "title"], rows)
    if len(table.titles) > _LABELS_SHOWN:
        print_text(f"… and {len(table.titles) - _LABELS_SHOWN:,} more.")


def _table_fields(summary: dict[str, Any]) -> list[tuple[str, Any]]:
    from textcat_core.data.reading import describe_counts, describe_reading

    fields = [("Label table", describe_counts(summary["table"]))] if "table" in summary else []
    reading = summary.get("table_reading")
    return fields + ([("Table read as", describe_reading(reading))] if reading else [])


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
    fields += _table_fields(summary)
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
    fields += _table_fields(summary)
    fields += [("Label map", summary["label_map"])] if summary["label_map"] else []
    fields += [("Folds labels", "yes")] if summary["fold_labels"] else []
    fields += [("Uncoded texts", f"{n:,}")] if (n := config.get("uncoded_texts")) else []
    fields += [("Recipe", config["recipe"])] if "recipe" in config else []
    for member in config["members"]:
        steps = filter(None, [*member["pre"], member.get("rep"), member["clf"]])
        fields.append(("Member", " → ".join(steps) + (", with titles" if member["titles"] else "")))
    names = summary["reading"].get("field_columns")
    fields += [("Fields", ", ".join(names))] if names else []
    settings = "combiner", "rescorer", "decision", "index", "rules", "accept", "seed"
    return fields + [(key.capitalize(), config[key]) for key in settings if key in config]
