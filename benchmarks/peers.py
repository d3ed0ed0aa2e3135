"""Other libraries behind one interface: `PEERS[name](train, table)` gives `predict(texts)`.

Each picks one threshold, and whether to keep the best label always, for the best micro-F1 on a
tenth of the training part; then it is fitted again on all of it. Each has two threads.
"""

import contextlib
import ctypes
import functools
import re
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

from common import THREADS
from textcat_core import Corpus, LabelTable

Texts = Sequence[str]
Scorer = Callable[[Texts], np.ndarray]
Learner = Callable[[Texts, sparse.csr_matrix], Scorer]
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


def choose_rule(scores: np.ndarray, Y: Any) -> tuple[float, bool]:
    """The threshold with the best micro-F1, and whether to keep each document's best label."""
    truth, found = Y.toarray() > 0, []
    for keep_best in (False, True):
        cells = (_raise_best(scores) if keep_best else scores).ravel()
        order = np.argsort(-cells)
        ranked = cells[order]
        f1 = 2 * truth.ravel()[order].cumsum() / (np.arange(1, len(order) + 1) + truth.sum())
        f1[:-1][ranked[:-1] == ranked[1:]] = 0  # a threshold cannot part equal scores
        found.append((f1.max(), float(ranked[f1.argmax()]), keep_best))
    return max(found)[1:]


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


def _svm(texts: Texts, Y: Any, *, ngrams: bool = False) -> Scorer:
    characters = _words().set_params(analyzer="char_wb", ngram_range=(3, 5))
    vectorizer = make_union(_words(), characters) if ngrams else _words()
    # LIBLINEAR's own default tolerance; scikit-learn's 1e-4 only takes longer.
    margins = liblinear(normalize(vectorizer.fit_transform(texts)), Y, tol=0.1)
    return lambda new: margins(normalize(vectorizer.transform(new)))


def _tokens(text: str) -> str:
    """fastText splits on spaces only, so its tutorial lower-cases and sets punctuation apart."""
    return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))


@contextlib.contextmanager
def _zeroed_allocations() -> Iterator[None]:
    """On under ten threads fastText 0.9.3 leaves part of its matrix unset, and may meet NaN there.

    With M_PERTURB at 255, glibc hands out memory filled with zeros.
    """
    mallopt, m_perturb = ctypes.CDLL(None).mallopt, -6
    mallopt(m_perturb, 255)
    try:
        yield
    finally:
        mallopt(m_perturb, 0)


def _fasttext_model(texts: Texts, Y: Any) -> Any:
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        with path.open("w", encoding="utf-8") as file:
            for row in np.random.default_rng(0).permutation(len(texts)):  # it never shuffles
                labels = Y.indices[Y.indptr[row] : Y.indptr[row + 1]]
                print(*(f"__label__{label}" for label in labels), _tokens(texts[row]), file=file)
        with _zeroed_allocations():
            return fasttext.train_supervised(
                str(path), loss="ova", epoch=50, dim=100, lr=0.1, thread=THREADS, verbose=0
            )


def _fasttext(texts: Texts, Y: Any) -> Scorer:
    model = _fasttext_model(texts, Y)
    columns = [int(label.removeprefix("__label__")) for label in model.labels]
    output = model.get_output_matrix()

    def margins(new: Texts) -> np.ndarray:
        # Its predict rounds the sigmoid through a table, which ties the labels of low score.
        hidden = np.array([model.get_sentence_vector(_tokens(text)) for text in new])
        scores = np.full((len(new), Y.shape[1]), NO_SCORE, np.float32)
        scores[:, columns] = hidden @ output.T
        return scores

    return margins


def _napkinxc(texts: Texts, Y: Any) -> Scorer:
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


def _peer(learn: Learner, *, with_titles: bool = False) -> Callable[..., Predict]:
    def fit(train: Corpus, table: LabelTable | None = None) -> Predict:
        titles = _titles(train, table) if with_titles else {}
        texts = [*train.texts, *titles.values()]
        Y, names = _binarize([*train.labels, *([label] for label in titles)])
        rest, held = split_tenth(len(train))
        rest = np.concatenate([rest, np.arange(len(train), len(texts))])
        held_scores = learn([texts[i] for i in rest], Y[rest])([texts[i] for i in held])
        rule, score = choose_rule(held_scores, Y[held]), learn(texts, Y)
        return lambda new: [names[row].tolist() for row in decide(score(new), *rule)]

    return fit


PEERS: dict[str, Callable[..., Predict]] = {
    "scikit-learn": _peer(_svm),
    "scikit-learn, titles and n-grams": _peer(
        functools.partial(_svm, ngrams=True), with_titles=True
    ),
    "fastText": _peer(_fasttext),
    "napkinXC": _peer(_napkinxc),
}
