"""Each row's answer: its final labels, where they come from, and its place in the queue.

An answer is derived from the events, the model's record and the code list, and stored with the row.
Whatever changes one of those calls a `settle` function, in the same transaction. The first of these
that a row has gives its answer:

1. its own decision, or the label that came with it in its file;
2. a decision about another row with its text;
3. the answer of the model in use, if that accepts it and has not failed the batch's spot checks.
"""

import itertools
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from textcat_workbench import checks
from textcat_workbench.agreement import tasks
from textcat_workbench.codes.moves import Mover, model_reason
from textcat_workbench.sharing import EVENT, Event, Sharing, sharing_of
from textcat_workbench.store import usable_model

SOURCES = "person", "file", "same-text", "model", "open"
NO_DOCUMENT = b""
"""The key of the text that totals and notes point to. Their rows have no source, and are neither
counted, scored nor queued; only the export has them."""

REOPENED, LOST_CODE, EMPTY = -2.0, -1.0, 1e9
"""Places in the queue, before and after those from 0 up that a model gives."""

_TEXTS_AT_ONCE = 2000
_AMONG = "IN (SELECT value FROM json_each(?))"

Changed = dict[int, str]
"""The new source of each row whose final labels changed."""


class Answer(NamedTuple):
    """The columns of `rows` that are derived."""

    source: str
    labels: str = "[]"
    reuses: int | None = None
    basis: str | None = None
    reason: str | None = None
    model: int | None = None
    confidence: float | None = None
    guess: str | None = None
    place: float | None = None


_UNSCORED = Answer("open", reason="no-label")


def settle_batches(db: sqlite3.Connection, file: int | None = None) -> Changed:
    """Every row of the open batches; or of one batch, and the others that have its texts."""
    query = (
        "SELECT DISTINCT text FROM files JOIN rows ON file = files.id "
        "WHERE closed_at IS NULL AND files.id = ifnull(?, files.id)"
    )
    return settle_texts(db, [text for [text] in db.execute(query, [file])])


def settle_texts(db: sqlite3.Connection, texts: Sequence[int]) -> Changed:
    settling = _Settling(db)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        settling.texts(texts[start : start + _TEXTS_AT_ONCE])
    return settling.finish()


def settle_unknown(db: sqlite3.Connection, texts: Iterable[int]) -> None:
    """`settle_texts`, far sooner, for texts that are not blank and have just come, unlabelled."""
    among = json.dumps(sorted(texts))
    db.execute(f"UPDATE texts SET wanted = 1 WHERE id {_AMONG}", [among])
    db.execute(
        f"UPDATE rows SET source = ?, reason = ? WHERE text {_AMONG}",
        [_UNSCORED.source, _UNSCORED.reason, among],
    )


def settle_row(db: sqlite3.Connection, row: sqlite3.Row) -> None:
    """A row of a text that is coded row by row. The others, often thousands, cannot change."""
    settling = _Settling(db)
    settling.texts([row["text"]], row["id"])
    settling.finish()


def judge_checks(db: sqlite3.Connection) -> None:
    """Act on the open batches' spot checks, should nothing have done so when they were answered."""
    settling = _Settling(db)
    query = "SELECT sample FROM files WHERE sample IS NOT NULL AND closed_at IS NULL"
    settling.checked.update(sample for [sample] in db.execute(query))
    settling.finish()


def settled_by(record: dict[str, Any]) -> str | None:
    """`index` or `rule` for an accepted record, unless it took the model's confidence as well."""
    return record.get("basis") if record.get("confidence", 1) == 1 else None


