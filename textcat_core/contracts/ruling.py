"""What an index and rules say about one document."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rulings = NDArray[np.object_]
"""For each document a `Ruling`, or None where nothing fired."""


@dataclass(frozen=True, kw_only=True)
class Ruling:
    """A rulebook's word on a document. The core applies it to the scores, labels and status."""

    given: tuple[str, ...] = ()
    """Labels that the document gets, ahead of any other."""
    is_complete: bool = False
    """Whether it gets those alone. Otherwise the model may add others."""
    forbidden: tuple[str, ...] = ()
    """Codes that it cannot get, nor any label under them."""
    basis: str | None = None
    """What gave the labels: `index` or `rule`."""
    reason: str | None = None
    """Why it must go to review, if it must: `rule` or `conflict`."""
    because: str = ""
    """The phrase or the rules, quoted."""
    fired: tuple[int, ...] = ()
    """The rulebook's own numbers for the rules that acted."""

    def status(self, accept_on: str) -> str | None:
        """`accept` or `review`; None where that is left to the model."""
        if self.reason:
            return "review"
        return "accept" if self.is_complete or (self.given and accept_on == "top") else None


def left_to_model(rulings: Rulings | None, accept_on: str) -> NDArray[np.intp] | slice:
    """The documents whose status no ruling settles."""
    if rulings is None:
        return slice(None)
    return np.flatnonzero([not (each and each.status(accept_on)) for each in rulings.tolist()])
