"""Labels that each have a column, in which a row is ticked or not."""

import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from textcat_core import FormattedNumber, ReadingError
from textcat_formats.cells import NO_VALUES, ValueLabel, as_flag, cell_name, quoted
from textcat_formats.tables.column_names import columns_for, name_key
from textcat_formats.tables.table import Table

_CHOICE = re.compile(r"(?is)(.+?) ?(?:[(（]choice=(.+)[)）]|\[(.+)\])|(.+?)___(.+)")
"""A question and one of its choices, as REDCap and LimeSurvey name a column."""
_JOINS = "/", " - "
"""What stands between the two in Kobo, Qualtrics and a header of two rows."""
_YES = {"y": "n", "t": "f", "s": "n", "a": "n", "j": "n", "on": "off", "oui": "non", "ja": "nein"}
_YES |= {"sí": "no", "si": "no", "sì": "no", "tak": "nie", "áno": "nie", "да": "нет", "是": "否"}
_YES |= {"vrai": "faux", "wahr": "falsch", "verdadero": "falso", "☑": "☐", "✓": "✗"}
_NOT = "un", "not ", "non ", "no ", "não ", "nao ", "des", "ne", "nicht ", "niet ", "ikke "


def word_of(value: Any) -> str:
    """A cell as it is compared with the words for yes and no. A 0 or a 1 beats its wording."""
    if isinstance(value, ValueLabel) and as_flag(value) is None and value.code == "0":
        return "0"
    word = cell_name(float(value) if isinstance(value, FormattedNumber) else value)
    return "" if word in NO_VALUES else word.lower()


def meanings(words: Collection[str]) -> dict[str, bool] | None:
    """For a column's distinct words, which say yes; None if they are not yes and no."""
    flags = {word: flag for word in words if (flag := as_flag(word)) is not None}
    if len(flags) == len(words):
        return flags
    for yes in words if len(words) == 2 else ():
        [no] = set(words) - {yes}
        if no in ("0", _YES.get(yes), *(start + yes for start in _NOT)) and not yes.isdigit():
            return {yes: True, no: False}
    return None


def ticked(cells: Sequence[Any]) -> list[bool]:
    words = list(map(word_of, cells))
    meaning = meanings(set(words) - {""}) or {}
    return [meaning.get(word) or bool(as_flag(word)) for word in words]


def question_columns(name: str, table: Table) -> list[int]:
    """The columns that are each one choice of the question so named."""
    if not name.strip():
        return []
    starts = tuple(name.strip().lower() + join for join in (*_JOINS, "___", " (choice=", " ["))
    numbered = re.compile(rf"{re.escape(name.strip())}_\d+", re.IGNORECASE)
    return [
        i
        for i, column in enumerate(table.header)
        if numbered.fullmatch(column)
        or any(each.lower().startswith(starts) for each in (column, table.subheader.get(i, "")))
    ]


def choice_names(table: Table, columns: Sequence[int]) -> list[str] | None:
    """Each column's choice, if they are all of one question."""
    lower = [table.subheader.get(i, "") for i in columns]
    upper = [table.header[i] for i in columns]
    for names in upper, lower:
        matches = [m for name in names if (m := _CHOICE.fullmatch(name))]
        if len(matches) == len(names) and len({m[1] or m[4] for m in matches}) == 1:
            return [m[2] or m[3] or m[5] for m in matches]
        for join in _JOINS:
            steps = zip(*(name.split(join)[:-1] for name in names), strict=False)
            if shared := len(list(itertools.takewhile(lambda step: len(set(step)) == 1, steps))):
                return [name.split(join, shared)[-1].strip() for name in names]
    return lower if all(lower) and len(set(lower)) == len(lower) else None


def find_ticks(
    table: Table, counts: Mapping[int, Mapping[str, int]], refused: Collection[str], known: bool
) -> dict[int, Mapping[str, bool]] | None:
    """For each label column, which of its words tick it; None if the words are labels.

    Args:
        counts: For each column, how often each word fills it.
        refused: Words that the user has said are no value.
        known: Whether the words are known to be labels.
    """
    columns = list(counts)
    words = {word for own in counts.values() for word in own} - set(refused)
    if len(columns) < 2 or not words or known:
        return None
    flagged = sum(n for own in counts.values() for w, n in own.items() if as_flag(w) is not None)
    if flagged >= 0.8 * sum(n for own in counts.values() for n in own.values()):
        return dict.fromkeys(columns, meanings([w for w in words if as_flag(w) is not None]) or {})
    if set(columns) <= set(columns_for("label", table.header)):  # code1 and code2 hold codes
        return None
    if found := meanings(words):
        return dict.fromkeys(columns, found)
    own = {i: words & counts[i].keys() for i in columns}
    if all(meanings(each) is not None for each in own.values()):
        return {i: meanings(each) or {} for i, each in own.items()}
    # A choice's column holds its own wording or number, and one for "other" may hold any text.
    is_varied = sum(len(each) > 1 for each in own.values())
    is_own = sum(map(len, own.values())) == len(words) and is_varied <= 1
    choices = choice_names(table, columns)
    names = choices or [table.header[i] for i in columns]
    pairs = zip(names, own.values(), strict=True)
    is_named = any({name_key(name)} == set(map(name_key, each)) for name, each in pairs)
    is_choice = is_named or (not is_varied and choices is not None)
    if (len(words) == 1 and sum(map(bool, own.values())) > 1) or (is_own and is_choice):
        return {i: dict.fromkeys(each, True) for i, each in own.items()}
    if len(words) == 2 and is_varied > 1 and not refused:
        raise ReadingError(
            f"{table.name}: {quoted(table.header[i] for i in columns)} hold only "
            f"{' and '.join(map(repr, sorted(words)))}. Are those labels, or yes and no?",
            *(({"missing": [word]}, "if that means no") for word in sorted(words)),
            ({"missing": ["none"]}, "if both are labels"),
        )
    return None