class _Settling:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db, self.mover, self.changed = db, Mover(db), Changed()
        self.model = usable_model(db)
        batches = "SELECT id FROM files WHERE kind = 'batch' AND closed_at IS NULL AND NOT removed"
        self.open_files = {file for [file] in db.execute(batches)}
        missed = db.execute("SELECT file FROM samples WHERE missed AND model = ?", [self.model])
        self.missed = {file for [file] in missed}
        self.checked: set[int] = set()
        self.watched: dict[int, sqlite3.Row] = {}

    def texts(self, ids: Sequence[int], only: int | None = None) -> None:
        among, rows = [json.dumps(list(ids))], defaultdict(list)
        for row in self.db.execute(
            f"SELECT rows.id, file, rows.text, event, rows.{', rows.'.join(Answer._fields)}, "
            "sample_rows.sample, sample_rows.stratum, sample_rows.drawn, sample_rows.agreed, "
            "sample_rows.labels AS checked, kept.stratum AS kept_stratum, kept.drawn AS kept_drawn "
            "FROM rows LEFT JOIN files ON files.id = file LEFT JOIN sample_rows "
            "ON sample_rows.sample = files.sample AND sample_rows.row = rows.id LEFT JOIN "
            "sample_rows AS kept ON kept.sample = files.enlarged_sample AND kept.row = rows.id "
            f"WHERE {'rows.id = ?' if only else f'rows.text {_AMONG}'} ORDER BY rows.id",
            [only] if only else among,
        ):
            rows[row["text"]].append(row)
        every = list(itertools.chain.from_iterable(rows.values()))
        self.watched = tasks.watched(self.db, (row["id"] for row in every))
        wanted = {row[key] for row in every for key in ("event", "reuses")} - {None}
        found = self.db.execute(
            f"SELECT {EVENT} FROM events WHERE id {_AMONG}", [json.dumps([*wanted])]
        )
        events = {row["id"]: Event.of(row, self.mover) for row in found}
        for text in self.db.execute(f"SELECT * FROM texts WHERE id {_AMONG}", among).fetchall():
            if text["key"] != NO_DOCUMENT:
                self._text(text, rows[text["id"]], events, is_whole=not only)

    def finish(self) -> Changed:
        for file in checks.judge(self.db, self.checked):
            self.changed |= settle_batches(self.db, file)
        return self.changed

    def _text(
        self, text: sqlite3.Row, rows: list[sqlite3.Row], events: dict[int, Event], is_whole: bool
    ) -> None:
        in_force = (events[row["event"]] for row in rows if row["event"])
        sharing = (
            sharing_of(text["text"], in_force, self.mover) if is_whole else Sharing(by_row=True)
        )
        rows = [row for row in rows if row["file"] in self.open_files]
        is_wanted = not is_whole and text["wanted"]
        for row, answer in zip(rows, self._answers(text, rows, events, sharing), strict=True):
            is_wanted = is_wanted or answer.source in ("open", "model") or bool(answer.reason)
            self._store(row, answer)
        if is_wanted != text["wanted"]:
            self.db.execute("UPDATE texts SET wanted = ? WHERE id = ?", [is_wanted, text["id"]])

    def _answers(
        self, text: sqlite3.Row, rows: list[sqlite3.Row], events: dict[int, Event], sharing: Sharing
    ) -> Iterator[Answer]:
        """Of the rows that one decision would settle, only the first is queued."""
        of_model, has_leader = None, False
        for row in rows:
            own, reused = events.get(row["event"]), events.get(row["reuses"])
            if own and _gives_way(own, sharing.offer):
                own = None
            reused = None if own or sharing.by_row else sharing.offer or reused
            event = own or reused
            if event and event.action != "reopen" and not event.moved.lost:
                source = "same-text" if reused else "person" if event.action == "decide" else "file"
                answer = Answer(source, json.dumps(event.moved.labels))
            else:
                of_model = of_model or self._of_model(text)
                answer = self._undecided(of_model, text, row, event, sharing)
            is_led = not sharing.is_barred and (not own or own.scope == "text")
            if answer.source != "open" or (
                is_led and answer.reason != "unknown-label" and has_leader
            ):
                answer = answer._replace(place=None)
            has_leader = has_leader or (is_led and answer.place is not None)
            answer = self._with_check(answer._replace(reuses=reused and reused.id), row)
            yield self._with_task(answer, row)

    def _of_model(self, text: sqlite3.Row) -> Answer:
        if not text["record"]:
            return _UNSCORED
        record, model = json.loads(text["record"]), text["model"]
        moved = self.mover.of_model(record["labels"], model)
        guess = moved.labels or [s["label"] for s in self.mover.suggestions(record, model)[:1]]
        unsure = "unsure" if record["labels"] else "no-label"
        answer = Answer(
            "open",
            reason=model_reason(moved) or record.get("reason") or unsure,
            model=model or None,
            confidence=record.get("confidence"),
            guess=json.dumps(guess),
            place=text["priority"],
        )
        if record.get("status") == "accept" and model == self.model and not moved.lost:
            labels, basis = json.dumps(moved.labels), settled_by(record)
            return answer._replace(source="model", labels=labels, basis=basis, reason=None)
        return answer

    def _undecided(
        self,
        of_model: Answer,
        text: sqlite3.Row,
        row: sqlite3.Row,
        event: Event | None,
        sharing: Sharing,
    ) -> Answer:
        opened = of_model._replace(source="open", labels="[]", basis=None)
        if event and event.action == "reopen":
            return opened._replace(reason="reopened", place=REOPENED)
        if event:
            return opened._replace(reason=event.moved.reason, place=LOST_CODE)
        # The model has seen no more than the text and its fields.
        if sharing.by_row and text["text"].strip():
            return opened._replace(reason="by-row")
        if sharing.by_row and not text["fields"]:
            return opened._replace(reason="empty", place=EMPTY)
        if of_model.source == "model" and not of_model.basis and row["file"] in self.missed:
            return opened._replace(reason="failed-checks")
        return of_model._replace(guess=None) if of_model.source == "model" else of_model

    def _with_check(self, answer: Answer, row: sqlite3.Row) -> Answer:
        """Queue a drawn row until people have answered it, and then note whether they agreed.

        The rows of a sample that the lead has enlarged stay in the queue under later models.
        """
        draws = (row["stratum"], row["drawn"]), (row["kept_stratum"], row["kept_drawn"])
        places = [
            place
            for stratum, place in draws
            if place is not None and not checks.is_answered(stratum, answer.source)
        ]
        if row["drawn"] is not None:
            is_answered = checks.is_answered(row["stratum"], answer.source)
            truth = json.loads(answer.labels) if is_answered else None
            if checks.note_agreement(self.db, row, truth, self.mover):
                self.checked.add(row["sample"])
        if not places or (answer.place or 0) < 0:
            return answer
        reason = answer.reason if answer.source == "open" else "spot-check"
        return answer._replace(reason=reason, place=min(places))

    def _with_task(self, answer: Answer, row: sqlite3.Row) -> Answer:
        """A referred row leaves the queue. One to be coded twice needs a decision of its own."""
        if not (watch := self.watched.get(row["id"])):
            return answer
        tasks.follow(self.db, watch, answer.source, self.mover)
        if watch["referrer"]:
            return answer._replace(place=None)
        if (
            watch["place"] is None
            or answer.source in ("person", "file")
            or answer.place is not None
        ):
            return answer
        return answer._replace(reason=answer.reason or "spot-check", place=watch["place"])

    def _store(self, row: sqlite3.Row, answer: Answer) -> None:
        old = Answer(*(row[column] for column in Answer._fields))
        if answer == old:
            return
        self.db.execute(
            f"UPDATE rows SET ({', '.join(Answer._fields)}) = ({', '.join('?' * len(answer))}), "
            "version = version + ? WHERE id = ?",
            [*answer, bool(old.source) and answer.reuses != old.reuses, row["id"]],
        )
        if answer.labels != old.labels and json.loads(answer.labels) != json.loads(old.labels):
            self.changed[row["id"]] = answer.source


def _gives_way(own: Event, offer: Event | None) -> bool:
    """Whether a row that is open again takes a later decision about its text."""
    is_open = own.action == "reopen" or own.moved.reason in ("split", "retired")
    return is_open and own.scope == "text" and offer is not None and offer.id > own.id


def texts_of(db: sqlite3.Connection, rows: Iterable[int]) -> list[int]:
    found = db.execute(f"SELECT DISTINCT text FROM rows WHERE id {_AMONG}", [json.dumps([*rows])])
    return [text for [text] in found]
