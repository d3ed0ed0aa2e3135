"""Accuracy against decisions in a project that starts from titles: its own order, and a random one.

The rows are the training part's texts, and the gold labels stand in for the coder.
"""

import contextlib
import csv
import itertools
import random
import statistics
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import common
from textcat_core import Corpus
from textcat_workbench import comparison, importing
from textcat_workbench.store import Store, put_setting, text_key
from textcat_workbench.workbench import Workbench

CORPUS = "cnae-ibge"
ORDERS = "workbench", "random"
WHO = "simulation"

Curve = dict[int, float]


def simulate(
    codes: Path, rows: Corpus, test: Corpus, steps: list[int], order: str, seed: int, jobs: int
) -> Iterator[tuple[int, float]]:
    """The accuracy of the model in use after the retraining at each number of decisions."""
    truth = dict(zip(map(text_key, rows.texts or ()), rows.labels, strict=True))
    unasked = random.Random(seed).sample(range(1, len(rows) + 1), len(rows))
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Store(Path(folder, "project"), create=True)) as store,
        # The trial model for the held-out figures would double the time.
        mock.patch.object(comparison, "HELD_OUT", (len(rows), len(rows))),
    ):
        with (batch := Path(folder, "rows.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text"], *zip(rows.texts or ())])
        with store.writing() as db:
            put_setting(db, "options", {"lang": "pt", "single": True})
        importing.add_file(store, codes, "labels", {}, WHO)
        importing.add_file(store, batch, "batch", {}, WHO)
        bench = Workbench(store, 300, jobs, "cpu")
        for before, decisions in itertools.pairwise([0, 0, *steps]):
            for _ in range(decisions - before):
                if order == "random":
                    document = bench.queue.open(unasked.pop(), WHO, WHO)
                else:
                    document = bench.queue.next(WHO, WHO)["document"]
                labels = truth[text_key(document["text"])]
                bench.queue.act(document["id"], "decide", WHO, WHO, document["version"], labels)
            if decisions:
                bench.retrain(WHO)
            bench.train()
            if order != "random" and decisions < steps[-1]:
                bench.score()
            assert bench.service.predictor, bench.overview()["problem"]
            records = bench.service.predictor.pipeline.predict(test.texts, top=1)
            best = ([s["label"] for s in record["suggestions"]] for record in records)
            right = (bool({*own} & {*gold}) for own, gold in zip(best, test.labels, strict=True))
            yield decisions, 100 * statistics.mean(right)


def decisions_to_reach(curve: Curve, accuracy: float) -> float | None:
    """Where the straight lines between the points first get there."""
    for (x0, y0), (x1, y1) in itertools.pairwise(curve.items()):
        if max(y0, y1) >= accuracy:
            return x0 if y0 >= accuracy else x0 + (x1 - x0) * (accuracy - y0) / (y1 - y0)
    return None


def plot(curves: dict[str, Curve], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    axes = (figure := Figure(figsize=(6, 3.4), layout="constrained")).subplots()
    for (order, curve), style in zip(curves.items(), ("o-", "s--"), strict=True):
        axes.plot(list(curve), list(curve.values()), style, label=f"{order} order", markersize=4)
    axes.set(xlabel="decisions", ylabel="accuracy, %", title=f"{CORPUS}, from the titles alone")
    axes.grid(alpha=0.3)
    axes.legend()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": CORPUS}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--steps", type=int, nargs="+", default=[200, 400, 600, 900, 1350])
    parser.add_argument("--rows", type=int, default=6000, help="a sample of the training part")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="one run for each")
    parser.add_argument("--validate", action="store_true", help="test on other training texts")
    parser.add_argument("--jobs", type=int, default=common.THREADS)
    parser.add_argument("--plot", type=Path, help="an .svg file to draw; needs matplotlib")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "An accuracy of")  # --accept is out of reach here
    train, codes = common.load(options.data, CORPUS, "train"), options.data / CORPUS / "labels.csv"
    runs: dict[str, list[Curve]] = {order: [] for order in ORDERS}
    for seed, order in itertools.product(options.seeds, ORDERS):
        drawn = random.Random(seed).sample(range(len(train)), len(train))
        rows, others = train.take(drawn[: options.rows]), train.take(drawn[options.rows :][:3000])
        test = others if options.validate else common.load(options.data, CORPUS, "test")
        runs[order].append({})
        for x, y in simulate(codes, rows, test, options.steps, order, seed, options.jobs):
            print(f"seed {seed}, {order} order, {x} decisions: {y:.2f}", flush=True)
            runs[order][-1][x] = y
    curves = {
        order: {x: statistics.mean(curve[x] for curve in own) for x in own[0]}
        for order, own in runs.items()
    }

    def row(decisions: int) -> list[str]:
        ours, theirs = (curves[order][decisions] for order in ORDERS)
        needed = decisions_to_reach(curves["workbench"], theirs) if decisions else None
        saving = ["", ""] if needed is None else [f"{needed:,.0f}", f"{1 - needed / decisions:.0%}"]
        return [f"{decisions:,}", f"{ours:.1f}", f"{theirs:.1f}", *saving]

    header = ["decisions", *ORDERS, "decisions to match random", "fewer by"]
    common.print_table(header, map(row, curves["random"]))
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
