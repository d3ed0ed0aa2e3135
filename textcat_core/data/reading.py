"""From a path or a data set's name to a corpus, through whichever reader claims it."""

import contextlib
import dataclasses
import gc
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from textcat_core.contracts.formats import ReadOptions, Sheet
from textcat_core.data.corpus import Corpus
from textcat_core.data.label_file import LabelFile, columns_by_role
from textcat_core.data.labels import LabelTable
from textcat_core.errors import ConfigError, DataError, note, some, suggest
from textcat_core.plugin.registry import Entry, registry
from textcat_core.plugin.step import Step

T = TypeVar("T")
Source = str | os.PathLike[str]

FRAME_READER = "frame"
_COMPRESSED = (".gz", ".bz2")


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Pause the garbage collector, which would search a growing corpus's lists again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collection()
def read_corpus(source: Any, **options: Any) -> Corpus:
    """Read a labelled file, folder or data frame or, where there is none, the data set so named.

    The options are the fields of `ReadOptions`, such as `text_columns=["description"]`.
    """
    source, settings = source if is_frame(source) else os.fspath(source), _settings(options)
    if is_dataset(source):
        dataset = Step.create("dataset", source)
        corpus = _expect(Corpus, dataset, dataset.call("load"))
        corpus = dataclasses.replace(corpus, name=source, lang=dataset.abilities.lang)
        corpus.test = corpus.test and _relabelled(corpus.test, settings)
    else:
        reader = _reader(source, settings)
        corpus = _expect(Corpus, reader, reader.call("read", source, settings))
        corpus.name = _name(source)
        if not len(corpus):
            raise DataError(f"{source} holds no documents.")
        if sum(corpus.blanks) == len(corpus):
            raise DataError(f"{source}: no document has a label.")
        counts = f"{len(corpus):,} documents, {len(corpus.label_names()):,} labels"
        note(f"Read {corpus.name}: {counts}; {describe_reading(corpus.reading)}.")
    _check_columns(corpus, settings)
    return _relabelled(corpus, settings)


def read_labels_of(corpus: Corpus, labels: Any, **options: Any) -> Corpus:
    """The corpus with labels from Python, read as the cells of a table are."""
    if not registry.matches("reader", FRAME_READER):
        return Corpus.of(corpus, labels)
    reader, settings = Step.create("reader", FRAME_READER), _settings(options)
    labelled = _expect(Corpus, reader, reader.call("label", corpus, labels, settings))
    return _relabelled(labelled, settings)


def relabel(corpus: Corpus, **options: Any) -> Corpus:
    """A corpus that has its labels already, with `label_map` and `fold_labels` applied."""
    once = {"label_map": None} if corpus.label_rules.label_map else {}
    return _relabelled(corpus, _settings(options | once))


def is_frame(source: object) -> bool:
    return any(hasattr(type(source), name) for name in ("columns", "column_names"))


def _check_columns(corpus: Corpus, options: ReadOptions) -> None:
    """Refuse a group or weight column that the reader ignored. A later file may lack one."""
    for role, found in ("group", corpus.groups), ("weight", corpus.weights):
        key = f"{role}_column"
        if getattr(options, key) and not (found or options.hints.get(key)):
            raise DataError(f"{corpus.name} has no columns for --{role}-column: use a table.")
    _check_fields(corpus, options)


def _check_fields(corpus: Corpus, options: ReadOptions) -> None:
    """Refuse input with no columns where fields are asked for."""
    for key in "field_columns", "carried_columns":
        if (names := getattr(options, key) or options.hints.get(key)) and not corpus.fields:
            raise DataError(f"{corpus.name} has no column {some(map(repr, names))}: use a table.")


def _relabelled(corpus: Corpus, options: ReadOptions) -> Corpus:
    """With the label map applied, and then the spellings folded."""
    corpus = corpus.with_rules(folds_accents=True) if options.fold_labels else corpus
    if path := options.label_map:
        if not os.path.exists(path):
            raise DataError(f"No such file for --label-map: {path}.")
        reader = _reader(path, ReadOptions())
        if os.path.isdir(path) or not reader.abilities.map_labels:
            raise DataError(f"{path} cannot be a label map: use CSV or a spreadsheet.")
        corpus = _expect(Corpus, reader, reader.call("map_labels", path, options, corpus))
    return corpus.match_labels()


def stream_corpus(source: Any, **options: Any) -> Iterator[Corpus]:
    """Documents to label, in batches. Without ids they are numbered from 1 across batches."""
    source, settings = source if is_frame(source) else os.fspath(source), _settings(options)
    if is_dataset(source):
        corpus = read_corpus(source)
        yield corpus.test or corpus
        return
    reader, seen = _reader(source, settings), 0
    for batch in reader.stream("stream", source, settings):
        _expect(Corpus, reader, batch).name = _name(source)
        if not seen:
            _check_fields(batch, settings)
            note(f"Reading {batch.name}: {describe_reading(batch.reading)}.")
        if not batch.has_ids:
            batch.ids = [str(seen + row + 1) for row in range(len(batch))]
        seen += len(batch)
        yield batch


def preview_table(source: Source, **options: Any) -> dict[str, Any]:
    """A look at a table's top that needs no column to have a role.

    Returns:
        Its `sheets`, its `header`, its first `rows` as text, and the `reading` that gave those.
        They are empty for input that is no table, and but for the first where no sheet is chosen.
        A table may add `subheader`: each column's second name, such as a question's wording.
    """
    source, settings = os.fspath(source), _settings(options)
    reader = _reader(source, settings)
    found = reader.call("preview", source, settings) if reader.abilities.preview else {}
    return {"sheets": [], "header": [], "rows": [], "reading": {}} | found


