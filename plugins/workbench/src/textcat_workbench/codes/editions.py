"""A file as a change of the code list: a new edition, or the codes of a project with no list."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textcat_core import ConfigError, Corpus, DataError, LabelTable, relabel, some
from textcat_workbench.codes.changes import Change, unpacked
from textcat_workbench.codes.meanings import Titles
from textcat_workbench.codes.moves import Moves
from textcat_workbench.codes.table import Code, CodeList, active, all_codes, codes_of, spelt_as
from textcat_workbench.notes import collecting_notes
from textcat_workbench.problems import errors_naming
from textcat_workbench.store import setting

KINDS = "added", "retitled", "dropped", "reused", "split"
LISTED = 500


@dataclass(frozen=True)
class Choices:
    """What the lead says about a new edition."""

    label_map: Path | None = None
    moves: Moves = field(default_factory=dict)
    """They overrule the map. A code moved to itself has kept its meaning."""
    keep: bool = False
    """Whether the file only adds and retitles, and the codes that it lacks stay."""
    same_meaning: bool = False
    """Whether every code that no move names has kept its meaning, whatever its new title."""


def new_edition(old: CodeList, table: LabelTable, choices: Choices) -> Change:
    """The change that makes `table` the code list. A code's notes stay unless it brings others."""
    listed = codes_of(table)
    new = (active(old) if choices.keep else {}) | listed
    mapped = read_moves(choices.label_map, old, new) if choices.label_map else {}
    lacking = [label for label in active(old) if label not in new]
    added = new.keys() - active(old).keys()
    respelt = {k: [to] for k, to in spelt_as(lacking, added).items() if to != k}
    moves = respelt | mapped | {k: list(dict.fromkeys(to)) for k, to in choices.moves.items()}
    _check_moves(moves, old, new)
    titles, gaining = Titles(old, new), {label for to in moves.values() for label in to}
    for label in (old.keys() & new.keys()) - moves.keys():
        # A map lists what changes, so beside one it takes a wholly other title to raise a doubt.
        is_vouched = choices.label_map and (label in gaining or titles.share_a_word(label))
        if titles.differ(label) and not (is_vouched or choices.same_meaning):
            moves[label] = []
    codes = {label: old[label]._replace(retired=True) for label in lacking}
    for label, code in listed.items():
        is_same = label in old and moves.get(label, [label]) == [label]
        codes[label] = code.with_notes_of(old[label]) if is_same else code
    return Change("edition", codes, moves)


def by_map(db: sqlite3.Connection, label_map: Path, list_digest: str | None) -> Change:
    """The change that a correspondence table makes to a list that has its new codes already.

    Beside a list that has come before, codes in use have today's meaning, and stay.
    """
    old = all_codes(db)
    moves = read_moves(label_map, old, active(old))
    if list_digest:
        in_use = [k for k, to in moves.items() if not old[k].retired and to != [k]]
        _refuse_late_map(db, label_map, list_digest, in_use)
        moves = {label: to for label, to in moves.items() if old[label].retired}
    _check_moves(moves, old, active(old))
    staying = {label for to in moves.values() for label in to}
    gone = {label: old[label]._replace(retired=True) for label in moves.keys() - staying}
    return Change("edition", gone, moves, about={"name": label_map.name, "dropped": len(gone)})


def _refuse_late_map(
    db: sqlite3.Connection, label_map: Path, list_digest: str, in_use: list[str]
) -> None:
    """A code of both editions has rows of both by now, and only the older ones are to move."""
    query = "SELECT name, before FROM files JOIN changes ON file = files.id WHERE digest = ?"
    for name, before in db.execute(f"{query} AND NOT undone", [list_digest]):
        was = unpacked(json.loads(before)["codes"])
        if shared := [label for label in in_use if label not in was or not was[label].retired]:
            raise ConfigError(
                f"{name} came without {label_map.name}, which moves codes that both editions have "
                f"({some(shared)}). Remove {name} in the page, and add it there with the map."
            )


