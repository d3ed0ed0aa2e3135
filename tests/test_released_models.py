"""Models saved by earlier releases still open, whole, and predict what they did.

The files in released/ are never rewritten. `python tests/test_released_models.py` adds a model for
each entry of MODELS that has none under the current format version.
"""

import json
import os
from pathlib import Path

import pytest

from tests.released.driving import cut_to, has_early_cutoff, in_review, read
from textcat_core import Corpus, Pipeline, read_corpus, registry
from textcat_core.model.modelfile import FORMAT_VERSION, describe_model

RELEASED = Path(__file__).parent / "released"
FILES = sorted(RELEASED.glob("format-*/*.textcat"))
TEXTS = ["padaria e lanchonete", "OFICINA DE CARROS", "pintura de casas e obras", "", "xyzzy"]
FIELDS = {"section": ["4", "4", "x", "5", ""], "size": ["12,5", "", "45", "3", "99"]}

FDNN, CNN = "fdnn:hidden=8x8", "cnn:embedding=4,kernels=3,kernel-size=2"
THREE = ["linear", "knn", "title-match"]
SMALL = "model=sentence-transformers/all-MiniLM-L6-v2,tokens=16"
ENCODED = [
    {"clf": "ridge:landmarks=20", "rep": f"encoder:{SMALL}"},
    {"clf": f"finetune:{SMALL},layers=1,epochs=1"},
]
NEEDS = {"neural": "torch", "sklearn": "skops", "encoders": "sentence_transformers"}
MODELS = {
    "vgram": {"clf": "vgram:neurons=16,synapses=64", "decision": "top:k=2"},
    "vgram-cor": {"clf": "vgram-cor:neurons=16,votes=weighted", "lang": "pt"},
    "mlknn": {"clf": "mlknn:k=5", "decision": "threshold:at=0.2"},
    "knn": {"clf": "knn", "decision": "per-label:min-examples=3"},
    "title-match": {"clf": "title-match", "decision": "cardinality:min-examples=5"},
    "linear": {"clf": "linear", "accept": 0.5, "accept_on": "top"},
    "confidence-2": {"clf": "knn", "accept": 0.5, "accept_on": "top"},
    "confidence-3": {"clf": "knn", "accept": 0.5, "accept_on": "top"},
    "fdnn": {"clf": FDNN},
    "cnn": {"clf": CNN},
    "average": {"clf": THREE, "combiner": "average"},
    "majority": {"clf": THREE, "combiner": "majority"},
    "rank": {"clf": THREE, "combiner": "rank:trees=5"},
    "fnn": {"clf": THREE, "combiner": "fnn:hidden=8"},
    "sklearn": {"clf": "sklearn:estimator=ComplementNB,reduction=multiclass,alpha=0.5"},
    "auto": {"clf": "auto", "lang": "pt"},
    "fields": {"clf": "knn"},
    "uncoded": {"clf": ["self-taught", "knn"], "combiner": "mix:weight=0.5"},
    "encoders": {"config": {"members": ENCODED, "combiner": 'consult:first="rank:trees=0"'}},
}


def predictions(model):
    fields = FIELDS if model.info()["fields"] else None
    return model.predict(TEXTS, fields=fields, top=3, explain=model.info()["can_explain"])


@pytest.mark.filterwarnings("ignore:The model was made with")
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_predicts_as_it_did(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTCAT_ENCODER_FLOAT32", "1")  # the same on every processor
    for step in describe_model(path)["steps"]:
        if module := NEEDS.get(step["plugin"]):
            pytest.importorskip(module)
    expected = read(path.with_suffix(".json"))
    model = Pipeline.load(path)
    expected = in_review(expected) if has_early_cutoff(path) else expected
    assert cut_to(expected, predictions(model)) == expected
    model.save(tmp_path / "again")
    assert cut_to(expected, predictions(Pipeline.load(tmp_path / "again"))) == expected
    if model.info()["can_learn"]:
        fields = {name: [""] for name in model.info()["fields"]}
        assert (
            "boats" in model.learn(["aluguel de lanchas"], [["boats"]], fields=fields).label_names
        )


@pytest.mark.parametrize("kind", ["classifier", "combiner", "representation", "rescorer"])
def test_every_component_of_ours_is_in_a_released_model(kind):
    steps = [step for path in FILES for step in describe_model(path)["steps"]]
    ours = {e.record.name for e in registry.entries(kind) if e.distribution == "textcat-core"}
    assert ours <= {step["name"] for step in steps}


def add_missing_models():
    os.environ["TEXTCAT_ENCODER_FLOAT32"] = "1"
    folder = RELEASED / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    demo = read_corpus("demo").take(range(100))
    corpus = Corpus(texts=demo.texts, labels=demo.labels, ids=demo.ids, table=demo.table)
    for name, options in MODELS.items():
        if not (path := folder / f"{name}.textcat").exists():
            fields = [{"section": own[0][0], "size": f"{own[0][:2]},5"} for own in corpus.labels]
            model = Pipeline(**options).fit(corpus, fields=fields if name == "fields" else None)
            model.save(path)
            lines = ",\n".join(json.dumps(r, ensure_ascii=False) for r in predictions(model))
            path.with_suffix(".json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    add_missing_models()
