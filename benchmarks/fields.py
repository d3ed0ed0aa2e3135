"""First label right with and without a record's other columns, beside scikit-learn.

scikit-learn's settings are chosen on a fifth of the training part: the latest, where it has dates.

Its model is a ColumnTransformer of tf-idf, one-hot and scaled columns, before LinearSVC or a
logistic regression. textcat runs with `single`, English lemmas and the label table.
"""

import functools
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import common
from textcat_core import Corpus, Pipeline, cross_validate, read_corpus

CATEGORIES = {"clothing": ["division"], "msha": ["state", "mine"]}
NUMBERS = {"clothing": ["age", "rating", "recommended", "helpful"], "msha": ["date"]}
LEARNERS = (
    *(functools.partial(LinearSVC, C=c, random_state=0) for c in (0.1, 0.3, 1)),
    functools.partial(LogisticRegression, C=10, solver="saga", tol=0.01, random_state=0),
)
NGRAMS, FIELD_WEIGHTS = (1, 2), (0.1, 0.3, 1)


def frame_of(corpus: Corpus, name: str) -> pd.DataFrame:
    frame = pd.DataFrame({"text": corpus.texts, **corpus.fields})
    for column in NUMBERS[name]:
        values = frame[column]
        frame[column] = (pd.to_datetime(values) if column == "date" else values).astype("int64")
    return frame.assign(label=[labels[0] for labels in corpus.labels])


def peer(name: str, train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, str]:
    """The accuracy of the best of the `ColumnTransformer` pipelines, and its settings."""

    def features(ngrams: int, weight: float) -> ColumnTransformer:
        words = TfidfVectorizer(ngram_range=(1, ngrams), min_df=2, sublinear_tf=True)
        steps = [
            ("text", words, "text"),
            ("categories", OneHotEncoder(handle_unknown="ignore"), CATEGORIES[name]),
            ("numbers", StandardScaler(), NUMBERS[name]),
        ]
        weights = {"categories": weight, "numbers": weight / 3}
        return ColumnTransformer(steps, transformer_weights=weights)

    ordered = train.sort_values("date") if "date" in train else train.sample(frac=1, random_state=0)
    rest, held = ordered[: -len(train) // 5], ordered[-len(train) // 5 :]
    tried = {}
    for settings in itertools.product(NGRAMS, FIELD_WEIGHTS):
        step = features(*settings)
        X, X_held = step.fit_transform(rest), step.transform(held)
        for make in LEARNERS:
            tried[settings, make] = make().fit(X, rest["label"]).score(X_held, held["label"])
    settings, make = max(tried, key=tried.__getitem__)
    step = features(*settings)
    fitted = make().fit(step.fit_transform(train), train["label"])
    chosen = f"{make.func.__name__}, C={fitted.C}, n-grams and weight {settings}"
    return float(fitted.score(step.transform(test), test["label"])), chosen


def rows(data: Path, names: list[str], classifiers: list[str]) -> Iterator[list[str]]:
    for name in names:
        fields = CATEGORIES[name] + NUMBERS[name]
        train = read_corpus(data / name / "train.jsonl.gz", field_columns=fields)
        test = read_corpus(data / name / "test.jsonl.gz", hints=train.reading)
        for clf in classifiers:
            start = time.process_time()
            if clf == "sklearn":
                right, remark = peer(name, frame_of(train, name), frame_of(test, name))
                shares = ["", f"{100 * right:.2f}"]
            else:
                options = {"lang": "en", "single": True, "labels": common.label_table(data, name)}
                configs = {"rescorer": "none"}, {}
                methods = [Pipeline(clf, config=each, jobs=1, **options) for each in configs]
                results = cross_validate(train, methods, test=test, metrics="precision@1")
                shares = [f"{100 * each.mean('precision@1'):.2f}" for each in results]
                alone, both = (r.outcome.prediction.is_right(r.outcome.truth) for r in results)
                remark = f"{np.sum(both & ~alone)} put right, {np.sum(alone & ~both)} put wrong; "
                remark += "fit " + " and ".join(f"{r.seconds['fit']:.0f} s" for r in results)
            yield [name, clf, *shares, remark, f"{time.process_time() - start:.0f}"]


if __name__ == "__main__":
    parser = common.arguments(__doc__)
    parser.add_argument("--corpus", nargs="+", default=list(CATEGORIES))
    parser.add_argument("--clf", nargs="+", default=["linear", "auto", "sklearn"])
    given = parser.parse_args()
    header = "corpus", "method", "text alone", "with fields", "", "CPU seconds"
    common.print_table(header, rows(given.data, given.corpus, given.clf))
