"""When a text equals a phrase, when it holds one, and how an abbreviation is expanded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_rules.index import Index
from textcat_rules.matching import Meanings
from textcat_rules.rules import Rule
from textcat_rules.wording import PhraseFinder, Wording


@pytest.mark.parametrize(
    ("phrase", "text", "is_same"),
    [
        ("Fabricação de pães", " FABRICACAO  de paes!! ", True),
        ("Baker's shop", "bakers shop", True),
        ("T.V. repair", "tv repair.", True),
        ("Bread, cakes (retail)", "bread/cakes - retail", True),
        ("e-mail", "e mail", True),
        ("bed+breakfast", "bed & breakfast", True),
        ("Ｃ＃ developer", "c#-developer", True),
        ("面包店", "面包店。", True),
        ("C# developer", "C developer", False),
        ("C++ developer", "C# developer", False),
        ("car pet", "carpet", False),
        ("1.5 t vans", "15 t vans", False),
        ("<5 employees", ">5 employees", False),
        ("कमल", "कमाल", False),
        ("bakery", "bakery shop", False),
    ],
)
def test_equal_texts(phrase, text, is_same):
    for a, b in (phrase, text), (text, phrase):
        assert bool(Index([Wording(a)]).find(Wording(b))) is is_same


@pytest.mark.parametrize(
    ("phrase", "text", "holds"),
    [
        ("blood bank", "The BLOOD-BANK of Évora", True),
        ("email", "e-mail hosting", True),
        ("面包", "生产面包和蛋糕", True),
        ("5", "grade 5.", True),
        ("bank", "embankment banking", False),
        ("blood bank", "bank of blood", False),
        ("C", "C# and C++", False),
        ("5", "1.5", False),
        ("1", "1.5", False),
    ],
)
def test_a_rule_needs_whole_words(phrase, text, holds):
    assert bool(PhraseFinder([(0, phrase)]).find(Wording(text))) is holds


WORDS = st.lists(st.sampled_from(["a", "b", "ab", "ba", "aba"]), min_size=1, max_size=5)


@given(st.lists(WORDS.map(lambda words: words[:2]), max_size=6), WORDS)
def test_the_finder_agrees_with_a_plain_search(phrases, words):
    plain = {
        (number, (at, at + len(phrase)))
        for number, phrase in enumerate(phrases)
        for at in range(len(words))
        if words[at : at + len(phrase)] == phrase
    }
    finder = PhraseFinder(list(enumerate(map(" ".join, phrases))))
    assert set(finder.find(Wording(" ".join(words)))) == plain


def test_expansion_takes_the_longest_phrase_once_and_leaves_the_rest_as_typed():
    pairs = ("tv", "tv set"), ("com", "comércio"), ("com var; cv", "comércio varejista")
    meanings = Meanings([Rule(when, "means", value) for when, value in pairs])
    assert meanings.expand(["Straße: COM. VAR. de T.V, pães", "Cóm\ncv", "comida"]) == [
        "Straße: comércio varejista. de tv set, pães",
        "comércio\ncomércio varejista",
        "comida",
    ]
