import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from textcat_core import Context, Corpus, DataError
from textcat_core.splits import hold_out, k_folds


def labels(n, seed=0, rates=(0.5, 0.2, 0.1, 0.03)):
    return sparse.csr_matrix(
        np.random.default_rng(seed).random((n, len(rates))) < rates, dtype="f4"
    )


@given(st.lists(st.integers(0, 15), min_size=2, max_size=60), st.integers(2, 6), st.integers(0, 99))
def test_folds_partition_the_documents_and_keep_groups_together(groups, k, seed):
    groups = np.array(groups)
    Y = labels(len(groups), seed)
    if len(set(groups)) < k:
        with pytest.raises(DataError, match=f"Cannot make {k} folds"):
            k_folds(Y, groups, k, seed)
        return
    folds = k_folds(Y, groups, k, seed)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(groups)))
    for train, held in folds:
        assert len(held) > 0
        assert len(train) + len(held) == len(groups)
        assert not set(groups[train]) & set(groups[held])


def test_folds_are_even_stratified_and_seeded():
    Y, groups = labels(1000), np.arange(1000)
    folds = k_folds(Y, groups, 10, 0)
    counts = np.array([Y[held].toarray().sum(axis=0) for _, held in folds])
    assert {len(held) for _, held in folds} == {100}
    assert np.ptp(counts, axis=0).max() <= 2
    assert np.array_equal(folds[0].held, k_folds(Y, groups, 10, 0)[0].held)
    assert not np.array_equal(folds[0].held, k_folds(Y, groups, 10, 1)[0].held)


@pytest.mark.parametrize("count", [1, 37, 500, 999])
def test_hold_out_gives_the_count(count):
    assert len(hold_out(labels(1000), np.arange(1000), count, 0).held) == count


def test_labels_with_one_example_get_their_share_of_the_held_out_part():
    Y = sparse.csr_matrix(np.eye(201)[[0] * 800 + list(range(1, 201))])
    assert np.sum(hold_out(Y, np.arange(1000), 100, 0).held >= 800) == pytest.approx(20, abs=3)


def test_a_context_never_holds_out_a_title():
    train, held = Context(groups=np.arange(20, dtype=np.uint64)).split(labels(100), 0.5)
    assert len(held) == 10
    assert held.max() < 20
    assert set(range(20, 100)) <= set(train)


def test_texts_that_differ_in_case_and_spacing_stay_on_one_side():
    texts = [form.format(i) for i in range(20) for form in ("pão {}", "PÃO  {} ")]
    rest, held = Corpus(texts=texts, labels=["a"] * 40).split(0.5)
    assert len(held) == 20
    assert not {t.split()[1] for t in rest.texts} & {t.split()[1] for t in held.texts}
