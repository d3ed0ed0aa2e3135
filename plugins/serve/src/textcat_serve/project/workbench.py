"""A project at work: its model in use, and the training and scoring that are left to do."""

import sqlite3
import threading
from typing import Any

from textcat_core import LabelTable, ModelError, Pipeline
from textcat_serve.app import Service
from textcat_serve.codes import Codes
from textcat_serve.predictor import Predictor
from textcat_serve.project import asked, listing, uploads
from textcat_serve.project.desk import Desk
from textcat_serve.project.scoring import count_unscored, put_in_use, score_some
from textcat_serve.project.store import Conflict, Missing, Store, label_table, put_setting, setting
from textcat_serve.project.training import DEFAULT_ACCEPT, Trainer
from textcat_serve.project.worker import Worker, cause_of, is_of_the_disk, report


class Workbench:
    """The database says what is in use and what is left to do; this only follows it."""

    def __init__(self, store: Store, lease_seconds: float, jobs: int | None, device: str) -> None:
        self.store = store
        about: dict[str, Any] = {"name": store.folder.resolve().name, "lang": None}
        about |= {"feedback": False, "project": True}
        self.service = Service(None, Codes(LabelTable(), (), None), about)
        self.desk = Desk(store, lambda: self.service.codes, lease_seconds)
        self.trainer = Trainer(store, {"jobs": jobs, "device": device, "progress": self._report})
        self.worker = Worker(self.catch_up)
        self._in_use: tuple[int, Pipeline] | None = None
        self._unreadable: str | None = None
        """Why the model that should be in use is not."""
        self._started: int | None = None
        self._coded_from: tuple[Any, ...] = ()
        self._changing = threading.RLock()
        self.follow()

    @property
    def hints(self) -> Any:
        """The columns that the model in use was trained from."""
        return self._in_use and self._in_use[1].info()["reading"]

    def overview(self) -> dict[str, Any]:
        job, problem = self.worker.job, self.worker.problem
        with self.store.reading() as db:
            found, failure = listing.progress(db), asked.failure(db)
        found["checks"]["target"] = self._in_use and self._in_use[1].config.accept
        return found | {
            "name": self.service.about["name"],
            "lang": self.service.about["lang"],
            "ready": self._in_use is not None,
            "labels": len(self.service.codes),
            "job": job,
            "problem": problem or failure or self._unreadable,
            "lease_seconds": self.desk.lease_seconds,
        }

    def follow(self) -> None:
        """Load the model that the database names, and read the codes."""
        with self._changing:
            with self.store.reading() as db:
                model = setting(db, "model")
            if model and model != (self._in_use and self._in_use[0]):
                try:
                    self._hold(model, self._loaded(model))
                except ModelError as error:  # people can still decide, export and retrain
                    self._in_use = self.service.predictor = None
                    self._unreadable = f"{error} Retrain, or use another model."
            self.read_codes()

    def read_codes(self) -> None:
        with self._changing, self.store.reading() as db:
            lang = self.service.about["lang"] = setting(db, "options", {}).get("lang")
            table, names = label_table(db), self._in_use[1].label_names if self._in_use else []
            others = [name for name in names if name not in table.titles]
            if (table, others, lang) != self._coded_from:  # a new search index takes seconds
                self._coded_from = table, others, lang
                self.service.codes = Codes(table, others, lang)

    def use(self, model: int) -> None:
        with self.store.reading() as db:
            if not db.execute("SELECT 1 FROM models WHERE id = ?", [model]).fetchone():
                raise Missing(f"There is no model {model}.")
        predictor = self._loaded(model)
        with self._changing:
            with self.store.writing() as db:
                put_in_use(db, model)
            self._hold(model, predictor)
            self.read_codes()
        self.worker.wake("scoring")

    def _loaded(self, model: int) -> Predictor:
        predictor = Predictor(self.trainer.load(model), self.service.about["name"])
        predictor.warm()
        return predictor

    def _hold(self, model: int, predictor: Predictor) -> None:
        self._in_use, self.service.predictor = (model, predictor.pipeline), predictor
        self._unreadable = None

    def options(self, db: sqlite3.Connection) -> dict[str, Any]:
        """Those that the page can change: as they were chosen, or else as the model has them."""
        shown: dict[str, Any] = {"lang": None, "accept": DEFAULT_ACCEPT, "accept_on": "set"}
        if self._in_use and (config := self._in_use[1].config).accept:
            shown |= {"accept": config.accept, "accept_on": config.accept_on}
        return shown | {key: v for key, v in setting(db, "options", {}).items() if key in shown}

    def retrain(self, who: str, **options: Any) -> None:
        """An option that is None goes back to its default."""
        with self.store.writing() as db:
            if asked.pending(db) and not self.worker.problem:
                raise Conflict("A model is being trained already.")
            options = setting(db, "options", {}) | options
            put_setting(db, "options", {key: value for key, value in options.items() if value})
            asked.ask(db, who)
        self.worker.wake("training")

    def start(self) -> None:
        with self.store.reading() as db:
            training = asked.pending(db)
        if training or (self._in_use and count_unscored(self.store)):
            self.worker.show("training" if training else "scoring")
        self.worker.start()

    def catch_up(self) -> None:
        """Do what the database shows to be left over."""
        uploads.expire(self.store)
        self.follow()
        self.service.codes.prepare()
        try:
            self.train()
        finally:  # the model in use can score, though no new one could be kept
            self.score()
        self.service.codes.prepare()

    def train(self) -> None:
        with self.store.reading() as db:
            training = asked.pending(db)
        if not training:
            return
        self.worker.show("training")
        try:
            if self._started != training["id"]:
                if training["starts"] >= asked.MOST_STARTS:
                    raise ModelError(
                        f"The server stopped {asked.MOST_STARTS} times while it was training, "
                        "perhaps for want of memory. Retrain to try again."
                    )
                with self.store.writing() as db:
                    asked.count_start(db, training["id"])
                self._started = training["id"]
            self.trainer.train(self._in_use and self._in_use[1], training)
        except Exception as error:
            if is_of_the_disk(error):
                raise
            report(error)
            with self.store.writing() as db:
                asked.end(db, training["id"], cause_of(error))
        self.follow()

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
                self.follow()

    def _report(self, task: str, done: int, total: int) -> None:
        if task == "Classifiers" and (self.worker.job or {}).get("kind") == "training":
            self.worker.show("training", task, done, total)
