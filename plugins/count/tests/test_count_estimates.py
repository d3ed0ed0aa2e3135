"""The statistics, with no model and no file."""

import itertools
import json
import math

import numpy as np
import pytest
from scipy import stats

from textcat_core import ConfigError, DataError, LabelTable
from textcat_count.agreement import alpha
from textcat_count.estimation import estimate
from textcat_count.intervals import Interval, difference, proportion
from textcat_count.planning import more_checks
from textcat_count.strata import Codes, Row, Stratum

CODES = Codes(names=["a", "b", "rare"])


def made(size, right=0.9, seed=0, shares=(0.3, 0.69, 0.01)):
    """Rows whose model says `a` where it does not know."""
    rng, rows = np.random.default_rng(seed), []
    for label in rng.choice(CODES.names, size, p=shares).tolist():
        said = label if rng.random() < right else "a"
        rows.append(Row([label], [said], {said: rng.uniform(0.5, 1)}))
    return rows


def stratum(rows, sample=(), name="", known=(), codes=CODES):
    found = Stratum(codes, name)
    found.add(rows)
    found.add_known(known)
    found.sample += sample
    return found


def by_label(part):
    return {count.label: count for count in part.counts}


def share_of(rows, label):
    return sum(row.weight for row in rows if label in row.labels) / sum(r.weight for r in rows)


def repeated(parts, times=150):
    """The counts of all rows for many samples; `parts` has each stratum's rows and sample size."""
    rng = np.random.default_rng(0)
    strata = [stratum(rows, name=str(at)) for at, (rows, _) in enumerate(parts)]
    for _ in range(times):
        for own, (rows, size) in zip(strata, parts, strict=True):
            own.sample = [rows[at] for at in rng.choice(len(rows), size, replace=False)]
        yield by_label(estimate(strata).overall)


def coverage(runs, rows, label):
    return np.mean([run[label].low <= share_of(rows, label) <= run[label].high for run in runs])


def test_the_mean_of_all_possible_samples_is_the_truth():
    """Exactly, which it is not if a row has a part in the weight of its own score."""
    said = [0.9, 0.8, 0.3, 0.7, 0.2, 0.6, 0.1, 0.4, 0.5, 0.35]
    rows = [Row(["a"] * (at < 5), (), {"a": score}) for at, score in enumerate(said)]
    shares = [
        by_label(estimate([stratum(rows, sample)]).overall)["a"].share
        for sample in itertools.combinations(rows, 8)
    ]
    assert np.std(shares) > 0.02
    assert np.mean(shares) == pytest.approx(0.5, abs=1e-9)


def test_intervals_hold_for_common_and_rare_codes_and_a_good_model_narrows_them():
    rows = made(4000)
    runs = list(repeated([(rows, 150)]))
    assert min(coverage(runs, rows, label) for label in CODES.names) >= 0.92
    alone = proportion(0.3 * 150, 150)
    assert np.mean([run["a"].high - run["a"].low for run in runs]) < 0.65 * (alone.high - alone.low)


def test_with_a_silent_model_the_interval_is_nearly_wilsons():
    rows = [Row(["a"] * (at % 5 == 0)) for at in range(20_000)]
    count = by_label(estimate([stratum(rows, rows[:100])]).overall)["a"]
    assert (count.share, count.low, count.high) == pytest.approx(proportion(20, 100), abs=0.002)


def test_weights_move_the_share_and_widen_the_interval():
    plain, rng = made(3000, right=0.6), np.random.default_rng(1)
    rows = [r._replace(weight=rng.lognormal() * (3 if r.labels == ["b"] else 1)) for r in plain]
    runs = list(repeated([(rows, 150)]))
    assert share_of(rows, "b") > share_of(plain, "b") + 0.1
    assert coverage(runs, rows, "b") >= 0.92
    uneven = [row._replace(weight=1 + 9 * (at % 10 == 0)) for at, row in enumerate(plain)]
    a, b = (by_label(estimate([stratum(r, r[:200])]).overall)["a"] for r in (plain, uneven))
    assert b.high - b.low > 1.3 * (a.high - a.low)


def test_strata_of_unequal_chances_count_by_their_sizes():
    small, large = made(300, 0.5, 1, (0.05, 0.95, 0)), made(3000, 0.9, 2, (0.6, 0.4, 0))
    runs = list(repeated([(small, 100), (large, 60)]))
    assert np.mean([r["a"].share for r in runs]) == pytest.approx(
        share_of(small + large, "a"), abs=0.008
    )
    assert coverage(runs, small + large, "a") >= 0.92


def test_known_rows_add_to_the_count_and_not_to_its_interval():
    rows, chosen = made(1000), [Row(["rare"], ["a"], {"a": 0.9})] * 500
    without, both = (
        by_label(estimate([stratum(rows, rows[:100], known=known)]).overall)["rare"]
        for known in ((), chosen)
    )
    assert both.count == pytest.approx(without.count + 500)
    assert (both.high - both.low) * 1500 == pytest.approx((without.high - without.low) * 1000)
    assert estimate([stratum(rows, known=chosen)]).counts[0].low is None


@pytest.mark.parametrize("sampled", [0, 30, 100])
def test_a_fully_coded_batch_has_no_width_unless_it_stands_for_a_population(sampled):
    rows = made(100)
    batch = stratum(rows[:sampled], rows[:sampled], known=rows[sampled:])
    count = by_label(estimate([batch]).overall)["a"]
    assert count.low == count.high == count.share == pytest.approx(share_of(rows, "a"))
    wider = by_label(estimate([batch], population=True).overall)["a"]
    assert (wider.share, wider.low, wider.high) == pytest.approx(proportion(count.count, 100))