def read_label_table(source: Source, **options: Any) -> LabelTable:
    """Read a code list: labels with their titles and, optionally, parents, synonyms and notes.

    The options are the fields of `ReadOptions`, such as `labels_columns={"title": "Name"}`.
    """
    if isinstance(source, LabelFile):
        if (lang := options.get("lang")) not in source.tables:
            source.tables[lang] = read_label_table(source.path, **source.options | options)
        return source.tables[lang]
    for key in "sheet", "header_rows":
        if (value := options.get(f"labels_{key}")) is not None:
            options[key] = value
    source, settings = os.fspath(source), _settings(options)
    reader = _reader(source, settings)
    if not reader.abilities.read_labels:
        raise DataError(f"{source} cannot be a label table: use CSV or a spreadsheet.")
    table = _expect(LabelTable, reader, reader.call("read_labels", source, settings))
    parts = filter(None, [describe_counts(table.counts()), describe_reading(table.reading)])
    note(f"Read {_name(source)}: {'; '.join(parts)}.")
    return table


def read_sheets(source: Any, is_name: Callable[[str], object], **options: Any) -> list[Sheet]:
    """Every sheet of a small table, or of a data frame, with no role given to any column.

    `is_name` says whether a cell is a name that the header may have, which helps to find that.
    """
    source, settings = source if is_frame(source) else os.fspath(source), _settings(options)
    reader = _reader(source, settings)
    if not reader.abilities.read_sheets or (not is_frame(source) and os.path.isdir(source)):
        raise DataError(f"{source} is not a table: use CSV or a spreadsheet.")
    return list(reader.call("read_sheets", source, settings, is_name))


def describe_counts(counts: dict[str, int]) -> str:
    return "{labels:,} labels, {leaves:,} leaves, {levels} level(s)".format(**counts)


def is_dataset(source: str) -> bool:
    is_name = not (is_frame(source) or os.path.exists(source))
    return is_name and bool(registry.matches("dataset", source))


def is_data_file(path: str) -> bool:
    return os.path.isfile(path) and bool(_readers_of(_suffix(path)))


def describe_reading(reading: dict[str, Any]) -> str:
    def show(value: Any) -> str:
        if isinstance(value, list | tuple):
            return " + ".join(map(show, value[:12])) + (" + …" if len(value) > 12 else "")
        return str(value) if str(value).replace("-", "").isalnum() else repr(value)

    known: dict[str, Any] = {}
    for key, value in reading.items():
        is_roles = key == "labels_columns"
        known |= {f"{role}_columns": value[role] for role in value} if is_roles else {key: value}
    known = {key: value for key, value in known.items() if value not in (None, [], ())}
    return ", ".join(f"{key.replace('_', ' ')} {show(value)}" for key, value in known.items())


def _expect(kind: type[T], step: Step, value: object) -> T:
    if not isinstance(value, kind):
        raise step.fault(f"returned {type(value).__name__}, not a {kind.__name__}")
    return value


def _name(source: str) -> str:
    if is_frame(source):
        return "the frame"
    return "standard input" if source == "-" else Path(source).name or source


def check_reading(options: Iterable[str], own: Iterable[str] = ()) -> None:
    """`own` are the keywords that the caller has besides."""
    names = [field.name for field in dataclasses.fields(ReadOptions)]
    for key in options:
        if key not in (*names, "text_column", "label_column", "field_column"):
            raise TypeError(f"Unexpected keyword argument '{key}'. {suggest(key, [*own, *names])}")


def _settings(options: dict[str, Any]) -> ReadOptions:
    check_reading(options)
    # pandas numbers the columns of a table without a header.
    options = {k: str(v) if "column" in k and type(v) is int else v for k, v in options.items()}
    for plural in "text_columns", "label_columns", "field_columns", "carried_columns":
        columns = options.pop(plural.removesuffix("s"), None) or options.get(plural) or ()
        options[plural] = (columns,) if isinstance(columns, str) else tuple(map(str, columns))
    if isinstance(marks := options.get("label_sep"), list | tuple):
        options["label_sep"] = tuple(marks) if len(marks) > 1 else next(iter(marks), None)
    missing = options.get("missing") or ()
    options["missing"] = (missing,) if isinstance(missing, str) else tuple(map(str, missing))
    options["labels_columns"] = columns_by_role(options.get("labels_columns") or ())
    if options.get("label_map"):
        options["label_map"] = os.fspath(options["label_map"])
    return ReadOptions(**options)


def _suffix(source: str) -> str:
    path = Path(source.lower())
    return (path.with_suffix("") if path.suffix in _COMPRESSED else path).suffix


def _readers_of(suffix: str) -> list[Entry]:
    return [entry for entry in registry.entries("reader") if suffix in entry.record.suffixes]


def _reader(source: str, options: ReadOptions) -> Step:
    if is_frame(source):
        return Step.create("reader", FRAME_READER)
    if source != "-" and not os.path.exists(source):
        names = ", ".join(registry.names("dataset")) or "none"
        hint = "" if Path(source).suffix else f" Nor is it a data set ({names})."
        raise DataError(f"No such file or folder: {source}.{hint}")
    if options.format:
        return Step.create("reader", options.format)
    for wanted in ("*",) if os.path.isdir(source) else (_suffix(source), "*"):
        claims = _readers_of(wanted)
        if len(claims) > 1:
            names = " or ".join(map(registry.shortest_name, claims))
            raise ConfigError(f"Several readers claim {source}. Pass --format {names}.")
        if claims:
            return Step(claims[0], {})
    raise ConfigError(f"No installed plugin reads {source}.{registry.faults()}")
