"""The order of questions in a project that began with a code list."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from textcat_workbench.question_order import order_questions, pick_greedily


def plainly(links, doubts, stakes, covered):
    order, left = [], list(range(len(links)))

    def merit(at):
        return np.maximum(0, links[at] - covered) @ stakes * doubts[at], doubts[at]

    while left:
        order.append(best := max(left, key=merit))
        left.remove(best)
        covered = np.maximum(covered, links[best])
        covered[best] = 1
    return order


EIGHTHS = st.integers(0, 8).map(lambda n: n / 8)  # their sums are exact in any order


@given(arrays(float, (6, 6), elements=EIGHTHS), arrays(float, (3, 6), elements=EIGHTHS))
def test_the_heap_picks_what_trying_every_text_picks(links, by_text):
    assert pick_greedily(sparse.csr_matrix(links), *by_text) == plainly(links, *by_text)


TEXTS = ["xyzzy", "", "oficina", "oficinas", "padaria", "Padarias", "PADARIA 2", "padaria 3"]


def order_of(rows=(1,) * 8, decided=()):
    records = [{"suggestions": [{"score": int(not text.startswith("pad"))}]} for text in TEXTS]
    return [TEXTS[at] for at in order_questions(TEXTS, records, rows, decided)]


def test_one_of_each_group_of_like_texts_comes_before_a_second_of_any():
    assert order_of()[:2] == ["padaria", "oficina"]
    assert sorted(order_of()) == sorted(TEXTS)


def test_texts_that_are_like_a_decided_one_wait():
    assert order_of(decided=["PADARIAS"])[0] == "oficina"


def test_a_text_of_many_rows_comes_early():
    assert order_of(rows=[500, *[1] * 7])[0] == "xyzzy"


def test_of_two_like_texts_the_doubtful_one_is_asked():
    texts = ["padaria", "padarias", "PADARIA 2"]
    records = [{"suggestions": [{"score": 0.9}, {"score": second}]} for second in (0.1, 0.8, 0.2)]
    assert order_questions(texts, records, [1] * 3, [])[0] == 1


@pytest.mark.parametrize("texts", [[], [""], ["1", "?"]])
def test_texts_without_words(texts):
    records = [{"suggestions": []}] * len(texts)
    assert order_questions(texts, records, [1] * len(texts), ["2"]) == [*range(len(texts))]
