"""Bias and coverage of a project's counts while people code by choice, and its test for drift.

The true labels are the coder, who follows the queue and also corrects a third of each model's
mistakes from Rows. The two models are `linear`, trained on 1,500 and 3,000 earlier rows. For drift,
`linear` is trained on 3,000 rows, with all the codes or without every fourth.
"""

import argparse
import contextlib
import csv
import functools
import gzip
import json
import random
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

import numpy as np

from common import arguments, load, print_table
from textcat_core import Corpus, Pipeline
from textcat_workbench import importing, model_files, scoring
from textcat_workbench.results.counting import Question, count
from textcat_workbench.results.drift import has_drifted
from textcat_workbench.results.precision import draw_more
from textcat_workbench.review_queue import ReviewQueue
from textcat_workbench.store import Store, usable_model

ROWS = 2000
COMMON = 0.02
WHO = "simulation"


class Project:
    """The workbench's own store, queue and samples. Only the models' answers are cached."""

    def __init__(self, folder: Path, rows: Corpus, models: dict[Path, Pipeline]) -> None:
        self.store, self.models = Store(folder / "project", create=True), iter(models.items())
        with self.store._connection() as db:
            db.execute("PRAGMA synchronous = OFF")
        self.queue = ReviewQueue(self.store, lambda: None, 300)
        self.queue._document = lambda db, id_, *_: {"id": id_}  # nobody looks at the page
        self.truth = dict(enumerate(rows.labels, 1))
        write(folder / "rows.csv", ["text"], zip(rows.texts or ()))
        write(folder / "codes.csv", ["label", "title"], ((k, k) for k in rows.declared_labels))
        importing.add_file(self.store, folder / "codes.csv", "labels", {}, WHO)
        importing.add_file(self.store, folder / "rows.csv", "batch", {}, WHO)

    def next_model(self) -> None:
        path, pipeline = next(self.models)
        with mock.patch.object(Pipeline, "load", return_value=pipeline):
            model_files.import_model(self.store, path, WHO)
        with self.store.reading() as db:
            model = usable_model(db)
        scoring.score_some(self.store, model, pipeline, lambda _: None)

    def rows(self, where: str) -> list:
        with self.store.reading() as db:
            return db.execute(f"SELECT id, version, labels FROM rows WHERE {where}").fetchall()

    def decide(self, id_: int) -> None:
        [row] = self.rows(f"id = {id_}")
        self.queue.act(id_, "decide", WHO, WHO, row["version"], list(self.truth[id_]))

    def code(self, most: int = ROWS) -> None:
        for _ in range(most):
            if not (document := self.queue.next(WHO, WHO)["document"]):
                return
            self.decide(document["id"])

    def correct(self, rng: random.Random) -> None:
        """People find a third of the model's mistakes in Rows."""
        for row in self.rows("source = 'model'"):
            if self.truth[row["id"]][0] not in row["labels"] and rng.random() < 1 / 3:
                self.decide(row["id"])

    def draw(self, rows: int) -> None:
        with self.store.writing() as db:
            draw_more(db, None, rows, WHO)

    def stages(self, rng: random.Random, draws: bool) -> Iterator[str]:
        self.next_model()
        self.code(150)
        self.correct(rng)
        if draws:
            self.draw(300)
            self.code(450)
            yield "300 more are drawn and coded, and the queue goes on"
        self.next_model()
        self.code(100)
        self.correct(rng)
        if draws:
            yield "then a new model, and more corrections"
        self.code()
        yield "then the queue is finished" if draws else "no more are drawn; the queue is finished"


