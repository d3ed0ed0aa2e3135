"""Uncoded texts, on made-up topics of which a title names only two words in twelve."""

import logging
import pickle
import string
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from textcat_core import (
    ConfigError,
    Context,
    Corpus,
    DataError,
    LabelTable,
    Pipeline,
    cross_predict,
    cross_validate,
    registry,
)
from textcat_core.data import uncoded as sampling
from textcat_core.model import uncoded as training
from textcat_ensemble.clusters import FEWEST_TEXTS, cluster, unit
from textcat_ensemble.spreading import kernel

LABELS = list("ABCDEF")
LETTERS = np.random.default_rng(0).choice(list(string.ascii_lowercase), (len(LABELS) + 2, 12, 7))
WORDS = np.array([["".join(word) for word in topic] for topic in LETTERS])
TABLE = LabelTable({label: " ".join(WORDS[at, :2]) for at, label in enumerate(LABELS)})


def documents(count, seed):
    rng = np.random.default_rng(seed)
    chosen = rng.integers(0, len(LABELS), count)
    texts = [" ".join([*rng.choice(WORDS[at], 4, False), rng.choice(WORDS[-1])]) for at in chosen]
    return Corpus(texts=texts, labels=[LABELS[at] for at in chosen])


POOL, TEST = documents(600, 1).texts, documents(200, 2)
# Their likeness comes from their many words on one topic, and their label from another's title.
MISLEADING = [
    f"{' '.join(WORDS[at % 6, 2:])} {WORDS[at // 6 % 6, at % 2]} {at}" for at in range(400)
]


def fitted(uncoded=POOL, examples=None, **options):
    return Pipeline(labels=TABLE, single=True, uncoded=uncoded, jobs=1, **options).fit(examples)


def accuracy(model):
    records = model.predict(TEST.texts)
    return np.mean([r["labels"] == own for r, own in zip(records, TEST.labels, strict=True)])


def scores(model, texts=TEST.texts):
    return model.prediction(texts).scores


@pytest.fixture(scope="module")
def taught():
    return fitted()


@pytest.fixture
def notes(caplog):
    caplog.set_level(logging.INFO, "textcat")
    return caplog


def test_a_first_model_learns_the_words_that_go_with_its_titles(taught):
    assert accuracy(fitted(None)) < 0.7
    assert accuracy(taught) > 0.95
    assert taught.config.uncoded_texts == len(set(POOL))


def test_neither_the_form_nor_the_order_nor_blanks_and_repeats_matter(taught, tmp_path):
    frame = pd.DataFrame({"id": range(300), "text": POOL[:300]})
    (tmp_path / "rest.txt").write_text("\n".join(POOL[300:]))
    messy = ["", None, " ? ", *reversed(POOL), *POOL[:50]]
    for given in messy, iter(POOL), pd.Series(POOL), [frame, tmp_path / "rest.txt"]:
        assert np.array_equal(scores(fitted(given)), scores(taught))
    assert np.allclose(scores(taught, TEST.texts[7:8]), scores(taught)[7], atol=1e-5)


