"""What uncoded texts add to a model from titles and a few random examples.

The rest of the training part, without its labels, is the pool. Each cell is test micro-F1 in
percent, without → with the pool, or one figure where the model did without it.

The method's settings were chosen on training parts. The manual's figures for clinc150, msha and
cs-restaurants are with `--pool 3000 --test 2000`.
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np

from common import LANGUAGES, arguments, label_table, load, print_table
from textcat_core import Corpus, Pipeline, evaluate

CORPORA = ["banking77", "banking77-skewed", "clinc150", "msha", "cs-restaurants"]


def skewed(corpus: Corpus) -> Corpus:
    """The k-th label, in a random order, keeps a share 5 / k of its documents."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(sorted(corpus.label_names())).tolist()
    shares = {label: 5 / k for k, label in enumerate(labels, 1)}
    return corpus.take(
        row for row, own in enumerate(corpus.labels) if rng.random() < shares[own[0]]
    )


def cells(name: str, clf: str, given: argparse.Namespace) -> Iterator[str]:
    is_skewed, name = name.endswith("-skewed"), name.removesuffix("-skewed")
    train, test = (load(given.data, name, part) for part in ("train", "test"))
    if is_skewed:
        train, test = skewed(train), skewed(test)
    rng, table = np.random.default_rng(given.seed), label_table(given.data, name)
    order, test = rng.permutation(len(train)), test.take(rng.permutation(len(test))[: given.test])
    single = sum(len(own) == 1 for own in train.labels) > 0.97 * len(train) or None
    options = {"lang": LANGUAGES.get(name, "en"), "labels": table, "single": single}
    for size in given.sizes:
        if not (size or table):
            yield ""
            continue
        examples, pool = train.take(order[:size]), train.take(order[size:][: given.pool]).texts
        models = [
            Pipeline(clf, uncoded=uncoded, jobs=given.jobs, **options).fit(examples or None)
            for uncoded in (None, pool)
        ]
        models = models if models[1].config.uncoded_texts else models[:1]
        figures = (evaluate(model, test, metrics="micro-f1").mean("micro-f1") for model in models)
        yield " → ".join(f"{100 * figure:.1f}" for figure in figures)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--methods", nargs="+", default=["semantic", "auto"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, 100, 300])
    parser.add_argument("--pool", type=int, help="the most uncoded texts")
    parser.add_argument("--test", type=int, help="the most test documents")
    parser.add_argument("--seed", type=int, default=0, help="draws the examples")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = (
        [name, f"`{clf}`", *cells(name, clf, given)]
        for name in given.corpora
        for clf in given.methods
    )
    print_table(["corpus", "method", *(f"{size} examples" for size in given.sizes)], rows)


if __name__ == "__main__":
    main()
