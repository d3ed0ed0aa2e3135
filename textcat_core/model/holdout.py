"""Which training documents are held out, so that the head learns from unseen scores."""

import dataclasses

import numpy as np

from textcat_core.errors import DataError
from textcat_core.model.config import Config
from textcat_core.model.documents import TrainingSet
from textcat_core.splits import Rows, k_folds

DEFAULT_DEV = 0.1
DEFAULT_INNER_FOLDS = 5
SMALL_DATA = 1000
MOST_HELD_OUT = 10_000
MOST_HELD_OUT_CELLS = 50_000_000


def plan_holding(config: Config, data: TrainingSet, learns: bool) -> tuple[int, float] | None:
    """How to hold out: a number of folds, else a share or count. None when nothing has to be."""
    asked = config.dev or data.aside.any()
    if not learns and (config.refit or not asked):
        return None
    dev = DEFAULT_DEV if config.dev is None or isinstance(config.dev, str) else config.dev
    # A tenth of a small corpus is too little for a threshold, and of most for a confidence.
    in_folds = config.refit and not asked and (len(data) < SMALL_DATA or config.accept)
    return config.inner_folds or (DEFAULT_INNER_FOLDS if in_folds else 0), dev


def held_out_parts(data: TrainingSet, seed: int, width: int, folds: int, dev: float) -> list[Rows]:
    """Each part is scored by members that are fitted on all the other documents.

    `width` is how many scores a document keeps.
    """
    if len(np.unique(data.split_keys[~data.is_title])) < 2:
        return []
    most = min(MOST_HELD_OUT, MOST_HELD_OUT_CELLS // width)
    # Stratified, a rare label's count in training would tell whether it is still due in the part.
    is_random = width < len(data.labels) and len(data) > most
    strata = dataclasses.replace(data, Y=data.Y[:, :0]) if is_random else data
    parts = [data.unseen(rows) for rows in _draw(strata, seed, most, folds, dev)]
    if not any(map(len, parts)) and data.aside.any():
        also = "" if data.groups is None else ", or shares a group with one"
        raise DataError(f"Every development text is also a training text or a title{also}.")
    return [rows for rows in parts if len(rows)]


def _draw(data: TrainingSet, seed: int, most: int, folds: int, dev: float) -> list[Rows]:
    n, distinct = len(data), len(np.unique(data.split_keys))
    if folds and n / folds <= most:
        splits = k_folds(data.Y, data.split_keys, min(folds, distinct), seed)
        return [split.held for split in splits[: round(most * len(splits) / n)]]
    if data.aside.any() and not folds:
        return [np.flatnonzero(data.aside)]
    count = most if folds else held_out_count(dev, n, most)
    return [data.hold_out(count, seed)]


def held_out_count(dev: float, documents: int, most: int = MOST_HELD_OUT) -> int:
    if dev >= documents:
        raise DataError(f"--dev {dev} leaves nothing to train on: there are {documents} documents.")
    return int(dev) if dev >= 1 else max(1, min(round(dev * documents), most))
