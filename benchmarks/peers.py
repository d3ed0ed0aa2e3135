"""Other libraries behind one interface: `PEERS[name](train, table, lang)` gives `predict(texts)`.

Each picks its settings, one threshold, and whether to keep the best label always, for the best
micro-F1 on a tenth of the training part, and is then fitted on all of it. Each has two threads.
"""

import contextlib
import ctypes
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from sklearn.svm import LinearSVC

from annif_peer import annif
from common import THREADS
from textcat_core import Corpus, LabelTable

Texts = Sequence[str]
Scorer = Callable[[Texts], np.ndarray]
Learner = Callable[..., Scorer]
"""Of the texts, their labels, their language and any settings."""
Predict = Callable[[Texts], list[list[str]]]

NO_SCORE = -1e9
TOP_K = 200  # labels asked of napkinXC; the most that a document of our corpora has is 109


def liblinear(X: Any, Y: Any, **options: Any) -> Callable[[Any], np.ndarray]:
    """One LinearSVC per label, on a thread pool, since LIBLINEAR releases the GIL."""
    X, columns = sparse.csr_matrix(X, dtype=np.float64), Y.T.tocsr()
    weights = np.zeros((Y.shape[1], X.shape[1]), np.float32)
    bias = np.zeros(Y.shape[1], np.float32)

    def fit_label(label: int) -> None:
        y = columns[label].toarray().ravel() > 0
        if y.any() == y.all():
            bias[label] = -NO_SCORE if y.any() else NO_SCORE
        else:
            svm = LinearSVC(dual=True, random_state=0, **options).fit(X, y)
            weights[label], bias[label] = svm.coef_[0], svm.intercept_[0]

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(fit_label, range(Y.shape[1])))
    return lambda rows: rows.astype(np.float32) @ weights.T + bias


def choose_rule(scores: np.ndarray, Y: Any) -> tuple[float, float, bool]:
    """The best micro-F1, its threshold, and whether to keep each document's best label."""
    truth, found = Y.toarray() > 0, []
    for keep_best in (False, True):
        cells = (_raise_best(scores) if keep_best else scores).ravel()
        order = np.argsort(-cells)
        ranked = cells[order]
        f1 = 2 * truth.ravel()[order].cumsum() / (np.arange(1, len(order) + 1) + truth.sum())
        f1[:-1][ranked[:-1] == ranked[1:]] = 0  # a threshold cannot part equal scores
        found.append((f1.max(), float(ranked[f1.argmax()]), keep_best))
    return max(found)


def decide(scores: np.ndarray, threshold: float, keep_best: bool) -> np.ndarray:
    return (_raise_best(scores) if keep_best else scores) >= threshold


