"""Whole jobs on thousands of labels, in which no table of documents × labels may be made."""

import csv
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from tests.released.driving import read
from textcat_core import ConfigError, Corpus, LabelTable, Pipeline, Shortlist, cross_validate

LABELS, TAUGHT = 12_000, 150


def words(rng, count):
    return ["".join(row) for row in rng.choice(list("abcdefghiklmnoprstuvz"), (count, 8))]


class Library:
    """Taught subjects show in words of their own; the others only through their titles."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.names = [f"s{n}" for n in range(LABELS)]
        self.table = LabelTable(dict(zip(self.names, words(rng, LABELS), strict=True)))
        self.cues, self.filler = np.reshape(words(rng, 4 * TAUGHT), (-1, 4)), words(rng, 300)
        self.train, self.test = self.records(rng, 1100), self.records(rng, 150)

    def records(self, rng, count):
        texts, labels = [], []
        for _ in range(count):
            taught, rare = rng.integers(TAUGHT), self.names[rng.integers(TAUGHT, LABELS)]
            body = [*rng.choice(self.cues[taught], 3), *rng.choice(self.filler, 55)]
            texts.append(f"On {self.table.titles[rare]}\n{' '.join(body)}")
            labels.append([self.names[taught], rare])
        return Corpus(texts=texts, labels=labels)


@pytest.fixture(scope="module")
def library():
    return Library()


@pytest.fixture
def never_dense(monkeypatch):
    def dense(self):
        assert not self.is_cut, "a dense view of cut scores"
        return self.values

    monkeypatch.setattr(Shortlist, "dense", property(dense))


@pytest.fixture
def files(library, textcat, tmp_path):
    for name in "train", "test":
        part = getattr(library, name)
        rows = zip(part.texts, part.labels, strict=True)
        lines = (json.dumps({"text": text, "labels": labels}) for text, labels in rows)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("label", "title"), *library.table.titles.items()])


def score(library, *clf, table=None, **options):
    pipeline = Pipeline(list(clf), labels=table or library.table, jobs=1, **options)
    [result] = cross_validate(library.train, [pipeline], test=library.test, metrics=["ndcg@5"])
    return result.mean("ndcg@5")


def test_auto_finds_taught_and_unseen_subjects(textcat, files, never_dense, tmp_path):
    arguments = "pipeline", "train.jsonl", "--test", "test.jsonl", "--labels", "labels.csv"
    metrics = "--metrics", "ndcg@5,psp@5,micro-f1,coverage"
    result = json.loads(textcat(*arguments, *metrics, "--json", "--report", "r.html").stdout)
    assert "negatives=hard" in result["config"]["members"][0]["clf"]
    assert result["config"]["shortlist"] == 100
    assert min(result["metrics"][name]["mean"] for name in ("ndcg@5", "psp@5", "micro-f1")) > 0.9
    groups = {row["labels"]: row for row in result["analysis"]["by-frequency"]["groups"]}
    assert groups["unseen"]["recall"] > 0.9
    assert "list cut at 100" in (tmp_path / "r.html").read_text()


def test_a_saved_model_accepts_and_explains(textcat, files, library, never_dense):
    members = "--clf", "linear", "--clf", "title-match", "--clf", "knn", "--combiner", "rank"
    how = "--labels", "labels.csv", "--accept", 0.8, "--dev", 0.3
    textcat("train", "train.jsonl", *members, *how, "-o", "m.textcat")
    records = Pipeline.load("m.textcat").predict(library.test.texts, explain=True)
    right = [
        {*r["labels"]} == {*true} for r, true in zip(records, library.test.labels, strict=True)
    ]
    assert np.mean(right) > 0.8
    assert np.mean([record["status"] == "accept" for record in records]) > 0.5
    rare = library.test.labels[0][1]
    words = {each["label"]: each["words"] for each in records[0]["suggestions"]}
    assert words[rare][0] == library.table.titles[rare]


def test_compare_and_audit_keep_to_shortlists(textcat, files, never_dense):
    how = "--labels", "labels.csv", "--clf", "linear", "--clf", "title-match"
    compared = textcat("compare", "train.jsonl", "--test", "test.jsonl", *how, "--report", "r.html")
    assert "title-match" in compared.stdout
    records = [{"id": f"d{n}"} | record for n, record in enumerate(read("train.jsonl"))]
    records[7] |= {"labels": ["s149", "s11999"], "id": "wrong"}
    Path("train.jsonl").write_text("\n".join(map(json.dumps, records)))
    textcat("audit", "train.jsonl", *how, "--folds", 3, "-o", "audit.csv")
    with open("audit.csv", encoding="utf-8-sig", newline="") as file:
        assert "wrong" in [row["id"] for row in csv.DictReader(file)][:10]


def test_memory_does_not_follow_documents_times_labels(library):
    model = Pipeline("linear", labels=library.table, jobs=1).fit(library.train)
    texts = library.test.texts * 30
    model.predict(texts[:2])
    tracemalloc.start()
    model.predict(texts)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * len(texts) * LABELS / 4


def test_a_classifier_with_only_dense_scores_joins(library):
    alone = score(library, "title-match")
    assert score(library, "mlknn", "title-match", combiner="rank", dev=0.3) > alone + 0.15


def test_a_dense_classifier_that_cannot_fit_is_refused_at_once():
    table = LabelTable({f"s{n}": f"t{n}" for n in range(300_000)})
    with pytest.raises(ConfigError, match=r"vgram.* scores every label.*use auto, linear"):
        Pipeline("vgram", labels=table).fit(["t1 a", "t2 b", "t3 c"], [["s1"], ["s2"], ["s3"]])


@pytest.mark.parametrize("shortlist", [0, 3])
@pytest.mark.parametrize("clf", ["auto", "title-match", "linear:negatives=hard", "knn"])
def test_every_name_of_a_label_finds_it(clf, shortlist, tmp_path):
    titles = {"a": "Bäckerei", "b": "Werkstatt", "c": "Apotheke", "d": "Gärtnerei"}
    table = LabelTable(titles, synonyms={"a": ("bakery", "padaria"), "c": ("pharmacy",)})
    pipeline = Pipeline(clf, labels=table, shortlist=shortlist, decision="top:k=1", jobs=1)
    pipeline.fit().save(tmp_path / "m.textcat")
    records = Pipeline.load(tmp_path / "m.textcat").predict(["padaria", "pharmacy", "Werkstatt"])
    assert [record["labels"] for record in records] == [["a"], ["c"], ["b"]]


def test_synonyms_go_through_folds(library):
    synonyms = {name: (title,) for name, title in library.table.titles.items()}
    table = LabelTable({name: f"x{name}" for name in synonyms}, synonyms=synonyms)
    assert score(library, "title-match", table=table) == pytest.approx(
        score(library, "title-match")
    )
