"""Texts on a topic that no label covers, and texts with typing errors, go to review."""

import dataclasses
import random
import string

import numpy as np
import pytest

from textcat_core import Corpus, Pipeline

_rng = random.Random(0)
WORDS = ["".join(_rng.choices(string.ascii_lowercase, k=7)) for _ in range(160)]
COMMON, TOPICS = WORDS[:30], [WORDS[at : at + 10] for at in range(30, 160, 10)]
MEMBERS = ["knn:score=best", "knn"]


def about(topics, count, seed):
    """Six words of a topic's own, among common ones."""
    rng = random.Random(seed)
    chosen = rng.choices(topics, k=count)
    words = (rng.sample(TOPICS[topic], 6) + rng.sample(COMMON, 4) for topic in chosen)
    texts = [" ".join(rng.sample(each, len(each))) for each in words]
    return Corpus(texts=texts, labels=[[f"t{topic}"] for topic in chosen])


def borrowing(count):
    """A new topic: all its words and phrases are known, and a few lean toward one label."""
    rng = random.Random(2)
    words = (rng.sample(TOPICS[n % 12], 2) + rng.sample(COMMON, 8) for n in range(count))
    return [" ".join(each) for each in words]


TRAIN, TEST = about(range(12), 480, 0), about(range(12), 300, 1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("topics") / "m"
    Pipeline(MEMBERS, single=True, accept=0.9).fit(TRAIN).save(path)
    return Pipeline.load(path)


def test_a_text_far_from_every_label_is_unfamiliar_however_clearly_one_leads(model):
    known, unknown = model.prediction(TEST), model.prediction(borrowing(120))
    assert np.mean(unknown.confidence >= model.info()["acceptance"]["cutoff"]) > 0.9
    assert np.mean(unknown.reasons == "unfamiliar") > 0.9
    assert known.accepted.mean() > 0.9
    assert known.accepted.mean() == pytest.approx(model.info()["acceptance"]["accepted"], abs=0.05)


def test_ready_features_have_the_test_too():
    def counted(texts):
        return np.array([[word in text for word in WORDS] for text in texts], np.float32)

    train = Corpus(features=counted(TRAIN.texts), labels=TRAIN.labels)
    model = Pipeline(MEMBERS, single=True, accept=0.9).fit(train)
    known, unknown = (Corpus(features=counted(each)) for each in (TEST.texts, borrowing(120)))
    assert model.prediction(known).accepted.mean() > 0.9
    assert model.prediction(unknown).accepted.mean() < 0.1


def test_a_topic_that_is_learned_becomes_familiar():
    model, new = Pipeline(MEMBERS, single=True, accept=0.9).fit(TRAIN), about([12], 80, 3)
    assert not model.prediction(new.texts[40:]).accepted.any()
    model.learn(new.texts[:40], new.labels[:40])
    assert model.prediction(new.texts[40:]).accepted.mean() > 0.8


def test_what_a_model_remembers_serves_as_its_texts_did():
    texts = [text.replace(WORDS[0], WORDS[0][:3] + WORDS[0][4:]) for text in TRAIN.texts[:3]]
    noisy = dataclasses.replace(TRAIN, texts=texts + TRAIN.texts[3:])
    whole = Pipeline(MEMBERS, single=True, accept=0.9).fit(noisy)
    taught = Pipeline(MEMBERS, single=True, accept=0.9).fit(noisy.take(range(400)))
    taught.learn(noisy.texts[400:], noisy.labels[400:])
    asked = [text[:3] + text[4:] for text in TEST.texts] + borrowing(20)
    first, second = whole.prediction(asked), taught.prediction(asked)
    assert first.reasons.tolist() == second.reasons.tolist()
    assert first.confidence == pytest.approx(second.confidence, abs=1e-6)


def test_typing_errors_lower_the_confidence_and_are_given_as_the_reason():
    """A word that the model does not know leaves its scores alone, misspelt or not."""
    rng = random.Random(0)
    labels = [own if rng.random() < 0.7 else ["t0"] for own in TRAIN.labels]
    model = Pipeline(MEMBERS, single=True, accept=0.8).fit(TRAIN.texts, labels)
    slip = WORDS[0][:3] + WORDS[0][4:]
    slips, others = (
        model.prediction([f"{text} {word}" for text in TEST.texts]) for word in (slip, slip[::-1])
    )
    assert (slips.scores == others.scores).all()
    assert (slips.confidence < others.confidence).all()
    is_due_to_it = others.accepted & ~slips.accepted & (slips.reasons != "unfamiliar")
    assert set(slips.reasons[is_due_to_it]) == {"misspelt"}
    assert set(slips.reasons[others.reasons == "unsure"]) - {"unfamiliar"} == {"unsure"}
