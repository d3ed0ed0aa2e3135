import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_core import Context, Prediction, registry
from textcat_decisions.hashing import Sample, conceal, runs_of
from textcat_decisions.spelling import Spelling


def doubts(known, texts):
    return Spelling.fit(Sample.of(known, None, ()))[0].doubt(texts).tolist()


@pytest.mark.parametrize("slip", ["padria", "padraia", "paddaria", "padsria", "PADRIA"])
def test_each_kind_of_slip_is_seen(slip):
    assert doubts(["padaria central"], [slip, f"{slip} central de 12"]) == [3, 1.5]


@pytest.mark.parametrize("text", ["padária", "padarias", "oficina", "pdria", "", "!?", "12345"])
def test_other_words_are_no_slips(text):
    assert doubts(["padaria central"], [text]) == [0]


WORDS = st.text("abж", min_size=1, max_size=7)


@given(st.lists(WORDS, min_size=1, max_size=6), WORDS)
def test_a_slip_is_what_the_definition_says(known, word):
    def forms(w):
        shorter = {w[:at] + w[at + 1 :] for at in range(1, len(w) - 1)}
        return {form for form in {w, *shorter} if len(form) >= 4}

    is_slip = word not in known and any(forms(word) & forms(each) for each in known)
    assert doubts(known, [word]) == [3 * is_slip]
    assert doubts(list(map(conceal, known)), [conceal(word)]) == [3 * is_slip]


def test_a_training_text_is_judged_without_itself_and_its_copies():
    texts = ["padria", "padria", "padaria", "padaria", "oficina"]
    own = Spelling.fit(Sample.of(texts, np.array([0, 0, 1, 2, 3]), ()))[1]
    assert own.doubt(texts).tolist() == [3, 3, 0, 0, 0]


def test_a_text_that_was_kept_as_its_runs_alone_is_still_read():
    runs = np.sort(runs_of(["padaria central"])[1])
    kept = [runs.astype("<u4").tobytes(), conceal("padaria central")]
    assert runs_of(kept)[1].tolist() == 2 * runs.tolist()
    assert doubts(["padria"], kept) == [0, 1.5]


def test_the_cutoff_is_found_on_the_confidences_that_prediction_gives():
    """A quarter of the texts have a slip, which takes it under the lowest cut-off."""
    slips = [f"pad{letter}ria" for letter in "bcdefghijklmnopqrstu"]
    texts = np.array([*slips, *["padaria"] * 60], object)
    sets = np.tile([1, 0], (80, 1))
    truth = np.where(np.arange(80)[:, None] % 8, sets, 1 - sets)
    prediction = Prediction(0.8 * sets, sets, texts=texts)
    model = registry.create("confidence", "calibrated:accept=0.6")
    model.fit(prediction, truth, Context(texts=texts))
    new = prediction.take(slice(2)).replace(texts=np.array(["padzria", "padaria"], object))
    assert (model.confidence(new) >= 0.5).tolist() == [False, True]
    assert model.misspelt(new)[0]
    assert model.summary()["accepted"] == 0.75
