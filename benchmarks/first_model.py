"""A model from label titles alone, and what the first examples add by `learn` and by `train`.

Each cell is first label right / a right one among five / micro-F1, in percent.
"""

import argparse
from collections.abc import Iterator

import numpy as np

from common import LANGUAGES, arguments, label_table, load, print_table
from textcat_core import Corpus, Pipeline

CORPORA = ["cnae-ibge", "banking77", "cnae-companies"]


def figures(model: Pipeline, test: Corpus) -> str:
    first = five = right = total = 0
    for record, labels in zip(model.predict(test.texts, top=5), test.labels, strict=True):
        hits = [suggestion["label"] in labels for suggestion in record["suggestions"]]
        first += any(hits[:1])
        five += any(hits)
        right += len(set(record["labels"]).intersection(labels))
        total += len(record["labels"]) + len(labels)
    shares = first / len(test), five / len(test), 2 * right / total
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def rows(name: str, given: argparse.Namespace) -> Iterator[list[str]]:
    pool, table = load(given.data, name, "train"), label_table(given.data, name)
    shuffled = np.random.default_rng(given.seed).permutation(len(pool)).tolist()
    if given.validate:
        test, shuffled = pool.take(shuffled[: given.validate]), shuffled[given.validate :]
    else:
        test = load(given.data, name, "test")
    orders = {"random": shuffled, "sorted": sorted(shuffled, key=lambda row: pool.labels[row][:1])}

    def new(lang: str | None = LANGUAGES[name], single: bool | None = None) -> Pipeline:
        return Pipeline(lang=lang, labels=table, single=single, jobs=given.jobs)

    yield ["none, no `--lang`", "", figures(new(None).fit(), test), ""]
    yield ["none", "", *(figures(new(single=single).fit(), test) for single in (None, True))]
    for kind, order in orders.items():
        for size in given.sizes:
            examples = pool.take(order[:size])
            taught = new().fit().learn(examples)
            models = taught, new().fit(examples), new(single=True).fit(examples)
            yield [f"{size} {kind}", *(figures(model, test) for model in models)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--sizes", nargs="+", type=int, default=[20, 100, 500])
    parser.add_argument("--validate", type=int, help="test on this many training documents instead")
    parser.add_argument("--seed", type=int, default=0, help="draws the examples")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    for name in given.corpora:
        print_table(
            [f"{name}: examples", "`learn`", "`train`", "`train --single`"], rows(name, given)
        )


if __name__ == "__main__":
    main()
