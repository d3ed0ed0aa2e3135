"""Whether `--accept` keeps its promise: by size, with typing errors, on other genres, by level."""

import argparse
import functools
import gzip
import json
import random
import re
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
KEPT_WITHIN = 0.03
SLIPS = "dropped", "swapped", "doubled", "next key"
MISTYPED, LONG_WORD = 0.4, r"[^\W\d_]{5,}"
KEYBOARD = "qwertyuiop", "asdfghjkl", "zxcvbnm"
NEXT_KEY = {key: row[at - 1 if at else 1] for row in KEYBOARD for at, key in enumerate(row)}


def fit(data: Path, jobs: int, name: str, train: Corpus, **options: Any) -> Pipeline:
    table = label_table(data, name)
    return Pipeline(lang=LANGUAGES[name], labels=table, jobs=jobs, **options).fit(train)


@functools.cache
def sample_model(data: Path, jobs: int, name: str, size: int, seed: int) -> Pipeline:
    """Trained on `size` documents, or on all if that is 0."""
    whole, (target, on) = load(data, name, "train"), SETTINGS[name]
    drawn = np.random.default_rng(seed).permutation(len(whole))[: size or None]
    return fit(data, jobs, name, whole.take(np.sort(drawn)), accept=target, accept_on=on, seed=seed)


def fared(share: float, accuracy: float | None) -> str:
    return f"{100 * share:.1f} / {100 * accuracy:.1f}" if accuracy is not None else "none"


def promise(given: argparse.Namespace) -> None:
    """Accepted / right among them, in percent, for each seed."""
    kept: list[bool | None] = []

    def rows() -> Iterator[list[str]]:
        for name in given.corpora:
            test = load(given.data, name, "test")
            target, on = SETTINGS[name]
            cells = [name, f"{target} {on}"]
            for size in given.sizes:
                runs = []
                for seed in range(given.seeds):
                    model = sample_model(given.data, given.jobs, name, size, seed)
                    found = evaluate(model, test, metrics="micro-f1").acceptance
                    runs.append(fared(found["accepted"], found["accuracy"]))
                    kept.append(found["accuracy"] and found["accuracy"] >= target - KEPT_WITHIN)
                cells.append(", ".join(runs))
            yield cells

    print_table(["corpus", "target", *(str(size or "all") for size in given.sizes)], rows())
    print(f"\n{kept.count(True)} runs kept the promise, {kept.count(False)} missed it by over 3")
    print(f"points, and {kept.count(None)} accepted nothing.")


def mistyped(text: str, slip: str, rng: random.Random) -> str:
    """With that slip at a random place in some of its long words."""

    def typed(match: re.Match[str]) -> str:
        if rng.random() >= MISTYPED:
            return match[0]
        at = rng.randrange(len(word := match[0]) - (slip == "swapped"))
        own, following = word[at], word[at + 1 : at + 2]
        two = {
            "dropped": following,
            "swapped": following + own,
            "doubled": own + own + following,
            "next key": NEXT_KEY.get(own.lower(), own) + following,
        }
        return word[:at] + two[slip] + word[at + 2 :]

    return re.sub(LONG_WORD, typed, text)


def typing(given: argparse.Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for name in given.corpora:
            model = sample_model(given.data, given.jobs, name, 0, 0)
            test, rng = load(given.data, name, "test"), random.Random(0)
            cells = [name, "{} {}".format(*SETTINGS[name])]
            for slip in SLIPS:
                texts = [mistyped(text, slip, rng) for text in test.texts]
                changed = Corpus(texts=texts, labels=test.labels)
                found = evaluate(model, changed, metrics="micro-f1").acceptance
                cells.append(fared(found["accepted"], found["accuracy"]))
            yield cells

    print_table(["corpus", "target", *SLIPS], rows())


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
    model = fit(
        given.data, given.jobs, name, load(given.data, name, "train"), accept=0.9, accept_on="top"
    )
    kinds = {"its test part": load(given.data, name, "test").texts} | foreign_texts(given.data)
    shares = {kind: model.prediction(texts).accepted.mean() for kind, texts in kinds.items()}
    rows = ([kind, len(kinds[kind]), f"{share:.1%}"] for kind, share in shares.items())
    print_table(["texts", "count", "accepted"], rows)


def levels(given: argparse.Namespace) -> None:
    name = "cnae-ibge"
    test, table = load(given.data, name, "test"), read_label_table(given.data / name / "labels.csv")
    model = fit(
        given.data, given.jobs, name, load(given.data, name, "train"), single=True, accept=0.9
    )
    found = evaluate(model, test, metrics="micro-f1").acceptance
    rows = [*found["levels"], found["any_level"] | {"level": "any"}]
    cells = ([row["level"], fared(row["coded"], row["accuracy"])] for row in rows)
    print_table(["level", "coded / right, %"], cells)
    titles = Corpus(texts=list(table.titles.values()), labels=list(table.titles))
    accepted = (
        fit(given.data, given.jobs, name, titles, accept=0.9).prediction(test).accepted.mean()
    )
    print(f"\nWith the titles as the training data, {accepted:.1%} are accepted.")


def main() -> None:
    parts = {part.__name__: part for part in (promise, typing, foreign, levels)}
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--corpora", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[100, 300, 1000, 0], help="0 is all"
    )
    parser.add_argument("--seeds", type=int, default=1, help="how many samples of each size")
    parser.add_argument("--jobs", type=int, default=THREADS)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in given.parts:
        parts[part](given)


if __name__ == "__main__":
    main()
