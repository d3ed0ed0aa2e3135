import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_core import Pipeline, cross_validate
from textcat_experiments.analyses import MOST_BINS, histogram


@pytest.fixture
def result(corpus, unseen, fits):
    members = ["noisy", "noisy:noise=0.3", "noisy:noise=0.6"]
    return cross_validate(corpus, Pipeline(members), test=unseen)[0]


def pairs(matrix):
    return set(zip(*matrix.nonzero(), strict=True))


def test_member_errors_equal_set_arithmetic(result):
    outcome, found = result.outcome, json.loads(json.dumps(result.analysis["member-errors"]))
    truth = pairs(outcome.truth)
    for kind, errors_of in ("missed", lambda s: truth - s), ("spurious", lambda s: s - truth):
        for row in [found["total"], *found["labels"]]:
            wanted = [row["label"]] if "label" in row else outcome.labels
            *members, final = (
                {pair for pair in errors_of(pairs(sets)) if outcome.labels[pair[1]] in wanted}
                for sets in [*outcome.member_sets, outcome.prediction.sets]
            )
            own = [e.difference(*(o for o in members if o is not e)) for e in members]
            assert row[kind] == {
                "shared": len(set.intersection(*members)),
                "members": list(map(len, members)),
                "own": list(map(len, own)),
                "combined": len(final),
            }
    assert len(found["labels"]) == 4


def test_no_threshold_beats_the_bound_of_its_group(result):
    truth, prediction = result.outcome.truth.toarray() > 0, result.outcome.prediction
    groups = result.analysis["f1-by-label-count"]["groups"]
    assert [group["labels"] for group in groups] == ["1", "2"]
    for group in groups:
        rows = truth.sum(axis=1) == int(group["labels"])
        scores, true = prediction.scores[rows], truth[rows]
        top = scores == scores.max(axis=1, keepdims=True)
        tried = [
            (scores >= t) | (top & keep) for t in [*scores.ravel(), 2] for keep in (True, False)
        ]
        decided, *others = (
            2 * (sets & true).sum() / (sets.sum() + true.sum())
            for sets in [prediction.sets.toarray()[rows] > 0, *tried]
        )
        assert (group["documents"], group["f1"]) == (rows.sum(), pytest.approx(decided))
        assert group["f1_upper_bound"] == pytest.approx(max(others))


def test_a_single_classifier_has_histograms_and_no_member_errors(corpus, unseen, fits):
    [result] = cross_validate(corpus, "noisy", test=unseen)
    assert "member-errors" not in result.analysis
    counts = [each["documents"] for each in result.analysis["histograms"]["labels"]]
    assert counts == np.bincount(list(map(len, unseen.labels))).tolist()


@given(st.lists(st.integers(0, 30) | st.integers(0, 10**6), min_size=1, max_size=80))
def test_bins_hold_what_they_say(values):
    bins = histogram(np.array(values))
    assert len(bins) <= MOST_BINS
    assert sum(each["documents"] for each in bins) == len(values)
    for each in bins:
        assert each["documents"] == sum(each["from"] <= value <= each["to"] for value in values)
