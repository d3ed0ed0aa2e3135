import numpy as np
import pytest

from textcat_core import Corpus, ModelError, Pipeline, Prediction, read_corpus, registry

pytestmark = pytest.mark.filterwarnings("error:The held-out scores")
tuned = pytest.mark.parametrize("spec", ["tuned", "per-label", "cardinality"])


def world(documents, labels, each, signal=0.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random((documents, labels)).argsort(axis=1) < each
    return Prediction((rng.random(truth.shape) + signal * truth) / (1 + signal)), truth


def counts(decision, prediction):
    return np.diff(decision.decide(prediction).indptr)


@tuned
@pytest.mark.parametrize(("labels", "each"), [(2000, 30), (10, 3), (2, 1)])
def test_chance_scores_are_named_and_give_the_usual_count_on_any_scale(spec, labels, each):
    with pytest.warns(UserWarning, match="no signal"):
        decision = registry.create("decision", spec).fit(*world(300, labels, each))
    loaded = registry.create("decision", spec)
    loaded.set_state(decision.get_state(), decision.state_version)
    new = world(50, labels, each, seed=1)[0].scores
    for scores in new / 100, 0.9 + new / 10:
        assert set(counts(loaded, Prediction(scores))) == {each}


def test_where_most_documents_have_no_label_most_get_none():
    prediction, truth = world(1000, 5, 1)
    truth[200:] = False
    with pytest.warns(UserWarning, match="no signal"):
        decision = registry.create("decision", "tuned").fit(prediction, truth)
    assert counts(decision, world(1000, 5, 1, seed=1)[0]).mean() == pytest.approx(0.2, abs=0.05)


@tuned
def test_weak_signal_keeps_the_best_f1_however_many_labels_that_takes(spec):
    prediction, truth = world(1000, 10, 3, signal=0.08)
    fitted = registry.create("decision", spec).fit(prediction, truth)
    plain = registry.create("decision", spec).tune(prediction, truth)
    assert counts(fitted, prediction).mean() > 6
    assert (fitted.decide(prediction) != plain.decide(prediction)).nnz == 0


def test_a_few_documents_prove_nothing_but_cause_no_flood():
    _, truth = world(20, 30, 1)
    level = Prediction(np.full(truth.shape, 0.1))
    assert counts(registry.create("decision", "tuned").fit(level, truth), level).max() == 1


def test_a_lead_that_is_of_no_use_is_no_signal():
    prediction, truth = world(400, 3000, 5)
    scores = prediction.scores / 2
    scores[:6][truth[:6]] = 1
    with pytest.warns(UserWarning, match="no signal"):
        registry.create("decision", "tuned").fit(Prediction(scores), truth)


def test_a_first_version_state_has_no_limit_and_a_bad_limit_is_refused():
    decision, state = registry.create("decision", "tuned"), {"threshold": 0.1, "keeps_top": False}
    decision.set_state(state, 1)
    assert counts(decision, Prediction([[0.2, 0.3, 0.4, 0.05]])).tolist() == [3]
    with pytest.raises(ModelError, match="1 label or more"):
        decision.set_state(state | {"most": -1}, 2)


@pytest.mark.parametrize("clf", ["linear", "knn", "mlknn"])
def test_unrelated_labels_after_the_refit(clf):
    texts, rng = read_corpus("demo").texts, np.random.default_rng(0)
    labels = [rng.choice(500, 8, replace=False).tolist() for _ in range(150)]
    with pytest.warns(UserWarning, match="no signal"):
        model = Pipeline(clf, jobs=1).fit(Corpus(texts=texts[:150], labels=labels))
    assert max(len(record["labels"]) for record in model.predict(texts[-30:])) == 8


@pytest.mark.parametrize("size", [10, 40, 120])
def test_a_small_ordinary_corpus_gets_no_warning(size, recwarn):
    demo = read_corpus("demo")
    Pipeline("linear", jobs=1).fit(demo.texts[:size], demo.labels[:size])
    assert not recwarn.list
