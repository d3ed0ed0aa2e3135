"""`textcat predict` from CSV to CSV, beside fastText with pandas, as whole processes.

The rows are a corpus's test texts with two random words added, and each gets five suggestions. The
programs run in turn, so that a busy machine slows all alike, after a round that fills the caches.
A row is right when its first suggestion is a label of its text.
"""

import csv
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fasttext

from common import LANGUAGES, RUNS, THREADS, arguments, importing, label_table, load, print_table
from peers import fasttext_tokens, zeroed_allocations
from textcat_core import Corpus, Pipeline

ROOT = Path(__file__).parent.parent
PEERS = {
    "fastText with subwords": {"minn": 4, "maxn": 5, "bucket": 200_000, "lr": 1.0},
    "fastText, words alone": {"lr": 0.5},
}
"""With the settings that peers.py tries. Times are compared with the first one's."""
PEER = r"""
import sys
import fasttext, pandas
model, source, output = sys.argv[1:]
model, table = fasttext.load_model(model), pandas.read_csv(source)
# The tokens of its training. fastText splits on spaces only.
texts = table["text"].str.lower().str.replace(r"([^\w\s])", r" \1 ", regex=True)
labels, scores = model.predict(texts.str.replace("\n", " ").tolist(), k=5)
table["predicted_labels"] = [own[0] for own in labels]
table["suggestions"] = [
    " | ".join([f"{label} ({score:.2f})" for label, score in zip(own, values.tolist())])
    for own, values in zip(labels, scores)
]
for name in "predicted_labels", "suggestions":
    table[name] = table[name].str.replace("__label__", "")
table.to_csv(output, index=False)
"""


def write_rows(path: Path, test: Corpus, rows: int) -> list[list[str]]:
    """Returns the rows' true labels."""
    rng, texts = random.Random(0), test.texts or []
    words = sorted({word for text in texts for word in text.split()})
    drawn = rng.choices(range(len(texts)), k=rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        made = (" ".join([texts[row], *rng.choices(words, k=2)]) for row in drawn)
        csv.writer(file).writerows([("id", "text"), *enumerate(made)])
    return [list(test.labels[row]) for row in drawn]


def train_peer(train: Corpus, path: Path, settings: dict[str, float]) -> None:
    rows = list(zip(train.labels, train.texts or (), strict=True))
    random.Random(0).shuffle(rows)
    with path.open("w", encoding="utf-8") as file:
        for labels, text in rows:
            print(*(f"__label__{label}" for label in labels), fasttext_tokens(text), file=file)
    with zeroed_allocations():
        options = {"epoch": 25, "thread": THREADS, "verbose": 0}
        fasttext.train_supervised(str(path), **options, **settings).save_model(str(path))


def run(command: list[str | Path], folder: Path, truth: list[list[str]]) -> tuple[float, ...]:
    """Wall time, CPU time, and the share of rows that are right."""
    # Compiled modules are kept, as they are in an installation.
    environment = importing(ROOT) | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    output, before, start = folder / "out.csv", os.times(), time.perf_counter()
    done = subprocess.run([sys.executable, *command, output], env=environment, capture_output=True)
    wall, after = time.perf_counter() - start, os.times()
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    with output.open(encoding="utf-8-sig", newline="") as file:
        firsts = [row["suggestions"].partition(" ")[0] for row in csv.DictReader(file)]
    output.unlink()
    right = statistics.mean(first in own for first, own in zip(firsts, truth, strict=True))
    return wall, sum(after[2:4]) - sum(before[2:4]), right


def compare(data: Path, name: str, methods: list[str], rows: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, train = Path(scratch), load(data, name, "train")
        source = folder / "in.csv"
        truth = write_rows(source, load(data, name, "test"), rows)
        commands: dict[str, list[str | Path]] = {}
        for peer, settings in PEERS.items():
            train_peer(train, model := folder / f"{len(commands)}.bin", settings)
            commands[peer] = ["-c", PEER, model, source]
        for method in methods:
            pipeline = Pipeline(method, lang=LANGUAGES[name], labels=label_table(data, name))
            pipeline.fit(train).save(model := folder / f"{len(commands)}.textcat")
            predict = ["-m", "textcat_core", "predict", "--jobs", str(THREADS)]
            commands[f"`{method}`"] = [*predict, model, source, "-o"]
        rounds = [[run(c, folder, truth) for c in commands.values()] for _ in range(runs + 1)]
    medians = [
        [statistics.median(figures) for figures in zip(*own, strict=True)]
        for own in zip(*rounds[1:], strict=True)
    ]
    print_table(
        ["program", "right, %", "seconds", "CPU seconds", "time against the first"],
        (
            [program, f"{100 * right:.1f}", f"{s:.1f}", f"{cpu:.1f}", f"{s / medians[0][0]:.2f}"]
            for program, (s, cpu, right) in zip(commands, medians, strict=True)
        ),
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--corpus", choices=LANGUAGES, default="banking77")
    parser.add_argument("--methods", nargs="+", default=["auto", "vgram-cor", "linear"])
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=RUNS, help="the median counts")
    given = parser.parse_args()
    compare(given.data, given.corpus, given.methods, given.rows, given.runs)
