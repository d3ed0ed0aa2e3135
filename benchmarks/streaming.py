"""`textcat predict` streams: ten times the documents, in ten times as long and the same memory."""

import csv
import statistics
import tempfile
import time
from pathlib import Path

from common import RUNS, THREADS, arguments, enlarge, in_fresh_process, load, print_table
from textcat_core import Pipeline
from textcat_core.cli.main import cli


def predict(model: Path, warm_up: Path, source: Path, output: Path) -> float:
    """Seconds for the command, in a process that has already loaded its libraries."""
    seconds = 0.0
    for file in warm_up, source:
        start = time.perf_counter()
        command = ["predict", model, file, "-o", output, "--jobs", THREADS]
        cli(list(map(str, command)), standalone_mode=False)
        seconds = time.perf_counter() - start
    return seconds


def write_table(path: Path, texts: list[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return path


def main() -> None:
    data = arguments(__doc__).parse_args().data
    train = load(data, "reuters21578", "train")
    texts, more = train.texts or [], enlarge(train).texts or []
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "model.textcat"
        Pipeline("vgram-cor", jobs=THREADS).fit(load(data, "reuters21578", "test")).save(model)
        warm_up = write_table(folder / "few.csv", texts[:100])
        for output in "out.jsonl", "out.xlsx":
            first = None
            for batch in texts, more:
                files = model, warm_up, write_table(folder / "in.csv", batch), folder / output
                runs = [in_fresh_process(predict, *files) for _ in range(RUNS)]
                seconds, memory = map(statistics.median, zip(*runs, strict=True))
                first = first or (seconds, memory)
                time_cell = f"{seconds:.1f} s ({seconds / first[0]:.1f}×)"
                memory_cell = f"{memory:.2f} GB ({memory / first[1]:.2f}×)"
                rows.append([Path(output).suffix, f"{len(batch):,}", time_cell, memory_cell])
    print_table(["output", "documents", "time", "peak memory"], rows)


if __name__ == "__main__":
    main()
