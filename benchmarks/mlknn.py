"""ML-kNN beside scikit-multilearn-ng and scikit-learn's neighbour search; memory and latency."""

import functools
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


def features(data: Path, limit: int | None, times: int = 1) -> tuple[Any, Any, Any]:
    """Training features, training labels and test features of Reuters."""
    train, test = (common.load(data, "reuters21578", part) for part in ("train", "test"))
    train = common.enlarge(Corpus(texts=train.texts[:limit], labels=train.labels[:limit]), times)
    Y = MultiLabelBinarizer(sparse_output=True).fit_transform(train.labels)
    tfidf = registry.get("representation", "tfidf")()
    return tfidf.fit_transform(train.texts, Y), Y, tfidf.transform(test.texts[:limit])


def ours(X: Any, Y: Any, queries: Any, k: int) -> None:
    registry.get("classifier", "mlknn")(k=k).fit(X, Y, CONTEXT).scores(queries, CONTEXT)


def two_searches(X: Any, queries: Any, k: int, metric: str) -> None:
    index = NearestNeighbors(n_neighbors=k, metric=metric, n_jobs=common.THREADS).fit(X)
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
        peers = {
            f"scikit-learn `NearestNeighbors`, two {metric} searches": functools.partial(
                two_searches, wide, wide_queries, k, metric
            )
            for metric in ("euclidean", "cosine")  # on unit rows they find the same neighbours
        }
        if k == 10:
            whole = functools.partial(multilearn, wide, Y, wide_queries, k)
            peers["scikit-multilearn-ng `MLkNN`, fit and scores"] = whole
        for name, work in peers.items():
            seconds = common.median_seconds(work)
            yield [k, name, f"{seconds:.2f} s", f"{seconds / base:.1f}×"]


def at_size(data: Path, limit: int | None, times: int) -> tuple[int, float, float]:
    """Training documents, seconds to fit and score at k = 100, and seconds for one document."""
    X, Y, queries = features(data, limit, times)
    ours(X[:200], Y[:200], queries[:1], 1)
    start = time.perf_counter()
    model = registry.get("classifier", "mlknn")(k=100).fit(X, Y, CONTEXT)
    model.scores(queries, CONTEXT)
    seconds = time.perf_counter() - start
    singles = iter(list(queries[:200]))
    latency = common.median_seconds(lambda: model.scores(next(singles), CONTEXT), 200)
    return X.shape[0], seconds, latency


def sizes(data: Path, limit: int | None) -> Iterator[list[str]]:
    for times in (1, 10):
        (n, seconds, latency), peak = common.in_fresh_process(at_size, data, limit, times)
        timings = [f"{seconds:.2f} s", f"{latency * 1e3:.2f} ms"]
        yield [f"{n:,}", *timings, f"{peak:.2f} GB", f"{4 * n * n / 1e9:.2f} GB"]


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--quick", action="store_true", help=f"{QUICK_DOCUMENTS} documents only")
    options = parser.parse_args()
    limit = QUICK_DOCUMENTS if options.quick else None
    with threadpool_limits(common.THREADS):
        header = ["k", "method", "time", "against `mlknn`"]
        common.print_table(header, races(*features(options.data, limit)))
    header = ["training documents", "fit and scores", "one document", "peak memory"]
    common.print_table([*header, "a float32 distance matrix"], sizes(options.data, limit))


if __name__ == "__main__":
    main()
