"""Training a new model on a project's examples, and deciding whether it goes into use."""

import dataclasses
import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textcat_core import Corpus, LabelTable, Pipeline
from textcat_workbench import comparison, history, training_requests
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.rulebook import project_tables
from textcat_workbench.codes.table import active, all_codes, as_table, current_edition
from textcat_workbench.comparison import Figures, Labeller
from textcat_workbench.examples import Examples
from textcat_workbench.model_files import load_model, recording
from textcat_workbench.scoring import put_in_use
from textcat_workbench.store import Store, lacks_training_files, setting, text_key, usable_model
from textcat_workbench.themes import quotes
from textcat_workbench.uncoded import MANY_EXAMPLES, uncoded_texts

DEFAULT_ACCEPT = 0.9

_MOST_SEEN = 1000


@dataclass(frozen=True)
class _Snapshot:
    """What a training starts from."""

    examples: Examples
    table: LabelTable
    options: dict[str, Any]
    tables: dict[str, Any]
    uncoded: list[str] | None
    uncoded_files: set[int]
    quoted_files: set[int]
    """The batches whose texts are among the table's notes."""
    used: sqlite3.Row | None
    given: sqlite3.Row | None
    """The latest model that was brought in with what it had learned."""
    lacks_files: bool
    """Whether the project lacks that model's training files, so that a new one would know less."""
    learns: bool
    """Whether that model is then taught the examples."""
    columns: dict[str, int]


@dataclass(frozen=True)
class Trainer:
    store: Store
    jobs: int | None
    device: str
    progress: Callable[[str, int, int], None]

    def load(self, model: int) -> Pipeline:
        return load_model(self.store, model, jobs=self.jobs, device=self.device)

    def train(self, current: Pipeline | None, training: sqlite3.Row) -> None:
        """Keep a new model, and put it in use unless there is a reason to set it aside."""
        state = self._snapshot()
        corpus, who = state.examples.corpus(), training["asked_by"]
        if not state.table.titles and state.used:  # the last of its codes have been removed
            with self.store.writing() as db:
                return training_requests.end(db, training["id"])
        if _is_one_text(state, corpus):
            corpus = corpus.take([])
        figures = self._held_out(state, corpus, current) if current and state.used else []
        pipeline = self._fit(state, corpus)
        if current and state.used and not figures and (seen := _sure(corpus)):
            before = self._labeller(current, state.used["edition"])
            after = self._labeller(pipeline, state.columns["edition"])
            figures = [comparison.compared("seen", seen, before, after)]
        learned = state.examples.sources() | state.quoted_files
        learned |= state.uncoded_files if pipeline.config.uncoded_texts else set()
        if current and current.tables() != pipeline.tables():
            # New rules are the unit's word. Only that comparison has them on both sides.
            decisive = [each for each in figures if each["on"] == "earlier"]
        else:
            decisive = figures
        about = state.columns | {
            "origin": "trained" if len(corpus) or state.learns else "titles",
            "created_by": who,
            "figures": json.dumps(figures[0] | {"also": figures[1:]} if figures else None),
            "learned_from": json.dumps(sorted(learned)),
        }
        with recording(self.store, pipeline, pipeline.save, **about) as (db, model):
            reason = _withdrawn(db, model) or (
                "overruled" if training_requests.is_overruled(db, training["id"]) else None
            )
            if not reason and current and usable_model(db):
                reason = _weakness(state, corpus, decisive)
            db.execute("UPDATE models SET set_aside = ? WHERE id = ?", [reason, model])
            history.record(db, who, "train", model=model, set_aside=reason)
            if not reason:
                put_in_use(db, model)
            training_requests.end(db, training["id"])

    def _snapshot(self) -> _Snapshot:
        with self.store.reading() as db:
            examples, edition = Examples.of(self.store, db), current_edition(db)
            query = "SELECT * FROM models WHERE {} ORDER BY id DESC"
            used = db.execute(query.format("id = ?"), [setting(db, "model")]).fetchone()
            given = db.execute(query.format("origin = 'given'")).fetchone()
            lacks_files = lacks_training_files(db)
            learns = lacks_files and self.load(given["id"]).info()["can_learn"]
            codes = active(all_codes(db))
            if learns:  # it remembers its documents in its own edition, and goes on in that
                edition, mover = given["edition"], Mover(db)
                examples = _unmoved(examples, mover, edition)
                codes = {k: c for k, c in codes.items() if mover.label(k, edition).labels == [k]}
            last = "SELECT ifnull(max(id), 0) FROM {}"
            columns = {
                f"last_{k}": db.execute(last.format(f"{k}s")).fetchone()[0]
                for k in ("event", "file")
            }
            table = quotes.for_training(db, as_table(codes), examples)
            return _Snapshot(
                examples,
                table,
                setting(db, "options", {}),
                project_tables(db),
                *uncoded_texts(db),
                quotes.files_in(db, table),
                used,
                given,
                lacks_files,
                learns,
                columns | {"edition": edition},
            )

    def _held_out(self, state: _Snapshot, corpus: Corpus, current: Pipeline) -> list[Figures]:
        """Training the model in use again is spared when people's new decisions are the cause."""
        assert state.used
        known, edition = state.examples.known_to(state.used), state.columns["edition"]
        old, seen = known.corpus(), known.text_keys()
        new = sum(text_key(text) not in seen for text in corpus.texts or ())
        is_plain = comparison.has_enough(new) and known.sources() == state.examples.sources()
        is_plain = is_plain and current.tables() == state.tables
        is_whole = not state.learns and 2 * len(old) > state.used["documents"] > 0

        def again(examples: Corpus) -> Labeller:
            pipeline = self._pipeline(
                state, examples, {"config": _recipe(current.config.to_dict())}
            )
            return self._labeller(pipeline.fit(examples), edition)

        return comparison.on_held_out(
            corpus,
            seen,
            self._labeller(current, state.used["edition"]),
            lambda examples: self._labeller(self._fit(state, examples), edition),
            (old, again) if is_whole and not is_plain else None,
        )

    def _fit(self, state: _Snapshot, examples: Corpus) -> Pipeline:
        """By what --clf names, else by the given model's recipe, else by `auto`."""
        if state.learns and state.given:
            base = self.load(state.given["id"])
            table = LabelTable(dict.fromkeys(base.label_names, "")) | base.table | state.table
            codes = table if any(table.titles.values()) else None
            return base.learn(examples, table=codes, label_edition="new")
        chosen = dict(state.options)
        config = json.loads(state.given["config"] or "{}") if state.given else {}
        if config and len(examples) and not chosen.get("clf"):
            chosen |= {"config": _recipe(config), "lang": None}
        accept = chosen.get("accept") or config.get("accept") or DEFAULT_ACCEPT
        chosen["accept"] = accept if len(examples) > 1 else None
        return self._pipeline(state, examples, chosen).fit(examples)

    def _pipeline(self, state: _Snapshot, examples: Corpus, chosen: dict[str, Any]) -> Pipeline:
        """A list of bare codes says nothing that the examples do not."""
        has_table = any(state.table.titles.values()) or state.table.parents or not len(examples)
        return Pipeline(
            **chosen | state.tables,
            labels=state.table if has_table and state.table.titles else None,
            uncoded=state.uncoded if len(examples) < MANY_EXAMPLES else None,
            jobs=self.jobs,
            device=self.device,
            progress=self.progress,
        )

    def _labeller(self, model: Pipeline, edition: int) -> Labeller:
        def label(documents: Corpus) -> list[tuple[list[str], list[str]]]:
            own = {name: documents.fields[name] for name in model.info()["fields"]}
            records = model.predict(documents.texts, fields=own, top=1)
            with self.store.reading() as db:
                mover = Mover(db)
                return [
                    (
                        mover.labels(record["labels"], edition).labels,
                        mover.labels([s["label"] for s in record["suggestions"]], edition).labels,
                    )
                    for record in records
                ]

        return label


