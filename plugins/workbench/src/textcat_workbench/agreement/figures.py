"""How well people agree on the rows that were coded twice. Every interval is a 95% one."""

import itertools
import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from textcat_core import LabelTable
from textcat_count.agreement import alpha
from textcat_count.intervals import proportion
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.table import label_table

MOST_PAIRS = 10

Figures = dict[str, Any]
Labels = list[str]


class _Unit(NamedTuple):
    """A row that was coded twice, in today's codes."""

    coders: tuple[str, str]
    answers: tuple[Labels, Labels]
    model: Labels | None
    settled: Labels | None


def agreement_of(db: sqlite3.Connection, file: int | None = None) -> Figures:
    """The figures of a batch, or of all. A closed batch has those that it was closed with.

    A share is {hits, rows, value, low, high}, and an alpha {alpha, low, high, units}. Either is
    None where the rows cannot give it.

    Returns:
        drawn: How many rows are to be coded twice.
        coded: How many have been. The figures leave out the `left_out` of them in which a code
            has since been split or retired, and `unsettled` more have no settled answer.
        alpha, same: Krippendorff's alpha, and the share of rows with two equal answers.
        levels: Those two for each `level` of a code list that has several; the top is 1.
        confused: The pairs of `codes` that people most often gave in place of each other, each
            with that `share` of the rows that were given either.
        coders: For each `name`, the shares of rows on which their answer was the `same` as the
            settled one, and on which their `main` label was in it.
        model: Those two for the model.
    """
    query = "SELECT closed_agreement FROM files WHERE id = ? AND closed_at IS NOT NULL"
    if (kept := db.execute(query, [file]).fetchone()) and kept[0]:
        return json.loads(kept[0])
    drawn, coded = db.execute(
        "SELECT count(*), count(second) FROM doubles WHERE file = ifnull(?, file)", [file]
    ).fetchone()
    units, table = _units(db, file), label_table(db)
    by_coder, by_model = defaultdict(list), []
    for unit in units:
        if unit.settled is not None:
            for name, labels in zip(unit.coders, unit.answers, strict=True):
                by_coder[name].append((labels, unit.settled))
            by_model += [] if unit.model is None else [(unit.model, unit.settled)]
    pairs = [unit.answers for unit in units]
    return {
        "drawn": drawn,
        "coded": coded,
        "left_out": coded - len(units),
        "unsettled": sum(unit.settled is None for unit in units),
        **_between(pairs),
        "levels": _levels(pairs, table),
        "confused": _confused(pairs, table),
        "coders": [{"name": name, **_against(own)} for name, own in sorted(by_coder.items())],
        "model": _against(by_model),
    }


def keep(db: sqlite3.Connection, file: int) -> None:
    """For a batch that is about to be closed, whose codes will move no more."""
    figures = json.dumps(agreement_of(db, file))
    db.execute("UPDATE files SET closed_agreement = ? WHERE id = ?", [figures, file])


def _units(db: sqlite3.Connection, file: int | None) -> list[_Unit]:
    mover, units = Mover(db), []

    def today(labels: str | None, edition: int) -> Labels | None:
        moved = mover.labels(json.loads(labels or "[]"), edition)
        return None if labels is None or moved.lost else moved.labels

    for row in db.execute(
        "SELECT a.who, b.who, a.labels, a.edition, b.labels, b.edition, doubles.guess, "
        "final.labels, final.edition, settled FROM doubles JOIN events AS a ON a.id = first "
        "JOIN events AS b ON b.id = second JOIN rows ON rows.id = doubles.row "
        "LEFT JOIN events AS final ON final.id = event "
        "WHERE doubles.file = ifnull(?, doubles.file) ORDER BY doubles.row",
        [file],
    ):
        first, second, model = today(*row[2:4]), today(*row[4:6]), today(row[6], row[5])
        if first is not None and second is not None:
            is_settled = row["settled"] or {*first} == {*second}
            settled = today(*row[7:9]) if is_settled else None
            units.append(_Unit(row[:2], (first, second), model, settled))
    return units


def _share(hits: int, rows: int) -> Figures | None:
    found = proportion(hits, rows)
    return found and {"hits": hits, "rows": rows, **found._asdict()}


def _between(pairs: Sequence[Sequence[Labels]]) -> Figures:
    found, same = alpha(pairs), sum({*first} == {*second} for first, second in pairs)
    return {"alpha": found and found._asdict(), "same": _share(same, len(pairs))}


def _levels(pairs: Sequence[Sequence[Labels]], table: LabelTable) -> list[Figures]:
    """Each label stands for its ancestor at the level, or for itself if it is no deeper."""
    lines = {label: table.lineage(label) for pair in pairs for own in pair for label in own}
    depth = max(map(len, lines.values()), default=0)
    return [
        {"level": level}
        | _between([[[lines[k][:level][-1] for k in own] for own in pair] for pair in pairs])
        for level in range(1, depth + 1)
        if depth > 1
    ]


def _confused(pairs: Sequence[Sequence[Labels]], table: LabelTable) -> list[Figures]:
    """A row confuses two codes if each was given by one coder and not by the other."""
    swaps: Counter[tuple[str, ...]] = Counter()
    for first, second in pairs:
        apart = itertools.product({*first} - {*second}, {*second} - {*first})
        swaps.update(tuple(sorted(codes)) for codes in apart)
    given = [{*first, *second} for first, second in pairs]
    commonest = sorted(swaps, key=lambda codes: (-swaps[codes], codes))[:MOST_PAIRS]
    return [
        {
            "codes": [{"label": label, "title": table.titles.get(label, "")} for label in codes],
            "share": _share(swaps[codes], sum(not own.isdisjoint(codes) for own in given)),
        }
        for codes in commonest
    ]


def _against(pairs: Sequence[tuple[Labels, Labels]]) -> Figures:
    """Of someone's answers, each with the settled one."""
    same = sum({*own} == {*settled} for own, settled in pairs)
    main = sum(own[0] in settled if own else not settled for own, settled in pairs)
    return {"same": _share(same, len(pairs)), "main": _share(main, len(pairs))}