def test_the_sample_is_bounded_seeded_and_without_the_coded_texts(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_TEXTS", 40)
    monkeypatch.setattr(sampling, "_TEXTS_AT_ONCE", 30)
    texts = [f"text {number}" for number in range(1000)]
    sample = sampling.sample_uncoded(texts, [], 0, {})
    assert len(sample) == 40
    assert sampling.sample_uncoded(texts[::-1], [], 0, {}) == sample
    assert sampling.sample_uncoded(texts, [], 1, {}) != sample
    assert sampling.sample_uncoded(texts, [sample[0].upper()], 0, {})[:39] == sample[1:]
    assert len(sampling.sample_uncoded(["long " * 9999], [], 0, {})[0]) == sampling.MOST_CHARACTERS


@pytest.mark.parametrize(
    ("pool", "examples", "reason"),
    [
        (POOL[:100], None, "need at least 200"),
        (MISLEADING, None, "do not follow the labels' titles"),
        ([f"{number:03}" for number in range(300)], None, "no features"),
        (POOL, documents(120, 4), "100.0% with them and 100.0% without"),
    ],
    ids=["few", "alike in other ways", "no shared word", "many examples"],
)
def test_texts_that_cannot_help_leave_the_model_as_it_was(notes, pool, examples, reason):
    model, plain = fitted(pool, examples), fitted(None, examples)
    assert "The model does without" in notes.text
    assert reason in notes.text
    assert model.config == plain.config
    assert np.array_equal(scores(model), scores(plain))


def test_a_held_out_label_does_not_reach_its_own_score(monkeypatch):
    held = []

    def verdict(plain, taught, survey):
        held.append(taught.held()[0])
        return True, ""

    def folds(data, rule):
        return np.array_split(np.arange(len(data)), 3)

    monkeypatch.setattr(training, "_verdict", verdict)
    monkeypatch.setattr("textcat_core.model.training.held_out_parts", folds)
    right = documents(24, 5)
    wrong = Corpus(texts=right.texts, labels=right.labels[7::-1] + right.labels[8:])
    for examples in right, wrong:
        fitted(POOL + right.texts, examples, clf="knn")
    before, after = (members.scores[0] for members in held)
    assert np.array_equal(before[:8], after[:8])
    assert not np.allclose(before[8:], after[8:], atol=0.01)


@pytest.mark.filterwarnings("ignore")
def test_the_file_has_no_text_and_still_learns(tmp_path):
    secret = f"{POOL[0]} Zebedeu 52998224725"
    model = fitted([*POOL, secret], accept=0.9)
    model.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        content = b"".join(map(archive.read, archive.namelist())) + pickle.dumps(model._fitted)
    words = "zebedeu", "52998224725", WORDS[0, 5]
    assert [word for word in words if word.encode() in content.lower()] == []
    loaded = Pipeline.load(tmp_path / "m")
    assert np.array_equal(scores(loaded), scores(model))
    assert loaded.predict(TEST.texts[:1], explain=True)[0]["status"] == "review"
    corrected = [TEST.texts[0], " ".join(WORDS[6, :4])]
    other = next(label for label in LABELS if [label] != TEST.labels[0])
    loaded.learn(corrected, [other, "new"]).save(tmp_path / "m")
    loaded = Pipeline.load(tmp_path / "m")
    assert [record["labels"] for record in loaded.predict(corrected)] == [[other], ["new"]]
    assert accuracy(loaded) > 0.9


def test_only_the_model_that_is_kept_speaks_of_its_promise():
    with pytest.warns(UserWarning, match="unreachable") as caught:
        model = fitted(POOL, documents(20, 7), clf="title-match", accept=0.999)
    assert (len(caught), model.config.accept) == (1, 0.999)


def test_the_config_of_such_a_model_trains_with_or_without_them(taught):
    config = taught.config
    assert fitted(None, config=config).config == fitted(None).config
    assert fitted(config=config.to_dict()).config == config
    with pytest.raises(ConfigError, match="leave it out"):
        Pipeline(config={"uncoded_texts": 5, "combiner": "average"})


def test_an_evaluation_uses_them_and_a_combiner_that_learns_is_saved(tmp_path):
    examples, options = documents(24, 6), {"labels": TABLE, "single": True, "jobs": 1}
    methods = [Pipeline("title-match", uncoded=pool, **options) for pool in (POOL, None)]
    with_them, without = (cross_validate(examples, m, test=TEST)[0] for m in methods)
    assert with_them.mean("micro-f1") > without.mean("micro-f1") + 0.2
    with pytest.raises(ConfigError, match="without --uncoded"):
        cross_predict(examples, methods[0])
    clf = ["title-match", "title-match:score=share"]
    model = fitted(POOL, examples, clf=clf, combiner="rank:trees=0")
    model.save(tmp_path / "m")
    assert model.config.uncoded_texts
    assert np.array_equal(scores(Pipeline.load(tmp_path / "m")), scores(model))


def test_the_command_reads_several_files_and_guards_them(textcat, tmp_path):
    pd.DataFrame(TABLE.titles.items(), columns=["label", "title"]).to_csv("codes.csv", index=False)
    for name, texts in ("a.csv", POOL[:300]), ("b.csv", POOL[300:]):
        pd.DataFrame({"x": texts, "y": "a longer remark " * 5}).to_csv(name, index=False)
    files = "--labels", "codes.csv", "--uncoded", "a.csv", "--uncoded", "b.csv"
    flags = "train", *files, "--text-column", "x", "-o"
    assert f"Learned from {len(set(POOL))} uncoded" in textcat(*flags, "m.textcat").stderr
    assert "Uncoded texts" in textcat("inspect", "m.textcat").stdout
    assert "a.csv" in textcat(*flags, "a.csv", status=2).stderr
    assert "gone.csv" in textcat("pipeline", "--uncoded", "gone.csv", status=2).stderr


def test_only_texts_will_do():
    with pytest.raises(DataError, match="ready features"):
        fitted(np.ones((300, 4)))
    with pytest.raises(DataError, match="got int"):
        fitted(7)
    with pytest.raises(ConfigError, match="ready features"):
        Pipeline("knn", uncoded=POOL).fit(np.eye(4), list("abab"))


def test_dense_vectors_of_another_kind_are_left_out_of_the_survey():
    rng = np.random.default_rng(0)
    topics = np.eye(40, dtype=np.float32)
    chosen = np.concatenate([rng.integers(0, 5, 400), rng.integers(5, 40, 1600)])
    noise = rng.normal(0, 0.05, (len(chosen), 40)).astype(np.float32)
    first = np.where(chosen[:, None] < 5, topics[chosen, :5], rng.random((len(chosen), 5)) ** 30)
    first[chosen < 5] *= 0.1  # the first model is surest about the foreign texts
    given = topics[:5], sparse.identity(5, format="csr"), topics[chosen] + noise
    context = Context(groups=np.zeros(0, np.uint64))
    survey = registry.create("classifier", "self-taught").survey(*given, first, context)
    assert survey.is_confirmed
    assert 300 < survey.summary["sizes"].sum() <= 400


def test_no_centre_stands_for_fewer_than_three_texts():
    vectors = unit(np.random.default_rng(0).normal(size=(400, 8)))
    centres, members = cluster(vectors, 0)
    assert members.getnnz(axis=1).min() >= FEWEST_TEXTS == 3
    assert np.allclose(centres, unit(members @ vectors))


def test_with_no_survey_it_is_kernel_ridge():
    rng = np.random.default_rng(0)
    X, new = (unit(rng.normal(size=(30, 6))) for _ in range(2))
    Y = np.eye(3, dtype=np.float32)[rng.integers(0, 3, 30)]
    plain = kernel(new, X) @ np.linalg.solve(kernel(X, X) + 0.3 * np.eye(30), Y)
    model = registry.create("classifier", "self-taught").fit(X, sparse.csr_matrix(Y))
    assert np.allclose(model.scores(new), plain.clip(0, 1), atol=1e-4)
