"""Prediction for requests. Small ones that arrive together share one call to the model."""

import asyncio
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from textcat_core import ModelError, Pipeline
from textcat_serve.messages import PredictRequest

Records = list[dict[str, Any]]

_SMALL_DOCUMENTS = 16
_SMALL_CHARACTERS = 50_000
_LARGE_AT_ONCE = 2
_COMMON_WORDS = "the of and to in de e para com a je na se v 1 2"


@dataclass(frozen=True)
class _Waiting:
    request: PredictRequest
    answer: asyncio.Future[Records]


class Predictor:
    """A call costs much the same for one short text as for ten, so pooling multiplies throughput.

    No request is delayed to fill a pool: a pool is whatever arrived during the previous call.
    """

    def __init__(self, pipeline: Pipeline, name: str) -> None:
        self.pipeline = pipeline
        self.info = {"name": name, **pipeline.info()}
        if self.info["input"] != "texts":
            raise ModelError(f"{name} reads ready features; only a model of texts can be served.")
        self._waiting: list[_Waiting] = []
        self._draining: asyncio.Task[None] | None = None
        self._small, self._large = ThreadPoolExecutor(1), ThreadPoolExecutor(_LARGE_AT_ONCE)

    def warm(self) -> None:
        """Load dictionaries and compile kernels, with words that the model is likely to know."""
        titles = self.pipeline.table.titles
        names = " ".join(titles.get(label) or label for label in self.pipeline.label_names[:50])
        for texts in [names], [_COMMON_WORDS, names, ""]:
            fields = {name: [""] * len(texts) for name in self.info["fields"]}
            self.pipeline.predict(texts, fields=fields, explain=self.info["can_explain"])

    async def predict(self, request: PredictRequest) -> Records:
        loop, texts = asyncio.get_running_loop(), request.texts
        if len(texts) > _SMALL_DOCUMENTS or sum(map(len, texts)) > _SMALL_CHARACTERS:
            return (await loop.run_in_executor(self._large, self._call, [request]))[0]
        waiting = _Waiting(request, loop.create_future())
        self._waiting.append(waiting)
        if self._draining is None or self._draining.done():
            self._draining = loop.create_task(self._drain())
        return await waiting.answer

    async def _drain(self) -> None:
        while self._waiting:
            pools = defaultdict(list)
            for waiting in self._waiting:
                pools[waiting.request.top, waiting.request.explain].append(waiting)
            self._waiting = []
            for pool in pools.values():
                await self._answer(pool)

    async def _answer(self, pool: list[_Waiting]) -> None:
        loop, requests = asyncio.get_running_loop(), [waiting.request for waiting in pool]
        try:
            answers = await loop.run_in_executor(self._small, self._call, requests)
        except Exception as error:
            if len(pool) > 1:  # one caller's text must not fail the others
                for waiting in pool:
                    await self._answer([waiting])
            elif not pool[0].answer.done():
                pool[0].answer.set_exception(error)
            return
        for waiting, records in zip(pool, answers, strict=True):
            if not waiting.answer.done():
                waiting.answer.set_result(records)

    def _call(self, requests: list[PredictRequest]) -> list[Records]:
        """Each request's records; all have the same `top` and `explain`."""
        texts = [text for request in requests for text in request.texts]
        ids = [id_ for r in requests for id_ in r.ids or map(str, range(1, len(r.texts) + 1))]
        top, explain = requests[0].top, requests[0].explain
        rows = [own for request in requests for own in request.fields or ()]
        fields = {name: [own[name] for own in rows] for name in self.info["fields"]}
        records = iter(
            self.pipeline.predict(texts, ids=ids, fields=fields, top=top, explain=explain)
        )
        return [[next(records) for _ in request.texts] for request in requests]
