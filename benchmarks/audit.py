"""How many planted wrong labels the audit lists first, beside cleanlab.

One label of 5% of the training documents is swapped for another, drawn uniformly. cleanlab gets
five-fold probabilities from scikit-learn, and is credited with the best of its settings.

The figure is the share of swapped labels among as many first rows as were swapped. The draws played
no part in choosing the method.
"""

import dataclasses
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from common import THREADS, arguments, load, print_table
from textcat_audit import audit
from textcat_core import Corpus

SHARE = 0.05
FOLDS = 5
COSTS = 1, 10, 100
RANKINGS = "self_confidence", "normalized_margin", "confidence_weighted_entropy"


def with_swaps(corpus: Corpus, seed: int) -> tuple[Corpus, np.ndarray]:
    """The corpus with its slips planted, and which documents have one."""
    rng, names = np.random.default_rng(seed), corpus.label_names()
    labels = [list(each) for each in corpus.labels]
    rows = rng.choice(np.flatnonzero([*map(len, labels)]), round(SHARE * len(corpus)), False)
    for row in rows:
        others = [name for name in names if name not in labels[row]]
        labels[row][rng.integers(len(labels[row]))] = others[rng.integers(len(others))]
    return dataclasses.replace(corpus, labels=labels), np.isin(np.arange(len(corpus)), rows)


def probabilities(corpus: Corpus, y: np.ndarray, cost: float) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline, make_union

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32)
    characters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2, dtype=np.float32
    )
    model = make_pipeline(make_union(words, characters), LogisticRegression(C=cost, max_iter=300))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    return cross_val_predict(model, corpus.texts, y, cv=folds, method="predict_proba")


def cleanlab_orders(corpus: Corpus, costs: list[float]) -> Iterator[tuple[str, np.ndarray, float]]:
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    y = np.unique([labels[0] for labels in corpus.labels], return_inverse=True)[1]
    for cost in costs:
        start = time.process_time()
        chances = probabilities(corpus, y, cost)
        seconds = time.process_time() - start
        issues = find_label_issues(y, chances, n_jobs=1)
        for ranking in RANKINGS:
            quality = get_label_quality_scores(y, chances, method=ranking)
            yield f"C={cost:g}, {ranking}", np.argsort(quality, kind="stable"), seconds
            yield f"C={cost:g}, {ranking}, issues first", np.lexsort((quality, ~issues)), seconds


def rows(
    data: Path, names: list[str], seeds: list[int], costs: list[float], jobs: int
) -> Iterator[list[object]]:
    for name in names:
        clean = load(data, name, "train")
        audit(clean.take(range(400)), jobs=jobs)  # compiles the kernels
        for seed in seeds:
            corpus, swapped = with_swaps(clean, seed)
            n, start = int(swapped.sum()), time.process_time()
            order = audit(corpus, jobs=jobs).positions
            results = [("textcat audit", swapped[order[:n]].mean(), time.process_time() - start)]
            if costs and all(len(labels) == 1 for labels in corpus.labels):
                peers = [
                    (f"cleanlab: {settings}", swapped[order[:n]].mean(), seconds)
                    for settings, order, seconds in cleanlab_orders(corpus, costs)
                ]
                results.append(max(peers, key=lambda result: result[1]))
            for method, share, seconds in results:
                yield [name, seed, method, n, f"{share:.1%}", f"{seconds:.0f}"]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--corpora", nargs="+", default=["banking77"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[10, 11, 12])
    parser.add_argument("--costs", nargs="*", type=float, default=COSTS, help="none skips the peer")
    parser.add_argument("--jobs", type=int, default=THREADS)
    args = parser.parse_args()
    print_table(
        ["corpus", "seed", "method", "swapped", "of as many first rows", "CPU s"],
        rows(args.data, args.corpora, args.seeds, args.costs, args.jobs),
    )


if __name__ == "__main__":
    main()
