"""Drawing the rows that are coded twice: a share of each batch, at random."""

import math
import random
import sqlite3
from collections import Counter

from textcat_workbench import answers, history, samples
from textcat_workbench.store import put_setting, setting


def share(db: sqlite3.Connection) -> float:
    return setting(db, "double_share", 0)


def set_share(db: sqlite3.Connection, wanted: float, who: str) -> None:
    """For the open batches and all later ones."""
    if wanted == share(db):
        return
    put_setting(db, "double_share", wanted)
    history.record(db, who, "double-share", percent=round(100 * wanted, 2))
    query = "SELECT id FROM files WHERE sample IS NOT NULL AND closed_at IS NULL"
    for [file] in db.execute(query).fetchall():
        draw_share(db, file)


def draw_share(db: sqlite3.Connection, file: int) -> None:
    """Bring a batch that has a sample to its share of the rows that came without labels.

    Once drawn, a row stays so under later models. To draw again from the rows that are still
    undecided would leave out the hard ones, which people decide first.
    """
    [sample] = db.execute("SELECT sample FROM files WHERE id = ?", [file]).fetchone()
    [size] = db.execute(
        "SELECT ifnull(sum(rows), 0) FROM totals WHERE file = ? AND source != 'file'", [file]
    ).fetchone()
    [had] = db.execute("SELECT count(*) FROM doubles WHERE file = ?", [file]).fetchone()
    more, rng = math.ceil(round(share(db) * size, 6)) - had, random.Random(f"{sample} {had}")
    if more:
        rows = _add(db, file, sample, more, rng) if more > 0 else _release(db, file, -more, rng)
        answers.settle_texts(db, answers.texts_of(db, rows))
        answers.judge_checks(db)


def _add(
    db: sqlite3.Connection, file: int, sample: int, count: int, rng: random.Random
) -> list[int]:
    """A simple random draw says how many come from each stratum of the sample. There, the rows
    that it has drawn go first, and any more join it: so people check and count by the same rows."""
    before = _undoubled(db, file, sample)
    picked = rng.sample(before, min(count, len(before)))
    wanted = Counter(row["stratum"] for row in picked if row["stratum"])
    spare = {row["id"]: row["stratum"] for row in before if row["drawn"] is not None}
    samples.draw(db, sample, wanted - Counter(spare.values()))
    drawn = [row for row in _undoubled(db, file, sample) if row["drawn"] is not None]
    chosen = [row for row in picked if not row["stratum"]]
    for stratum, own in wanted.items():
        chosen += rng.sample([row for row in drawn if row["stratum"] == stratum], own)
    for row in chosen:
        place = rng.random() if row["drawn"] is None else row["drawn"]
        joined = sample if row["stratum"] and row["id"] not in spare else None
        query = "INSERT INTO doubles (row, file, place, sample) VALUES (?, ?, ?, ?)"
        db.execute(query, [row["id"], file, place, joined])
    return [row["id"] for row in chosen]


def _undoubled(db: sqlite3.Connection, file: int, sample: int) -> list[sqlite3.Row]:
    """A row that was decided before the sample began has no stratum."""
    return db.execute(
        "SELECT id, stratum, drawn FROM rows LEFT JOIN sample_rows ON sample = ? AND row = id "
        "WHERE file = ? AND source NOT IN ('', 'file') AND id NOT IN (SELECT row FROM doubles) "
        "ORDER BY id",
        [sample, file],
    ).fetchall()


def _release(db: sqlite3.Connection, file: int, count: int, rng: random.Random) -> list[int]:
    """Of those with no second answer yet. A row that joined the sample for this leaves it too."""
    query = "SELECT row, sample FROM doubles WHERE file = ? AND second IS NULL ORDER BY row"
    left = list(map(tuple, db.execute(query, [file])))
    freed = rng.sample(left, min(count, len(left)))
    undraw = "UPDATE sample_rows SET drawn = NULL, agreed = NULL WHERE row = ? AND sample = ?"
    db.executemany(undraw, freed)
    db.executemany("DELETE FROM doubles WHERE row = ?", ([row] for row, _ in freed))
    return [row for row, _ in freed]
