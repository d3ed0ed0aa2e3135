"""A new model from a project's decisions and training files, measured beside the one in use."""

import contextlib
import dataclasses
import functools
import itertools
import json
import math
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textcat_core import (
    Corpus,
    DataError,
    LabelTable,
    Pipeline,
    evaluate,
    merge_corpora,
    read_corpus,
)
from textcat_workbench import fields, training_requests
from textcat_workbench.readings import reading_of
from textcat_workbench.review_queue import WITH_EVENT
from textcat_workbench.rulebook import adopt_tables, gives_several, project_tables, ruled_columns
from textcat_workbench.scoring import put_in_use
from textcat_workbench.store import (
    Store,
    add_labels,
    digest_of,
    insert,
    label_table,
    now,
    put_setting,
    setting,
    text_key,
)
from textcat_workbench.uncoded import MANY_EXAMPLES, uncoded_texts

DEFAULT_ACCEPT = 0.9
SINGLE_SHARE = 0.97
"""If this share of the examples has exactly one label, training is as with --single."""
HELD_OUT_SHARE = 1 / 3
HELD_OUT = 10, 1000
"""The fewest and the most documents that are held out."""

_METRICS = {"first": "precision@1", "f1": "micro-f1"}
_LAST = "SELECT (SELECT ifnull(max(id), 0) FROM events), (SELECT ifnull(max(id), 0) FROM files)"


class Decision(NamedTuple):
    event: int
    text: str
    labels: list[str]
    values: fields.Values


