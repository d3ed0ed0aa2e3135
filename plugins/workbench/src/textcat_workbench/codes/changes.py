"""Making a change to the code list, the index or the rules, and undoing one."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from textcat_core import DataError, some
from textcat_workbench import answers, history, training_requests
from textcat_workbench.codes.moves import Moves
from textcat_workbench.codes.table import Code, CodeList, active, all_codes, as_table, put_codes
from textcat_workbench.store import Conflict, Missing, insert, put_setting, setting

LABELS_NAMED = 12


@dataclass
class Change:
    kind: str
    codes: CodeList = field(default_factory=dict)
    """The codes that it sets."""
    moves: Moves = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """The index and rules, if it sets them."""
    about: dict[str, Any] = field(default_factory=dict)
    """What the history says of it, besides its kind and its rows."""
    ruled_rows: int = 0
    """The rows on which a new index or new rules act otherwise."""
    file: int | None = None
    undoes: int | None = None


def apply(db: sqlite3.Connection, change: Change, who: str) -> dict[str, Any]:
    """Make the change, and say what it did to the rows of open batches.

    Returns:
        The id of the `change`, or None if nothing changes; how many `rows` it touches; and how
        many of those are `moved` to another code, or `queued`.
    """
    old = all_codes(db)
    after = {label: code for label, code in change.codes.items() if old.get(label) != code}
    before = {k: old.get(k) or code._replace(retired=True) for k, code in after.items()}
    moves = {label: new for label, new in change.moves.items() if new != [label]}
    settings = {key: new for key, new in change.settings.items() if setting(db, key) != new}
    if not (after or moves or settings):
        return {"change": None, "rows": 0, "moved": 0, "queued": 0}
    _check(active(old | after))
    touched = rows_with(db, {*after, *moves})
    row = {
        "kind": change.kind,
        "about": json.dumps(change.about),
        "before": json.dumps({"codes": before, "settings": {k: setting(db, k) for k in settings}}),
        "after": json.dumps({"codes": after, "settings": settings}),
        "moves": json.dumps(moves) if moves else None,
    }
    id_ = insert(db, "changes", **row, file=change.file, undoes=change.undoes)
    put_codes(db, after)
    for key, value in settings.items():
        put_setting(db, key, value)
    added, retired = (
        [k for k, code in after.items() if code.retired == state != before[k].retired]
        for state in (False, True)
    )
    changed = answers.settle_batches(db) if moves or added or retired else {}
    queued = sum(source == "open" for source in changed.values())
    effect = {"rows": len(touched | changed.keys()) + change.ruled_rows}
    effect |= {"moved": len(changed) - queued, "queued": queued}
    history.record(db, who, f"codes-{change.kind}", **change.about, **effect, change=id_)
    if added or settings or change.file or _model_knows_only_titles(db):
        training_requests.add(db, who)
    return effect | {"change": id_}


def undo(db: sqlite3.Connection, id_: int, who: str) -> dict[str, Any]:
    """Take a change back. What people decided in its codes meanwhile moves back too."""
    found = db.execute("SELECT * FROM changes WHERE id = ? AND undoes IS NULL", [id_]).fetchone()
    if not found:
        raise Missing(f"There is no change {id_} to undo.")
    if found["undone"]:
        raise Conflict("That change has been undone already.")
    later = "SELECT * FROM changes WHERE id > ? AND undoes IS NULL AND NOT undone ORDER BY id DESC"
    touched = _touches(found)
    for other in db.execute(later, [id_]).fetchall():
        if shared := sorted(touched & _touches(other)):
            raise Conflict(
                f"A later change touched {some(shared, 3)} too. Undo that one first.",
                change=other["id"],
            )
    was = json.loads(found["before"])
    before, moves = unpacked(was["codes"]), json.loads(found["moves"] or "{}")
    codes = all_codes(db)
    back = _reversed(moves, active(codes), active(codes | before))
    db.execute("UPDATE changes SET undone = 1 WHERE id = ?", [id_])
    about = json.loads(found["about"]) | {"undid": found["kind"]}
    return apply(db, Change("undo", before, back, was["settings"], about, undoes=id_), who)


def _check(codes: CodeList) -> None:
    for label, code in codes.items():
        if code.parent and code.parent not in codes:
            raise DataError(f"{label} would be under {code.parent}, which is not in the code list.")
    as_table(codes)  # which refuses a code that is its own ancestor


def rows_with(db: sqlite3.Connection, labels: Collection[str]) -> set[int]:
    """The open batches' rows that have one of those among their final labels."""
    found = db.execute(
        "SELECT rows.id, value FROM files JOIN rows ON file = files.id JOIN json_each(labels) "
        "WHERE closed_at IS NULL"
    )
    return {row for row, label in found if label in labels}


def _model_knows_only_titles(db: sqlite3.Connection) -> bool:
    with_examples = "SELECT 1 FROM models WHERE id = ? AND origin != 'titles'"
    return not db.execute(with_examples, [setting(db, "model")]).fetchone()


def _touches(change: sqlite3.Row) -> set[str]:
    after, moves = json.loads(change["after"]), json.loads(change["moves"] or "{}")
    tables = ["the index and rules"] if after["settings"] else []
    return {*after["codes"], *moves, *(label for new in moves.values() for label in new), *tables}


def unpacked(codes: dict[str, list[Any]]) -> CodeList:
    return {
        label: Code(title, parent, tuple(synonyms), tuple(notes), tuple(excludes), retired)
        for label, (title, parent, synonyms, notes, excludes, retired) in codes.items()
    }


def _reversed(moves: Moves, in_use: Collection[str], restored: Collection[str]) -> Moves:
    """From each new code to those that it came from, given the codes before and after undoing."""
    back: Moves = defaultdict(list)
    for old, new in moves.items():
        for label in new:
            back[label].append(old)
    for label in [label for label in back if label in restored and label not in moves]:
        back[label].insert(0, label)  # it kept its own rows, and gained others
    # A code that had another meaning meanwhile has lost that.
    return {label: [] for label in moves if label in in_use} | back
