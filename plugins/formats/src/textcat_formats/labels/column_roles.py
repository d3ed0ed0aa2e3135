"""Which columns hold what: the flags first, then the training file's columns, then the evidence."""

import re
from collections.abc import Collection, Sequence

from textcat_core import ReadingError, ReadOptions
from textcat_core.unicode import plain_form
from textcat_formats.cells import cell_name, cell_names, quoted
from textcat_formats.exports import annotation_tools
from textcat_formats.labels.columns import Columns
from textcat_formats.labels.label_column import LabelColumn
from textcat_formats.labels.nested_values import bits_of
from textcat_formats.labels.ticks import choice_names, meanings, question_columns, ticked, word_of
from textcat_formats.tables.column_names import columns_for, known_columns, name_key
from textcat_formats.tables.table import Body, Table

_SAMPLE_ROWS = 1000
_FEWEST_ROWS = 4
"""In fewer, a label may well be on every one."""
_HEADLINE = re.compile("title|titulo|titulek|headline|nadpis|subject|assunto")


def training_columns(table: Table, body: Body, options: ReadOptions) -> Columns:
    columns, hints = Columns(table, options.hints), options.hints
    columns.assign("text", options.text_columns)
    columns.assign_fields(options)
    columns.assign("label", options.label_columns)
    columns.assign("title", [options.title_column])
    for role, name in ("group", options.group_column), ("weight", options.weight_column):
        columns.assign(role, [name])
        columns.recall(role, [hints.get(f"{role}_column")])
    columns.recall("label", annotation_tools.final_labels(table))
    columns.recall("label", hints.get("label_columns") or ())
    has_verdicts = options.verdict_column != "none"
    columns.assign("verdict", [options.verdict_column if has_verdicts else None])
    is_guessed = _find_text_and_id(columns, options)
    if not columns["label"]:
        columns.roles["label"] = _label_columns(columns, body, options.known_labels)
    if len(columns["label"]) == 1:  # Kobo has a question's answers in one cell, and then ticked
        choices = _tick_columns(question_columns(table.header[columns["label"][0]], table), body)
        columns.roles["label"] = choices if len(choices) > 1 else columns["label"]
    if has_verdicts and not columns["verdict"]:
        columns.recall("verdict", [hints.get("verdict_column")])
    if has_verdicts and not columns["verdict"]:
        settled = hints.get("unused_columns") or ()
        free = [i for i in columns.free() if table.header[i] not in settled]
        columns.roles["verdict"] = annotation_tools.find_verdict(table, free, body)
    missing = [role for role in ("text", "label") if not columns[role]]
    if missing == ["text"] and len(columns.free()) == 1:
        columns.roles["text"] = columns.free()
    elif missing:
        raise columns.error(f"cannot tell where the {' and the '.join(missing)} is", *missing)
    elif is_guessed:
        columns.roles["text"] = [*_headlines(columns, body), *columns["text"]]
    return columns


def prediction_columns(table: Table, body: Body, options: ReadOptions) -> Columns:
    """`body` has the first rows."""
    columns = Columns(table)
    columns.assign("text", options.text_columns)
    columns.assign_fields(options)
    columns.recall("title", [options.title_column or options.hints.get("title_column")])
    is_first = options.hints.keys() <= {"field_columns"}
    if _find_text_and_id(columns, options) and columns["text"] and is_first:
        columns.roles["text"] = [*_headlines(columns, body), *columns["text"]]
    columns.roles.pop("title", None)
    if not columns["text"]:
        labels, answers = (set(columns_for(role, table.header)) for role in ("label", "answer"))
        free = [i for i in columns.free() if i not in labels]
        free = [i for i in free if i not in answers] or free
        if len(free) != 1:
            error = columns.error("cannot tell where the text is", "text")
            lines = {"format": "lines"}, "for one text a line"
            raise ReadingError(error.problem, *error.choices, lines)
        columns.roles["text"] = free
    return columns


def _find_text_and_id(columns: Columns, options: ReadOptions) -> bool:
    """Return whether the text was left to its usual names."""
    no_ids = options.id_column == "none" and not columns.find("none")
    columns.assign("id", [None if no_ids else options.id_column])
    columns.recall("text", options.hints.get("text_columns") or ())
    if not no_ids:
        columns.recall("id", [options.hints.get("id_column")])
        columns.guess("id")
    table = columns.table
    columns.recall("text", table.suggested.get("text") or annotation_tools.doccano_text(table))
    is_open = not columns["text"]
    columns.guess("text")
    return is_open


def _headlines(columns: Columns, body: Body) -> list[int]:
    """The columns of the documents' own titles, as opposed to those of their labels."""
    header, found = columns.table.header, []
    for i in (i for i in columns.free() if _HEADLINE.fullmatch(name_key(header[i]))):
        cells = (cell_names(body.columns[j][:_SAMPLE_ROWS]) for j in (i, *columns["label"]))
        rows = [row for row in zip(*cells, strict=True) if row[0]]
        labels = {row[1:] for row in rows}
        if columns["label"] and rows and len(labels) == len(rows):
            texts = columns.names(columns["text"])
            raise ReadingError(
                f"{columns.table.name}: is {header[i]!r} part of the text?",
                ({"text_columns": [header[i], *texts]}, "if it is"),
                ({"text_columns": texts}, "if it is not"),
            )
        if len(set(rows)) > len(labels) and 2 * len({row[0] for row in rows}) > len(rows):
            found.append(i)
    return found


