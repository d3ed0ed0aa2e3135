"""The counts of one batch or of all, and the change since another batch."""

import dataclasses
import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textcat_core import ConfigError, DataError
from textcat_count.estimation import estimate
from textcat_count.groups import GroupNames
from textcat_count.results import Counts
from textcat_count.strata import Codes, Row, Stratum
from textcat_workbench.batches import batches, table_of
from textcat_workbench.codes.table import current_edition, label_table
from textcat_workbench.results import columns
from textcat_workbench.results.bounds import Bounds
from textcat_workbench.results.cautions import NOTES
from textcat_workbench.results.design import Choice, Member, choose
from textcat_workbench.results.editions import Passage, edition_of


@dataclass(frozen=True, kw_only=True)
class Question:
    batch: int | str | None = None
    by: str | None = None
    weight_column: str | None = None
    population: bool = False
    since: int | str | None = None


class Result(NamedTuple):
    counts: Counts
    notes: dict[str, int]
    """The numbers of the `NOTES` that apply. `counts.cautions` has them as sentences."""
    choices: dict[int, Choice]
    """By the batch's id."""


def count(db: sqlite3.Connection, question: Question, name: str = "Counts") -> Result:
    """One batch is counted in its own edition, and several in today's under that `name`."""
    files = batches(db, question.batch)
    if question.since is not None and len(files) > 1:
        raise ConfigError("A change is between two batches. Name the later one too.")
    counts, notes, choices = _Counting(db, files, question).result()
    if question.since is not None:
        counts, notes["incomparable"] = _since(db, files[0], counts, question)
    notes = {key: notes[key] for key in NOTES if notes.get(key)}
    about = dataclasses.replace(
        counts,
        name=files[0]["name"] if len(files) == 1 else name,
        cautions=[NOTES[key].format(n=n) for key, n in notes.items()],
    )
    return Result(about, notes, choices)


def _since(
    db: sqlite3.Connection, file: sqlite3.Row, counts: Counts, question: Question
) -> tuple[Counts, int]:
    """With the changes of the codes that have kept their meaning, and the number of the others."""
    [other] = batches(db, question.since)
    if other["id"] == file["id"]:
        raise ConfigError(f"A change takes two batches; got {file['name']} twice.")
    earlier = _Counting(db, [other], question).result().counts
    older, newer = sorted([other, file], key=lambda each: edition_of(db, each))
    old, new = table_of(db, older), table_of(db, newer)
    same = Passage(db, edition_of(db, older), edition_of(db, newer), new).unchanged(old)
    compared = counts.since(_only(earlier, same).to_json(), other["name"]) if same else counts
    return compared, len({*old.titles, *new.titles} - same)


def _only(counts: Counts, labels: Collection[str]) -> Counts:
    overall, *groups = (
        dataclasses.replace(part, counts=[each for each in part.counts if each.label in labels])
        for part in (counts.overall, *counts.groups)
    )
    return dataclasses.replace(counts, overall=overall, groups=groups)


def stratum_name(file: int, stratum: str) -> str:
    return f"{file} {stratum}"


