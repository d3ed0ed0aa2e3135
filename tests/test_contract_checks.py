"""Each check is failed by a component with that one fault, and says what to mend."""

import itertools
import json
import sys
import time
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse

from tests.processes import python
from textcat_core import ConfigError, Context, Explanation, param, registry
from textcat_core.testing import CHECKS, KINDS, check_component, run_checks


@dataclass(kw_only=True)
class Classifier:
    scale: float = param(1.0, "the overlap that scores one half", above=0)

    inputs = ("sparse", "dense")
    default_representation = "tfidf"
    keeps_documents = False
    state_version = 1

    def fit(self, X, Y, context=None):
        self.totals = (sparse.csr_matrix(X).T @ Y).toarray()
        return self

    def scores(self, X, context=None):
        overlap = abs(X @ self.totals)
        return (overlap / (overlap + self.scale)).astype(np.float32)

    def explain(self, X, pairs, context=None):
        return Explanation(sparse.csr_matrix(X)[pairs[:, 0]], [[] for _ in pairs])

    def get_state(self):
        return {"totals": self.totals}

    def set_state(self, state, version):
        self.totals = state["totals"]


class Preprocessor:
    def transform(self, texts):
        return [text.lower() for text in texts]


class Representation:
    output = "dense"
    state_version = 1

    def fit(self, texts, Y):
        self.words = sorted({word for text in texts for word in text.split()})
        return self

    def transform(self, texts):
        return np.array([[text.split().count(word) for word in self.words] for text in texts])

    def fit_transform(self, texts, Y):
        return self.fit(texts, Y).transform(texts)

    def feature_names(self):
        return self.words

    def get_state(self):
        return {"words": self.words}

    def set_state(self, state, version):
        self.words = state["words"]


class Combiner:
    def combine(self, members, context=None):
        return np.mean(members.scores, axis=0)


class Metric:
    higher_is_better = False

    def __call__(self, truth, prediction):
        return float(Metric.per_document(self, truth, prediction).mean())

    def per_document(self, truth, prediction):
        return (truth != prediction.sets).toarray().mean(axis=1)


class Decision:
    def decide(self, prediction):
        return sparse.csr_matrix(prediction.scores > 0.5)


SOUND = [Classifier, Preprocessor, Representation, Combiner, Metric, Decision]


def but(base, **changes):
    return type("Faulty", (base,), changes)


def after(base, method, change, **more):
    """`base`, with `change(result, first input)` applied to what one method returns."""

    def changed(self, first, *rest, **keywords):
        return change(getattr(base, method)(self, first, *rest, **keywords), first)

    return but(base, **{method: changed}, **more)


def scoring(change):
    return after(Classifier, "scores", change)


class TakesArguments(Preprocessor):
    def __init__(self, size=3):
        self.size = size


@dataclass(kw_only=True)
class BadDefault(Classifier):
    scale: float = param(-1.0, "a default outside its own bounds", above=0)


@dataclass(kw_only=True)
class OpaqueParameter(Classifier):
    stop_words: frozenset = frozenset({"de"})


@dataclass(kw_only=True)
class Mistyped(Classifier):
    prefix: str = 3


class Unseeded(Classifier):
    fits = itertools.count()

    def fit(self, X, Y, context=None):
        super().fit(X, Y).totals *= np.random.default_rng(next(self.fits)).random(Y.shape[1])
        return self


class SplitsByThread(Classifier):
    def fit(self, X, Y, context=None):
        step = (context or Context()).threads
        return super().fit(X[::step], Y[::step])


class SharesABuffer(Classifier):
    def scores(self, X, context=None):
        self.buffer = X
        time.sleep(0.01)  # any work that lets another thread run
        return super().scores(self.buffer)


class Accumulates(Classifier):
    totals = 0

    def fit(self, X, Y, context=None):
        self.totals = self.totals + Classifier().fit(X, Y).totals
        return self


class ScalesInPlace(Classifier):
    def fit(self, X, Y, context=None):
        X *= 2
        return super().fit(X, Y)


class ScalesAndRestores(Classifier):
    def fit(self, X, Y, context=None):
        X *= 2
        super().fit(X, Y)
        X /= 2
        return self


class NeedsContext(Classifier):
    def fit(self, X, Y, context=None):
        self.seed = context.seed
        return super().fit(X, Y)


class DividesByFrequency(Classifier):
    def fit(self, X, Y, context=None):
        super().fit(X, Y).totals /= Y.toarray().sum(axis=0)
        return self


class SumsInPlace(Combiner):
    def combine(self, members, context=None):
        total, *others = members.scores
        total += sum(others)
        return total / len(members.scores)


class LowersInPlace(Preprocessor):
    def transform(self, texts):
        texts[:] = super().transform(texts)
        return texts