@dataclass(frozen=True)
class Trainer:
    store: Store
    jobs: int | None
    device: str
    progress: Callable[[str, int, int], None]

    def load(self, model: int) -> Pipeline:
        with self.store.reading() as db:
            [path] = db.execute("SELECT path FROM models WHERE id = ?", [model]).fetchone()
        return Pipeline.load(self.store.locate(path), jobs=self.jobs, device=self.device)

    def import_model(self, source: Path, who: str) -> bool:
        """Copy a model in and put it in use, unless the project has it. It is taken to have been
        trained on the files that are there."""
        pipeline, digest = Pipeline.load(source), digest_of(source)
        if pipeline.info()["input"] != "texts":
            raise DataError(f"{source} reads ready features; people can only review texts.")
        with self.store.reading() as db:
            if db.execute("SELECT 1 FROM models WHERE digest = ?", [digest]).fetchone():
                return False
            last, training = (0, db.execute(_LAST).fetchone()[1]), training_requests.pending(db)
        origin = "given" if pipeline.info()["documents"] else "titles"
        copy = functools.partial(shutil.copyfile, source)
        with self._recording(pipeline, copy, origin, who, None, last) as (db, model):
            fields.use_fields(db, pipeline.info()["reading"].get("field_columns", ()))
            add_labels(db, pipeline.table)
            adopt_tables(db, pipeline)
            put_setting(db, "given", [*setting(db, "given", []), model])
            put_in_use(db, model)
            if training:
                training_requests.end(db, training["id"])
        return True

    def train(self, current: Pipeline | None, training: sqlite3.Row) -> None:
        """Keep a new model, and put it in use unless the one in use is the better."""
        with self.store.reading() as db:
            last = tuple(db.execute(_LAST).fetchone())
            table, options = label_table(db), setting(db, "options", {})
            options |= project_tables(db)
            used = db.execute(
                "SELECT * FROM models WHERE id = ?", [setting(db, "model")]
            ).fetchone()
            given = db.execute("SELECT max(id) FROM models WHERE origin = 'given'").fetchone()[0]
            files = db.execute(
                "SELECT * FROM files WHERE kind = 'examples' AND NOT removed"
            ).fetchall()
            decisions, learned = _decisions(db, table), fields.project_fields(db)
            uncoded = uncoded_texts(db)
        base = self.load(given) if given else None
        corpus, is_new = self._examples(files, decisions, table, options, used, learned)
        options = options | {"uncoded": uncoded if len(corpus) < MANY_EXAMPLES else None}
        # Without the training files of a given model, a new one would lack what that one knows.
        had = base.info()["documents"] if base else 0
        has_files = sum(file["rows"] for file in files) >= had
        learns = base is not None and not has_files and base.info()["can_learn"]

        def fit(examples: Corpus) -> Pipeline:
            if learns:
                codes = table if table.titles else None
                return self.load(given).learn(examples, table=codes, label_edition="new")
            return self._pipeline(examples, table, options, base).fit(examples)

        figures = None
        if current and (split := _hold_out(corpus, is_new)):
            rest, held = split
            trial = fit(rest)
            before, after = (_figures(model, held) for model in (current, trial))
            figures = {"documents": len(held), "before": before, "after": after}
        pipeline = fit(corpus)
        forgets = not (learns or has_files) and len(corpus) < had
        origin = "trained" if len(corpus) or base else "titles"
        who = training["asked_by"]
        with self._recording(pipeline, pipeline.save, origin, who, figures, last) as (db, model):
            # New rules are the unit's word, whatever they do to the figures.
            is_worse = current and _is_worse(figures) and current.tables() == pipeline.tables()
            if not (current and (forgets or is_worse)):
                put_in_use(db, model)
            training_requests.end(db, training["id"])

    def _examples(
        self,
        files: list[sqlite3.Row],
        decisions: list[Decision],
        table: LabelTable,
        options: dict[str, Any],
        used: sqlite3.Row | None,
        learned: list[str],
    ) -> tuple[Corpus, list[bool]]:
        """The documents, and whether each text is new to the model in use.

        `learned` are the fields to learn from. The documents carry those that rules look at.
        """
        last_event, last_file = (used["last_event"], used["last_file"]) if used else (0, 0)
        parts, seen = [], set()
        for file in files:
            part = read_corpus(self.store.locate(file["path"]), **reading_of(self.store, file))
            part = part.match_labels(table.titles)
            parts.append(part.without_blanks(options.get("unlabelled") or "skip"))
            seen |= set(map(text_key, part.texts or ())) if file["id"] <= last_file else set()
        seen |= {text_key(each.text) for each in decisions if each.event <= last_event}
        decided = {fields.document_key(each.text, each.values) for each in decisions}
        merged = merge_corpora(parts) if parts else Corpus(texts=[])
        merged = merged.take(
            row for row, key in enumerate(fields.document_keys(merged)) if key not in decided
        )
        ids = [*merged.ids, *(f"decision {each.event}" for each in decisions)]
        texts = [*(merged.texts or ()), *(each.text for each in decisions)]
        labels = [*merged.labels, *(each.labels for each in decisions)]
        corpus = Corpus(texts=texts, labels=labels, ids=ids, name=self.store.folder.name)
        values = [*fields.values_of(merged), *(each.values for each in decisions)]
        with self.store.reading() as db:
            carried = [name for name in ruled_columns(db) if name not in learned]
        corpus.fields = fields.as_columns(values, [*learned, *carried]) if values else {}
        corpus.reading = merged.reading | ({"carried_columns": carried} if carried else {})
        corpus.groups = merged.groups and [*merged.groups, *[""] * len(decisions)]
        corpus.weights = merged.weights and [*merged.weights, *[1.0] * len(decisions)]
        corpus.splits = merged.splits and [*merged.splits, *[()] * len(decisions)]
        seen |= {text_key(text) for text in itertools.compress(texts, corpus.splits)}  # no test
        return corpus, [text_key(text) not in seen for text in texts]

    def _pipeline(
        self, examples: Corpus, table: LabelTable, options: dict[str, Any], base: Pipeline | None
    ) -> Pipeline:
        """An unfitted pipeline: what --clf names, else the given model's recipe, else `auto`."""
        chosen: dict[str, Any] = options | {"labels": table if table.titles else None}
        if base and not options.get("clf"):
            config = base.config.to_dict()
            for key in "labels", "dev", "index", "rules":
                if isinstance(config.get(key), str):  # a path, which the project does not have
                    del config[key]
            chosen |= {"config": config, "lang": None}
        elif _count_singles(examples) >= SINGLE_SHARE * len(examples):
            chosen["single"] = not gives_several(options) or None
        accept = options.get("accept") or (base and base.config.accept) or DEFAULT_ACCEPT
        chosen["accept"] = accept if len(examples) > 1 else None
        return Pipeline(**chosen, jobs=self.jobs, device=self.device, progress=self.progress)

    @contextlib.contextmanager
    def _recording(
        self,
        pipeline: Pipeline,
        write: Callable[[Path], object],
        origin: str,
        who: str,
        figures: dict[str, Any] | None,
        last: tuple[int, ...],
    ) -> Iterator[tuple[sqlite3.Connection, int]]:
        """Write a model file, and yield the open transaction that records it, with its id."""
        info = pipeline.info()
        accepts = info["acceptance"] and info["acceptance"].get("accepted")
        with self.store.new_file("models", "model.textcat") as path:
            write(path)
            row = {"path": self.store.flush(path), "digest": digest_of(path), "origin": origin}
            made = {"created_by": who, "created_at": now(), "figures": json.dumps(figures)}
            trained = {"documents": info["documents"], "last_event": last[0], "last_file": last[1]}
            with self.store.writing() as db:
                yield db, insert(db, "models", **row, **made, **trained, accepts=accepts)


