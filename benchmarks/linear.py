"""Training time and micro-F1 of `linear` beside LIBLINEAR: same features, C and tolerance.

`--settings` compares features and values of `c` on a random quarter of each training part, at the
threshold best for that quarter, without lemmas or label titles.
"""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

from common import THREADS, arguments, enlarge, load, median_seconds, print_table
from peers import choose_rule, decide, liblinear, split_tenth
from textcat_core import Context, Corpus, registry

CORPORA = ("reuters21578", "cnae-ibge")
C, TOLERANCE = 1.0, 0.1
QUICK_DOCUMENTS = 300
ALL_CORPORA = ("cs-restaurants", "cnae-companies", "cnae-ibge", "cooking", "reuters21578")
SETTINGS = {
    "tfidf": ({}, (0.5, 1, 2)),
    "tfidf:first-line=0.5": ({"first_line": 0.5}, (1,)),
    "tfidf:analyzer=char": ({"analyzer": "char"}, (1,)),
}


def linear(X: Any, Y: Any, c: float = C, **options: Any) -> Callable[[Any], Any]:
    model = registry.get("classifier", "linear")(c=c, tolerance=TOLERANCE, **options)
    return model.fit(X, Y, Context(threads=THREADS)).scores


SOLVERS = {
    "LIBLINEAR": functools.partial(liblinear, C=C, tol=TOLERANCE),
    "`linear:penalize-bias=true`": functools.partial(linear, penalize_bias=True),
    "`linear`": linear,
}


def matrices(train: Corpus, test: Corpus, **options: Any) -> tuple[Any, Any, Any, Any]:
    """TF-IDF and label indicators, of the training part and then of the test part."""
    labels = MultiLabelBinarizer(sparse_output=True).fit_transform([*train.labels, *test.labels])
    Y, truth = labels[: len(train)], labels[len(train) :]
    tfidf = registry.get("representation", "tfidf")(**options).fit(train.texts, Y)
    return tfidf.transform(train.texts), Y, tfidf.transform(test.texts), truth


def micro_f1(truth: Any, predicted: np.ndarray) -> float:
    return 2 * predicted[truth.nonzero()].sum() / (truth.nnz + predicted.sum())


def parts(data: Path, name: str, quick: bool) -> list[Corpus]:
    corpora = [load(data, name, part) for part in ("train", "test")]
    return [corpus.take(range(QUICK_DOCUMENTS)) for corpus in corpora] if quick else corpora


def compare(data: Path, quick: bool) -> Iterator[list[str]]:
    for name in CORPORA:
        train, test = parts(data, name, quick)
        X, Y, X_test, truth = matrices(train, test)
        # With a vocabulary of its own, so that the held tenth has unknown words as the test does.
        X_rest, Y_rest, X_held, Y_held = matrices(*map(train.take, split_tenth(len(train))))
        seconds = {}
        for solver, fit in SOLVERS.items():
            _, *rule = choose_rule(fit(X_rest, Y_rest)(X_held), Y_held)  # also the warm-up
            predicted = decide(fit(X, Y)(X_test), *rule)
            f1 = micro_f1(truth, predicted)
            seconds[solver] = median_seconds(functools.partial(fit, X, Y))
            speed = seconds["LIBLINEAR"] / seconds[solver]
            yield [name, solver, f"{seconds[solver]:.2f}", f"{speed:.1f}×", f"{100 * f1:.2f}"]


def scale(data: Path, quick: bool) -> Iterator[list[str]]:
    train, test = parts(data, CORPORA[0], quick)
    times = []
    for corpus in train, enlarge(train):
        X, Y, _, _ = matrices(corpus, test)
        times.append(median_seconds(functools.partial(linear, X, Y)))
        yield [f"{len(corpus):,}", f"{times[-1]:.2f}", f"{times[-1] / times[0]:.1f}×"]


def validate(corpus: Corpus, options: dict[str, Any], c: float) -> str:
    """The best micro-F1 that a threshold gives on a random quarter of the corpus."""
    held, rest = np.split(np.random.default_rng(0).permutation(len(corpus)), [len(corpus) // 4])
    X, Y, X_held, truth = matrices(corpus.take(np.sort(rest)), corpus.take(held), **options)
    scores = linear(X, Y, c)(X_held)
    predicted = decide(scores, *choose_rule(scores, truth)[1:])
    return f"{100 * micro_f1(truth, predicted):.1f}"


def settings(data: Path, quick: bool) -> Iterator[list[Any]]:
    corpora = [parts(data, name, quick)[0] for name in ALL_CORPORA]
    for spec, (options, costs) in SETTINGS.items():
        for c in costs:
            yield [f"`{spec}`", c, *(validate(corpus, options, c) for corpus in corpora)]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--quick", action="store_true", help="a few documents, to try the script")
    parser.add_argument("--settings", action="store_true", help="compare features and c instead")
    given = parser.parse_args()
    if given.settings:
        print_table(["`--rep`", "`c`", *ALL_CORPORA], settings(given.data, given.quick))
    else:
        header = ["corpus", "solver", "seconds", "speed", "micro-F1"]
        print_table(header, compare(given.data, given.quick))
        print_table(["Reuters documents", "seconds", "growth"], scale(given.data, given.quick))
