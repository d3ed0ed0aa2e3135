"""A training epoch of the nets on Reuters-21578, against literal torch versions of them.

Both sides get the same batches, sizes, dropout and threads, and take Adam steps. The CNN's batches
hold texts of like length and are cut to their longest, which is the literal version's best case.
"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from common import RUNS, THREADS, arguments, in_fresh_process, load, print_table
from textcat_core import Context, registry
from textcat_core.devices import serial_torch

Step = Callable[[Any, Any], None]
SAMPLED = {"fdnn": 1, "cnn": 16}
"""The comparison runs on every n-th batch: a whole epoch of the literal CNN takes minutes."""


class LiteralCNN(nn.Module):
    def __init__(self, net: Any, words: int, labels: int) -> None:
        super().__init__()
        self.net = net
        self.embedding = nn.Embedding(words, net.embedding, padding_idx=0)
        self.convolution = nn.Conv2d(1, net.kernels, (net.kernel_size, 1))
        self.output = nn.Linear(net.kernels * net.embedding, labels)

    def forward(self, X: Any) -> torch.Tensor:
        ids = torch.from_numpy(X[:, : lengths(X).max()]).long()
        ids = ids * (torch.rand(ids.shape) >= self.net.word_dropout)
        ids = nn.functional.pad(ids, (0, self.net.kernel_size - 1))
        responses = self.convolution(self.embedding(ids)[:, None])
        pooled = nn.functional.max_pool2d(responses, (responses.shape[2], 1))
        return self.output(nn.functional.dropout(pooled.relu().flatten(1), self.net.dropout))


class LiteralFDNN(nn.Module):
    def __init__(self, net: Any, words: int, labels: int) -> None:
        super().__init__()
        first, second = net.hidden
        self.word_dropout = net.word_dropout
        self.layers = nn.Sequential(
            *(nn.Linear(words, first), nn.ReLU(), nn.Dropout(net.dropout)),
            *(nn.Linear(first, second), nn.ReLU(), nn.Dropout(net.dropout)),
            nn.Linear(second, labels),
        )

    def forward(self, X: Any) -> torch.Tensor:
        X = X.copy()
        X.data = nn.functional.dropout(torch.from_numpy(X.data), self.word_dropout).numpy()
        return self.layers(torch.from_numpy(X.toarray()))


def lengths(X: Any) -> Any:
    return ((X > 0) * np.arange(1, X.shape[1] + 1)).max(axis=1, initial=1)


def literal_step(net: Any, words: int, X: Any, Y: Any) -> Step:
    model = (LiteralCNN if net.name == "cnn" else LiteralFDNN)(net, words, Y.shape[1])
    optimizer = torch.optim.Adam(model.parameters(), net.learning_rate, fused=True)

    def step(X: Any, Y: Any) -> None:
        optimizer.zero_grad()
        wanted = torch.from_numpy(Y.toarray())
        nn.functional.binary_cross_entropy_with_logits(model(X), wanted).backward()
        optimizer.step()

    return step


def our_step(net: Any, words: int, X: Any, Y: Any) -> Step:
    trainer = net.trainer(words, X, Y, Context(threads=THREADS, device="cpu"))

    def step(X: Any, Y: Any) -> None:
        with serial_torch():
            trainer.step(X, Y)

    return step


def measure(data: Path, name: str, make: Any, every: int, quick: bool) -> tuple[float, int]:
    """Median seconds for every n-th batch of an epoch, and how many batches those are."""
    torch.set_num_threads(THREADS)
    corpus = load(data, "reuters21578", "train")
    corpus = corpus.take(range(128)) if quick else corpus
    names = sorted(corpus.label_names())
    rows = [[label in labels for label in names] for labels in corpus.labels]
    Y = sparse.csr_matrix(np.array(rows, np.float32))
    net = registry.get("classifier", name)()
    rep = registry.get("representation", net.default_representation)().fit(corpus.texts, Y)
    X = rep.transform(corpus.texts)
    shuffled = np.random.default_rng(0).permutation(len(corpus))
    order = np.argsort(lengths(X), kind="stable") if name == "cnn" else shuffled
    parts = np.array_split(order, -(-len(order) // net.batch_size))
    batches = [(X[part], Y[part]) for part in parts[min(every, len(parts)) // 2 :: every]]
    step, times = make(net, len(rep.feature_names()), X, Y), []
    step(*batches[0])
    for _ in range(RUNS):
        start = time.perf_counter()
        for batch in batches:
            step(*batch)
        times.append(time.perf_counter() - start)
    return statistics.median(times), len(batches)


def compare(data: Path, name: str, quick: bool) -> list[str]:
    def run(make: Any, every: int) -> tuple[tuple[float, int], float]:
        return in_fresh_process(measure, data, name, make, every, quick)

    (epoch, total), memory = run(our_step, 1)
    ours = epoch if SAMPLED[name] == 1 else run(our_step, SAMPLED[name])[0][0]
    (literal, count), literal_memory = run(literal_step, SAMPLED[name])
    return [
        f"`{name}`",
        f"{count} of {total}",
        *(f"{seconds:.2f} s" for seconds in (literal, ours)),
        f"{literal / ours:.1f}×",
        f"{epoch:.1f} s",
        f"{literal_memory:.1f} / {memory:.1f} GB",
    ]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--quick", action="store_true", help="a few documents, to try the script")
    args = parser.parse_args()
    print_table(
        [
            "net",
            "batches",
            "literal",
            "ours",
            "speed-up",
            "our epoch",
            "peak: literal / ours",
        ],
        (compare(args.data, name, args.quick) for name in SAMPLED),
    )


if __name__ == "__main__":
    main()
