"""An open project: its model in use, and the training and scoring in the background."""

import sqlite3
import threading
from typing import Any

from textcat_core import LabelTable, ModelError, Pipeline
from textcat_serve.app import Codes, Predictor, Service
from textcat_workbench import answers, history, listing, scoring, training_requests, uploads
from textcat_workbench.codes.rulebook import ruled_columns
from textcat_workbench.codes.splits import rank_splits
from textcat_workbench.codes.table import current_edition, label_table
from textcat_workbench.fields import project_fields
from textcat_workbench.model_files import usable_path
from textcat_workbench.problems import for_page
from textcat_workbench.project_predictor import ProjectPredictor
from textcat_workbench.readings import Reading
from textcat_workbench.review_queue import ReviewQueue
from textcat_workbench.starts import StartCounter
from textcat_workbench.store import (
    Conflict,
    Store,
    project_language,
    put_setting,
    setting,
    usable_model,
)
from textcat_workbench.themes.finding import Finder
from textcat_workbench.training import DEFAULT_ACCEPT, Trainer
from textcat_workbench.worker import Worker, cause_of, is_disk_error, report


class Workbench:
    """The database records the model in use and the pending work; this object acts on that."""

    def __init__(self, store: Store, lease_seconds: float, jobs: int | None, device: str) -> None:
        self.store = store
        about = {"name": store.folder.resolve().name, "lang": None, "feedback": False}
        self.service = Service(None, Codes(LabelTable(), (), None), about)
        self.queue = ReviewQueue(store, lambda: self.service.codes, lease_seconds)
        self.trainer = Trainer(store, jobs, device, self._report)
        self.worker = Worker(self.do_pending_work)
        self.finder = Finder(store, jobs, device)
        self._in_use: tuple[int, Pipeline] | None = None
        self._unreadable: str | None = None
        """The error, if the model in use cannot be loaded."""
        self._starts = StartCounter(store, "trainings")
        self._codes_source: tuple[int, str | None] | None = None
        self._ranked: object = None
        self._changing = threading.RLock()
        self.reload()

    def reading(self, kind: str, given: Reading) -> Reading:
        """The reading options that were given, the project's language and, as hints for a batch,
        the columns that the model in use was trained from. The project's fields are hints too."""
        hints = self._in_use[1].info()["reading"] if self._in_use and kind == "batch" else None
        with self.store.reading() as db:
            if kind != "labels" and (names := project_fields(db)):
                hints = (hints or {}) | {"field_columns": names}
            if kind != "labels" and (names := ruled_columns(db)):
                hints = (hints or {}) | {"carried_columns": names}
        options = given | {"lang": self.service.about["lang"], "hints": hints}
        return {key: value for key, value in options.items() if value or type(value) is int}

    def overview(self) -> dict[str, Any]:
        with self.store.reading() as db:
            self._notice_work(db)
            job, problem = self.worker.job, self.worker.problem
        with self.store.reading() as db:  # after the job, so that its results are there
            found, failure = listing.progress(db), training_requests.failure(db)
            edition = current_edition(db)
        problem = problem or failure or self._unreadable
        found["checks"]["target"] = self._in_use and self._in_use[1].config.accept
        return found | {
            "name": self.service.about["name"],
            "lang": self.service.about["lang"],
            "ready": self._in_use is not None,
            "labels": len(self.service.codes),
            "edition": edition,
            "job": job,
            "problem": problem and for_page(problem),
            "lease_seconds": self.queue.lease_seconds,
        }

    def changed(self) -> None:
        """After a change to the files, codes or batches: serve the codes, and start any work."""
        self.read_codes()
        with self.store.reading() as db:
            self._notice_work(db)
        self.worker.wake()

    def _notice_work(self, db: sqlite3.Connection) -> None:
        """Show pending work at once, whichever process has caused it."""
        if self.worker.job or self.worker.problem:
            return
        if training_requests.pending(db):
            self.worker.wake("training")
        elif self._in_use and (model := usable_model(db)) and scoring.has_work(db, model):
            self.worker.wake("scoring")

    def reload(self) -> None:
        """Load the model that the database names, and read the codes. A withdrawn model, whose
        file is deleted, goes on suggesting from memory until it is replaced."""
        with self._changing:
            with self.store.reading() as db:
                model = usable_model(db)
            if model and model != (self._in_use and self._in_use[0]):
                try:
                    self._serve(model, self._loaded(model))
                except ModelError as error:  # people can still decide, export and retrain
                    self._in_use = self.service.predictor = None
                    self._unreadable = f"{error} Retrain, or use another model."
            self.read_codes()

    def read_codes(self) -> None:
        with self._changing, self.store.reading() as db:
            lang = self.service.about["lang"] = project_language(db)
            if (source := (current_edition(db), lang)) != self._codes_source:
                self._codes_source = source  # a new search index takes seconds
                self.service.codes = Codes(label_table(db), (), lang)

    def use(self, model: int, who: str) -> None:
        """Put an earlier or later model in use. No training that is under way replaces it."""
        predictor = self._loaded(model)
        with self._changing:
            with self.store.writing() as db:
                usable_path(db, model)  # it may have been withdrawn while it was loaded
                scoring.put_in_use(db, model)
                training_requests.overrule(db)
                history.record(db, who, "use-model", model=model)
            self._serve(model, predictor)
        self.changed()

    def _loaded(self, model: int) -> Predictor:
        name = self.service.about["name"]
        predictor = ProjectPredictor(self.trainer.load(model), name, self.store, model)
        predictor.warm()
        return predictor

    def _serve(self, model: int, predictor: Predictor) -> None:
        self._in_use, self.service.predictor = (model, predictor.pipeline), predictor
        self._unreadable = None

    def options(self, db: sqlite3.Connection) -> dict[str, object]:
        """The training options that the page can change: as chosen, or else the model's."""
        shown: dict[str, object] = {"lang": None, "accept": DEFAULT_ACCEPT, "accept_on": "set"}
        shown["single"] = False
        if self._in_use and (config := self._in_use[1].config).accept:
            shown |= {"accept": config.accept, "accept_on": config.accept_on}
        if self._in_use and not setting(db, "options", {}).get("clf") and setting(db, "given"):
            shown["single"] = self._in_use[1].config.single  # as in the given model's recipe
        return shown | {key: v for key, v in setting(db, "options", {}).items() if key in shown}

    def retrain(self, who: str, **options: object) -> None:
        """Store the options and request a training. An option of None returns to its default."""
        with self.store.writing() as db:
            if training_requests.pending(db) and not self.worker.problem:
                raise Conflict("A model is being trained already.")
            options = setting(db, "options", {}) | options
            put_setting(db, "options", {k: v for k, v in options.items() if v is not None})
            training_requests.add(db, who)
        self.worker.wake("training")

    def start(self) -> None:
        with self.store.writing() as db:
            answers.judge_checks(db)
        self.changed()
        self.worker.start()
        self.finder.worker.start()

    def do_pending_work(self) -> None:
        """Run any requested training, and score the texts that lack an answer."""
        uploads.expire(self.store)
        self.reload()
        self.service.codes.prepare()
        try:
            self.train()
        finally:  # the model in use can score, though no new one could be kept
            self.store.purge()
            self.score()
        self._rank_splits()
        self.service.codes.prepare()

    def _rank_splits(self) -> None:
        """Whatever can queue a row with a split code is in the history."""
        with self.store.reading() as db:
            state = db.execute("SELECT max(id) FROM history").fetchone()[0]
        if state != self._ranked:
            rank_splits(self.store, jobs=self.trainer.jobs)
            self._ranked = state

    def train(self) -> None:
        with self.store.reading() as db:
            training = training_requests.pending(db)
        if not training:
            return
        self.worker.show("training")
        try:
            if not self._starts.begin(training):
                raise ModelError(
                    f"The server stopped {training['starts']} times while it was training, "
                    "perhaps for want of memory. Retrain to try again."
                )
            self.trainer.train(self._in_use and self._in_use[1], training)
        except Exception as error:
            if is_disk_error(error):
                raise
            report(error)
            with self.store.writing() as db:
                training_requests.end(db, training["id"], cause_of(error))
        self.reload()

    def score(self) -> None:
        done = 0

        def advance(texts: int) -> None:
            nonlocal done
            done += texts
            self.worker.show("scoring", done=done, total=total)

        while True:
            self.reload()
            with self.store.reading() as db:
                in_use, model = self._in_use, usable_model(db)
                if not (in_use and model and scoring.has_work(db, model)):
                    return
                total = done + scoring.count_unscored(db, model)
            advance(0)
            scoring.score_some(self.store, *in_use, advance)

    def _report(self, task: str, done: int, total: int) -> None:
        if task == "Classifiers" and (job := self.worker.job) and job["kind"] == "training":
            self.worker.show("training", task, done, total)