def _is_one_text(state: _Snapshot, corpus: Corpus) -> bool:
    """Then nothing can be held out, and the titles make the model alone."""
    has_titles = any(state.table.titles.values())
    return has_titles and not state.learns and len({*corpus.split_keys()}) < 2


def _recipe(config: dict[str, Any]) -> dict[str, Any]:
    """A model's config, without the paths in it, which the project does not have."""
    paths = "labels", "dev", "index", "rules"
    return {k: v for k, v in config.items() if not (k in paths and type(v) is str)}


def _unmoved(examples: Examples, mover: Mover, edition: int) -> Examples:
    """Those whose labels mean today what they meant in that edition."""

    def is_same(labels: list[str]) -> bool:
        return mover.labels(labels, edition).labels == labels

    files = {
        id_: part.take(row for row, labels in enumerate(part.labels) if is_same(labels))
        for id_, part in examples.files.items()
    }
    decisions = [each for each in examples.decisions if is_same(each.labels)]
    return dataclasses.replace(examples, files=files, decisions=decisions)


def _sure(corpus: Corpus) -> Corpus:
    """Some of the documents whose labels are no guess."""
    rows = [row for row in range(len(corpus)) if not (corpus.splits and corpus.splits[row])]
    return corpus.take(rows[:: len(rows) // _MOST_SEEN + 1])


def _withdrawn(db: sqlite3.Connection, model: int) -> str | None:
    """A file that it learned from may have been removed while it was trained."""
    changed = db.execute(
        "UPDATE models SET withdrawn = 1 WHERE id = ? AND EXISTS (SELECT 1 FROM "
        "json_each(learned_from) JOIN files ON files.id = value WHERE removed)",
        [model],
    )
    return "withdrawn" if changed.rowcount else None


def _weakness(state: _Snapshot, corpus: Corpus, figures: list[Figures]) -> str | None:
    had = state.given["documents"] if state.given and state.lacks_files and not state.learns else 0
    if len(corpus) < had:
        return "forgets"
    return "worse" if any(map(comparison.is_worse, figures)) else None
