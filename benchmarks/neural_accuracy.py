"""The four nets and their combinations on Reuters-21578, beside Lenc and Král's Table 6.

Stopping, thresholds and combiners see training documents only. Each net is trained once for the
held-out scores and once on the whole training part, however many rows use it.
"""

import time
from pathlib import Path

from common import arguments, load, print_table
from textcat_core import Pipeline, cross_validate

CONFIGS = Path(__file__).parent.parent / "configs"
METRICS = ["micro-precision", "micro-recall", "micro-f1"]
PAPER = {
    "fdnn-softmax": "89.1 / 80.6 / 85.0",
    "fdnn-sigmoid": "89.6 / 82.7 / 86.0",
    "cnn-softmax": "87.8 / 84.1 / 85.9",
    "cnn-sigmoid": "89.4 / 81.3 / 85.2",
    "nets-average": "",
    "nets-majority": "",
    "nets-fnn-softmax": "",
    "nets-fnn-sigmoid": "91.4 / 84.1 / 87.6",
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--jobs", type=int, help="threads")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="a few training documents alone")
    args = parser.parse_args()
    train, test = (load(args.data, "reuters21578", part) for part in ("train", "test"))
    if args.quick:
        train, test = train.take(range(60)), train.take(range(60, 120))
    shared = {"jobs": args.jobs, "seed": args.seed, "dev": 0.1}
    pipelines = [
        Pipeline(config=CONFIGS / f"{name}.toml", decision=decision, **shared)
        for name in PAPER
        for decision in (None, "cardinality")
    ]
    start = time.process_time()
    results = cross_validate(train, pipelines, test=test, metrics=METRICS, details=False)
    rows = []
    for name, plain, counted in zip(PAPER, results[::2], results[1::2], strict=True):
        figures = [f"{100 * plain.mean(metric):.2f}" for metric in METRICS]
        before, after = 100 * plain.mean("micro-f1"), 100 * counted.mean("micro-f1")
        rows.append([f"`{name}`", *figures, PAPER[name], f"{after:.2f} ({after - before:+.2f})"])
    header = ["config", "precision", "recall", "F1", "paper: P / R / F1", "F1 with `cardinality`"]
    print_table(header, rows)
    print(f"\n{(time.process_time() - start) / 60:.1f} minutes of processor time")


if __name__ == "__main__":
    main()
