"""`sklearn` gives what scikit-learn gives, and its model files hold data and never code."""

import json
import os
import warnings

import numpy as np
import pytest

from textcat_core import ConfigError, Context, ModelError, Pipeline, read_corpus, registry
from textcat_core.testing.samples import TEST, TRAIN, features

skops = pytest.importorskip("skops.io")

from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.feature_extraction.text import CountVectorizer  # noqa: E402
from sklearn.linear_model import LogisticRegression  # noqa: E402
from sklearn.multiclass import OneVsRestClassifier  # noqa: E402

from textcat_sklearn.estimators import classifiers  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")

X, NEW = (features(sample.texts, "sparse") for sample in (TRAIN, TEST))
Y = TRAIN.Y[:, :3]
QUICK = {
    "AdaBoostClassifier": "n-estimators=3",
    "BaggingClassifier": "n-estimators=2,max-features=0.5",
    "CalibratedClassifierCV": "cv=2",
    "ExtraTreesClassifier": "n-estimators=3",
    "GradientBoostingClassifier": "n-estimators=3",
    "HistGradientBoostingClassifier": "max-iter=3,min-samples-leaf=2",
    "LogisticRegressionCV": "Cs=[10],cv=2",
    "MLPClassifier": "hidden-layer-sizes=4x3,max-iter=5",
    "NuSVC": "nu=0.1",
    "QuadraticDiscriminantAnalysis": "reg-param=0.5",
    "RadiusNeighborsClassifier": "radius=2",
    "RandomForestClassifier": "n-estimators=3",
}


def make(name, more=""):
    return registry.create("classifier", f"sklearn:estimator={name},{QUICK.get(name, '')},{more}")


@pytest.mark.parametrize("reduction", ["one-vs-rest", "multiclass"])
@pytest.mark.parametrize("name", classifiers())
def test_every_estimator_scores_the_same_after_loading(name, reduction):
    narrow = name.startswith("Quadratic")  # it needs more examples of a label than features
    form = "dense" if narrow else "sparse"
    train, new = (features(sample.texts, form) for sample in (TRAIN, TEST))
    fitted, loaded = (make(name, f"reduction={reduction}") for _ in range(2))
    scores = fitted.fit(train, Y).scores(new)
    loaded.set_state(fitted.get_state(), 1)
    assert scores.shape == (len(TEST.texts), 3)
    assert 0 <= scores.min() < scores.max() <= 1
    np.testing.assert_array_equal(loaded.scores(new), scores)


@pytest.mark.parametrize(
    ("name", "more"), [("CalibratedClassifierCV", "method=isotonic"), ("SVC", "kernel=linear")]
)
def test_parameters_that_bring_other_parts_are_loaded_too(name, more):
    fitted, loaded = make(name, more).fit(X.toarray(), Y), make(name, more)
    loaded.set_state(fitted.get_state(), 1)
    np.testing.assert_array_equal(loaded.scores(NEW), fitted.scores(NEW))


def test_scores_are_those_of_one_vs_rest_with_the_same_parameters():
    theirs = LogisticRegression(C=30, class_weight={0: 1, 1: 3}, fit_intercept=False)
    expected = OneVsRestClassifier(theirs).fit(X.astype(float), Y.toarray()).predict_proba(NEW)
    ours = make("LogisticRegression", 'C=30,class-weight={"0":1,"1":3},fit-intercept=false')
    np.testing.assert_allclose(ours.fit(X, Y).scores(NEW), expected, atol=1e-6)


@pytest.mark.parametrize("reduction", ["one-vs-rest", "multiclass"])
def test_a_label_of_every_document_scores_one_and_of_none_zero(reduction):
    model = make("LinearSVC", f"reduction={reduction}").fit(X, [[1, 0]] * X.shape[0])
    assert model.scores(NEW[:1]).tolist() == [[1, 0]]


def test_the_seed_is_the_run_s_unless_one_is_given():
    def scores(seed, more=""):
        return make("RandomForestClassifier", more).fit(X, Y, Context(seed=seed)).scores(NEW)

    assert (scores(1) == scores(1)).all()
    assert (scores(1) != scores(2)).any()
    assert (scores(1, "random-state=5") == scores(2, "random-state=5")).all()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("estimator=linearsvc", "Did you mean LinearSVC"),
        ("estimator=os.system", "no classifier 'os.system'"),
        ("estimator=OneVsRestClassifier", "no classifier"),
        ("estimator=LinearSVC,c=1", "no parameter 'c'. Did you mean C"),
        ("estimator=LinearSVC,C=-1", "LinearSVC cannot be fitted: The 'C' parameter"),
        ("estimator=MLPClassifier,hidden-layer-sizes=[1;2]", "Cannot read"),
        ("estimator=KNeighborsClassifier,algorithm=kd_tree", "algorithm=brute"),
    ],
)
def test_a_mistake_is_named(spec, message):
    with pytest.raises(ConfigError, match=message):
        registry.create("classifier", f"sklearn:{spec}").fit(X, Y)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        *((name, "") for name in classifiers() if not name.startswith("Quadratic")),
        *((name, "max-iter=1") for name in ("LinearSVC", "SVC", "LogisticRegressionCV")),
        ("SGDClassifier", "max-iter=2"),
        ("SGDClassifier", "max-iter=2,tol=none"),
    ],
)
def test_it_warns_exactly_when_the_estimator_does_not_converge(name, more):
    with warnings.catch_warnings(record=True, action="always") as seen:
        make(name, more).fit(X, Y)
    ours = [each for each in seen if f"{name} did not converge in" in str(each.message)]
    assert len(ours) == any(each.category is ConvergenceWarning for each in seen)