def by_length(scores, X):
    lengths = abs(sparse.csr_matrix(X)).toarray().sum(axis=1, keepdims=True)
    return scores * (lengths / lengths)


def by_position(scores, _):
    return scores / np.arange(1, len(scores) + 1, dtype=np.float32)[:, None]


def mean_recall(self, truth, prediction, axis):
    truth = truth.toarray()
    return np.mean((truth * prediction.sets.toarray()).sum(axis) / truth.sum(axis))


def recall(axis):
    changes = {"higher_is_better": True, "per_document": None}
    return but(Metric, __call__=lambda *inputs: mean_recall(*inputs, axis), **changes)


FAULTS = [
    ("parameters", TakesArguments, "is no dataclass. Make it a @dataclass(kw_only=True)"),
    ("parameters", BadDefault, "'scale' of BadDefault must be a number, above 0; got"),
    ("parameters", Mistyped, "prefix=3 is read back as '3'"),
    ("parameters", OpaqueParameter, "frozenset is not JSON serializable"),
    ("declarations", but(Classifier, scores=None), "no method scores"),
    ("declarations", but(Classifier, inputs="sparse"), "inputs must be a tuple of some of"),
    ("declarations", but(Classifier, default_representation=None), "such as 'tfidf'"),
    ("declarations", but(Classifier, keeps_documents=None), "keeps_documents must be True or"),
    ("declarations", but(Representation, output="csr"), "output must be one of"),
    ("declarations", but(Metric, higher_is_better=None), "higher_is_better must be True or"),
    ("declarations", but(Preprocessor, fit=print), "a preprocessor is never fitted"),
    ("output", after(Classifier, "fit", lambda *_: None), "fit does not return self"),
    ("output", scoring(lambda s, _: s.T), "(6, 24), not a dense array of shape (24, 6)"),
    ("output", scoring(lambda s, _: sparse.csr_matrix(s)), "returned csr_matrix"),
    ("output", scoring(lambda s, _: s * np.nan), "scores returned NaN"),
    ("output", scoring(lambda s, _: s - 0.5), "outside [0, 1]"),
    ("output", scoring(lambda s, _: s.astype(float)), "float64, not float32"),
    ("output", scoring(lambda s, X: X.nnz and s), "on dense input, it raised AttributeError"),
    ("output", scoring(lambda *_: sys.exit(3)), "tried to exit the program (status 3)"),
    ("output", after(Combiner, "combine", lambda s, _: 3 * s), "outside [0, 1]"),
    ("output", after(Preprocessor, "transform", lambda t, _: t[1:]), "not a list of 24 texts"),
    ("output", but(Representation, output="sparse"), "not a sparse matrix with 24 rows"),
    ("output", after(Representation, "transform", lambda X, _: X / 0), "NaN, infinite"),
    (
        "output",
        after(Representation, "transform", lambda X, _: X - 1, output="sequence"),
        "word ids that are negative",
    ),
    ("output", after(Metric, "__call__", lambda *_: None), "None, not a finite number"),
    ("output", after(Decision, "decide", lambda _, p: p.scores), "values other than 0 and 1"),
    ("output", after(Decision, "decide", lambda s, _: s.T), "not a matrix of shape (24, 6)"),
    ("batch-invariance", scoring(lambda s, _: s / s.max()), "from fit, not from the batch"),
    (
        "batch-invariance",
        after(Preprocessor, "transform", lambda t, _: [f"{len(t)} {text}" for text in t]),
        "when documents come in smaller batches",
    ),
    ("order-invariance", scoring(by_position), "Let nothing depend on a document's position"),
    (
        "order-invariance",
        after(Metric, "__call__", lambda _, t: t.nonzero()[0] @ t.indices),
        "are shuffled",
    ),
    ("same-seed", Unseeded, "Seed every random choice, from context.seed"),
    ("thread-count", SplitsByThread, "never by context.threads"),
    ("concurrent-calls", SharesABuffer, "in local variables, not on self"),
    ("refit", Accumulates, "Start afresh in fit"),
    ("input-unchanged", ScalesInPlace, "fit changed its input. Work on a copy"),
    ("input-unchanged", SumsInPlace, "combine changed its input"),
    ("input-unchanged", LowersInPlace, "transform changed its input"),
    ("read-only-input", ScalesAndRestores, "copy one before anything writes to it"),
    ("optional-context", NeedsContext, "(in fit, test_contract_checks.py:"),
    ("optional-context", NeedsContext, "context = context or Context()"),
    ("empty-documents", scoring(by_length), "NaN. A document may have no word or no label: guard"),
    ("empty-documents", after(Representation, "transform", lambda X, _: X + 1), "has features"),
    ("empty-documents", recall(axis=1), "nan, not a finite number"),
    ("label-without-example", DividesByFrequency, "NaN. A column of the labels may be empty"),
    ("label-without-example", recall(axis=0), "guard each division"),
    ("state-round-trip", but(Classifier, get_state=None), "has no method get_state"),
    ("state-round-trip", but(Classifier, state_version="1"), "state_version is not a whole"),
    ("state-round-trip", but(Classifier, get_state=lambda c: {"me": c}), "cannot be saved"),
    (
        "state-round-trip",
        but(Classifier, get_state=lambda c: {"totals": c.totals.round()}),
        "after saving and loading. Return all that fit learns from get_state()",
    ),
    (
        "line-breaks",
        after(Preprocessor, "transform", lambda t, _: [" ".join(text.split()) for text in t]),
        "Keep every line break",
    ),
    ("feature-names", but(Representation, feature_names=lambda _: ["a"]), "1 names for"),
    ("fit-transform", after(Representation, "fit_transform", lambda X, _: 2 * X), "equal to fit"),
    ("explain", after(Classifier, "explain", lambda e, _: e.weights), "Return an Explanation"),
    (
        "explain",
        after(Classifier, "explain", lambda e, _: Explanation(e.weights, [[0]] * len(e.rows))),
        "training rows that lack the label",
    ),
    (
        "top-scores",
        but(
            Classifier, top_scores=lambda s, X, k, context=None: sparse.csr_matrix(s.scores(X) / 2)
        ),
        "between top_scores and the dense scores",
    ),
    ("direction", but(Metric, higher_is_better=True), "gets 0 and its opposite 1. Reverse higher"),
    ("per-document", after(Metric, "per_document", lambda v, _: 6 * v), "whose mean is the metric"),
]


