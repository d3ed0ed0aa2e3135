"""Reading a CSV file of ids, texts and labels beside pandas, as whole processes run in turn."""

import argparse
import csv
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import RUNS, print_table

WORDS = "comércio de pães bolos café reparação veículos peças serviços transporte carga obras"
PROGRAMS = {
    "textcat": """
from textcat_core import read_corpus
corpus = read_corpus(path)
texts, labels = corpus.texts, corpus.labels
""",
    "pandas": """
import pandas
frame = pandas.read_csv(path, dtype={"labels": str})
texts, labels = frame["text"], frame["labels"].str.split(";")
""",
}


def write(path: Path, rows: int) -> int:
    """Write rows of id, text and one to three labels; return the number of those labels."""
    rng, words, count = random.Random(0), WORDS.split(), 0
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "text", "labels"])
        for row in range(rows):
            text = " ".join(rng.choices(words, k=8)) + ", " + " ".join(rng.choices(words, k=4))
            codes = rng.sample(range(1000), rng.randint(1, 3))
            table.writerow([row, text, ";".join(f"{code:07}" for code in codes)])
            count += len(codes)
    return count


def measure(program: str, path: Path, expected: tuple[int, int]) -> tuple[float, float]:
    """Seconds and peak MB of a whole process."""
    code = f"path = {str(path)!r}{program}print(len(texts), sum(map(len, labels)))"
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE)
    assert process.stdout
    found = tuple(map(int, process.stdout.read().split()))
    usage = os.wait4(process.pid, 0)[2]
    if found != expected:
        raise SystemExit(f"Read {found} documents and labels, of {expected}.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def reading(rows: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        expected = rows, write(path, rows)
        # In turn, so that a busy machine slows both alike.
        turns = [[measure(p, path, expected) for p in PROGRAMS.values()] for _ in range(runs)]
    ours, theirs = (
        [statistics.median(each) for each in zip(*own, strict=True)]
        for own in zip(*turns, strict=True)
    )
    table = [
        [what, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"]
        for what, a, b in zip(["seconds", "peak MB"], ours, theirs, strict=True)
    ]
    print_table([f"reading {rows:,} rows", *PROGRAMS, "ratio"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--runs", type=int, default=RUNS, help="the median counts")
    given = parser.parse_args()
    reading(given.rows, given.runs)


if __name__ == "__main__":
    main()
