"""Whether `--accept` keeps its promise: by training size, on foreign texts, and by level."""

import argparse
import gzip
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from common import LANGUAGES, THREADS, arguments, label_table, load, print_table
from textcat_core import Corpus, Pipeline, evaluate, read_label_table

SETTINGS = {
    "reuters21578": (0.95, "set"),
    "cnae-companies": (0.95, "top"),
    "cnae-ibge": (0.9, "set"),
    "cs-restaurants": (0.9, "top"),
    "cooking": (0.9, "top"),
    "ctk-news": (0.9, "set"),
    "banking77": (0.95, "set"),
}
SEEDS = range(3)
KEPT_WITHIN = 0.03


def fit(given: argparse.Namespace, name: str, train: Corpus, **options: Any) -> Pipeline:
    table = label_table(given.data, name)
    return Pipeline(lang=LANGUAGES[name], labels=table, jobs=given.jobs, **options).fit(train)


def fared(share: float, accuracy: float | None) -> str:
    return f"{100 * share:.1f} / {100 * accuracy:.1f}" if accuracy is not None else "none"


def promise(given: argparse.Namespace) -> None:
    """Accepted / right among them, in percent, for each seed."""
    kept: list[bool | None] = []

    def rows() -> Iterator[list[str]]:
        for name in given.corpora:
            whole, test = load(given.data, name, "train"), load(given.data, name, "test")
            target, on = SETTINGS[name]
            cells = [name, f"{target} {on}"]
            for size in given.sizes:
                runs = []
                for seed in SEEDS:
                    drawn = np.random.default_rng(seed).permutation(len(whole))[: size or None]
                    train = whole.take(np.sort(drawn))
                    model = fit(given, name, train, accept=target, accept_on=on, seed=seed)
                    found = evaluate(model, test, metrics="micro-f1").acceptance
                    runs.append(fared(found["accepted"], found["accuracy"]))
                    kept.append(found["accuracy"] and found["accuracy"] >= target - KEPT_WITHIN)
                cells.append(", ".join(runs))
            yield cells

    print_table(["corpus", "target", *(str(size or "all") for size in given.sizes)], rows())
    print(f"\n{kept.count(True)} runs kept the promise, {kept.count(False)} missed it by over 3")
    print(f"points, and {kept.count(None)} accepted nothing.")


def foreign_texts(data: Path) -> dict[str, list[str]]:
    """The model-written ones beside this file, and a treebank's newspaper sentences."""
    texts = defaultdict(list)
    for line in Path(__file__).with_name("foreign-pt.jsonl").read_text("utf-8").splitlines():
        record = json.loads(line)
        texts[record["kind"]].append(record["text"])
    with gzip.open(data / "lemmas/pt_bosque-ud-test.conllu.gz", "rt", encoding="utf-8") as file:
        texts["news"] = [line[9:].strip() for line in file if line.startswith("# text = ")]
    return texts


def foreign(given: argparse.Namespace) -> None:
    name = "cnae-companies"
    model = fit(given, name, load(given.data, name, "train"), accept=0.9, accept_on="top")
    kinds = {"its test part": load(given.data, name, "test").texts} | foreign_texts(given.data)
    shares = {kind: model.prediction(texts).accepted.mean() for kind, texts in kinds.items()}
    rows = ([kind, len(kinds[kind]), f"{share:.1%}"] for kind, share in shares.items())
    print_table(["texts", "count", "accepted"], rows)


def levels(given: argparse.Namespace) -> None:
    name = "cnae-ibge"
    test, table = load(given.data, name, "test"), read_label_table(given.data / name / "labels.csv")
    model = fit(given, name, load(given.data, name, "train"), single=True, accept=0.9)
    found = evaluate(model, test, metrics="micro-f1").acceptance
    rows = [*found["levels"], found["any_level"] | {"level": "any"}]
    cells = ([row["level"], fared(row["coded"], row["accuracy"])] for row in rows)
    print_table(["level", "coded / right, %"], cells)
    titles = Corpus(texts=list(table.titles.values()), labels=list(table.titles))
    accepted = fit(given, name, titles, accept=0.9).prediction(test).accepted.mean()
    print(f"\nWith the titles as the training data, {accepted:.1%} are accepted.")


def main() -> None:
    parts = {part.__name__: part for part in (promise, foreign, levels)}
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--corpora", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 1000, 0], help="0 is all")
    parser.add_argument("--jobs", type=int, default=THREADS)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in given.parts:
        parts[part](given)


if __name__ == "__main__":
    main()
