"""The library call."""

import dataclasses
import itertools
import json
import logging
import random
import sys
from collections import Counter

import numpy as np
import pytest

from textcat_core import ConfigError, Corpus, DataError, LabelTable, registry
from textcat_discover import assigning, discover
from textcat_discover.discovering import ENGLISH_ENCODER


def on_words(texts, **options):
    return discover(texts, encoder=None, jobs=1, **options)


def partition(keys):
    return {frozenset(row for row, own in enumerate(keys) if own == key) for key in keys}


def titles_of(found, row):
    titles = found.label_table().titles
    return " ".join(titles[code] for code in found.rows[row]).lower()


def blobs(sizes, repeats=1):
    """Texts that share no word, their clusters, and an encoder that puts them around centres."""
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    vectors = rng.normal(size=(len(sizes), 64))[truth] + 0.7 * rng.normal(size=(len(truth), 64))
    texts = ["".join(rng.choice(list("bcdfghjklmpqrvwz"), 8)) for _ in truth]
    by_text = dict(zip(texts, vectors, strict=True))
    rows = np.repeat(np.arange(len(truth)), rng.integers(1, repeats + 1, len(truth)))
    return [texts[r] for r in rows], truth[rows].tolist(), lambda some: [by_text[t] for t in some]


def test_it_finds_the_subjects_and_names_them(survey):
    texts, subjects = survey()
    found = on_words(texts)
    assert partition(found.rows) == partition(subjects)
    assert (found.lang, found.encoder, found.set_apart) == ("en", None, {})
    assert all(subject in titles_of(found, row) for row, subject in enumerate(subjects))
    assert {theme.parent for theme in found.themes} == {group.code for group in found.groups}
    assert sum(group.size for group in found.groups) == len(texts)
    for theme in found.themes:
        assert theme.size == 20
        assert theme.quotes == [texts[row] for row in theme.examples]
        assert all(found.rows[row] == [theme.code] for row in theme.examples)
        assert all(any(phrase in text for text in texts) for phrase in theme.phrases)


@pytest.mark.parametrize(
    ("sizes", "repeats"),
    [([20] * 5, 1), ([20] * 60, 1), ([150, 80, 40, 20, 20, 12, 12], 1), ([15] * 8, 30)],
)
def test_the_number_is_found_at_any_size(sizes, repeats):
    texts, truth, encode = blobs(sizes, repeats)
    assert partition(discover(texts, encoder=encode, jobs=1).rows) == partition(truth)


def test_rows_beyond_the_clustered_sample_are_assigned(monkeypatch):
    monkeypatch.setattr(assigning, "MOST_CLUSTERED", 120)
    texts, truth, encode = blobs([80] * 5)
    assert partition(discover(texts, encoder=encode, jobs=1).rows) == partition(truth)


def test_a_few_answers_repeated_are_each_a_theme(survey):
    words = ["price", "staff", "parking", "noise", "delivery"]
    assert {theme.title for theme in on_words(words * 20).themes} == set(map(str.title, words))
    found = on_words([*survey()[0], *["Parking"] * 30])
    assert (found.themes[0].title, found.themes[0].size) == ("Parking", 30)


@pytest.mark.parametrize("number", [2, 7, 40])
def test_a_given_number_is_met_exactly(survey, number):
    found = on_words(survey()[0], themes=number)
    assert len({theme.title for theme in found.themes}) == len(found.themes) == number


def test_a_given_number_is_met_where_the_answers_combine_few_points():
    pairs = itertools.permutations(["price", "staff", "noise", "parking"], 2)
    assert len(on_words([", ".join(pair) for pair in pairs], themes=5).themes) == 5


def test_the_result_is_json_and_the_same_at_any_jobs_and_nothing_is_said(survey, capsys, caplog):
    caplog.set_level(logging.INFO, "textcat")
    texts = [*survey()[0], None, float("nan")]
    stored = dataclasses.asdict(on_words(texts, seed=3))
    assert json.loads(json.dumps(stored)) == stored
    assert dataclasses.asdict(discover(texts, encoder=None, seed=3, jobs=2)) == stored
    assert (*capsys.readouterr(), caplog.text) == ("", "", "")


def test_non_answers_are_set_apart_with_their_reason(survey):
    apart = {
        "blank": ["", "  ", "-", "???", "99"],
        "dont_know": [
            *["I don't know", "//i dont know//no", "<DK>", "No idea, sorry"],
            *["Não sei.", "nao sei dizer", "sei lá", "Nevím", "to opravdu netuším"],
        ],
        "nothing": ["N/A", "none", "no comment", "Nada a declarar", "nic"],
        "no_fit": ["xylophone quartz"],
    }
    texts = [*survey()[0], "I don't know why the app crashes", "rude staff//no"]
    texts += [text for own in apart.values() for text in own]
    found = on_words(texts)
    assert {why: [texts[row] for row in rows] for why, rows in found.set_apart.items()} == apart
    assert not any(found.rows[102:])
    assert "app" in titles_of(found, 100)
    assert "staff" in titles_of(found, 101)


@pytest.mark.parametrize("lists", [1, 150])
def test_an_answer_with_two_points_has_both_themes(survey, lists):
    texts, subjects = survey()
    rng = random.Random(0)
    pairs = [rng.sample(range(100), 2) for _ in range(lists)]
    both = [f"{texts[a]}{rng.choice([', ', ' and ', '//'])}{texts[b]}" for a, b in pairs]
    found = on_words([*texts, *both, "late delivery, rude staff"], themes=5)
    assert partition(found.rows[:100]) == partition(subjects)
    assert len(found.rows[-1]) == len(found.scores[-1]) == 2
    assert all(word in titles_of(found, -1) for word in ("delivery", "staff"))


