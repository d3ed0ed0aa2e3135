"""The coverage and width of `count`'s intervals over many samples, beside ppi_py and QuaPy.

The useless model is `linear` with 19 answers in 20 given to other rows. The groups are the shortest
60%, the next 30% and the longest 10% of the texts, and the weights are lognormal and rise with the
length. Widths, changes and weighted shares are those of the common codes. ppi_py's width is
compared on the codes where its interval holds 93% of the time.
"""

import argparse
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from ppi_py import ppi_mean_ci
from quapy.functional import solve_adjustment_binary

from common import arguments, label_table, load, print_table
from textcat_core import Pipeline
from textcat_count.estimation import estimate
from textcat_count.intervals import proportion
from textcat_count.results import Part
from textcat_count.rows import TOP
from textcat_count.strata import Codes, Row, Stratum

CASES = {  # corpus, training rows, classifier, language
    "msha": ("msha", 3000, "auto", "en"),
    "msha, linear": ("msha", 3000, "linear", "en"),
    "msha, useless": ("msha", 3000, "linear", "en"),
    "banking77": ("banking77", 2000, "auto", "en"),
    "cs-restaurants": ("cs-restaurants", 300, "auto", "cs"),
    "anes2008": ("anes2008/person-likes", 1000, "auto", "en"),
}
ROWS = 20_000
"""A smaller test part is repeated up to this, so that its size does not narrow the intervals."""
GROUPS = "short", "middle", "long"
COMMON = 0.02
COMPARED = 15
"""Where no code is common, the peers are run on this many of the commonest."""


class Population(NamedTuple):
    rows: list[Row]
    codes: Codes
    truth: np.ndarray
    scores: np.ndarray
    given: np.ndarray


