"""The service's predictions within a project, which are in its code list of today."""

import asyncio
from typing import Any

from textcat_core import Pipeline
from textcat_serve.app import Predictor, PredictRequest
from textcat_workbench.codes.moves import Mover
from textcat_workbench.store import Store

Records = list[dict[str, Any]]


class ProjectPredictor(Predictor):
    def __init__(self, pipeline: Pipeline, name: str, store: Store, model: int) -> None:
        super().__init__(pipeline, name)
        self._store, self._model = store, model

    async def predict(self, request: PredictRequest) -> Records:
        return await asyncio.to_thread(self._moved, await super().predict(request))

    def _moved(self, records: Records) -> Records:
        with self._store.reading() as db:
            mover, title = Mover(db), "SELECT title FROM codes WHERE label = ?"
            moved = [mover.record(record, self._model) for record in records]
            for each in (s for record in moved for s in record["suggestions"] if "title" in s):
                [each["title"]] = db.execute(title, [each["label"]]).fetchone()
        return moved
