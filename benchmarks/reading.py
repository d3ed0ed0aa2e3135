"""CPU time and peak memory of reading a CSV file of 500,000 rows, beside another checkout's."""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from common import RUNS, importing

ROOT = Path(__file__).parent.parent
WORDS = "comércio de pães bolos café reparação veículos peças serviços transporte carga obras"
FORMS = {
    "id, text, labels; UTF-8": ("utf-8", False),
    "id, text, labels; Windows-1252": ("cp1252", False),
    "text and ten 0/1 columns; UTF-8": ("utf-8", True),
}
WORK = {
    "read": "count = len(textcat_core.read_corpus(path))",
    "stream": "count = sum(map(len, stream_corpus(path)))",
}
PROGRAM = """
import sys, time
import textcat_core
from textcat_core.data.reading import stream_corpus
path, start = sys.argv[1], time.process_time()
{work}
seconds = time.process_time() - start
print(count, seconds, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def write(path: Path, rows: int, encoding: str, as_flags: bool) -> None:
    rng, words = random.Random(0), WORDS.split()
    with path.open("w", encoding=encoding, newline="") as file:
        table = csv.writer(file)
        table.writerow(["text", *"abcdefghij"] if as_flags else ["id", "text", "labels"])
        for row in range(rows):
            text = " ".join(rng.choices(words, k=8)) + ", " + " ".join(rng.choices(words, k=4))
            if as_flags:
                table.writerow([text, *(int(rng.random() < 0.2) for _ in range(10))])
            else:
                codes = rng.sample(range(1000), rng.randint(1, 3))
                table.writerow([row, text, ";".join(f"{code:07}" for code in codes)])


def measure(tree: Path, work: str, path: Path, rows: int) -> tuple[float, float]:
    """Seconds and MB of a new process that imports that tree; the readers' imports count."""
    command = [sys.executable, "-c", PROGRAM.format(work=work), path]
    count, seconds, peak = subprocess.check_output(command, env=importing(tree), cwd=tree).split()
    if int(count) != rows:
        raise SystemExit(f"{tree} read {int(count):,} documents of {rows:,}.")
    return float(seconds), int(peak) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, such as a release")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--runs", type=int, default=RUNS, help="the fastest counts")
    options = parser.parse_args()
    trees = [tree.resolve() for tree in (ROOT, options.against) if tree]
    print("| file | work | this tree |" + " the other |" * (len(trees) - 1))
    print("|---" * (2 + len(trees)) + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for form, (encoding, as_flags) in FORMS.items():
            write(path, options.rows, encoding, as_flags)
            for name, work in WORK.items():
                # In turn, so that a busy machine slows both alike.
                runs = [
                    [measure(tree, work, path, options.rows) for tree in trees]
                    for _ in range(options.runs)
                ]
                best = map(min, zip(*runs, strict=True))
                cells = " | ".join(f"{seconds:.1f} s, {peak:.0f} MB" for seconds, peak in best)
                print(f"| {form} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
