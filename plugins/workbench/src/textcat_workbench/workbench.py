"""An open project: its model in use, and the training and scoring in the background."""

import sqlite3
import threading
from typing import Any

from textcat_core import LabelTable, ModelError, Pipeline
from textcat_serve.app import Codes, Predictor, Service
from textcat_workbench import listing, training_requests, uploads
from textcat_workbench.fields import project_fields
from textcat_workbench.problems import for_page
from textcat_workbench.readings import Reading
from textcat_workbench.review_queue import ReviewQueue
from textcat_workbench.rulebook import ruled_columns
from textcat_workbench.scoring import count_unscored, put_in_use, score_some
from textcat_workbench.store import Conflict, Missing, Store, label_table, put_setting, setting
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
        self._in_use: tuple[int, Pipeline] | None = None
        self._unreadable: str | None = None
        """The error, if the model in use cannot be loaded."""
        self._started: int | None = None
        self._codes_source: tuple[object, ...] = ()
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
        job, problem = self.worker.job, self.worker.problem
        with self.store.reading() as db:
            found, failure = listing.progress(db), training_requests.failure(db)
        problem = problem or failure or self._unreadable
        found["checks"]["target"] = self._in_use and self._in_use[1].config.accept
        return found | {
            "name": self.service.about["name"],
            "lang": self.service.about["lang"],
            "ready": self._in_use is not None,
            "labels": len(self.service.codes),
            "job": job,
            "problem": problem and for_page(problem),
            "lease_seconds": self.queue.lease_seconds,
        }

    def reload(self) -> None:
        """Load the model that the database names, and read the codes."""
        with self._changing:
            with self.store.reading() as db:
                model = setting(db, "model")
            if model and model != (self._in_use and self._in_use[0]):
                try:
                    self._serve(model, self._loaded(model))
                except ModelError as error:  # people can still decide, export and retrain
                    self._in_use = self.service.predictor = None
                    self._unreadable = f"{error} Retrain, or use another model."
            self.read_codes()

    def read_codes(self) -> None:
        with self._changing, self.store.reading() as db:
            lang = self.service.about["lang"] = setting(db, "options", {}).get("lang")
            table, names = label_table(db), self._in_use[1].label_names if self._in_use else []
            others = [name for name in names if name not in table.titles]
            if (table, others, lang) != self._codes_source:  # a new search index takes seconds
                self._codes_source = table, others, lang
                self.service.codes = Codes(table, others, lang)

    def use(self, model: int) -> None:
        with self.store.reading() as db:
            if not db.execute("SELECT 1 FROM models WHERE id = ?", [model]).fetchone():
                raise Missing(f"There is no model {model}.")
        predictor = self._loaded(model)
        with self._changing:
            with self.store.writing() as db:
                put_in_use(db, model)
            self._serve(model, predictor)
            self.read_codes()
        self.worker.wake("scoring")

    def _loaded(self, model: int) -> Predictor:
        predictor = Predictor(self.trainer.load(model), self.service.about["name"])
        predictor.warm()
        return predictor

    def _serve(self, model: int, predictor: Predictor) -> None:
        self._in_use, self.service.predictor = (model, predictor.pipeline), predictor
        self._unreadable = None

    def options(self, db: sqlite3.Connection) -> dict[str, object]:
        """The training options that the page can change: as chosen, or else the model's."""
        shown: dict[str, object] = {"lang": None, "accept": DEFAULT_ACCEPT, "accept_on": "set"}
        if self._in_use and (config := self._in_use[1].config).accept:
            shown |= {"accept": config.accept, "accept_on": config.accept_on}
        return shown | {key: v for key, v in setting(db, "options", {}).items() if key in shown}

    def retrain(self, who: str, **options: object) -> None:
        """Store the options and request a training. An option of None returns to its default."""
        with self.store.writing() as db:
            if training_requests.pending(db) and not self.worker.problem:
                raise Conflict("A model is being trained already.")
            options = setting(db, "options", {}) | options
            put_setting(db, "options", {key: value for key, value in options.items() if value})
            training_requests.add(db, who)
        self.worker.wake("training")

    def start(self) -> None:
        with self.store.reading() as db:
            training = training_requests.pending(db)
        if training or (self._in_use and count_unscored(self.store)):
            self.worker.show("training" if training else "scoring")
        self.worker.start()

    def do_pending_work(self) -> None:
        """Run any requested training, and score the texts that lack an answer."""
        uploads.expire(self.store)
        self.reload()
        self.service.codes.prepare()
        try:
            self.train()
        finally:  # the model in use can score, though no new one could be kept
            self.score()
        self.service.codes.prepare()

    def train(self) -> None:
        with self.store.reading() as db:
            training = training_requests.pending(db)
        if not training:
            return
        self.worker.show("training")
        try:
            if self._started != training["id"]:
                if (starts := training["starts"]) >= training_requests.MOST_STARTS:
                    raise ModelError(
                        f"The server stopped {starts} times while it was training, "
                        "perhaps for want of memory. Retrain to try again."
                    )
                with self.store.writing() as db:
                    training_requests.count_start(db, training["id"])
                self._started = training["id"]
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

        while (in_use := self._in_use) and (left := count_unscored(self.store)):
            total = done + left
            advance(0)
            if not score_some(self.store, *in_use, advance):
                self.reload()

    def _report(self, task: str, done: int, total: int) -> None:
        if task == "Classifiers" and (job := self.worker.job) and job["kind"] == "training":
            self.worker.show("training", task, done, total)
