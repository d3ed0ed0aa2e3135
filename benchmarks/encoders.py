"""`semantic` and `best`: accuracy, a learning curve, long texts, speed, and SetFit beside them.

No vector is cached, so every time includes the encoding. The only options are a corpus's language
and label table. `passages` cross-validates, in three folds, 1,500 training documents of
reuters21578 and 1,000 of ctk-news; the default of 8 was chosen on those samples.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from common import (
    LANGUAGES,
    THREADS,
    arguments,
    in_fresh_process,
    label_table,
    load,
    median_seconds,
    print_table,
)
from textcat_core import Context, Corpus, Pipeline, cross_validate, registry
from textcat_encoders.passages import spread
from textcat_encoders.source import ENGLISH, MULTILINGUAL, Source

METHODS = "auto", "semantic", "best"


def run(given: argparse.Namespace, name: str, method: str, size: int = 0) -> tuple[float, float]:
    """Micro-F1 in percent, and the seconds to train."""
    train, test = load(given.data, name, given.train), load(given.data, name, "test")
    rows = np.random.default_rng(0).permutation(len(train))
    if given.validate:
        test, rows = train.take(rows[: len(rows) // 5]), rows[len(rows) // 5 :]
    table = label_table(given.data, name)
    options = {"labels": table, "single": given.single, "jobs": given.jobs}
    pipeline = Pipeline(method, lang=LANGUAGES[name], **options)
    train = train.take(np.sort(rows[: size or None]))
    [result] = cross_validate(train, pipeline, test=test, metrics="micro-f1")
    return 100 * result.mean("micro-f1"), result.seconds["fit"]


def accuracy(given: argparse.Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for name in given.corpora:
            for method in given.methods:
                (f1, seconds), peak = in_fresh_process(run, given, name, method)
                yield [name, method, f"{f1:.1f}", f"{seconds:.0f}", f"{peak:.1f}"]

    print_table(["corpus", "method", "micro-F1", "train, s", "peak GB"], rows())


def curve(given: argparse.Namespace) -> None:
    for name in given.corpora:
        rows = (
            [size or "all", *(f"{run(given, name, m, size)[0]:.1f}" for m in given.methods)]
            for size in given.sizes
        )
        print_table([name, *given.methods], rows)


def passages(given: argparse.Namespace) -> None:
    """Budgets of passages, cross-validated on a sample of the training part."""
    from textcat_encoders import network

    budgets = 1, 2, 4, 8, 16
    for name, model, size in ("reuters21578", ENGLISH, 1500), ("ctk-news", MULTILINGUAL, 1000):
        train = load(given.data, name, "train")
        train = train.take(np.sort(np.random.default_rng(0).permutation(len(train))[:size]))
        options = {"lang": LANGUAGES[name], "jobs": given.jobs}
        alone = [
            Pipeline("ridge", rep=f"encoder:model={model},passages={n}", **options) for n in budgets
        ]
        whole = [Pipeline(f"semantic:passages={n}", **options) for n in (1, 8)]
        results = cross_validate(train, alone + whole, folds=3, metrics="micro-f1")
        f1 = [f"{100 * result.mean('micro-f1'):.1f}" for result in results]
        semantic = dict(zip((1, 8), f1[-2:], strict=True))
        cutter = network.load(Source.find(model), Context())
        cut = list(cutter.passages(train.texts, 128, "", max(budgets)))
        rows = []
        for budget, ridge in zip(budgets, f1, strict=False):
            over = np.mean([len(own) > budget for own in cut])
            read = [sum(own[at].tokens for at in spread(len(own), budget)) for own in cut]
            read = [min(126, sum(p.tokens for p in own)) for own in cut] if budget == 1 else read
            rows.append(
                [budget, f"{over:.1%}", f"{np.mean(read):.0f}", ridge, semantic.get(budget, "")]
            )
        print_table([f"{name}: passages", "over it", "tokens read", "ridge", "semantic"], rows)


def speed(given: argparse.Namespace) -> None:
    import torch
    from sentence_transformers import SentenceTransformer

    def row(name: str, model: str, count: int) -> list[str]:
        texts, context = load(given.data, name, "test").texts[:count], Context(threads=THREADS)
        peer = SentenceTransformer(model, device="cpu")
        ours = registry.create("representation", f"encoder:model={model},passages=1")
        peer.max_seq_length = ours.tokens
        cosines = (peer.encode(texts, normalize_embeddings=True) * ours.encode(texts, context)).sum(
            1
        )
        theirs = median_seconds(lambda: peer.encode(texts))
        own = median_seconds(lambda: ours.encode(texts, context))
        return [name, f"{count / own:.0f}", f"{theirs / own:.1f}", f"{cosines.min():.4f}"]

    torch.set_num_threads(THREADS)
    jobs = ("banking77", ENGLISH, 1000), ("ctk-news", MULTILINGUAL, 100)
    print_table(["texts", "a second", "× the library's", "least cosine"], (row(*j) for j in jobs))


def _semantic(train: Corpus, texts: list[str]) -> tuple[list[str], float]:
    Pipeline("semantic", lang="en", single=True, jobs=THREADS).fit(train.take(range(320)))  # warms
    start = time.perf_counter()
    model = Pipeline("semantic", lang="en", single=True, jobs=THREADS).fit(train)
    seconds = time.perf_counter() - start
    return ["".join(record["labels"]) for record in model.predict(texts)], seconds


def _setfit(train: Corpus, texts: list[str]) -> tuple[list[str], float]:
    """The 20 rounds of pairs of its paper. Its default, every pair, is 38 times as many steps."""
    import torch
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    torch.set_num_threads(THREADS)
    model = SetFitModel.from_pretrained(ENGLISH)
    data = Dataset.from_dict({"text": train.texts, "label": [own[0] for own in train.labels]})
    with tempfile.TemporaryDirectory() as folder:
        quiet: Any = {"save_strategy": "no", "show_progress_bar": False, "report_to": "none"}
        settings = TrainingArguments(folder, num_iterations=20, **quiet)
        start = time.perf_counter()
        Trainer(model=model, args=settings, train_dataset=data).train()
        seconds = time.perf_counter() - start
    return list(model.predict(texts)), seconds


def ten_shot(given: argparse.Namespace) -> None:
    train, test = (load(given.data, "banking77", part) for part in ("train-10shot", "test"))

    def row(name: str, work: Any) -> list[str]:
        (labels, seconds), _ = in_fresh_process(work, train, test.texts)
        right = np.mean([label in own for label, own in zip(labels, test.labels, strict=True)])
        return [name, f"{100 * right:.1f}", f"{seconds:.1f}"]

    methods = ("semantic", _semantic), ("SetFit", _setfit)
    print_table(["method", "accuracy", "train, s"], (row(*method) for method in methods))


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, curve, passages, speed, ten_shot)}
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--corpora", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[50, 150, 500, 0], help="0 is all")
    parser.add_argument("--validate", action="store_true", help="test on a fifth of the training")
    parser.add_argument("--train", default="train", help="the part to train on")
    parser.add_argument("--single", action="store_true", help="one label: micro-F1 is accuracy")
    parser.add_argument("--jobs", type=int, default=THREADS)
    parser.add_argument("--cache", action="store_true", help="quicker, but the times mean less")
    given = parser.parse_args()
    if not given.cache:
        os.environ["TEXTCAT_VECTOR_CACHE_MB"] = "0"
    for part in given.parts:
        parts[part](given)


if __name__ == "__main__":
    main()
