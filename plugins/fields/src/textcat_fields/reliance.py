"""Which documents lack a field that the model leans on, where its training documents had it.

The promise of `--accept` was measured with that field, and says nothing of such documents.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core.checks import saved_array
from textcat_fields import fusion
from textcat_fields.columns import MISSING, Column
from textcat_fields.fusion import Floats, Sample
from textcat_fields.hashing import Keys, positions

LEANS_FROM = 0.02
"""The share of documents that a field must put right."""
_SELDOM = 0.05
"""With fewer missing or new values than this in training, the confidence has not learned them."""
_GIVES_AWAY = 0.98


@dataclass(frozen=True, eq=False)
class Reliance:
    """How the model leans on one column."""

    gain: float
    """The share of held-out documents that it put right, with or without the other columns."""
    gives_away: bool
    """Whether it alone gave nearly every held-out document its label."""
    seen: Keys
    """Its cells in training, sorted; empty where a new one is no cause for review."""
    needs_value: bool
    last_day: float | None

    @classmethod
    def measure(
        cls,
        sample: Sample,
        parameters: Floats,
        own: NDArray[np.bool_],
        column: Column,
        values: Sequence[str],
        groups: Keys,
    ) -> Self:
        """`own` marks the column's evidence. `values` and `groups` are of all the examples."""
        own = np.append([False] * fusion.OF_TEXT, own)
        of_text = np.arange(len(own)) < fusion.OF_TEXT

        def right(used: NDArray[np.bool_]) -> float:
            merits = fusion.merits_of(sample.features, parameters * np.append(used, [1, 1]))
            hits = ((fusion.chances(merits, parameters) > 0.5) == sample.truth).all(axis=1)
            return float(hits.mean()) if len(hits) else 0.0

        gain = max(right(own | ~own) - right(~own), right(own | of_text) - right(of_text))
        if gain < LEANS_FROM:
            return cls(gain, False, np.empty(0, np.uint64), False, None)
        alone = fusion.merits_of(sample.features, parameters * np.append(own, [1, 1]))
        gives_away = sample.truth[np.arange(len(alone)), alone.argmax(axis=1)].mean() > _GIVES_AWAY
        cells = column.cells(values)[0]
        seen, groups_of = np.unique(np.unique([cells, groups], axis=1)[0], return_counts=True)
        is_new_seldom = np.isin(cells, seen[groups_of == 1]).mean() < _SELDOM
        needs_value = bool(np.mean(cells == MISSING) < _SELDOM)
        last = float(np.nanmax(column.numbers(values))) if column.kind == "dates" else None
        return cls(gain, bool(gives_away), seen if is_new_seldom else seen[:0], needs_value, last)

    def is_met(self, column: Column, values: Sequence[str]) -> NDArray[np.bool_]:
        met = np.ones(len(values), bool)
        if self.gain >= LEANS_FROM:
            cells = column.cells(values)[0]
            met &= (cells != MISSING) | (not self.needs_value)
            met &= (positions(self.seen, cells) >= 0) | (not len(self.seen))
        if self.last_day is not None:  # a date that tells the label may only tell a batch
            met &= ~(column.numbers(values) > self.last_day)
        return met

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        last = None if state["last_day"] is None else float(state["last_day"])
        seen, needs_value = saved_array(state, "seen", np.uint64), bool(state["needs_value"])
        return cls(float(state["gain"]), bool(state["gives_away"]), seen, needs_value, last)
