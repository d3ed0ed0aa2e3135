"""Requests that share a call to the model get what they would have got alone."""

import asyncio

import pytest

from textcat_core import DataError, Pipeline

pytest.importorskip("fastapi")

from textcat_serve.messages import PredictRequest
from textcat_serve.predictor import Predictor


def together(pipeline, requests):
    async def ask():
        predictor = Predictor(pipeline, "m")
        asked = (predictor.predict(PredictRequest(**request)) for request in requests)
        return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(ask())


def test_pooled_requests_keep_their_own_ids_and_options(model, demo):
    pipeline = Pipeline.load(model)
    requests = [
        {"texts": demo.texts[n : n + n % 20], "top": n % 3, "explain": n % 2 == 0}
        | ({"ids": demo.ids[n : n + n % 20]} if n % 5 == 0 else {})
        for n in range(30)
    ]
    assert together(pipeline, requests) == [pipeline.predict(**request) for request in requests]


def test_one_failing_text_spoils_only_its_own_request(model, monkeypatch):
    pipeline, calls = Pipeline.load(model), []
    predict = pipeline.predict

    def fussy(texts, **options):
        calls.append(texts)
        if "bad" in texts:
            raise DataError("Not that.")
        return predict(texts, **options)

    monkeypatch.setattr(pipeline, "predict", fussy)
    first, second, third = together(pipeline, [{"texts": [t]} for t in ("pão", "bad", "bolo")])
    assert calls[0] == ["pão", "bad", "bolo"]
    assert isinstance(second, DataError)
    assert (first, third) == (predict(["pão"]), predict(["bolo"]))