class _Counting:
    def __init__(
        self, db: sqlite3.Connection, files: Sequence[sqlite3.Row], question: Question
    ) -> None:
        self.db, self.files, self.question = db, files, question
        is_one = len(files) == 1
        self.table = table_of(db, files[0]) if is_one else label_table(db)
        self.edition = edition_of(db, files[0]) if is_one else current_edition(db)
        self.codes = Codes(self.table)
        self.bounds, self.notes = Bounds(self.codes), Counter[str]()
        self.countable, self.named = set(self.codes.names), GroupNames()

    def result(self) -> Result:
        if not self.countable:
            raise DataError("The project has no codes yet. Add a code list or coded examples.")
        choices = {file["id"]: choose(self.db, file) for file in self.files}
        strata = [each for file in self.files for each in self._strata(file, choices[file["id"]])]
        if not self.countable:
            raise DataError("The batches' editions have no code in common. Count them one by one.")
        self.notes["uncountable"] = len(self.codes) - len(self.countable)
        counts = self.bounds.applied(estimate(strata, population=self.question.population))
        added = {file["name"]: at for at, file in enumerate(self.files)}
        about = dataclasses.replace(
            counts,
            groups=sorted(counts.groups, key=lambda part: added.get(part.group, 0)),
            by=self.question.by,
            weight_column=self.question.weight_column,
        )
        return Result(_only(about, self.countable), self.notes, choices)

    def _strata(self, file: sqlite3.Row, choice: Choice) -> list[Stratum]:
        design = choice.design
        today, frozen = self._rows(file, design.sample)
        rest = Stratum(self.codes, stratum_name(file["id"], "rest"))
        exact, loose = ([today[row.id] for row in own] for own in (design.exact, design.loose))
        rest.add_known(exact)
        self._bound(exact)
        if design.has_intervals:
            rest.add_known(row._replace(text="") for row in loose)
            self._bound(loose, "known")
            self.notes["loose"] += len(loose)
        else:
            rest.add(loose)
        strata = [rest]
        for own in design.sampled:
            strata.append(stratum := Stratum(self.codes, stratum_name(file["id"], own.name)))
            stratum.add(_as_drawn(row, today, frozen) for row in own.rows)
            self._bound([today[row.id] for row in own.rows if row.is_answered])
            for row in own.sample:
                now, then = today[row.id], frozen[row.id]
                text = now.text if row.is_answered else ""
                stratum.sample.append(then._replace(labels=now.labels, text=text))
            skipped = [today[row.id] for row in own.sample if not row.is_answered]
            self._bound(skipped, "sampled", own.stands_for)
            self.notes["skipped"] += len(skipped)
        drawn = (row for own in (*design.sampled, *design.bare) for row in own.drawn)
        unanswered = sum(not row.is_answered for row in drawn)
        self.notes["waiting" if choice.waiting else "unanswered"] += unanswered
        self.notes["reused"] += sum(row.source == "same-text" for row in design.exact)
        return strata

    def _bound(self, rows: Sequence[Row], among: str = "", stands_for: float = 1) -> None:
        for row in (row for row in rows if row.weight):
            if among:
                self.bounds.add_guessed(row, among, stands_for)
            else:
                self.bounds.add_coded(row)

    def _rows(self, file: sqlite3.Row, sample: int | None) -> tuple[dict[int, Row], dict[int, Row]]:
        """By id: each row with its answer or guess of today, and as the sample's model left it."""
        db, question, own_table = self.db, self.question, table_of(self.db, file)
        rows = db.execute(
            "SELECT rows.id, line, cells, texts.text, CASE source WHEN 'open' THEN ifnull(guess, "
            "'[]') ELSE rows.labels END AS answer, sample_rows.labels, scores FROM rows JOIN texts "
            "ON texts.id = rows.text LEFT JOIN sample_rows ON sample = ? AND row = rows.id "
            "WHERE file = ? AND source != ''",
            [sample, file["id"]],
        ).fetchall()
        [began] = db.execute("SELECT max(edition) FROM samples WHERE id = ?", [sample]).fetchone()
        since_sample = Passage(db, began or 0, self.edition, self.table)
        since_closing = Passage(db, edition_of(db, file), self.edition, self.table)
        if edition_of(db, file) != self.edition:
            self.countable &= since_closing.countable(own_table)
        groups, weights = columns.groups_and_weights(
            file, rows, question.by, question.weight_column
        )
        today, frozen = {}, {}
        for row, group, weight in zip(rows, map(self.named, groups), weights, strict=True):
            answer = json.loads(row["answer"])
            self.notes["retired"] += not all(map(since_closing.ends, answer))
            labels = since_closing.labels(answer)
            today[row["id"]] = Row(labels, labels, {}, group, weight, row["text"])
            if row["scores"]:
                predicted = since_sample.labels(json.loads(row["labels"]))
                scores = since_sample.scores(json.loads(row["scores"]))
                frozen[row["id"]] = Row((), predicted, scores, group, weight, row["text"])
        return today, frozen


def _as_drawn(row: Member, today: dict[int, Row], frozen: dict[int, Row]) -> Row:
    """It is no example of the model's answer once that has been replaced."""
    then = frozen[row.id]
    return then if {*then.predicted} == {*today[row.id].labels} else then._replace(text="")
