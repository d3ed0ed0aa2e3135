"""`textcat predict` with `linear` from CSV to CSV, beside fastText with pandas, as whole processes.

The rows are banking77's test texts with two random words added, and each gets five suggestions.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import RUNS, THREADS, importing, load, print_table
from textcat_core import Corpus, Pipeline

ROOT = Path(__file__).parent.parent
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


def write_rows(path: Path, texts: list[str], rows: int) -> None:
    rng, words = random.Random(0), sorted({word for text in texts for word in text.split()})
    with path.open("w", encoding="utf-8", newline="") as file:
        made = (" ".join([rng.choice(texts), *rng.choices(words, k=2)]) for _ in range(rows))
        csv.writer(file).writerows([("id", "text"), *enumerate(made)])


def train_peer(train: Corpus, path: Path) -> None:
    """With its quickest usual settings: single words, so no table of n-grams to load or hash."""
    import fasttext

    from peers import fasttext_tokens, zeroed_allocations

    rows = list(zip(train.labels, train.texts or (), strict=True))
    random.Random(0).shuffle(rows)
    lines = (f"__label__{label} {fasttext_tokens(text)}\n" for [label], text in rows)
    path.write_text("".join(lines), encoding="utf-8")
    with zeroed_allocations():
        model = fasttext.train_supervised(str(path), epoch=25, lr=0.5, thread=THREADS, verbose=0)
    model.save_model(str(path))


def seconds(command: list[str | Path], folder: Path, rows: int) -> tuple[float, float]:
    """Wall and CPU time of a process that must write `rows` rows of five suggestions."""
    # Compiled modules are kept, as they are in an installation.
    environment = importing(ROOT) | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    output, before, start = folder / "out.csv", os.times(), time.perf_counter()
    subprocess.run([sys.executable, *command, output], env=environment, check=True)
    wall, after = time.perf_counter() - start, os.times()
    with output.open(encoding="utf-8-sig", newline="") as file:
        found = sum(row["suggestions"].count(" | ") == 4 for row in csv.DictReader(file))
    if found != rows:
        raise SystemExit(f"Only {found:,} rows of {rows:,} have five suggestions.")
    output.unlink()
    return wall, sum(after[2:4]) - sum(before[2:4])


def compare(data: Path, rows: int = 200_000, runs: int = RUNS) -> dict[str, tuple[float, float]]:
    """Wall and CPU seconds of the fastest run of `textcat` and of `fastText with pandas`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, train = Path(scratch), load(data, "banking77", "train")
        source, ours, theirs = (folder / name for name in ("in.csv", "m.textcat", "m.bin"))
        write_rows(source, load(data, "banking77", "test").texts or [], rows)
        Pipeline("linear", jobs=THREADS).fit(train).save(ours)
        train_peer(train, theirs)
        predict = ["-m", "textcat_core", "predict", "--jobs", str(THREADS)]
        commands: dict[str, list[str | Path]] = {
            "textcat": [*predict, ours, source, "-o"],
            "fastText with pandas": ["-c", PEER, theirs, source],
        }
        # In turn, so that a busy machine slows both alike. The first round fills the caches.
        rounds = [[seconds(c, folder, rows) for c in commands.values()] for _ in range(runs + 1)]
    return dict(zip(commands, map(min, zip(*rounds[1:], strict=True)), strict=True))


def print_speeds(times: dict[str, tuple[float, float]]) -> None:
    peer, _ = times["fastText with pandas"]
    print_table(
        ["program", "time", "CPU time", "speed"],
        (
            [name, f"{t:.2f} s", f"{cpu:.2f} s", f"{peer / t:.2f}×"]
            for name, (t, cpu) in times.items()
        ),
    )
