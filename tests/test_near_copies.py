"""Near copies, templates and an index's rows never make held-out figures too good."""

import random

import numpy as np
import pytest

from tests.samples import edited, noisy_corpus, words
from textcat_core import Corpus, LabelTable, Pipeline, cross_validate, evaluate
from textcat_core.data import near_copies

pytestmark = pytest.mark.filterwarnings("ignore:An accuracy of")
TEST = noisy_corpus(1500, seed=99)


def keys_of(texts):
    return Corpus(texts=texts).split_keys()


def with_copies(corpus, edit, times=1):
    copies = [edit(text + " " * turn) for turn in range(times) for text in corpus.texts]
    return Corpus(texts=corpus.texts + copies, labels=corpus.labels * (1 + times))


@pytest.mark.parametrize(
    "edit",
    [lambda text: f"{text} .", str.upper, lambda text: " ".join(text.split()[::-1]), edited],
    ids=["full stop", "capitals", "word order", "a word or a letter"],
)
def test_a_copy_stays_with_its_original_and_with_no_other_text(edit):
    keys = keys_of(with_copies(noisy_corpus(300, length=16), edit).texts)
    assert np.mean(keys[:300] == keys[300:]) >= 0.98
    assert len(set(keys[:300])) == 300


def test_accents_and_unspaced_scripts():
    others, chinese = (
        noisy_corpus(50).texts,
        "本公司主要经营各类汽车零件的批发与零售以及相关的维修服务",
    )
    texts = ["comércio de peças", "COMERCIO DE PEC\u0327AS!", chinese, f"{chinese}等", "", "?"]
    keys = keys_of([*texts, *others])
    assert (keys[0], keys[2]) == (keys[1], keys[3])
    assert len(set(keys[:6])) == 4


def test_a_templates_texts_stay_together_however_many_they_are():
    rng = random.Random(0)
    template = " ".join(words(14, rng))
    keys = keys_of([f"{template} {1000 + n}" for n in range(60)] + noisy_corpus(900).texts)
    assert len(set(keys[:60])) == 1


def test_a_forms_printed_words_make_no_copies():
    form = " ".join(words(200, random.Random(0)))
    assert len(set(keys_of([f"{form} {text}" for text in noisy_corpus(200).texts]))) == 200


def test_row_order_changes_no_group():
    texts = with_copies(noisy_corpus(200), edited, 2).texts
    assert (keys_of(texts) == keys_of(texts[::-1])[::-1]).all()


def test_the_pairs_compared_grow_with_the_texts_and_not_with_their_square():
    texts = with_copies(noisy_corpus(12), edited, 250).texts
    left, _ = near_copies._candidates(near_copies.weighted(near_copies.wording_of(texts)))
    assert len(texts) / 2 < len(left) <= 12 * len(texts)


@pytest.mark.parametrize("clf", ["knn", "auto"])
def test_copies_do_not_falsify_the_promise(clf):
    model = Pipeline(clf, accept=0.9, accept_on="top").fit(with_copies(noisy_corpus(500), edited))
    found = evaluate(model, TEST, metrics="micro-f1").acceptance
    assert found["accepted"] > 0.2
    assert found["accuracy"] >= 0.87


def test_copies_do_not_flatter_cross_validation():
    corpus = with_copies(noisy_corpus(300), edited)
    folds, fresh = (cross_validate(corpus, "knn", test=test)[0] for test in (None, TEST))
    assert folds.mean("micro-f1") == pytest.approx(fresh.mean("micro-f1"), abs=0.06)


def test_copies_do_not_make_new_texts_unfamiliar():
    model = Pipeline("knn", accept=0.9).fit(with_copies(noisy_corpus(300), edited, 2))
    assert np.mean(model.prediction(TEST).reasons == "unfamiliar") < 0.13


def test_rows_that_are_synonyms_are_held_out_with_them():
    """The table has each row in two parts, as when a cell of synonyms is cut at a semicolon."""
    corpus, synonyms = noisy_corpus(600), {}
    for text, [label] in zip(corpus.texts, corpus.labels, strict=True):
        parts = " ".join(text.split()[:5]), " ".join(text.split()[5:])
        synonyms[label] = (*synonyms.get(label, ()), *parts)
    table = LabelTable({label: f"title {label}" for label in synonyms}, {}, synonyms)
    model = Pipeline(labels=table, single=True, accept=0.9).fit(corpus)
    found = evaluate(model, TEST, metrics="micro-f1").acceptance
    assert found["accepted"] > 0.2
    assert found["accuracy"] >= 0.87


def test_a_row_that_is_nearly_its_title_is_never_tested():
    corpus, title = noisy_corpus(100), "retail sale of second hand goods in shops"
    label, copy = corpus.labels[0][0], f"{title} (shops)."
    table = LabelTable(dict.fromkeys(corpus.label_names(), "") | {label: title})
    both = Corpus(texts=[*corpus.texts, copy], labels=[*corpus.labels, [label]])
    [result] = cross_validate(both, Pipeline("knn", labels=table), folds=3)
    assert sorted(result.outcome.texts) == sorted(corpus.texts)


@pytest.mark.filterwarnings("ignore:The held-out scores carry no signal")
def test_one_template_a_label_is_still_learned():
    rng = random.Random(0)
    templates = {f"L{n}": " ".join(words(12, rng)) for n in range(40)}

    def filled(count):
        texts = [f"{text} {rng.randrange(10**6)}" for text in [*templates.values()] * count]
        return Corpus(texts=texts, labels=[*templates] * count)

    model = Pipeline().fit(filled(10))
    assert evaluate(model, filled(3), metrics="micro-f1").mean("micro-f1") == 1
