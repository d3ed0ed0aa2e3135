"""What every benchmark shares: its arguments, corpora, clock and table."""

import argparse
import gzip
import json
import multiprocessing
import os
import random
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from textcat_core import Corpus, LabelTable, read_label_table

THREADS = 2
RUNS = 3
LANGUAGES = {
    "reuters21578": "en",
    "cnae-companies": "pt",
    "cnae-ibge": "pt",
    "cs-restaurants": "cs",
    "cooking": "en",
    "ctk-news": "cs",
    "banking77": "en",
}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder with NAME/{train,test}.jsonl.gz")
    return parser


def load(data: Path, name: str, part: str) -> Corpus:
    with gzip.open(data / name / f"{part}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    texts, labels, ids = ([row[key] for row in rows] for key in ("text", "labels", "id"))
    return Corpus(texts=texts, labels=labels, ids=ids, name=name)


def label_table(data: Path, name: str) -> LabelTable | None:
    path = data / name / "labels.csv"
    return read_label_table(path) if path.exists() else None


def enlarge(corpus: Corpus, times: int = 10) -> Corpus:
    """The corpus and distinct copies of it, with a tenth of the words dropped and some swapped."""
    rng = random.Random(0)
    originals = corpus.texts or []
    texts, seen = list(originals), set(originals)
    for text in originals * (times - 1):
        copy = _vary(text, rng)
        while copy in seen:  # a short text has few variants, so it borrows a word
            copy += " " + rng.choice(rng.choice(originals).split() or ["x"])
        seen.add(copy)
        texts.append(copy)
    return Corpus(texts=texts, labels=corpus.labels * times, name=f"{corpus.name} × {times}")


def _vary(text: str, rng: random.Random) -> str:
    lines = []
    for line in text.split("\n"):
        words = [word for word in line.split() if rng.random() > 0.1]
        if len(words) > 1:
            i, j = rng.sample(range(len(words)), 2)
            words[i], words[j] = words[j], words[i]
        lines.append(" ".join(words))
    return "\n".join(lines)


def importing(tree: Path) -> dict[str, str]:
    """The environment of a process that is to use that checkout's textcat."""
    folders = [tree, *sorted(tree.glob("plugins/*/src"))]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def median_seconds(work: Callable[[], Any], runs: int = RUNS) -> float:
    """The median wall time of `work`; warming up is the caller's job."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_fresh_process(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result of `work(*args)` in a new process, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *args).result()


def _with_peak(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    result = work(*args)
    # Linux's VmHWM starts afresh at exec; ru_maxrss would carry over the parent's peak.
    status = Path("/proc/self/status").read_text()
    return result, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A Markdown table, printed row by row as the rows are measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
