"""Whether `--accept` sends a text to review when its topic is missing from the code list."""

import argparse
import random
import warnings
from collections.abc import Iterator

import numpy as np

from common import LANGUAGES, THREADS, arguments, label_table, load, print_table
from textcat_core import Corpus, Pipeline, evaluate

RUNS = [
    "clinc150:auto",
    "clinc150:semantic",
    "banking77:auto",
    "banking77:semantic",
    "reuters21578:auto",
    "cnae-ibge:auto",
]
OPTIONS = {
    "clinc150": {"accept": 0.95, "single": True},
    "banking77": {"accept": 0.9, "single": True},
    "reuters21578": {"accept": 0.95},
    "cnae-ibge": {"accept": 0.9, "single": True},
}
LEFT_OUT = 17 / 77


def without(corpus: Corpus, labels: set[str]) -> tuple[Corpus, list[str]]:
    """The corpus as if those labels did not exist, and the texts that had no other."""
    rows = [(t, set(own) - labels) for t, own in zip(corpus.texts, corpus.labels, strict=True)]
    texts, kept = zip(*((text, sorted(own)) for text, own in rows if own), strict=True)
    return Corpus(texts=list(texts), labels=list(kept)), [text for text, own in rows if not own]


def trained(given: argparse.Namespace, name: str, clf: str) -> tuple[Pipeline, Corpus, list[str]]:
    """A model, the test documents on its topics, and the test texts on others."""
    train, test = load(given.data, name, "train"), load(given.data, name, "test")
    table = label_table(given.data, name)
    if name == "clinc150":
        unknown = load(given.data, name, "oos-test").texts
    else:
        labels = sorted(train.label_names())
        left_out = set(random.Random(0).sample(labels, round(LEFT_OUT * len(labels))))
        (train, _), (test, unknown) = without(train, left_out), without(test, left_out)
        table = table and table.only(table.titles.keys() - left_out)
    how = {"lang": LANGUAGES.get(name, "en"), "labels": table, "jobs": given.jobs}
    return Pipeline(clf, **how, **OPTIONS[name]).fit(train), test, unknown


def rows(given: argparse.Namespace) -> Iterator[list[str]]:
    for name, clf in (run.split(":") for run in given.runs):
        model, test, unknown = trained(given, name, clf)
        result, others = evaluate(model, test, metrics="micro-f1"), model.prediction(unknown)
        both = result.outcome.prediction, others
        accepted = [each.accepted.sum() for each in both]
        shares = [
            len(unknown) / (len(test) + len(unknown)),
            *(each.accepted.mean() for each in both),
            (result.acceptance["accuracy"] or 0) * accepted[0] / max(1, sum(accepted)),
            *(np.mean(each.reasons == "unfamiliar") for each in both),
        ]
        yield [name, clf, OPTIONS[name]["accept"], *(f"{100 * share:.1f}" for share in shares)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--jobs", type=int, default=THREADS)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    header = ["corpus", "model", "target", "unknown texts", "known accepted", "unknown accepted"]
    header += ["right, of all accepted", "known unfamiliar", "unknown unfamiliar"]
    print_table(header, rows(given))


if __name__ == "__main__":
    main()
