"""The checks that components share, alone and as the bundled components use them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from scipy import sparse

from textcat_core import ConfigError, DataError, MemberScores, ModelError, param, registry
from textcat_core.checks import as_pairs, check_fitted, reading_state, saved_array, saved_matrix

X = sparse.eye(3, dtype=np.float32, format="csr")
MEMBERS = MemberScores([X.toarray()], np.ones(3))
OURS = [
    entry
    for kind in ("representation", "classifier", "combiner", "decision", "confidence")
    for entry in registry.entries(kind)
    if entry.distribution == "textcat-core"
]


@dataclass(kw_only=True)
class Counter:
    k: int = param(1, "how many", min=1)
    state_version: ClassVar[int] = 2


def build(kind, name):
    if name in ("cnn", "fdnn", "fnn"):
        pytest.importorskip("torch")
    if name in ("encoder", "finetune"):
        pytest.importorskip("sentence_transformers")
    if name == "sklearn":
        pytest.importorskip("skops")
    return registry.get(kind, name)()


def test_a_component_is_fitted_once_it_has_its_attribute():
    counter = Counter()
    with pytest.raises(ModelError, match="Counter is not fitted"):
        check_fitted(counter, "counts")
    counter.counts = []
    check_fitted(counter, "counts")


def test_pairs_become_an_array_of_two_columns():
    pairs = as_pairs(np.array([(1, 2), (0, 0)], np.uint8), 2, 3)
    assert (pairs.tolist(), pairs.dtype) == ([[1, 2], [0, 0]], np.intp)
    assert as_pairs([], 2, 3).shape == (0, 2)


@pytest.mark.parametrize(
    "pairs", [[(2, 0)], [(0, 3)], [(0, -1)], [(0.5, 1)], [0, 1], [(0,) * 3], 0]
)
def test_bad_pairs_are_refused(pairs):
    with pytest.raises(DataError, match=r"[Pp]airs"):
        as_pairs(pairs, 2, 3)


def test_an_older_state_is_read_but_not_a_newer_one_nor_with_bad_parameters():
    with reading_state(Counter(), 1), reading_state(Counter(), 2):
        pass
    with pytest.raises(ModelError, match="version 2, not 3"), reading_state(Counter(), 3):
        pass
    with pytest.raises(ConfigError, match="'k'"), reading_state(Counter(k=0), 2):
        pass


@pytest.mark.parametrize("kind", [DataError, KeyError, IndexError, TypeError, ValueError])
def test_a_fault_in_reading_is_a_damaged_state(kind):
    with pytest.raises(ModelError, match=r"Counter is damaged.*why"), reading_state(Counter(), 2):
        raise kind("why")


@pytest.mark.parametrize("kind", [ConfigError, MemoryError, OSError])
def test_a_fault_of_the_settings_or_the_machine_is_no_damage(kind):
    with pytest.raises(kind), reading_state(Counter(), 2):
        raise kind("why")


def test_a_saved_array_is_contiguous_and_writable():
    values = np.frombuffer(np.arange(6.0).tobytes()).reshape(3, 2)
    for given in values, values.copy(order="F"):
        array = saved_array({"a": given}, "a", np.floating, (None, 2))
        assert array.flags.carray
        assert array.tolist() == values.tolist()


@pytest.mark.parametrize(
    "value",
    [
        None,
        [1.0, 2.0],
        np.ones(3),
        np.ones((2, 1)),
        np.ones(2, np.float32),
        np.ones(2, np.dtype(float).newbyteorder()),
        np.array([0, np.nan]),
        np.array([0, np.inf]),
        np.array([0, -np.inf]),
    ],
)
def test_a_wrong_array_is_refused(value):
    with pytest.raises(DataError, match="Its 'a'"):
        saved_array({"a": value}, "a", np.float64, (2,))


def test_a_saved_array_may_have_a_bound():
    with pytest.raises(DataError, match="too large"):
        saved_array({"a": np.array([-5.0])}, "a", np.float64, below=5)


def spoilt(part, value):
    matrix = X.copy()
    getattr(matrix, part)[-1] = value
    return matrix


def test_a_saved_matrix_is_a_copy_of_the_same_type():
    given = X.astype(np.float64)
    matrix = saved_matrix({"m": given}, "m", np.floating, (3, None))
    assert (matrix.dtype, (matrix != given).nnz) == (np.float64, 0)
    assert not np.shares_memory(matrix.data, given.data)


@pytest.mark.parametrize(
    "value",
    [
        X.toarray(),
        X.tocsc(),
        X[1:],
        X.astype(complex),
        spoilt("indices", 3),
        spoilt("indptr", 99),
        spoilt("data", np.nan),
    ],
)
def test_a_wrong_matrix_is_refused(value):
    with pytest.raises(DataError):
        saved_matrix({"m": value}, "m", np.floating, (3, None))


@pytest.mark.parametrize("entry", OURS, ids=lambda entry: entry.record.name)
def test_our_components_refuse_a_newer_state_and_an_empty_one(entry):
    component = build(entry.kind, entry.record.name)
    if hasattr(component, "set_state") and entry.record.name != "utf8":  # whose state is empty
        with pytest.raises(ModelError, match="upgrade"):
            component.set_state({}, component.state_version + 1)
        with pytest.raises(ModelError, match="damaged"):
            component.set_state({}, component.state_version)


@pytest.mark.parametrize(
    ("kind", "names", "calls"),
    [
        ("representation", "tfidf bow sequence", {"transform": [["a"]], "get_state": []}),
        (
            "classifier",
            "linear knn mlknn title-match vgram vgram-cor",
            {"scores": [X], "explain": [X, []], "get_state": []},
        ),
        ("combiner", "rank", {"combine": [MEMBERS]}),
        ("combiner", "fnn", {"combine": [MEMBERS], "get_state": []}),
    ],
)
def test_our_components_refuse_use_before_fit(kind, names, calls):
    for name in names.split():
        for method, arguments in calls.items():
            with pytest.raises(ModelError, match="not fitted"):
                getattr(build(kind, name), method)(*arguments)
