"""Library use: the scikit-learn estimator, a notebook's class, and the forms of input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score, hamming_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.processes import python
from tests.test_contract_checks import Classifier as Overlap
from textcat_core import (
    ConfigError,
    DataError,
    ModelError,
    Pipeline,
    cross_validate,
    read_corpus,
    registry,
)
from textcat_core.estimator import TextcatClassifier

CLF = "knn:k=3"
FOLDS = KFold(3, shuffle=True, random_state=0)

DEMO = read_corpus("demo")
TRAIN, TEST = DEMO.split(0.25)
BINARIZER = MultiLabelBinarizer().fit(DEMO.labels)
Y, Y_TRAIN, Y_TEST = (BINARIZER.transform(part.labels) for part in (DEMO, TRAIN, TEST))
FIRST = np.array([labels[0] for labels in DEMO.labels])

TEXTS = ["red apple", "green apple", "fast car", "slow car", "apple car", "red bus"] * 4
LISTS = [["fruit"], ["fruit"], ["vehicle"], ["vehicle"], ["fruit", "vehicle"], ["vehicle"]] * 4


UNEQUAL = "a weight is not exactly a repeated row: see docs/library.md"
FAILING = {f"check_sample_weight_equivalence_on_{x}_data": UNEQUAL for x in ("dense", "sparse")}


@parametrize_with_checks([TextcatClassifier()], expected_failed_checks=lambda _: FAILING)
def test_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_gives_what_the_pipeline_gives():
    model = TextcatClassifier(CLF, seed=3).fit(TRAIN.texts, TRAIN.labels)
    pipeline = Pipeline(CLF, seed=3).fit(TRAIN.texts, TRAIN.labels)
    expected = [sorted(record["labels"]) for record in pipeline.predict(TEST.texts)]
    assert model.predict(TEST.texts) == expected
    assert model.classes_.tolist() == pipeline.label_names
    np.testing.assert_array_equal(
        model.predict_proba(TEST.texts), pipeline.prediction(TEST.texts).scores
    )


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csr_matrix, pd.DataFrame])
def test_an_indicator_matrix_keeps_its_columns_even_empty_ones(form):
    blank = np.zeros((len(Y_TRAIN), 1), dtype=int)
    model = TextcatClassifier(CLF).fit(TRAIN.texts, form(np.hstack([blank, Y_TRAIN, blank])))
    predicted = model.predict(TEST.texts)
    assert sparse.issparse(predicted) == (form is sparse.csr_matrix)
    predicted = sparse.csr_matrix(predicted).toarray()
    assert model.classes_.tolist() == list(range(Y.shape[1] + 2))
    assert not predicted[:, [0, -1]].any()
    assert f1_score(Y_TEST, predicted[:, 1:-1], average="micro") > 0.5


def test_the_columns_of_a_data_frame_name_the_labels():
    frame = pd.DataFrame({"vehicle": [0, 0, 1, 1, 1, 1] * 4, "fruit": [1, 1, 0, 0, 1, 0] * 4})
    model = TextcatClassifier(CLF, decision="top").fit(TEXTS, frame)
    assert model.classes_.tolist() == ["vehicle", "fruit"]
    assert model.predict(["green apple"]).tolist() == [[0, 1]]
    assert model.pipeline_.predict(["green apple"])[0]["labels"] == ["fruit"]
    assert model.score(TEXTS[:4], frame.to_numpy()[:4]) == 1


@pytest.mark.parametrize("values", [("b", "a"), (10, 9), (True, False), (2.0, 1.0)])
@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.DataFrame])
def test_single_labels_come_back_as_they_were_given(values, form):
    y = [values["car" in text] for text in TEXTS]
    model = TextcatClassifier(CLF).fit(TEXTS, form(y))
    predicted = model.predict(TEXTS)
    assert predicted.tolist() == y
    assert predicted.dtype.kind == np.array(y).dtype.kind
    assert model.classes_.tolist() == sorted(values)


def test_single_labels_get_probabilities_and_an_unknown_text_the_commonest():
    y = ["fruit", "fruit", "vehicle", "vehicle", "vehicle", "vehicle"] * 4
    model = TextcatClassifier(CLF).fit(TEXTS, y)
    probabilities = model.predict_proba(["red car", "zzz"])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(probabilities[1], [1 / 3, 2 / 3])
    assert model.predict(["zzz"]).tolist() == ["vehicle"]


def test_lists_of_numbers_are_labels_and_stay_numbers():
    numbers = [[{"fruit": 7, "vehicle": 10}[label] for label in row] for row in LISTS]
    model = TextcatClassifier(CLF, decision="top").fit(TEXTS, numbers)
    assert model.predict(["green apple", "slow car", "zzz"]) == [[7], [10], []]


@pytest.mark.parametrize(
    "form", [tuple, np.array, pd.Series, pd.DataFrame, lambda texts: [[text] for text in texts]]
)
def test_takes_texts_in_any_form(form):
    model = TextcatClassifier(CLF, decision="top").fit(form(TEXTS), pd.Series(LISTS))
    assert model.predict(form(["green apple", "slow car"])) == [["fruit"], ["vehicle"]]


@pytest.mark.parametrize("form", [sparse.csr_array, np.array, np.ndarray.tolist, pd.DataFrame])
def test_takes_features_in_any_form(form):
    X = TfidfVectorizer().fit_transform(TEXTS).toarray()
    model = TextcatClassifier(CLF, decision="top").fit(form(X), LISTS)
    assert model.predict(form(X[1:3])) == [["fruit"], ["vehicle"]]


def test_score_agrees_with_scikit_learn():
    model = TextcatClassifier(CLF).fit(TRAIN.texts, Y_TRAIN)
    predicted = model.predict(TEST.texts)
    micro_f1 = f1_score(Y_TEST, predicted, average="micro")
    assert model.score(TEST.texts, Y_TEST) == pytest.approx(micro_f1)
    model.set_params(metric="hamming-loss")
    assert model.score(TEST.texts, Y_TEST) == pytest.approx(-hamming_loss(Y_TEST, predicted))
    single = TextcatClassifier(CLF).fit(DEMO.texts[::2], FIRST[::2])
    assert single.score(DEMO.texts, FIRST) == accuracy_score(FIRST, single.predict(DEMO.texts))


@pytest.mark.parametrize(
    ("y", "scoring", "cv", "least"),
    [
        (DEMO.labels, None, FOLDS, 0.5),
        (Y, "f1_micro", 3, 0.5),
        (Y, "average_precision", FOLDS, 0.5),
        (Y, "roc_auc", FOLDS, 0.8),
        (FIRST, "accuracy", 3, 0.4),
        (FIRST, "roc_auc_ovr", 3, 0.8),
        (Y[:, 0], "roc_auc", 3, 0.7),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_cross_val_score(y, scoring, cv, least):
    model = TextcatClassifier("knn")
    scores = cross_val_score(model, DEMO.texts, y, scoring=scoring, cv=cv, error_score="raise")
    assert scores.mean() > least


def test_cross_val_predict_behind_a_vectorizer():
    steps = make_pipeline(TfidfVectorizer(), TextcatClassifier(CLF))
    steps.set_params(textcatclassifier__clf__k=10)
    scores = cross_val_predict(steps, DEMO.texts, Y, cv=FOLDS, method="predict_proba")
    assert Y[np.arange(len(Y)), scores.argmax(axis=1)].mean() > 0.5


@pytest.mark.parametrize(
    "grid",
    [
        {"clf__neurons": np.array([1, 64]), "clf__synapses": [256]},
        {"clf": ["vgram-cor:neurons=1,synapses=256", "vgram-cor:neurons=64,synapses=256"]},
    ],
)
def test_grid_search_finds_that_many_neurons_beat_one(grid):
    search = GridSearchCV(TextcatClassifier("vgram-cor"), grid, cv=FOLDS, error_score="raise")
    search.fit(DEMO.texts, DEMO.labels)
    assert search.best_index_ == 1
    assert "neurons=64,synapses=256" in search.best_estimator_.pipeline_.config.members[0].clf


def test_routing_brings_groups_and_weights_to_every_fit(monkeypatch):
    seen, fit = [], Pipeline.fit
    monkeypatch.setattr(Pipeline, "fit", lambda self, c: seen.append(c) or fit(self, c))
    groups, weights = np.arange(len(Y)) // 50, 1 + np.arange(len(Y)) % 3
    with config_context(enable_metadata_routing=True):
        model = TextcatClassifier("linear", decision="top").set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"clf__c": [1]}, cv=GroupKFold(2), error_score="raise")
        search.fit(DEMO.texts, Y, groups=groups, sample_weight=weights)
    assert [len(set(corpus.groups)) for corpus in seen] == [6, 6, 12]
    assert seen[-1].weights == weights.tolist()
    expected = f1_score(Y, search.predict(DEMO.texts), average="micro", sample_weight=weights)
    assert search.best_estimator_.score(DEMO.texts, Y, weights) == pytest.approx(expected)


def test_takes_a_frame_with_other_columns_and_codes_that_look_like_fractions():
    frame = pd.DataFrame({"id": range(len(TEXTS)), "text": TEXTS, "town": "Vitória"})
    y = [6.2 if "car" in text else 6.1 for text in TEXTS]
    assert TextcatClassifier(CLF).fit(frame, y).predict(frame).tolist() == y


def test_parameters_survive_clone():
    members = ["vgram", "knn"]
    model = TextcatClassifier(members, lang="pt")
    model.set_params(clf__1__k=4, decision__k=2, decision="top")
    copy = clone(model)
    assert is_classifier(copy)
    assert (copy.clf, copy.decision) == (["vgram", "knn:k=4"], "top:k=2")
    assert copy.get_params()["clf__1__k"] == 4
    assert members == ["vgram", "knn"]
    assert repr(TextcatClassifier(CLF, lang="pt")) == f"TextcatClassifier(clf='{CLF}', lang='pt')"


def test_a_fitted_estimator_pickles_and_its_clone_is_not_fitted():
    model = TextcatClassifier(CLF, lang="en").fit(TEXTS, LISTS)
    assert pickle.loads(pickle.dumps(model)).predict(TEXTS) == model.predict(TEXTS)
    with pytest.raises(NotFittedError):
        clone(model).predict(TEXTS)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"clf__nerons": 3}, "Did you mean neurons"),
        ({"clf__neurons": 0}, "at least 1"),
        ({"rep__idf": "plain"}, "no component is named at rep"),
        ({"colour": "red"}, "Invalid parameter 'colour'"),
    ],
)
def test_refuses_a_bad_parameter(parameters, message):
    with pytest.raises(ValueError, match=message):
        TextcatClassifier("vgram").set_params(**parameters)


def test_refuses_bad_labels_and_metrics():
    model = TextcatClassifier(CLF, metric="all")
    for y, message in (
        (LISTS[1:], "24 documents but 23"),
        (np.full((24, 2), 0.5), "only 0 and 1"),
        (None, "nothing to learn"),
    ):
        with pytest.raises(DataError, match=message):
            model.fit(TEXTS, y)
    model.fit(TEXTS, np.eye(24, 3))
    with pytest.raises(DataError, match="2 columns for 3"):
        model.score(TEXTS, np.eye(24, 2))
    with pytest.raises(ConfigError, match="is a group"):
        model.score(TEXTS, np.eye(24, 3))


def test_without_scikit_learn_the_import_gives_the_install_command():
    code = "import sys; sys.modules['sklearn'] = None; import textcat_core.estimator"
    done = python("-c", code, status=1)
    assert done.stderr.strip().endswith("install with: pip install scikit-learn")


@pytest.mark.parametrize("form", [tuple, pd.Series, lambda items: np.array(items, dtype=object)])
def test_the_pipeline_takes_lists_arrays_and_series(form):
    ids = [f"d{n}" for n in range(len(TEXTS))]
    expected = Pipeline(CLF).fit(TEXTS, LISTS, ids=ids).predict(TEXTS, ids=ids, explain=True)
    model = Pipeline(CLF).fit(form(TEXTS), form(LISTS), ids=form(ids))
    assert model.predict(form(TEXTS), ids=form(ids), explain=True) == expected


def test_the_pipeline_reads_a_series_by_position_and_takes_missing_values():
    frame = pd.DataFrame({"text": [*TEXTS, None], "labels": [*LISTS, None]})[::-1]
    model = Pipeline(CLF, decision="top", unlabelled="negative").fit(
        frame.text, frame.labels, ids=frame.index
    )
    records = model.predict(frame.text[:2], ids=frame.index[:2])
    assert [(r["id"], r["labels"]) for r in records] == [("24", []), ("23", ["vehicle"])]


def test_a_registered_class_runs_wherever_a_name_does():
    registry.register("classifier", "overlap")(Overlap)
    assert "overlap" in registry.names("classifier")
    [result] = cross_validate(DEMO, "overlap:scale=2", folds=2)
    table = pd.DataFrame(result.to_rows()).set_index("metric")
    assert table.loc["r-precision", "mean"] == result.mean("r-precision") > 0.4
    model = TextcatClassifier("overlap").set_params(clf__scale=3).fit(TEXTS, LISTS)
    assert model.pipeline_.config.members[0].clf == "overlap:scale=3.0"


def test_a_registered_class_saves_and_must_be_registered_to_load(tmp_path, monkeypatch):
    registry.register("classifier", "overlap", Overlap)
    model = Pipeline("overlap").fit(TEXTS, LISTS)
    model.save(tmp_path / "m.textcat")
    assert Pipeline.load(tmp_path / "m.textcat").predict(TEXTS) == model.predict(TEXTS)
    monkeypatch.setattr(registry, "_local", {})
    with pytest.raises(ModelError, match=r"'overlap' is missing.*registry\.register"):
        Pipeline.load(tmp_path / "m.textcat")


def test_registering_again_replaces_the_class():
    registry.register("classifier", "overlap", Overlap)
    edited = registry.register("classifier", "overlap", type("Edited", (Overlap,), {}))
    assert registry.get("classifier", "overlap") is edited
