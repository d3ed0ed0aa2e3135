"""Tens of thousands of labels: beside label trees, as the data grows, and as a saved model."""

import argparse
import itertools
import random
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from common import THREADS, arguments, in_fresh_process, load, median_seconds, print_table
from label_trees import FEATURES, TOP, TREES
from textcat_core import Corpus, LabelTable, Pipeline, read_label_table

CORPUS = "tib-sid"
VALIDATION = 10_000
WARM_UP = 3000
OURS = {
    "auto": {},
    "linear": {
        "clf": "linear:examples=false",
        "rep": FEATURES["words"],
        "decision": f"top:k={TOP}",
    },
}


def parts(given: argparse.Namespace, share: float = 1) -> tuple[Corpus, Corpus, LabelTable]:
    train = load(given.data, CORPUS, "train")
    rows = random.Random(0).sample(range(len(train)), len(train))
    if given.validate:
        test, rows = train.take(rows[:VALIDATION]), rows[VALIDATION:]
    else:
        test = load(given.data, CORPUS, "test")
    rows = sorted(rows[: round(share * given.share * len(rows))])
    return train.take(rows), test, read_label_table(given.data / CORPUS / "labels.csv")


def accuracy(rankings: list[list[str]], test: Corpus) -> list[str]:
    """nDCG and precision, worked out here so that every method has the same judge."""
    gains, ndcg, precision = 1 / np.log2(np.arange(2, TOP + 2)), [], []
    for ranking, true in zip(rankings, test.labels, strict=True):
        hits = [place for place, label in enumerate(ranking[:TOP]) if label in true]
        ndcg.append(gains[hits].sum() / gains[: len(true)].sum())
        precision.append(len(hits) / TOP)
    return [f"{np.mean(values):.4f}" for values in (ndcg, precision)]


def with_more_titles(table: LabelTable, times: int) -> LabelTable:
    """Further labels, each with a title made of two others'."""
    rng, titles = random.Random(0), list(table.titles.values())
    more = {f"x{n}": " ".join(rng.sample(titles, 2)) for n in range((times - 1) * len(titles))}
    return LabelTable({**table.titles, **more})


def ours(given: argparse.Namespace, name: str, share: float = 1, times: int = 1) -> list[Any]:
    """Seconds to train and to predict, once the kernels are loaded, and the accuracy."""
    warnings.simplefilter("ignore")
    train, test, table = parts(given, share)
    few = train.take(range(WARM_UP))
    Pipeline(**OURS[name], labels=table, jobs=THREADS).fit(few).predict(few.texts[:9])
    model = Pipeline(**OURS[name], labels=with_more_titles(table, times), jobs=THREADS)
    start = time.perf_counter()
    model.fit(train)
    trained, records = time.perf_counter(), model.predict(test.texts, top=TOP)
    seconds = trained - start, time.perf_counter() - trained
    if name == "auto" and (share, times) == (1, 1):
        model.save(given.folder / "auto.textcat")
    return [*seconds, *accuracy([[s["label"] for s in r["suggestions"]] for r in records], test)]


def theirs(given: argparse.Namespace, name: str) -> list[Any]:
    train, test, table = parts(given)
    *seconds, rankings = TREES[name](train, test, table, given.features)
    return [*seconds, *accuracy(rankings, test)]


def peers(given: argparse.Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for name in given.methods:
            work = ours if name in OURS else theirs
            (fit, predict, *figures), peak = in_fresh_process(work, given, name)
            first.append(fit + predict)
            ratio = f"{(fit + predict) / first[0]:.2f}"
            yield [name, f"{fit:.0f}", f"{predict:.0f}", ratio, f"{peak:.1f}", *figures]

    first: list[float] = []
    print_table(["method", "train, s", "predict, s", "ratio", "GB", "nDCG@5", "P@5"], rows())


def growth(given: argparse.Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for share, times in (0.1, 1), (1, 1), (1, 10):
            (fit, predict, ndcg, _), peak = in_fresh_process(ours, given, "auto", share, times)
            yield [
                f"{share:.0%}",
                f"× {times}",
                f"{fit:.0f}",
                f"{predict:.0f}",
                f"{peak:.1f}",
                ndcg,
            ]

    print_table(["records", "labels", "train, s", "predict, s", "GB", "nDCG@5"], rows())


def saved(given: argparse.Namespace) -> None:
    """The file's size, and one warm prediction beside one of a model of cnae-companies."""
    path, small = given.folder / "auto.textcat", "cnae-companies"
    if not path.exists():
        in_fresh_process(ours, given, "auto")
    table = read_label_table(given.data / small / "labels.csv")
    companies = Pipeline(lang="pt", labels=table, jobs=THREADS).fit(
        load(given.data, small, "train")
    )
    times = []
    for name, model in (CORPUS, Pipeline.load(path)), (small, companies):
        texts = itertools.cycle(load(given.data, name, "test").texts)
        model.predict([next(texts)])
        times.append(median_seconds(lambda m=model, t=texts: m.predict([next(t)]), 300))
    print(f"\nThe model has {path.stat().st_size / 1e6:.0f} MB.", end=" ")
    print(f"One text takes {1000 * times[0]:.1f} ms, {times[0] / times[1]:.1f} × that of {small}.")


def main() -> None:
    steps = {step.__name__: step for step in (peers, growth, saved)}
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=steps, default=list(steps))
    parser.add_argument("--methods", nargs="+", choices=OURS | TREES, default=[*OURS, *TREES])
    parser.add_argument("--features", choices=FEATURES, default="words", help="of the peers")
    parser.add_argument("--share", type=float, default=1.0, help="of the training records")
    parser.add_argument("--validate", action="store_true", help="test on other training records")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        given.folder = Path(folder)
        for name in given.parts:
            steps[name](given)


if __name__ == "__main__":
    main()
