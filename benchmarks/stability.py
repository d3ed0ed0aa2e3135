"""Whether harmless changes to a sample move `auto`'s accuracy, or break its promise."""

import argparse
import json
import random
import statistics
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from common import LANGUAGES, THREADS, arguments, label_table, load, print_table
from textcat_core import Corpus, LabelTable, Pipeline, evaluate

SURVEYS = "general-election", "important-issues", "party-likes", "person-likes", "terrorists"
CORPORA = [*LANGUAGES, "clinc150", "uksic2007", "msha", "clothing"]
CORPORA += [f"anes2008/{name}" for name in SURVEYS]
SIZES = [50, 150, 400, 1000, 3000]
TEN_SHOT = "banking77", "clinc150", "msha"
CHANGES = "none", "seed", "shuffle", "more rows", "near copies", "unused labels", "missing labels"
TARGET, TESTED = 0.9, 2000
MOST_FALL, KEPT_WITHIN, FEWEST_ACCEPTED = 0.05, 0.03, 100


class Run(NamedTuple):
    corpus: str
    sample: str
    change: str
    f1: float
    without_label: float
    accepted: int
    right: float | None


def edited(text: str, rng: random.Random) -> str:
    """With a full stop, a word less, two words swapped, or a typo."""
    words = text.split(" ")
    at, kind = rng.randrange(len(words)), rng.choice(["stop", "drop", "swap", "typo"])
    if kind == "drop" and len(words) > 3:
        del words[at]
    elif kind == "swap" and at:
        words[at - 1], words[at] = words[at], words[at - 1]
    elif kind == "typo" and len(word := words[at]) > 3:
        letter = rng.randrange(len(word))
        words[at] = word[:letter] + word[letter + 1 :]
    else:
        words.append(".")
    return " ".join(words)


def changed(
    change: str, sample: Corpus, spare: Corpus, table: LabelTable | None, rng: random.Random
) -> tuple[Corpus, LabelTable | None]:
    rows = list(zip(sample.texts or (), sample.labels, strict=True))
    if change == "shuffle":
        rng.shuffle(rows)
    elif change == "more rows":
        rows += list(zip(spare.texts or (), spare.labels, strict=True))[:3]
    elif change == "near copies":
        rows += [(edited(text, rng), own) for text, own in rng.sample(rows, len(rows) * 3 // 10)]
    elif change.endswith("labels"):
        table = table or LabelTable({label: label for label in sample.label_names()})
        if change == "unused labels":
            unused = range(1 + len(table.leaves) // 5)
            table |= LabelTable({f"unused-{n}": f"Reserved code {n}" for n in unused})
        else:
            used = sample.label_names()
            table = table.only(table.titles.keys() - rng.sample(used, 1 + len(used) // 20))
    texts, labels = zip(*rows, strict=True)
    return Corpus(texts=list(texts), labels=list(labels), name=sample.name), table


def ten_a_label(pool: Corpus) -> list[int]:
    by_label: dict[str, list[int]] = {}
    for row, labels in enumerate(pool.labels):
        by_label.setdefault(labels[0], []).append(row)
    return [row for rows in by_label.values() for row in rows[:10]]


def runs_on_sample(given: argparse.Namespace, name: str, size: int | None) -> list[Run]:
    """Each change has its own seed. A `size` of None is ten documents a label."""
    warnings.simplefilter("ignore")
    rng, pool = random.Random(f"{given.draw} {name} {size}"), load(given.data, name, "train")
    pool = pool.take(rng.sample(range(len(pool)), len(pool)))
    if given.validate:
        start = len(pool) - min(TESTED, len(pool) // 3)
        pool, test = pool.take(range(start)), pool.take(range(start, len(pool)))
    else:
        test = load(given.data, name, "test")
        test = test.take(rng.sample(range(len(test)), min(TESTED, len(test))))
    if size and size > 1.5 * len(pool):
        return []
    rows = list(range(min(size, len(pool) - 3))) if size else ten_a_label(pool)
    sample, spare = pool.take(rows), pool.take(sorted(set(range(len(pool))) - set(rows)))
    own_table, runs = label_table(given.data, name), []
    for seed, change in enumerate(CHANGES):
        corpus, table = changed(change, sample, spare, own_table, rng)
        how = {"lang": LANGUAGES.get(name, "en"), "labels": table, "seed": seed, "jobs": 1}
        model = Pipeline(accept=TARGET, accept_on="top", **how).fit(corpus)
        result = evaluate(model, test, metrics="micro-f1")
        prediction = result.outcome.prediction
        figures = result.mean("micro-f1"), float((prediction.sets.getnnz(axis=1) == 0).mean())
        promise = int(prediction.accepted.sum()), result.acceptance["accuracy"]
        runs.append(Run(name, str(size or "ten-shot"), change, *figures, *promise))
    return runs


def falls(runs: list[Run]) -> Iterator[float]:
    """How far each run's micro-F1 is under the mean of the others on its sample."""
    for run in runs:
        others = (other.f1 for other in runs if other[:2] == run[:2] and other is not run)
        yield statistics.fmean(others) - run.f1


def summary(name: str, runs: list[tuple[Run, float]]) -> list[object]:
    judged = [run.right or 0 for run, _ in runs if run.accepted >= FEWEST_ACCEPTED]
    kept = sum(right >= TARGET - KEPT_WITHIN for right in judged)
    drops = [fall for _, fall in runs]
    too_far = sum(fall > MOST_FALL for fall in drops)
    return [name, len(runs), f"{100 * max(drops):.1f}", too_far, len(judged), kept]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--sizes", nargs="+", type=int, default=[*SIZES, 0], help="0 is ten-shot")
    parser.add_argument("--draw", type=int, default=0, help="draws the samples")
    parser.add_argument("--validate", action="store_true", help="test on training documents")
    parser.add_argument("--processes", type=int, default=THREADS)
    parser.add_argument("--log", type=Path, help="write every run here, as JSON Lines")
    given = parser.parse_args()
    samples = [(n, s or None) for s in given.sizes for n in given.corpora if s or n in TEN_SHOT]
    runs: list[Run] = []
    with ProcessPoolExecutor(given.processes) as pool:
        for job in [pool.submit(runs_on_sample, given, *sample) for sample in samples]:
            runs += job.result()
            if given.log:
                given.log.write_text("".join(json.dumps(run._asdict()) + "\n" for run in runs))
    measured = list(zip(runs, falls(runs), strict=True))
    header = "runs", "largest fall", "falls over 5", "accept 100 or more", "right within 3"
    for key in "sample", "change":
        values = dict.fromkeys(getattr(run, key) for run in runs)
        rows = [summary(v, [m for m in measured if getattr(m[0], key) == v]) for v in values]
        print_table([key, *header], [*rows, summary("all", measured)])


if __name__ == "__main__":
    main()
