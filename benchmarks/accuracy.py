"""Test accuracy of `auto`, `linear` and other libraries.

Our methods get the language and the label table, and no other option.
"""

import argparse
import statistics
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from common import LANGUAGES, THREADS, arguments, label_table, load, print_table
from peers import PEERS
from textcat_core import Corpus, Evaluation, LabelTable, Pipeline, cross_validate

OURS = ["auto", "linear"]
METRICS = ["micro-f1", "macro-f1"]


def run_ours(
    method: str, train: Corpus, test: Corpus, table: LabelTable | None, seed: int, jobs: int
) -> Evaluation:
    options = {"lang": LANGUAGES[train.name], "labels": table, "seed": seed, "jobs": jobs}
    pipeline = Pipeline(method, **options)
    return cross_validate(train, pipeline, test=test, metrics=METRICS)[0]


def run_peer(method: str, train: Corpus, test: Corpus, table: LabelTable | None) -> list[float]:
    """Micro- and macro-F1 over the same labels as ours: those of either part, or predicted."""
    predicted = PEERS[method](train, table, LANGUAGES[train.name])(test.texts)
    columns = MultiLabelBinarizer().fit([*train.labels, *test.labels, *predicted])
    pair = columns.transform(test.labels), columns.transform(predicted)
    return [f1_score(*pair, average=mean, zero_division=0) for mean in ("micro", "macro")]


def percent(values: Sequence[float]) -> str:
    """The mean, and each seed's figure."""
    each = f" ({', '.join(f'{100 * value:.2f}' for value in values)})" if len(values) > 1 else ""
    return f"{100 * statistics.fmean(values):.2f}{each}"


def accuracy_rows(given: argparse.Namespace) -> Iterator[list[str]]:
    for name in given.corpora:
        train, test = load(given.data, name, "train"), load(given.data, name, "test")
        table = label_table(given.data, name)
        for method in given.methods:
            if method in PEERS:
                yield [name, method, *(percent([f]) for f in run_peer(method, train, test, table))]
                continue
            seeds = range(given.seeds if method == "auto" else 1)
            runs = [run_ours(method, train, test, table, seed, given.jobs) for seed in seeds]
            yield [name, method, *(percent([run.mean(m) for run in runs]) for m in METRICS)]


def sample_rows(given: argparse.Namespace) -> Iterator[list[str]]:
    """`linear` → `auto` on random samples of the training part, tested on 500 others from it."""
    for name in given.corpora:
        corpus, table = load(given.data, name, "train"), label_table(given.data, name)
        methods = [
            Pipeline(method, lang=LANGUAGES[name], labels=table, jobs=given.jobs)
            for method in ("linear", "auto")
        ]
        cells = [name]
        for size in given.samples:
            draws = []
            for seed in range(3 if size <= 100 else 1):
                order = np.random.default_rng(seed).permutation(len(corpus))
                train, test = corpus.take(order[:size]), corpus.take(order[size : size + 500])
                draws.append(
                    [r.mean("micro-f1") for r in cross_validate(train, methods, test=test)]
                )
            cells.append(" → ".join(f"{100 * mean:.1f}" for mean in np.mean(draws, axis=0)))
        yield cells


def main() -> None:
    parser, methods = arguments(__doc__), [*OURS, *PEERS]
    parser.add_argument("--corpora", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    parser.add_argument("--seeds", type=int, default=3, help="for auto; the others run once")
    parser.add_argument("--jobs", type=int, default=THREADS, help="threads for auto and linear")
    parser.add_argument("--samples", nargs="+", type=int, help="train on this many documents")
    given = parser.parse_args()
    if given.samples:
        print_table(["corpus", *map(str, given.samples)], sample_rows(given))
        return
    print_table(["corpus", "method", "micro-F1", "macro-F1"], accuracy_rows(given))


if __name__ == "__main__":
    main()
