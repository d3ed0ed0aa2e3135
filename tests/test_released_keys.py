"""JSON keys, table columns and routes that a release gave are still given, with the same types."""

import contextlib
import csv
import json
import re
import shutil
from pathlib import Path

import pytest

import textcat_core as core
from tests.released.driving import having, json_lines, read, release_name, serving, textcat

# Null when nothing is accepted, as in the releases. The pinned corpus is too small for a promise.
MAY_BE_NULL = {"/acceptance/accuracy/:number": "/acceptance/accuracy/"}
WITHDRAWN = re.compile("/v1/review|GET /v1/model: /200/review/")  # with `serve --review`
_QUICK = "--folds 2 --metrics micro-f1 --clf knn"
_RICH = "--clf title-match --labels labels.csv --accept 0.6 --accept-on top"
_PRINTING_JSON = [
    "pipeline companies.jsonl --folds 2 --clf knn",
    f"pipeline companies.jsonl {_QUICK} {_RICH}",
    "pipeline features.svm --test features.svm --clf knn --metrics all",
    "evaluate fresh.textcat companies.jsonl --metrics micro-f1",
    f"compare companies.jsonl {_QUICK} --clf knn:k=3",
    "compare features.svm --test features.svm --metrics micro-f1 --clf knn --clf knn:k=3",
    f"tune companies.jsonl {_QUICK} --grid clf.k=3,5 --test companies.jsonl",
    "inspect companies.jsonl --labels labels.csv",
    "inspect new.csv --label-column city --text-column text",
    "inspect features.svm",
    "inspect fresh.textcat",
    "plugins",
    "plugins knn",
    "plugins --check micro-f1",
    "datasets",
]
_PREDICTING = [
    "predict plain.textcat new.csv",
    "predict plain.textcat --text padaria --explain",
    "predict fresh.textcat new.csv --explain",
    "predict features.textcat features.svm",
]
_WRITING = [
    f"compare companies.jsonl {_QUICK} --clf knn:k=3",
    f"tune companies.jsonl {_QUICK} --grid clf.k=3,5",
]
_REQUESTS = [
    ("GET /", None),
    ("GET /health", None),
    ("HEAD /health", None),
    ("GET /v1/model", None),
    ("GET /v1/labels", None),
    ("POST /v1/predict", {"texts": ["padaria"], "ids": ["a"], "top": 2, "explain": True}),
    ("POST /v1/feedback", {"id": "a", "text": "padaria", "labels": []}),
]


def keys():
    """Everything that textcat answers in JSON or as a table, reduced to its keys."""
    textcat("train companies.jsonl --clf knn -o plain.textcat")
    textcat(f"train companies.jsonl --clf knn {_RICH} -o fresh.textcat")
    answers = _commands() | _library() | _service()
    return {question: sorted(set(_paths(answer))) for question, answer in answers.items()}


def _paths(value, path="/"):
    """`/metrics/micro-f1/folds/*/:number`, say. A null or an empty list has no type to keep."""
    if isinstance(value, dict | list | tuple) and value:
        items = value.items() if isinstance(value, dict) else (("*", item) for item in value)
        for key, item in items:
            yield from _paths(item, f"{path}{key}/")
    else:
        types = {bool: ":boolean", str: ":string", int | float: ":number"}
        yield path + next((name for kind, name in types.items() if isinstance(value, kind)), "")


def _commands():
    found = {f"{line} --json": json.loads(textcat(f"{line} --json")) for line in _PRINTING_JSON}
    found |= {line: json_lines(textcat(line)) for line in _PREDICTING}
    files = [(line, suffix) for line in _PREDICTING for suffix in ("csv", "xlsx")]
    for line, suffix in files + [(line, "csv") for line in _WRITING]:
        textcat(f"{line} -o out.{suffix}")
        found[f"{line} -o out.{suffix}"] = dict.fromkeys(_header(Path(f"out.{suffix}")))
    for line in _WRITING:
        textcat(f"{line} -o out.json")
        found[f"{line} -o out.json"] = read("out.json")
    return found


def _header(path):
    if path.suffix == ".csv":
        return next(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
    import openpyxl

    return next(openpyxl.load_workbook(path).active.values)


def _library():
    from textcat_experiments import compare, tune

    corpus, model = core.read_corpus("companies.jsonl"), core.Pipeline.load("fresh.textcat")
    quick = {"folds": 2, "metrics": "micro-f1"}
    results = [
        core.evaluate(model, corpus, metrics="micro-f1"),
        compare(corpus, ["knn", "knn:k=3"], **quick),
        tune(corpus, {"clf.k": [3, 5]}, clf="knn", **quick),
    ]
    return {
        "Pipeline.info": model.info(),
        "Pipeline.predict": model.predict(["padaria"], explain=True),
        "Config.to_dict": model.config.to_dict(),
        **{f"{type(result).__name__}.to_dict": result.to_dict() for result in results},
        **{f"{type(result).__name__}.to_rows": result.to_rows() for result in results},
    }


def _service():
    found = {}
    with serving("serve fresh.textcat --feedback feedback.jsonl") as client:
        for request, body in _REQUESTS:
            reply = client.request(*request.split(), json=body)
            is_json = reply.content and "json" in reply.headers["content-type"]
            found[request] = {reply.status_code: reply.json() if is_json else None}
        routes = client.get("/openapi.json").json()["paths"]
    return found | {"routes": {path[1:]: dict.fromkeys(verbs) for path, verbs in routes.items()}}


@pytest.mark.filterwarnings("ignore:The model was made with")
@pytest.mark.parametrize("release", having("keys.json"), ids=release_name)
def test_every_answer_has_the_keys_that_it_had(release, tmp_path):
    pytest.importorskip("fastapi")
    with contextlib.chdir(shutil.copytree(release / "stored", tmp_path / "stored")):
        today = keys()
    lost = [
        f"{question}: {key}"
        for question, old in read(release / "keys.json").items()
        for key in old
        if not WITHDRAWN.search(f"{question}: {key}")
        and not any(found.startswith(MAY_BE_NULL.get(key, key)) for found in today[question])
    ]
    assert not lost, "\n".join(lost)