def _label_columns(columns: Columns, body: Body, known: Collection[str]) -> list[int]:
    """The label columns by the file's form, their names, the label table, or their ticks."""
    table, free = columns.table, columns.free()
    suggested = table.suggested.get("label") or annotation_tools.questions(table, body)
    if groups := [found for name in suggested if (found := columns.find(name))]:
        return _only(groups, columns)
    groups = known_columns("label", table.header, columns.taken())
    ticks = _tick_columns(free, body)
    answers = [[i] for i in columns_for("answer", table.header, columns.taken() + ticks)]
    if list(map(len, groups)) == [1] and (named := _vector_columns(groups[0][0], ticks, body)):
        return named
    if len(groups) == 1 and set(groups[0]) < set(ticks):
        groups.append(ticks)  # among ticks, one that is called `class` may be just another label
    if annotation_tools.is_label_studio(table):
        groups += answers or ([free] if columns["text"] and len(free) == 1 and not groups else [])
    if len(groups) != 1 and (listed := _listed_columns(table, free, ticks, body, known)):
        groups = [group for group in groups if group[:1] in listed] or listed
    if groups:
        return _only(groups, columns)
    return _unnamed_ticks(columns, body, ticks, answers)


def _unnamed_ticks(
    columns: Columns, body: Body, ticks: list[int], answers: list[list[int]]
) -> list[int]:
    """The columns of yes and no, unless they are few or another column could hold the labels."""
    table, free = columns.table, columns.free()
    varying = [i for i in ticks if len(body) < _FEWEST_ROWS or not all(ticked(body.columns[i]))]
    if len(varying) < 2:
        return answers[0] if len(answers) == 1 else []
    rows = list(zip(*(ticked(body.columns[i][:_SAMPLE_ROWS]) for i in varying), strict=True))
    # Labels leave few rows and most cells empty. Other facts about a row do not.
    are_labels = sum(map(any, rows)) >= 0.95 * len(rows)
    are_labels &= sum(map(sum, rows)) <= 0.6 * len(rows) * len(varying)
    others = (i for i in free if i not in ticks and _repeats(body.columns[i][:_SAMPLE_ROWS]))
    rivals = answers if are_labels else [[i] for i in others]
    stems = {re.split(r"___|/| \(choice=", table.header[i])[0] for i in varying}
    questions = [found for stem in sorted(stems) if len(found := question_columns(stem, table)) > 1]
    return _only([*rivals, *(questions if len(stems) > 1 and questions else [varying])], columns)


def _only(groups: list[list[int]], columns: Columns) -> list[int]:
    """The one candidate for the label columns, or a question that offers each."""
    if len(groups) == 1:
        return groups[0]
    options = [columns.names(group) for group in groups]
    for at, (group, names) in enumerate(zip(groups, options, strict=True)):
        if len(group) > 3 and group == list(range(group[0], group[-1] + 1)):
            options[at] = [f"{names[0]}..{names[-1]}"]
    shown = quoted(dict.fromkeys(name for names in options for name in names))
    problem = f"{columns.table.name}: the labels could be in any of {shown}."
    raise ReadingError(problem, *(({"label_columns": names}, "") for names in options[:12]))


def _listed_columns(
    table: Table, free: list[int], ticks: list[int], body: Body, labels: Collection[str]
) -> list[list[int]]:
    """Each column whose cells the label table mostly lists, and the ticks that it names."""
    known, found = set(map(plain_form, labels)), []
    for i in free if known else ():
        cells = [plain_form(cell) for cell in cell_names(body.columns[i][:_SAMPLE_ROWS]) if cell]
        count = sum(c in known or re.split("[;,|]", c)[0].strip() in known for c in cells)
        found += [[i]] if i not in ticks and 2 * count > len(cells) else []
    names = {i: table.header[i] for i in ticks}
    if len(ticks) > 1 and (choices := choice_names(table, ticks)):
        names = dict(zip(ticks, choices, strict=True))
    named = [i for i, name in names.items() if plain_form(name) in known]
    return found + ([named] if len(named) > 1 else [])


def _tick_columns(columns: Sequence[int], body: Body) -> list[int]:
    """Those that hold yes and no, but for a few mistakes."""
    found = []
    for i in columns:
        cells = body.columns[i]
        words = LabelColumn(cells[:_SAMPLE_ROWS]).words() or LabelColumn(cells).words()
        flagged = sum(count for word, count in words.items() if meanings([word]))
        if words and (meanings(words) or 2 * flagged > words.total()):
            found.append(i)
    return found


def _repeats(cells: list[object]) -> bool:
    """Whether a column has several values, and some more than once, as labels do."""
    words = list(filter(None, map(word_of, cells)))
    return 1 < len(set(words)) < len(words)


def _vector_columns(column: int, ticks: list[int], body: Body) -> list[int]:
    """The 0/1 columns that a column of vectors repeats, and which give its positions names."""
    cells = body.columns[column][:_SAMPLE_ROWS] if len(ticks) > 1 else []
    rows = [at for at, cell in enumerate(cells) if cell_name(cell)]
    vectors = [bits_of(cells[at]) or [] for at in rows]
    if len(set(map(len, vectors))) != 1 or len(vectors[0]) < 2:
        return []
    left = {i: tuple(ticked([body.columns[i][at] for at in rows])) for i in ticks}
    found = []
    for position in zip(*vectors, strict=True):
        if (match := next((i for i in left if left[i] == position), None)) is None:
            return []
        found.append(match)
        del left[match]
    return found
