"""Time and peak memory of whole commands, alone or beside another checkout's."""

import csv
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import RUNS, THREADS, arguments, importing, load, print_table

ROOT = Path(__file__).parent.parent
MAIN_JOB = "pipeline --clf vgram-cor --metrics all --json"
PROGRAM = "from textcat_core.cli.main import main; main()"


class Checkout:
    """A copy with nothing compiled by numba and nothing cached, as after an install."""

    def __init__(self, tree: Path, folder: Path) -> None:
        self.folder, code = folder, folder / "code"
        for part in "textcat_core", "plugins":
            shutil.copytree(tree / part, code / part, ignore=shutil.ignore_patterns("__pycache__"))
        subprocess.run([sys.executable, "-m", "compileall", "-qq", code], check=False)
        self.environment = importing(code) | {"TEXTCAT_CACHE": str(folder)}

    def run(self, words: str) -> tuple[float, float]:
        """Seconds and peak MB."""
        command = [sys.executable, "-c", PROGRAM, *words.split(), "--jobs", str(THREADS)]
        out, errors = self.folder / "out", self.folder / "errors"
        with out.open("w") as one, errors.open("w") as two:
            start = time.perf_counter()
            where = {"cwd": self.folder, "env": self.environment, "stdout": one, "stderr": two}
            _, status, usage = os.wait4(subprocess.Popen(command, **where).pid, 0)
        if status:
            raise SystemExit(errors.read_text())
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def race(title: str, trees: list[Checkout], words: str, runs: int) -> list[str]:
    """In turn, so that a busy machine slows both alike."""
    results = list(zip(*([tree.run(words) for tree in trees] for _ in range(runs)), strict=True))
    times = [statistics.median(run[0] for run in own) for own in results]
    cells = (f"{s:.1f} s, {own[-1][1]:.0f} MB" for s, own in zip(times, results, strict=True))
    return [title, *cells, *(f"{other / times[0]:.1f}×" for other in times[1:])]


def waiting(trees: list[Checkout], data: Path, runs: int) -> Iterator[list[str]]:
    yield race("the main job, first run", trees, MAIN_JOB, 1)
    yield race("the main job, later runs", trees, MAIN_JOB, runs)
    for clf in "vgram-cor", "auto":
        predict = "predict model.textcat --text padaria"
        for tree in trees:
            tree.run(f"train demo --clf {clf} -o model.textcat")
            tree.run(predict)
        yield race(f"one text, `{clf}`", trees, predict, runs)


def labels(trees: list[Checkout], data: Path, runs: int) -> Iterator[list[str]]:
    """400 of cnae-ibge's phrases, with titles made of its other phrases' words."""
    rng, corpus = random.Random(0), load(data, "cnae-ibge", "train")
    sample = corpus.take(rng.sample(range(len(corpus)), 400))
    used, words = sorted({own[0] for own in sample.labels}), " ".join(corpus.texts).split()
    rows = zip(sample.texts, (own[0] for own in sample.labels), strict=True)
    write(trees, "few.csv", [("text", "label"), *rows])
    for clf, count in ("auto", 1000), ("linear", 50_000):
        codes = used + [f"x{n}" for n in range(count - len(used))]
        titles = [(code, " ".join(rng.sample(words, 5))) for code in codes]
        write(trees, "titles.csv", [("label", "title"), *titles])
        train = f"train few.csv --clf {clf} --labels titles.csv -o model.textcat"
        for tree in trees:
            tree.run(train)  # compiles
        yield race(f"`{clf}`, 400 documents, {count:,} labels", trees, train, 1)


def write(trees: list[Checkout], name: str, rows: list[tuple[str, str]]) -> None:
    for tree in trees:
        with (tree.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def main() -> None:
    parts = {part.__name__: part for part in (waiting, labels)}
    parser = arguments(__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, such as a release")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=RUNS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        roots = [ROOT, given.against] if given.against else [ROOT]
        trees = [Checkout(root, Path(folder, str(n))) for n, root in enumerate(roots)]
        rows = (row for name in given.parts for row in parts[name](trees, given.data, given.runs))
        print_table(
            ["command", "this tree", *(["the other", "speed"] if given.against else [])], rows
        )


if __name__ == "__main__":
    main()
