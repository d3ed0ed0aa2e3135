"""Training time and peak memory of `auto` beside fastText, and at ten times the size."""

from collections.abc import Iterator
from pathlib import Path

from common import (
    LANGUAGES,
    RUNS,
    THREADS,
    arguments,
    enlarge,
    in_fresh_process,
    label_table,
    load,
    median_seconds,
    print_table,
)
from peers import train_fasttext
from textcat_core import Corpus, Pipeline

WARM_UP = 1000


def corpus_of(data: Path, name: str, most: int | None) -> Corpus:
    corpus = load(data, name, "train")
    return corpus.take(range(0, len(corpus), len(corpus) // most)) if most else corpus


def time_auto(data: Path, name: str, most: int | None, times: int, runs: int) -> float:
    """From texts to a fitted pipeline, once the kernels and the dictionary are loaded."""
    options = {"lang": LANGUAGES[name], "labels": label_table(data, name), "jobs": THREADS}
    Pipeline("auto", **options).fit(corpus_of(data, name, WARM_UP))
    corpus = enlarge(corpus_of(data, name, most), times)
    return median_seconds(lambda: Pipeline("auto", **options).fit(corpus), runs)


def rows(data: Path, most: int | None, runs: int) -> Iterator[list[str]]:
    def row(name: str, ours: float, peak: float, other: str, theirs: float) -> list[str]:
        return [name, f"{ours:.1f}", f"{peak:.2f}", other, f"{theirs:.1f}", f"{ours / theirs:.2f}"]

    own = {}
    for name in "reuters21578", "cnae-ibge":
        own[name], peak = in_fresh_process(time_auto, data, name, most, 1, runs)
        corpus = corpus_of(data, name, most)
        theirs = median_seconds(lambda corpus=corpus: train_fasttext(corpus), runs)
        yield row(name, own[name], peak, "fastText", theirs)
    large, peak = in_fresh_process(time_auto, data, "reuters21578", most, 10, runs)
    yield row("reuters21578 × 10", large, peak, "auto on reuters21578", own["reuters21578"])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=RUNS, help="each time is the median of these")
    parser.add_argument("--quick", action="store_true", help="300 documents, to try the script")
    given = parser.parse_args()
    header = ["corpus", "auto, s", "peak GB", "compared with", "its time, s", "ratio"]
    print_table(header, rows(given.data, *((300, 1) if given.quick else (None, given.runs))))