def population(given: argparse.Namespace, case: str) -> Population:
    name, size, clf, lang = CASES[case]
    rng, train, test = (
        np.random.default_rng(0),
        *(load(given.data, name, p) for p in ("train", "test")),
    )
    model = Pipeline(clf, lang=lang, labels=label_table(given.data, name), jobs=given.jobs)
    prediction = model.fit(train.take(rng.permutation(len(train))[:size])).prediction(test)
    codes = Codes(None, [*model.label_names, *test.label_names()])
    unseen = (0, 0), (0, len(codes) - len(model.label_names))
    scores, sets = (np.pad(m, unseen) for m in (prediction.scores, prediction.sets.toarray()))
    if "useless" in case:  # 19 rows in 20 get another row's answers
        moved = np.flatnonzero(rng.random(len(test)) < 0.95)
        others = rng.permutation(moved)
        scores[moved], sets[moved] = scores[others], sets[others]
    ranks = np.argsort(np.argsort([len(text) for text in test.texts])) / len(test)
    # Longer texts weigh more, so that the weights bear on the codes.
    weights = np.exp(0.7 * rng.normal(size=len(test)) + 1.5 * ranks)
    rows = [
        Row(
            labels=test.labels[at],
            predicted=[codes.names[column] for column in np.flatnonzero(sets[at])],
            scores={codes.names[c]: float(scores[at, c]) for c in np.argsort(-scores[at])[:TOP]},
            group=GROUPS[np.searchsorted([0.6, 0.9], ranks[at])],
            weight=float(weights[at]),
        )
        for at in range(len(test))
    ]
    truth = np.array([[name in own for name in codes.names] for own in test.labels], float)
    times = -(-ROWS // len(test))
    return Population(rows * times, codes, *(np.tile(m, (times, 1)) for m in (truth, scores, sets)))


def figures(part: Part, codes: Codes) -> np.ndarray:
    """Share, low and high × codes."""
    by_label = {count.label: (count.share, count.low, count.high) for count in part.counts}
    return np.array([by_label[name] for name in codes.names], float).T


def simulate(whole: Population, size: int, samples: int, compared: np.ndarray) -> dict:
    """For each kind of figure: samples × (share, low, high) × codes."""
    plain = [row._replace(weight=1.0) for row in whole.rows]
    weighted = [row._replace(group=None) for row in whole.rows]
    strata = Stratum(whole.codes), Stratum(whole.codes)
    for stratum, rows in zip(strata, (plain, weighted), strict=True):
        stratum.add(rows)
    rng, found = np.random.default_rng(size), []
    for _ in range(samples):
        drawn = rng.choice(len(plain), size, replace=False)
        strata[0].sample, strata[1].sample = (
            [rows[at] for at in drawn] for rows in (plain, weighted)
        )
        counts = estimate(strata[:1]).with_change("short", "middle")
        changes = {c.label: (c.change, c.low, c.high) for c in counts.changes}
        own = {
            part.group or "all": figures(part, whole.codes)
            for part in (counts.overall, *counts.groups)
        }
        own["change"] = np.array([changes[name] for name in whole.codes.names], float).T
        own["weighted"] = figures(estimate(strata[1:]).overall, whole.codes)
        own["alone"] = np.array([proportion(hits, size) for hits in whole.truth[drawn].sum(0)]).T
        own["ppi"], own["acc"] = peers(whole, drawn, compared)
        found.append(own)
    return {key: np.array([own[key] for own in found]) for key in found[0]}


def peers(
    whole: Population, drawn: np.ndarray, compared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """ppi_py's tuned interval from the scores, and QuaPy's adjusted count from the decisions."""
    intervals, adjusted = [], []
    for column in compared:
        truth, scores, given = (
            whole.truth[drawn, column],
            whole.scores[:, column],
            whole.given[:, column],
        )
        bounds = ppi_mean_ci(truth, scores[drawn], np.delete(scores, drawn), alpha=0.05)
        intervals.append([np.mean(bounds), *np.clip(np.ravel(bounds), 0, 1)])
        # A class that the sample lacks is taken to be classified rightly.
        hit, false = (given[drawn][truth == k].mean() if k in truth else k for k in (1, 0))
        adjusted.append(solve_adjustment_binary(given.mean(), hit, false))
    return np.array(intervals).T, np.array(adjusted)


def held(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each code, the share of the intervals that hold the truth, where there is one."""
    holds = (found[:, 1] <= truth + 1e-9) & (truth - 1e-9 <= found[:, 2])
    return holds.sum(0) / np.isfinite(found[:, 1]).sum(0)


def widths(found: np.ndarray) -> np.ndarray:
    return (found[:, 2] - found[:, 1]).mean(0)


def percent(values: np.ndarray) -> str:
    return f"{100 * values.mean():.1f}" if len(values) else "–"


def measured(given: argparse.Namespace) -> Iterator[tuple[list, list]]:
    for case in given.cases:
        whole = population(given, case)
        groups, weights = (
            np.array([getattr(r, k) for r in whole.rows]) for k in ("group", "weight")
        )
        truths = {group: whole.truth[groups == group].mean(0) for group in GROUPS}
        shares = whole.truth.mean(0)
        common, rare = shares >= COMMON, (shares > 0) & (shares < COMMON)
        compared = np.flatnonzero(common) if common.any() else np.argsort(-shares)[:COMPARED]
        for size in 200, 500:
            found = simulate(whole, size, given.samples, compared)
            overall = held(found["all"], shares)
            within = np.concatenate([held(found[group], truths[group]) for group in GROUPS])
            in_groups = np.concatenate(list(truths.values()))
            coverage = [
                overall[common],
                overall[rare],
                within[in_groups >= COMMON],
                within[(in_groups > 0) & (in_groups < COMMON)],
                held(found["change"], truths["middle"] - truths["short"])[compared],
                held(found["weighted"], weights @ whole.truth / weights.sum())[compared],
                overall[shares > 0].min(keepdims=True),
            ]
            ours, of_ppi = widths(found["all"])[compared], held(found["ppi"], shares[compared])
            against = (ours / widths(found["ppi"]))[of_ppi >= 0.93]
            errors = found["all"][:, 0, compared] - shares[compared]
            yield (
                [case, size, *map(percent, coverage)],
                [
                    case,
                    size,
                    f"{ours.sum() / widths(found['alone'])[compared].sum():.2f}",
                    percent(of_ppi),
                    f"{len(against)} of {len(compared)}",
                    f"{against.mean():.2f} ({against.max():.2f})" if len(against) else "–",
                    f"{100 * np.abs(errors).mean():.2f}",
                    f"{100 * np.abs(found['acc'] - shares[compared]).mean():.2f}",
                    f"{100 * np.abs(whole.given.mean(0) - shares)[compared].mean():.2f}",
                    f"{100 * np.abs(errors.mean(0)).mean():.2f}",
                ],
            )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--jobs", type=int)
    first, second = itertools.tee(measured(parser.parse_args()))
    header = [
        "common",
        "rare",
        "groups: common",
        "groups: rare",
        "change",
        "weighted",
        "worst code",
    ]
    print_table(["data", "sample", *header], (row for row, _ in first))
    header = ["width / sample alone", "ppi_py: coverage", "codes that it covers"]
    header += ["width / ppi_py's there (most)", "error", "QuaPy's", "uncorrected", "bias"]
    print_table(["data", "sample", *header], (row for _, row in second))


if __name__ == "__main__":
    main()
