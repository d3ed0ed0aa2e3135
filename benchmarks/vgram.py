"""VG-RAM-COR beside exact search with FAISS on the same patterns; its memory and latency.

Features are scikit-learn's default word TF-IDF. FAISS's `IndexBinaryFlat` searches the ready-made
patterns of a few neurons, and its time is scaled up to all of them. Its distances must equal ours.
"""

import functools
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

import common
from textcat_core import Context, registry

SAMPLED_NEURONS = 8
CONTEXT = Context(threads=common.THREADS)
CORPORA = ["reuters21578", "cnae-companies", "cnae-ibge", "banking77"]


@functools.cache
def features(data: Path, name: str, times: int = 1, terms: int | None = None) -> tuple[Any, ...]:
    """Training features, training labels and test features."""
    train, test = (common.load(data, name, part) for part in ("train", "test"))
    train = common.enlarge(train, times)
    tfidf = TfidfVectorizer(max_features=terms)
    X = tfidf.fit_transform(train.texts)
    Y = MultiLabelBinarizer(sparse_output=True).fit_transform(train.labels)
    return X, Y, tfidf.transform(test.texts)


def fit(X: Any, Y: Any, **parameters: int) -> Any:
    return registry.get("classifier", "vgram-cor")(**parameters).fit(X, Y, CONTEXT)


def pack(X: Any, wires: Any) -> Any:
    values = X[:, wires].toarray() if sparse.issparse(X) else X[:, wires]
    return np.packbits(values > np.roll(values, -1, axis=1), axis=1)


def faiss_seconds(model: Any, X: Any, queries: Any) -> tuple[float, float]:
    """Search time alone, scaled to all neurons, and the mean bits set; checks our distances."""
    network = model._memory.network
    batches = network.answer(sparse.csr_matrix(queries), common.THREADS)
    ours = np.hstack([answers.distances for _, answers in batches])
    searches, weights = [], []
    for neuron in np.linspace(0, model.neurons - 1, SAMPLED_NEURONS, dtype=int):
        stored, asked = (pack(part, network.wiring[neuron]) for part in (X, queries))
        index = faiss.IndexBinaryFlat(model.synapses)
        index.add(stored)
        searches.append(functools.partial(index.search, asked, 1))
        np.testing.assert_array_equal(searches[-1]()[0][:, 0], ours[neuron])
        weights.append(np.bitwise_count(stored).sum(axis=1).mean())
    seconds = common.median_seconds(lambda: [search() for search in searches])
    return seconds * model.neurons / SAMPLED_NEURONS, statistics.mean(weights)


def race(title: str, X: Any, Y: Any, queries: Any, neurons: int, synapses: int) -> list[str]:
    fresh = functools.partial(fit, X, Y, neurons=neurons, synapses=synapses)
    fresh().scores(queries[:1], CONTEXT)  # loads our kernels
    theirs, weight = faiss_seconds(fresh(), X, queries)
    ours = common.median_seconds(lambda: fresh().scores(queries, CONTEXT))
    figures = [f"{weight:.1f}", f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}×"]
    return [title, f"{neurons} × {synapses}", *figures]


def races(data: Path) -> Iterator[list[str]]:
    for name in CORPORA:
        yield race(name, *features(data, name), 1024, 1024)
    X, Y, queries = features(data, "reuters21578", terms=2000)
    yield race("reuters21578, 2,000 terms", X, Y, queries, 256, 4096)
    svd = TruncatedSVD(300, random_state=0).fit(X)
    dense = svd.transform(X), Y, svd.transform(queries)
    yield race("reuters21578, 300 dense components", *dense, 256, 1024)


def latency(data: Path, name: str, times: int) -> list[str]:
    """The time to score one document. A fresh model's first call has to build the index."""
    X, Y, queries = features(data, name, times)
    singles = [queries[row] for row in range(50)]
    fit(X, Y).scores(singles[0], CONTEXT)
    fresh = [fit(X, Y) for _ in range(common.RUNS)]
    rebuild = common.median_seconds(lambda: fresh.pop().scores(singles[0], CONTEXT))
    model = fit(X, Y)
    model.scores(singles[0], CONTEXT)
    one = common.median_seconds(lambda: [model.scores(x, CONTEXT) for x in singles]) / len(singles)
    return [f"{1000 * rebuild:.0f} ms", f"{1000 * one:.1f} ms"]


def serve(data: Path) -> Iterator[list[str]]:
    """Each row runs in a process of its own, which also reads and vectorizes the corpus."""
    for name, times in [*((name, 1) for name in CORPORA), ("reuters21578", 10)]:
        row, peak = common.in_fresh_process(latency, data, name, times)
        yield [name if times == 1 else f"{name} × {times}", *row, f"{peak:.2f} GB"]


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    faiss.omp_set_num_threads(common.THREADS)
    header = ["corpus", "neurons × synapses", "bits set", "fit + scores", "FAISS search", "ratio"]
    common.print_table(header, races(data))
    header = ["corpus", "first call", "later calls", "peak memory"]
    common.print_table(header, serve(data))


if __name__ == "__main__":
    main()