def test_a_batch_with_no_sample_is_uncorrected_and_so_is_the_total():
    old, new = ([r._replace(group=name) for r in made(300, 0.5)] for name in ("9", "10"))
    counts = estimate([stratum(old, old[:50], "old"), stratum(new, (), "new")])
    assert [(p.group, p.unchecked) for p in counts.groups] == [("9", 0), ("10", 300)]
    bare = by_label(counts.part("10"))["a"]
    assert (bare.low, bare.count) == (None, sum(row.predicted == ["a"] for row in new))
    assert counts.overall.counts[0].low is None
    assert counts.with_change("9", "10").changes[0].low is None
    assert more_checks(counts, 0.2).keys() == {"old", "new"}
    assert more_checks(counts, 0.2)["old"] == 0 < more_checks(counts, 0.2)["new"]


def test_a_row_counts_once_for_a_parent_which_comes_before_its_children():
    codes = Codes(LabelTable({"x": "", "y": "", "z": ""}, {"x": "P", "y": "P"}))
    rows = [Row(["x", "y"]), Row(["y"]), Row(["P"]), Row(["z"]), Row([])]
    counts = estimate([stratum((), known=rows, codes=codes)]).counts
    assert [(c.label, c.count) for c in counts] == [("P", 3), ("y", 2), ("x", 1), ("z", 1)]


def test_the_forecast_of_more_checks_gives_about_that_margin():
    rows = made(6000, right=0.7)
    [more] = more_checks(estimate([stratum(rows, rows[:300])]), 0.02, label="a").values()
    count = by_label(estimate([stratum(rows, rows[: 300 + more])]).overall)["a"]
    assert (count.high - count.low) / 2 == pytest.approx(0.02, rel=0.12)
    assert more_checks(estimate([stratum(rows, rows[:300])]), 0.2) == {"": 0}
    assert more_checks(estimate([stratum(rows, rows[:300])]), 1e-6) == {"": 5700}


def test_the_change_since_saved_counts_holds_the_true_one():
    a, b = made(2000), made(2000, shares=(0.6, 0.4, 0))
    earlier, later = (estimate([stratum(rows, rows[:200])]) for rows in (a, b))
    changes = later.since(json.loads(json.dumps(earlier.to_json()))).changes
    change = next(each for each in changes if each.label == "a")
    assert 0 < change.low < share_of(b, "a") - share_of(a, "a") < change.high
    with pytest.raises(DataError, match="not the JSON of counts"):
        later.since({"counts": [1]})


def test_intervals_equal_published_ones():
    expected = stats.binomtest(3, 40).proportion_ci(method="wilson")
    assert proportion(3, 40)[1:] == pytest.approx(expected)
    assert proportion(0, 0) is None
    # Newcombe (1998), example (a): 56/70 less 48/80.
    found = difference(proportion(48, 80), proportion(56, 70))
    assert found == pytest.approx(Interval(0.2, 0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(
    ("strata", "message"),
    [
        (lambda: [stratum([])], "no rows"),
        (lambda: [stratum([Row(weight=math.nan)])], "A weight is nan"),
        (lambda: [stratum([Row(predicted=["other"])])], "'other' is not among"),
        (lambda: [stratum([Row()], [Row(group="g")])], "were not added"),
        (lambda: [stratum([Row()]), stratum([Row()])], "distinct names"),
        (lambda: [stratum(Row(group=str(at)) for at in range(1001))], "over 1,000 groups"),
    ],
)
def test_strata_that_cannot_be_counted(strata, message):
    with pytest.raises(DataError, match=message):
        estimate(strata())


def test_alpha_equals_krippendorffs_worked_example():
    coders = "123321412...", "1233224125.3", ".3332342251.", "12332441251."
    units = [[None if v == "." else [v] for v in unit] for unit in zip(*coders, strict=True)]
    for distance in "nominal", "masi", "jaccard":
        assert alpha(units, distance).alpha == pytest.approx(0.743, abs=5e-4)
    found = alpha(units)
    assert found.low < found.alpha < found.high
    assert found.units == 11
    assert found == alpha(units) != alpha(units, seed=1)


@pytest.mark.parametrize(
    ("distance", "of_nltk"), [("masi", 0.3303085), ("jaccard", 0.3652038), ("nominal", 0.2847682)]
)
def test_alpha_for_sets_equals_nltks(distance, of_nltk):
    rows = ["a a ab", "ab ab", "bc b abc", "c c c", "a b", "ac bc c", "b", "abc abc a"]
    units = [list(map(set, row.split())) for row in rows]
    assert alpha(units, distance).alpha == pytest.approx(of_nltk)


def test_alpha_at_its_edges():
    assert alpha([[["a"], None], [["b"]]]) is None
    assert alpha([[["a"], ["a"]]] * 3) is None
    few, many = (alpha([[["a"], ["a"]], [[], []]] * times, resamples=50) for times in (5, 100))
    assert few.alpha == many.alpha == 1
    assert few.low < 0.6 < 0.95 < many.low < 1
    with pytest.raises(ConfigError, match="masi, jaccard or nominal"):
        alpha([[["a"], ["b"]]], "interval")
