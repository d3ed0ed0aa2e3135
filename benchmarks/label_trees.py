"""Omikuji and napkinXC, each given textcat's features, the titles as rows, and two threads.

`TREES[name](train, test, table, features)` gives seconds to train and to predict, and rankings.
"""

import functools
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sklearn.datasets import dump_svmlight_file
from sklearn.preprocessing import MultiLabelBinarizer

from common import THREADS
from textcat_core import Context, Corpus, LabelTable, registry

TOP = 5
FEATURES = {
    "words": "tfidf:min-df=2,max-df=0.03,first-line=0.6",
    "characters": "tfidf:analyzer=char,ngrams=5x5,min-df=2,max-df=0.03,first-line=0.6,"
    "first-line-chars=0.4",
}

Learner = Callable[[Any, Any, Path], tuple[float, Callable[[Any], list[list[int]]]]]


def _run(
    learn: Learner, train: Corpus, test: Corpus, table: LabelTable, features: str
) -> tuple[float, float, list[list[str]]]:
    binarizer = MultiLabelBinarizer(sparse_output=True)
    Y = binarizer.fit_transform([*train.labels, *([label] for label in table.titles)]).tocsr()
    rep, context = registry.create("representation", FEATURES[features]), Context(threads=THREADS)
    rep.fit_transform(train.texts[:100] * 2)  # loads the kernels
    start = time.perf_counter()
    X = rep.fit_transform([*train.texts, *table.titles.values()], None, context)
    featurizing = time.perf_counter() - start
    # Both crash on a row with no feature, and napkinXC on a label with no row.
    X, Y = X[X.getnnz(axis=1) > 0], Y[X.getnnz(axis=1) > 0]
    Y, names = Y[:, Y.getnnz(axis=0) > 0], binarizer.classes_[Y.getnnz(axis=0) > 0]
    with tempfile.TemporaryDirectory() as folder:
        training, rank = learn(X, Y.sorted_indices(), Path(folder))
        start = time.perf_counter()
        best = rank(rep.transform(test.texts, context))
        predicting = time.perf_counter() - start
    return featurizing + training, predicting, [names[row].tolist() for row in best]


def _omikuji(X: Any, Y: Any, folder: Path, *, bonsai: bool = False) -> Any:
    """Writing the file that it reads is not timed."""
    import omikuji

    with (path := folder / "train.txt").open("wb") as file:
        file.write(f"{X.shape[0]} {X.shape[1]} {Y.shape[1]}\n".encode())
        dump_svmlight_file(X, Y, file, multilabel=True)
    settings = omikuji.Model.default_hyper_param()
    if bonsai:
        settings.cluster_k, settings.cluster_balanced, settings.max_depth = 100, False, 3
    for stream in 1, 2:  # its log and progress bars
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    start = time.perf_counter()
    model = omikuji.Model.train_on_data(str(path), settings, THREADS)
    model.densify_weights(n_threads=THREADS)

    def best(row: Any) -> list[int]:
        pairs = zip(row.indices.tolist(), row.data.tolist(), strict=True)
        return [label for label, _ in model.predict(pairs, top_k=TOP)]

    def rank(rows: Any) -> list[list[int]]:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(best, rows))

    return time.perf_counter() - start, rank


def _napkinxc(X: Any, Y: Any, folder: Path) -> Any:
    from napkinxc.models import PLT

    # Its exact search takes several times as long on so flat a distribution.
    model = PLT(str(folder), threads=THREADS, seed=1, tree_search_type="beam")
    labels = Y.tolil().rows.tolist()
    start = time.perf_counter()
    model.fit(X, labels)
    model.load()
    return time.perf_counter() - start, functools.partial(model.predict, top_k=TOP)


TREES = {
    "napkinXC": functools.partial(_run, _napkinxc),
    "Parabel": functools.partial(_run, _omikuji),
    "Bonsai": functools.partial(_run, functools.partial(_omikuji, bonsai=True)),
}