def _decisions(db: sqlite3.Connection, table: LabelTable) -> list[Decision]:
    """The decisions in force, except those that name a parent code."""
    parents = set(table.parents.values())
    found = db.execute(
        f"SELECT event, texts.text, labels, fields FROM {WITH_EVENT} WHERE source = 'person'"
    )
    decisions = [
        Decision(event, text, json.loads(labels), fields.unpacked(values))
        for event, text, labels, values in found
    ]
    return [each for each in decisions if each.text.strip() and parents.isdisjoint(each.labels)]


def _count_singles(examples: Corpus) -> int:
    """The documents with one label, or with one split code in its place."""
    pairs = itertools.zip_longest(examples.labels, examples.splits, fillvalue=())
    return sum(len(labels) + len(splits) == 1 for labels, splits in pairs)


def _hold_out(corpus: Corpus, is_new: list[bool]) -> tuple[Corpus, Corpus] | None:
    """Documents for a trial model, and others to compare it on with the model in use, if enough.

    Neither model trains on a held-out document, a near copy of one, or another of its group.
    """
    keys, (fewest, most) = corpus.split_keys(), HELD_OUT
    new = np.flatnonzero(~np.isin(keys, keys[np.logical_not(is_new)]))
    if len(new) * HELD_OUT_SHARE < fewest:
        return None
    held = corpus.take(new).split(min(HELD_OUT_SHARE, most / len(new)))[1]
    texts = set(held.texts or ())
    held_keys = keys[[text in texts for text in corpus.texts or ()]]
    rest = corpus.take(np.flatnonzero(~np.isin(keys, held_keys)))
    return (rest, held) if len(rest) and len(held) else None


def _figures(model: Pipeline, held: Corpus) -> dict[str, float]:
    own = {name: values for name, values in held.fields.items() if name in model.info()["fields"]}
    held = dataclasses.replace(held, fields=own)  # the model in use may be from titles alone
    result = evaluate(model, held, metrics=list(_METRICS.values()), label_edition="new")
    return {name: result.mean(metric) for name, metric in _METRICS.items()}


def _is_worse(figures: dict[str, Any] | None) -> bool:
    """Whether both figures fell by more than their largest standard error."""
    if figures is None:
        return False
    margin = 0.5 / math.sqrt(figures["documents"])
    return all(figures["after"][name] < figures["before"][name] - margin for name in _METRICS)