def write(path: Path, header: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def trained(train: Corpus, size: int, jobs: int) -> Pipeline:
    part = train.take(random.Random(0).sample(range(len(train)), size))
    return Pipeline("linear", lang="en", accept=0.9, single=True, jobs=jobs).fit(part)


def simulate(given: argparse.Namespace, train: Corpus, test: Corpus, folder: Path) -> Iterator:
    test = test.take(random.Random(0).sample(range(len(test)), ROWS))
    test.declared_labels = sorted({*train.label_names(), *test.label_names()})
    true = {k: n / ROWS for k, n in Counter(own[0] for own in test.labels).items()}
    models, records = {}, {}
    for size in 1500, 3000:
        models[path := folder / f"{size}.textcat"] = model = trained(train, size, given.jobs)
        model.save(path)
        found = model.predict(test.texts, top=scoring.SUGGESTIONS)
        records[id(model)] = dict(zip(test.texts or (), found, strict=True))
    results = defaultdict(list)
    for run in range(given.runs):
        rng = random.Random(run)
        rows = test.take(rng.sample(range(ROWS), ROWS))
        with (
            tempfile.TemporaryDirectory() as own,
            mock.patch.object(scoring, "_predict", functools.partial(cached, records)),
            contextlib.closing((project := Project(Path(own), rows, models)).store),
        ):
            for stage in project.stages(rng, draws=run % 2 == 1):
                results[stage].append(measured(project, true))
    is_common = np.array(list(true.values())) >= COMMON
    for stage, runs in results.items():
        error, held, half, naive = np.moveaxis(np.array(runs), 2, 0)
        chance = error.std(axis=0) / np.sqrt(len(runs)) * np.sqrt(2 / np.pi)
        biases = abs(error.mean(axis=0)), chance, abs(naive.mean(axis=0))
        yield [
            stage,
            *(f"{100 * held[:, codes].mean():.1f}" for codes in (is_common, ~is_common)),
            f"{100 * half[:, is_common].mean():.1f}",
            *(f"{100 * each[is_common].mean():.2f}" for each in biases),
        ]


def cached(records: dict, model: Pipeline, texts: Sequence[str], _: object) -> list[dict]:
    return [records[id(model)][text] for text in texts]


def measured(project: Project, true: dict[str, float]) -> list[tuple[float, ...]]:
    """For each code: the error, whether the interval held, its half-width, and the error of
    counting the finished rows."""
    with project.store.reading() as db:
        counts = {each.label: each for each in count(db, Question()).counts.counts}
    final = [row["labels"] for row in project.rows("source != 'open'")]
    return [
        (
            own.share - share,
            own.low - 1e-9 <= share <= own.high + 1e-9,
            (own.high - own.low) / 2,
            final.count(f'["{label}"]') / len(final) - share,
        )
        for label, share in true.items()
        for own in [counts[label]]
    ]


def drift(given: argparse.Namespace) -> Iterator[list[object]]:
    """Of 200 random batches of each size, how many are said to have drifted."""
    rng = np.random.default_rng(0)
    for name in "msha", "banking77":
        train, test = (load(given.data, name, part) for part in ("train", "test"))
        with gzip.open(given.data / name / "test.jsonl.gz") as file:
            years = np.array([json.loads(line).get("date", "")[:4] for line in file])
        chosen = rng.permutation(len(test))[:9000]
        test, years = test.take(chosen), years[chosen]
        for left_out in set(), set(sorted(train.label_names())[::4]):
            known = train.take(at for at, own in enumerate(train.labels) if own[0] not in left_out)
            model = trained(known, 3000, given.jobs)
            usual = model.info()["acceptance"]["unfamiliar"]
            odd = np.array([r.get("reason") == "unfamiliar" for r in model.predict(test.texts)])
            new = np.array([own[0] in left_out for own in test.labels])
            for year in [""] if left_out else sorted(set(years)):
                own = np.char.startswith(years, year)
                alarms = [
                    sum(has_drifted(n, rng.choice(odd[own], n).sum(), usual) for _ in range(200))
                    for n in (100, 500, 3000)
                ]
                shares = (f"{100 * each:.1f}" for each in (new[own].mean(), usual, odd[own].mean()))
                yield [f"{name} {year}".strip(), *shares, *(f"{each / 2:g}" for each in alarms)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", choices=["counts", "drift"])
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if given.only != "drift":
        train, test = (load(given.data, "msha", part) for part in ("train", "test"))
        header = "when", "common", "rare", "margin", "bias", "by chance", "finished rows' bias"
        with tempfile.TemporaryDirectory() as folder:
            print_table(header, simulate(given, train, test, Path(folder)))
    if given.only != "counts":
        header = "data", "new topics", "usual", "unfamiliar", "100", "500", "3,000"
        print_table(header, drift(given))


if __name__ == "__main__":
    main()