def kind_of(cls):
    return next(base.__name__.lower() for base in SOUND if issubclass(cls, base))


@pytest.mark.parametrize("cls", SOUND)
def test_a_sound_component_passes(cls):
    faults = run_checks(kind_of(cls), cls)
    assert set(faults.values()) == {None}
    assert {"order-invariance", "same-seed", "input-unchanged", "empty-documents"} <= set(faults)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("check", "cls", "message"), FAULTS, ids=[row[0] for row in FAULTS])
def test_a_faulty_component_fails_and_is_told_what_to_mend(check, cls, message):
    assert message in (run_checks(kind_of(cls), cls)[check] or "it passed")


def test_every_check_and_kind_has_a_faulty_component():
    checks = {check.name for check in CHECKS}
    assert {check for check, _, _ in FAULTS} == checks
    assert {kind_of(cls) for _, cls, _ in FAULTS} == set(KINDS)


def test_a_bad_output_is_reported_once():
    faults = run_checks("classifier", scoring(lambda scores, _: scores + 1))
    assert list(faults) == ["parameters", "declarations", "output"]


def test_an_instance_is_checked_with_its_parameters_and_left_unfitted():
    instance = Classifier(scale=2)
    check_component("classifier", instance)
    assert not hasattr(instance, "totals")
    assert "above 0; got" in run_checks("classifier", Classifier(scale=-2))["parameters"]


def test_a_classifier_gets_titles_in_the_form_that_it_takes():
    seen = []

    def fit(self, X, Y, context=None):
        if context:
            seen.append((type(context.titles), context.titles.shape, type(X), X.shape[1]))
        return Classifier.fit(self, X, Y)

    run_checks("classifier", but(Classifier, fit=fit, inputs=("sparse", "dense", "sequence")))
    assert len(set(seen)) == 3
    assert all(titles is X and shape == (6, width) for titles, shape, X, width in seen)


def test_check_component_lists_every_fault():
    with pytest.raises(AssertionError, match="classifier ScalesInPlace breaks") as raised:
        check_component("classifier", ScalesInPlace)
    failed = [line.split(":")[0] for line in str(raised.value).splitlines()[1:]]
    assert failed == ["- input-unchanged", "- read-only-input"]


def test_an_unknown_kind_or_name_is_the_callers_mistake():
    with pytest.raises(ConfigError, match="only for: preprocessor"):
        run_checks("reader", "csv")
    with pytest.raises(ConfigError, match="Did you mean vgram"):
        run_checks("classifier", "vgarm")


def test_the_command_exits_with_1_on_a_fault(textcat):
    registry.register("classifier", "sound", Classifier)
    registry.register("classifier", "faulty", Accumulates)
    assert "FAILED" not in textcat("plugins", "--check", "sound:scale=2").stdout
    checks = json.loads(textcat("plugins", "--check", "faulty", "--json", status=1).stdout)
    assert [row["check"] for row in checks["checks"] if not row["passed"]] == ["refit"]


def test_the_kit_needs_no_pytest():
    code = "import sys, textcat_core.testing; print('pytest' in sys.modules)"
    assert python("-c", code).stdout.strip() == "False"