def test_the_command_line_says_what_to_do_for_convergence(textcat):
    warnings.simplefilter("default")
    said = textcat("train", "demo", "--clf", "sklearn:max-iter=2", "-o", "m.textcat").stderr
    advice = "Warning: LogisticRegression did not converge in 2 iterations: raise its max-iter"
    assert said.count(advice) == said.count("Warning") == 1


def loading(name, spoil):
    """Load a state whose first estimator has been through `spoil`."""
    state = make(name).fit(X, Y).get_state()
    data = state["estimators"].tobytes()
    estimators = skops.loads(data, trusted=skops.get_untrusted_types(data=data))
    spoil(estimators[0])
    state["estimators"] = np.frombuffer(skops.dumps(estimators), np.uint8)
    make(name).set_state(state, 1)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (os.getcwd, "Untrusted types"),
        (json.JSONDecoder, "Untrusted types"),
        (CountVectorizer(input="filename"), "CountVectorizer, which is no part"),
        (np.exp, "no part"),
    ],
)
def test_a_state_that_names_other_code_is_refused(value, message):
    with pytest.raises(ModelError, match=message):
        loading("LinearSVC", lambda svm: setattr(svm, "decision_function", value))


@pytest.mark.parametrize(
    ("name", "array", "value"),
    [
        ("DecisionTreeClassifier", lambda e: e.tree_.children_left, 10**6),
        ("DecisionTreeClassifier", lambda e: e.tree_.children_right, 0),
        ("RandomForestClassifier", lambda e: e.estimators_[1].tree_.feature, 10**6),
        ("GradientBoostingClassifier", lambda e: e.estimators_[1, 0].tree_.feature, -5),
        ("HistGradientBoostingClassifier", lambda e: e._predictors[0][0].nodes["left"], 10**6),
        ("SVC", lambda e: e._n_support, 10**6),
        ("KNeighborsClassifier", lambda e: e._fit_X.indices, 10**6),
    ],
)
def test_an_index_that_compiled_code_would_follow_is_checked(name, array, value):
    with pytest.raises(ModelError, match="damaged"):
        loading(name, lambda estimator: array(estimator).__setitem__(0, value))


def test_a_state_of_another_estimator_is_refused():
    with pytest.raises(ModelError, match="does not hold 3 Perceptron"):
        make("Perceptron").set_state(make("LinearSVC").fit(X, Y).get_state(), 1)


def test_trains_saves_and_predicts_in_an_ensemble(textcat):
    spec = "sklearn:estimator=LinearSVC,C=0.5,class-weight=balanced"
    textcat("train", "demo", "--clf", spec, "--clf", "knn", "--dev", 0.2, "-o", "m.textcat")
    record = json.loads(textcat("predict", "m.textcat", "--text", "padaria").stdout)
    fresh = Pipeline([spec, "knn"], dev=0.2).fit(read_corpus("demo"))
    assert record["labels"]
    assert record["suggestions"] == fresh.predict(["padaria"])[0]["suggestions"]
    assert Pipeline.load("m.textcat").config.members[0].clf == (
        "sklearn:estimator=LinearSVC,reduction=one-vs-rest,C=0.5,class-weight=balanced"
    )


def test_the_estimator_s_parameters_can_be_tuned():
    from textcat_experiments import tune

    clf = "sklearn:estimator=MultinomialNB,reduction=multiclass"
    rows = tune(read_corpus("demo"), {"clf.alpha": ["0.1", 1e3]}, clf=clf).to_rows()
    assert [row["clf.alpha"] for row in rows] == [0.1, 1000]
    assert [row["best"] for row in rows] == [True, False]


@pytest.mark.parametrize("reduction", ["one-vs-rest", "multiclass"])
def test_a_weight_is_a_repeated_document(reduction):
    weights = 1 + np.arange(X.shape[0]) % 3
    rows = np.repeat(np.arange(X.shape[0]), weights)
    weighed, repeated = (make("MultinomialNB", f"reduction={reduction}") for _ in range(2))
    weighed.fit(X, Y, Context(weights=weights.astype(float)))
    np.testing.assert_allclose(
        weighed.scores(NEW), repeated.fit(X[rows], Y[rows]).scores(NEW), 1e-5
    )
    assert weighed.takes_weights
    assert not make("KNeighborsClassifier").takes_weights