def read_moves(label_map: Path, old: CodeList, new: CodeList) -> Moves:
    """A correspondence table's rows for the codes of `old`, spelt as the two editions do."""
    with collecting_notes(), errors_naming(label_map):  # the notes would be about documents
        found = relabel(Corpus(texts=[], declared_labels=list(old)), label_map=label_map)
    assert found.label_rules.label_map
    targets = found.label_rules.label_map.targets
    sources = spelt_as(targets, old)
    ends = spelt_as((label for to in targets.values() for label in to), new)
    moves = {sources[k]: [ends[e] for e in to] for k, to in targets.items() if sources[k] in old}
    if active(old) and not moves:
        raise DataError(
            f"None of the old codes of {label_map.name} ({some(targets, 3)}) is in the project's "
            f"code list ({some(active(old), 3)})."
        )
    return moves


def _check_moves(moves: Moves, old: CodeList, new: CodeList) -> None:
    if unknown := [label for label in moves if label not in old]:
        raise DataError(f"The code list has no {some(unknown)}.")
    if absent := sorted({label for to in moves.values() for label in to} - new.keys()):
        raise DataError(f"Old codes move to {some(absent)}, which the new code list lacks.")


def difference(db: sqlite3.Connection, old: CodeList, change: Change) -> dict[str, Any]:
    """The codes that are `added`, `retitled`, `dropped`, `reused` with another meaning, or that
    stay and are `split`. Each kind has its `count`, and lists those with the most rows first."""
    rows = dict(
        db.execute(
            "SELECT value, count(*) FROM files JOIN rows ON file = files.id "
            "JOIN json_each(labels) WHERE closed_at IS NULL GROUP BY value"
        ).fetchall()
    )
    was, new = active(old), active(old | change.codes)
    kinds: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for label in old | new:
        to = change.moves.get(label, [label])
        if label in new and label not in to:
            kinds["reused"].append(label)
        elif (label in was) != (label in new):
            kinds["added" if label in new else "dropped"].append(label)
        elif label in new and (len(to) > 1 or was[label].title != new[label].title):
            kinds["split" if len(to) > 1 else "retitled"].append(label)

    def described(label: str) -> dict[str, Any]:
        to = change.moves.get(label, [label] if label in new else [])
        return {
            "label": label,
            "was": old[label].title if label in old else None,
            "title": new[label].title if label in new else None,
            "rows": rows.get(label, 0),
            "to": [{"label": each, "title": new[each].title} for each in to],
        }

    def listed(labels: list[str]) -> dict[str, Any]:
        first = sorted(labels, key=lambda label: -rows.get(label, 0))[:LISTED]
        return {"count": len(labels), "codes": list(map(described, first))}

    return {kind: listed(labels) for kind, labels in kinds.items()}


def counts_of(found: Mapping[str, Any]) -> dict[str, int]:
    """From a `difference`."""
    return {kind: each["count"] for kind, each in found.items()}


def summary(db: sqlite3.Connection, change: int) -> str:
    """A sentence on an edition that has just been made."""
    query = "SELECT about FROM history WHERE json_extract(about, '$.change') = ?"
    about = json.loads(db.execute(query, [change]).fetchone()[0])
    codes = ", ".join(f"{about[kind]:,} {kind}" for kind in KINDS if about.get(kind)) or "none"
    return (
        f"{about['name']} changed the code list ({codes}): {about['moved']:,} row(s) moved to "
        f"another code, and {about['queued']:,} were queued. The page's History can undo that."
    )


def has_own_list(db: sqlite3.Connection) -> bool:
    """Whether the project has a list that people made. Until then, its examples bring the codes."""
    return db.execute(
        "SELECT EXISTS (SELECT 1 FROM files WHERE kind = 'labels' AND NOT removed) OR EXISTS "
        "(SELECT 1 FROM changes WHERE kind NOT IN ('found', 'tables', 'undo') AND NOT undone)"
    ).fetchone()[0]


def has_codes(db: sqlite3.Connection) -> bool:
    """Those that are left of removed files, because a decision uses them, do not count."""
    found = db.execute(
        "SELECT removed FROM files JOIN changes ON file = files.id UNION "
        "SELECT 0 FROM files WHERE kind = 'examples' AND NOT removed"
    )
    is_left_over = {removed for [removed] in found} == {1} and not setting(db, "given")
    return has_own_list(db) or (bool(active(all_codes(db))) and not is_left_over)


def found_codes(old: CodeList, table: LabelTable, labels: Iterable[str]) -> Change:
    """The change that adds what the list lacks of a model's or a file's own codes and titles."""
    known, new = active(old), codes_of(table, labels)
    return Change("found", {k: c for k, c in new.items() if k not in known or known[k] == Code()})
