"""The order of questions in a project that began with a code list."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_serve.project.teaching import DECAY, pick_greedily, teaching_order


def plainly(words, doubts, worth):
    order, left, worth = [], list(range(len(words))), dict(worth)

    def merit(at):
        gain = sum(worth[word] for word in words[at]) / math.sqrt(len(words[at]) or 1)
        return gain * doubts[at], doubts[at]

    while left:
        order.append(best := max(left, key=merit))
        left.remove(best)
        worth |= {word: worth[word] * DECAY for word in words[best]}
    return order


@given(
    st.lists(st.tuples(st.lists(st.sampled_from("abcde"), unique=True), st.floats(0, 1))),
    st.fixed_dictionaries(dict.fromkeys("abcde", st.floats(0, 9))),
)
def test_the_heap_picks_what_trying_every_text_picks(texts, worth):
    words, doubts = ([text[side] for text in texts] for side in (0, 1))
    assert pick_greedily(words, doubts, worth) == plainly(words, doubts, worth)


TEXTS = ["padaria", "Padarias", "PADARIA 2", "oficina", "oficinas", "xyzzy", ""]


def order_of(rows=(1,) * 7, decided=(), titles=()):
    records = [{"suggestions": []}] * len(TEXTS)
    return [TEXTS[at] for at in teaching_order(TEXTS, records, rows, decided, titles)]


def test_common_words_come_first_and_each_once_before_any_twice():
    assert order_of()[:3] == ["padaria", "oficina", "Padarias"]
    assert sorted(order_of()) == sorted(TEXTS)


@pytest.mark.parametrize("known", ["decided", "titles"])
def test_a_word_that_the_model_has_met_waits(known):
    assert order_of(**{known: ["PADARIAS"]})[0] == "oficina"


def test_a_text_of_many_rows_comes_early():
    assert order_of(rows=[1, 1, 1, 1, 1, 500, 1])[0] == "xyzzy"


def test_of_two_like_texts_the_doubtful_one_is_asked():
    records = [{"suggestions": [{"score": 0.9}, {"score": second}]} for second in (0.1, 0.8)]
    assert teaching_order(["padaria", "padarias"], records, [1, 1], [], []) == [1, 0]
