"""A project at work: its model in use, and the one thread that trains and scores."""

import sqlite3
import threading
import traceback
from typing import Any

from textcat_core import LabelTable, Pipeline, TextcatError, note
from textcat_serve.app import Service
from textcat_serve.codes import Codes
from textcat_serve.predictor import Predictor
from textcat_serve.project import listing
from textcat_serve.project.desk import Desk
from textcat_serve.project.scoring import count_unscored, score_some
from textcat_serve.project.store import (
    Conflict,
    Missing,
    Store,
    label_table,
    put_setting,
    setting,
)
from textcat_serve.project.training import Trainer


class Workbench:
    def __init__(self, store: Store, lease_seconds: float, jobs: int | None, device: str) -> None:
        self.store = store
        about: dict[str, Any] = {"name": store.folder.resolve().name, "lang": None}
        about |= {"feedback": False, "review": False, "project": True}
        self.service = Service(None, Codes(LabelTable(), (), None), about)
        self.desk = Desk(store, lambda: self.service.codes, lease_seconds)
        self.trainer = Trainer(store, {"jobs": jobs, "device": device, "progress": self._report})
        self._in_use: tuple[int, Pipeline] | None = None
        self._job: dict[str, Any] | None = None
        self._problem: str | None = None
        self._asked_by: str | None = None
        """Who is waiting for a training."""
        self._tried = 0
        self._coded_from: tuple[Any, ...] = ()
        self._changing, self._wanted = threading.RLock(), threading.Event()
        with store.reading() as db:
            model = setting(db, "model")
        self.use(model) if model else self.read_codes()

    @property
    def hints(self) -> Any:
        """The columns that the model in use was trained from."""
        return self._in_use and self._in_use[1].info()["reading"]

    def overview(self) -> dict[str, Any]:
        job = self._job or (_job("training") if self._asked_by else None)
        with self.store.reading() as db:
            found = listing.progress(db)
        found["checks"]["target"] = self._in_use and self._in_use[1].config.accept
        return found | {
            "name": self.service.about["name"],
            "lang": self.service.about["lang"],
            "ready": self._in_use is not None,
            "labels": len(self.service.codes),
            "job": job,
            "problem": self._problem,
            "lease_seconds": self.desk.lease_seconds,
        }

    def read_codes(self) -> None:
        with self._changing, self.store.reading() as db:
            lang = self.service.about["lang"] = setting(db, "options", {}).get("lang")
            table, names = label_table(db), self._in_use[1].label_names if self._in_use else []
            others = [name for name in names if name not in table.titles]
            if (table, others, lang) != self._coded_from:  # a new search index takes seconds
                self._coded_from = table, others, lang
                self.service.codes = Codes(table, others, lang)

    def use(self, model: int) -> None:
        """Put a model in use. What another had accepted is open until this one has scored it."""
        with self.store.reading() as db:
            if not db.execute("SELECT 1 FROM models WHERE id = ?", [model]).fetchone():
                raise Missing(f"There is no model {model}.")
        predictor = Predictor(self.trainer.load(model), self.service.about["name"])
        predictor.warm()
        with self._changing:
            with self.store.writing() as db:
                if setting(db, "model") != model:
                    put_setting(db, "model", model)
                    db.execute("UPDATE texts SET model = NULL, accepted = 0, spot_check = 0")
            self._in_use, self.service.predictor = (model, predictor.pipeline), predictor
            self.read_codes()

    def retrain(self, who: str) -> None:
        with self._changing:
            if self._asked_by:
                raise Conflict("A model is being trained already.")
            self._asked_by = who
        self.wake()

    def wake(self, kind: str | None = None) -> None:
        """Have the thread look for work; with `kind`, the page shows it from this moment."""
        with self._changing:
            self._job = self._job or (_job(kind) if kind else None)
            self._wanted.set()

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            try:
                self.catch_up()
            except Exception as error:
                self._failed(error)
            with self._changing:
                self._job = self._job if self._wanted.is_set() else None

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, TextcatError | OSError | MemoryError | sqlite3.Error):
            traceback.print_exception(error)
        self._problem = getattr(error, "strerror", None) or str(error) or type(error).__name__
        note(f"The work in the background failed: {self._problem}")

    def catch_up(self) -> None:
        """Do what was asked for, and what the database shows to be left over."""
        if who := self._asked_by or self._untaught():
            self._problem, self._job, self._asked_by = None, _job("training"), who
            try:
                model, is_better = self.trainer.train(self._in_use and self._in_use[1], who)
                if is_better or not self._in_use:
                    self.use(model)
            except Exception as error:
                if not self._in_use:
                    raise
                self._failed(error)  # the model in use can still score
            finally:
                self._asked_by = None
        job = _job("scoring")
        while self._in_use and (left := count_unscored(self.store)):
            self._job = job
            job["total"] = job["done"] + left
            score_some(self.store, *self._in_use, lambda n: job.update(done=job["done"] + n))

    def _untaught(self) -> str | None:
        """Who added examples or codes that no training has tried yet."""
        with self.store.reading() as db:
            found = db.execute(
                "SELECT id, added_by FROM files WHERE kind != 'batch' AND NOT removed AND id > "
                "(SELECT max(?, ifnull(max(last_file), 0)) FROM models) ORDER BY id DESC",
                [self._tried],
            ).fetchone()
        if not found:
            return None
        self._tried, who = found
        return who

    def _report(self, task: str, done: int, total: int) -> None:
        if task == "Classifiers":
            self._job = _job("training") | {"task": task, "done": done, "total": total}


def _job(kind: str) -> dict[str, Any]:
    return {"kind": kind, "task": "", "done": 0, "total": 0}
