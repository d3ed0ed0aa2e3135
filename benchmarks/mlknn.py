"""ML-kNN beside scikit-multilearn-ng and scikit-learn's neighbour search; growth and latency.

The peers get the same TF-IDF matrices, as float64. scikit-learn does only the two searches that
ML-kNN needs. scikit-multilearn-ng counts a training document as its own neighbour, so its scores
differ from ours. Each size is fitted once in a fresh process, whose peak memory includes the texts.
Reuters grows by nine varied copies. tib-sid is sampled at the same sizes, with its 90 commonest
subjects, as many as Reuters has labels.
"""

import functools
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MultiLabelBinarizer
from skmultilearn.adapt import MLkNN
from threadpoolctl import threadpool_limits

import common
from textcat_core import Context, Corpus, registry

CONTEXT = Context(threads=common.THREADS)
QUICK_DOCUMENTS = 300
REUTERS_TRAIN, REUTERS_TEST, REUTERS_LABELS = 7769, 3019, 90


def features(data: Path, name: str, limit: int | None, times: int = 1) -> tuple[Any, Any, Any]:
    """Training features, training labels and test features."""
    train, test = (common.load(data, name, part) for part in ("train", "test"))
    if name == "reuters21578":
        train = common.enlarge(
            Corpus(texts=train.texts[:limit], labels=train.labels[:limit]), times
        )
        texts, labels = train.texts, train.labels
    else:
        rows = random.Random(0).sample(range(len(train.texts)), (limit or REUTERS_TRAIN) * times)
        texts, labels = ([column[row] for row in rows] for column in (train.texts, train.labels))
    Y = MultiLabelBinarizer(sparse_output=True).fit_transform(labels)
    Y = Y[:, np.argsort(Y.getnnz(axis=0))[-REUTERS_LABELS:]]
    tfidf = registry.get("representation", "tfidf")()
    return tfidf.fit_transform(texts, Y), Y, tfidf.transform(test.texts[: limit or REUTERS_TEST])


def ours(X: Any, Y: Any, queries: Any, k: int) -> None:
    registry.get("classifier", "mlknn")(k=k).fit(X, Y, CONTEXT).scores(queries, CONTEXT)


def two_searches(X: Any, queries: Any, k: int) -> None:
    """On unit rows the cosine finds the Euclidean neighbours, and takes no longer."""
    index = NearestNeighbors(n_neighbors=k, metric="cosine", n_jobs=common.THREADS).fit(X)
    index.kneighbors(return_distance=False)
    index.kneighbors(queries, return_distance=False)


def multilearn(X: Any, Y: Any, queries: Any, k: int) -> None:
    MLkNN(k=k, n_jobs=common.THREADS).fit(X, Y).predict_proba(queries)


def races(X: Any, Y: Any, queries: Any) -> Iterator[list[Any]]:
    ours(X, Y, queries, 1)
    wide, wide_queries = X.astype(np.float64), queries.astype(np.float64)  # spares the peers a cast
    for k in (10, 100):
        base = common.median_seconds(functools.partial(ours, X, Y, queries, k))
        yield [k, "`mlknn`, fit and scores", f"{base:.2f} s", ""]
        searches = functools.partial(two_searches, wide, wide_queries, k)
        peers = {"scikit-learn `NearestNeighbors`, two cosine searches": searches}
        if k == 10:
            whole = functools.partial(multilearn, wide, Y, wide_queries, k)
            peers["scikit-multilearn-ng `MLkNN`, fit and scores"] = whole
        for name, work in peers.items():
            seconds = common.median_seconds(work)
            yield [k, name, f"{seconds:.2f} s", f"{seconds / base:.1f}×"]


def at_size(data: Path, name: str, limit: int | None, times: int) -> tuple[int, float, float]:
    """Training documents, seconds to fit and score at k = 100, and seconds for one document."""
    X, Y, queries = features(data, name, limit, times)
    for rows in (200, 2000):  # each size loads kernels of its own
        ours(X[:rows], Y[:rows], queries[:1], 1)
    start = time.perf_counter()
    model = registry.get("classifier", "mlknn")(k=100).fit(X, Y, CONTEXT)
    model.scores(queries, CONTEXT)
    seconds = time.perf_counter() - start
    singles = iter(list(queries[:200]))
    latency = common.median_seconds(lambda: model.scores(next(singles), CONTEXT), 200)
    return X.shape[0], seconds, latency


def sizes(data: Path, name: str, limit: int | None) -> Iterator[list[str]]:
    base = None
    for times in (1, 10):
        (n, seconds, latency), peak = common.in_fresh_process(at_size, data, name, limit, times)
        growth, base = f"{seconds / base:.0f}×" if base else "", seconds
        yield [
            name,
            f"{n:,}",
            f"{seconds:.2f} s",
            growth,
            f"{latency * 1e3:.2f} ms",
            f"{peak:.2f} GB",
        ]


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--quick", action="store_true", help=f"{QUICK_DOCUMENTS} documents only")
    options = parser.parse_args()
    limit = QUICK_DOCUMENTS if options.quick else None
    with threadpool_limits(common.THREADS):
        header = ["k", "method", "time", "against `mlknn`"]
        common.print_table(header, races(*features(options.data, "reuters21578", limit)))
    header = ["corpus", "documents", "fit and scores", "growth", "one document", "peak memory"]
    names = "reuters21578", "tib-sid"
    common.print_table(header, (row for name in names for row in sizes(options.data, name, limit)))


if __name__ == "__main__":
    main()