def split_tenth(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows to fit on, and rows to choose the threshold on."""
    held, rest = np.split(np.random.default_rng(0).permutation(n), [max(1, n // 10)])
    return np.sort(rest), np.sort(held)


def train_fasttext(corpus: Corpus) -> Any:
    """One fastText training, from the texts to the model."""
    return _fasttext_model(corpus.texts, _binarize(corpus.labels)[0])


def _raise_best(scores: np.ndarray) -> np.ndarray:
    raised = scores.copy()
    raised[np.arange(len(scores)), scores.argmax(axis=1)] = np.inf
    return raised


def _binarize(label_sets: Sequence[Sequence[str]]) -> tuple[sparse.csr_matrix, np.ndarray]:
    binarizer = MultiLabelBinarizer(sparse_output=True)
    return binarizer.fit_transform(label_sets).tocsr(), binarizer.classes_


def _words() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, strip_accents="unicode")


def _svm(texts: Texts, Y: Any, lang: str, *, C: float) -> Scorer:
    vectorizer = make_union(_words(), _words().set_params(analyzer="char_wb", ngram_range=(3, 5)))
    # LIBLINEAR's own default tolerance; scikit-learn's 1e-4 only takes longer.
    margins = liblinear(normalize(vectorizer.fit_transform(texts)), Y, C=C, tol=0.1)
    return lambda new: margins(normalize(vectorizer.transform(new)))


def fasttext_tokens(text: str) -> str:
    """fastText splits on spaces only, so its tutorial lower-cases and sets punctuation apart."""
    return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))


@contextlib.contextmanager
def zeroed_allocations() -> Iterator[None]:
    """On under ten threads fastText 0.9.3 leaves part of its matrix unset, and may meet NaN there.

    With M_PERTURB at 255, glibc hands out memory filled with zeros.
    """
    mallopt, m_perturb = ctypes.CDLL(None).mallopt, -6
    mallopt(m_perturb, 255)
    try:
        yield
    finally:
        mallopt(m_perturb, 0)


def _fasttext_model(texts: Texts, Y: Any, epoch: int = 50, lr: float = 0.1, **more: Any) -> Any:
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        with path.open("w", encoding="utf-8") as file:
            for row in np.random.default_rng(0).permutation(len(texts)):  # it never shuffles
                labels = Y.indices[Y.indptr[row] : Y.indptr[row + 1]]
                print(
                    *(f"__label__{label}" for label in labels),
                    fasttext_tokens(texts[row]),
                    file=file,
                )
        with zeroed_allocations():
            return fasttext.train_supervised(
                str(path),
                loss="ova",
                epoch=epoch,
                dim=100,
                lr=lr,
                thread=THREADS,
                verbose=0,
                **more,
            )


def _fasttext(texts: Texts, Y: Any, lang: str, **settings: Any) -> Scorer:
    try:
        model = _fasttext_model(texts, Y, **settings)
    except RuntimeError as error:
        if "NaN" not in str(error):
            raise
        print(f"fastText diverged with {settings}; halving its rate.", file=sys.stderr)
        return _fasttext(texts, Y, lang, **settings | {"lr": settings["lr"] / 2})
    columns = [int(label.removeprefix("__label__")) for label in model.labels]
    output = model.get_output_matrix()

    def margins(new: Texts) -> np.ndarray:
        # Its predict rounds the sigmoid through a table, which ties the labels of low score.
        hidden = np.array([model.get_sentence_vector(fasttext_tokens(text)) for text in new])
        scores = np.full((len(new), Y.shape[1]), NO_SCORE, np.float32)
        scores[:, columns] = hidden @ output.T
        return scores

    return margins


def _napkinxc(texts: Texts, Y: Any, lang: str) -> Scorer:
    from napkinxc.models import PLT

    vectorizer = _words().set_params(dtype=np.float32)
    used = np.unique(Y.indices)  # napkinXC 0.7 crashes on a label with no example
    with tempfile.TemporaryDirectory() as folder:
        model = PLT(folder, threads=THREADS, seed=1)
        X = vectorizer.fit_transform(texts).sorted_indices()
        model.fit(X, [sorted(row.indices.tolist()) for row in Y[:, used]])
        model.load()

    def probabilities(new: Texts) -> np.ndarray:
        scores = np.zeros((len(new), Y.shape[1]), np.float32)
        best = model.predict_proba(vectorizer.transform(new), top_k=min(TOP_K, len(used)))
        for row, pairs in zip(scores, best, strict=True):
            for label, probability in pairs:
                row[used[label]] = probability
        return scores

    return probabilities


def _titles(train: Corpus, table: LabelTable | None) -> dict[str, str]:
    """What textcat trains on: for the labels in use and the table's leaves, the title or name."""
    table = table or LabelTable()
    labels = sorted({label for labels in train.labels for label in labels} | set(table.leaves))
    return {label: table.titles.get(label) or label for label in labels}


def _peer(
    learn: Learner, *grid: dict[str, Any], with_titles: bool = False
) -> Callable[..., Predict]:
    def fit(train: Corpus, table: LabelTable | None, lang: str) -> Predict:
        titles = _titles(train, table) if with_titles else {}
        texts = [*train.texts, *titles.values()]
        Y, names = _binarize([*train.labels, *([label] for label in titles)])
        rest, held = split_tenth(len(train))
        rest = np.concatenate([rest, np.arange(len(train), len(texts))])

        def tried(settings: dict[str, Any]) -> tuple[Any, ...]:
            score = learn([texts[i] for i in rest], Y[rest], lang, **settings)
            return *choose_rule(score([texts[i] for i in held]), Y[held]), settings

        _, *rule, settings = max(map(tried, grid or [{}]), key=lambda trial: trial[0])
        score = learn(texts, Y, lang, **settings)
        return lambda new: [names[row].tolist() for row in decide(score(new), *rule)]

    return fit


_COSTS = {"C": 0.3}, {"C": 1}, {"C": 3}
_QUICK = {"epoch": 25, "lr": 0.5, "bucket": 200_000}
PEERS: dict[str, Callable[..., Predict]] = {
    "scikit-learn": _peer(_svm, *_COSTS, with_titles=True),
    "Annif": _peer(annif, with_titles=True),
    "napkinXC": _peer(_napkinxc),
    "fastText": _peer(
        _fasttext,
        _QUICK,
        _QUICK | {"wordNgrams": 2},
        _QUICK | {"minn": 4, "maxn": 5, "lr": 1.0},
        with_titles=True,
    ),
}