def test_a_theme_is_split_by_its_own_point_and_not_by_the_others():
    kinds = ["high price of tickets", "hidden price of extras"]
    asides = ["rude unhelpful staff today", "buggy crashing mobile app"]
    rows = [(kind, aside, n) for kind in kinds for aside in asides for n in "abcde"]
    texts = [f"{aside} {n}{n}{n}, {kind} {n}x" for kind, aside, n in rows]
    rare = [f"{kind}, {word}" for kind in kinds for word in ("parking", "noise", "queues", "smell")]
    found = on_words(texts + rare, themes=2, lang="en")
    assert partition(found.rows) == partition([kinds[0] in text for text in texts + rare])


def test_a_split_loses_no_row(survey):
    assert on_words([*survey((20, 20))[0], "xylophone quartz"], themes=2).set_apart == {}


@pytest.mark.parametrize("themes", [None, 2])
def test_only_what_the_list_lacks_is_proposed(survey, themes):
    texts, subjects = survey()
    table = LabelTable({"T01": "Delivery", "b": "Price", "c": "People"})
    coded = Corpus(texts=["rude staff", "impolite staff", "app"], labels=[["c"], ["c"], ["gone"]])
    for examples, lacking in (None, {"staff", "app", "refund"}), (coded, {"app", "refund"}):
        found = on_words(texts, labels=table, examples=examples, themes=themes)
        assert len(found.themes) == (themes or len(lacking))
        assert {subjects[row] for row, own in enumerate(found.rows) if own} == lacking
        assert found.set_apart == {
            "listed": [r for r, s in enumerate(subjects) if s not in lacking]
        }
        assert "T01" not in found.label_table().titles


def test_examples_claim_every_cluster_of_a_broad_code():
    texts, truth, encode = blobs([60, 20, 20, 20])
    coded = [row for row, own in enumerate(truth) if own < 3][::4]
    examples = Corpus(texts=[texts[row] for row in coded], labels=[["a"]] * len(coded))
    table = LabelTable({"a": texts[0]})
    found = discover(texts, labels=table, examples=examples, encoder=encode, jobs=1)
    assert [bool(own) for own in found.rows] == [own == 3 for own in truth]


def test_its_own_list_lacks_nothing(survey):
    texts = survey()[0]
    assert on_words(texts, labels=on_words(texts).label_table()).themes == []


@pytest.mark.parametrize(
    ("lang", "forms", "subjects"),
    [
        (
            "pt",
            ["{}", "o {}", "foi {}", "meu {}", "só {}", "um {}"],
            ["preço alto", "atraso na entrega", "atendimento ruim"],
        ),
        (
            "cs",
            ["{}", "byla tam {}", "opravdu {}", "zase ta {}", "jen {}", "myslím že {}"],
            ["pomalá obsluha", "vysoká cena", "studená polévka"],
        ),
    ],
)
def test_portuguese_and_czech_are_recognised_and_keep_their_accents(lang, forms, subjects):
    found = on_words([form.format(subject) for subject in subjects for form in forms])
    assert found.lang == lang
    assert Counter(theme.title for theme in found.themes) == Counter(map(str.capitalize, subjects))


def test_a_title_takes_the_accents_that_some_leave_out():
    found = on_words(["dobre jidlo", "Dobré jídlo", "obsluha"] * 4, lang="cs")
    assert [theme.title for theme in found.themes] == ["Dobré jídlo", "Obsluha"]


def test_a_theme_whose_texts_share_no_word_is_named_by_one_of_them():
    texts, _, encode = blobs([40, 40])
    texts = [f"{text} rare" if row < 2 else text for row, text in enumerate(texts)]
    found = discover(texts, encoder=lambda some: encode([t[:8] for t in some]), jobs=1)
    assert all(theme.title == theme.quotes[0].capitalize() for theme in found.themes)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no texts"),
        (["", "don't know", "7"] * 9, {}, "of 27 texts, each is blank"),
        (["Fine.", "fine"] * 9, {}, "All 18 answers say the same"),
        (["a cat", "a dog", "a hen"], {}, "at least 10 answers; there are 3"),
        (["a cat", "a dog"] * 9, {"themes": 3}, "3 themes need as many different answers"),
        ([letter * 5 for letter in "abcdefghijkl"], {}, "too little in common"),
        ("a cat", {}, "in a list"),
    ],
)
def test_too_little_to_go_on_is_refused(texts, options, message):
    with pytest.raises(DataError, match=message):
        on_words(texts, **options)


@pytest.mark.parametrize(
    "options", [{"themes": 1}, {"seed": -1}, {"examples": Corpus(texts=["a"])}]
)
def test_wrong_options_are_refused(survey, options):
    with pytest.raises(ConfigError):
        on_words(survey()[0], **options)


def test_without_the_extra_it_uses_words(survey, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert discover(survey()[0], jobs=1).encoder is None


def test_the_english_encoder_is_that_of_semantic():
    pytest.importorskip("diskcache")
    assert ENGLISH_ENCODER in registry.create("preset", "semantic")._spec("encoder", "en")
