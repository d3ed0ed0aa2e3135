"""Annif, through the command `annif` on the path: Omikuji in Bonsai mode, on simplemma's lemmas.

It pins its dependencies, so give it an environment of its own: `pipx install "annif[omikuji]"`.
"""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common import THREADS

LONG_TEXT = 100
"""Median words above which word pairs take it too long."""
PROJECT = """[peer]
language={lang}
backend=omikuji
analyzer=simplemma({lang})
vocab=labels
cluster_balanced=False
cluster_k=100
max_depth=3
ngram={ngram}
"""


def annif(texts: Sequence[str], Y: Any, lang: str) -> Callable[[Sequence[str]], np.ndarray]:
    folder = tempfile.TemporaryDirectory()  # lives as long as `scores`

    def run(words: str) -> None:
        done = subprocess.run(["annif", *words.split()], cwd=folder.name, capture_output=True)
        if done.returncode:
            raise SystemExit(done.stderr.decode()[-2000:])

    def write(name: str, lines: Iterable[str]) -> None:
        Path(folder.name, name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    is_long = statistics.median(len(text.split()) for text in texts) > LONG_TEXT
    write("projects.cfg", [PROJECT.format(lang=lang, ngram=1 if is_long else 2)])
    write("labels.tsv", (f"<label:{label}>\t{label}" for label in range(Y.shape[1])))
    subjects = (" ".join(f"<label:{label}>" for label in row) for row in Y.tolil().rows)
    rows = zip(texts, subjects, strict=True)
    write("train.tsv", (" ".join(text.split()) + f"\t{own}" for text, own in rows))
    run(f"load-vocab labels labels.tsv --language {lang}")
    run(f"train peer train.tsv --jobs {THREADS}")

    def scores(new: Sequence[str]) -> np.ndarray:
        write("new.jsonl", (json.dumps({"text": text}) for text in new))
        run("index peer new.jsonl --limit 100 --no-include-doc --force --output found.jsonl")
        table = np.zeros((len(new), Y.shape[1]), np.float32)
        lines = Path(folder.name, "found.jsonl").read_text("utf-8").splitlines()
        for row, line in zip(table, lines, strict=True):
            for result in json.loads(line)["results"]:
                row[int(result["label"])] = result["score"]
        return table

    return scores
