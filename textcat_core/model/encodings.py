"""What representations with a stateless `encode` made of each distinct text."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from textcat_core.contracts.prediction import stack


class Encodings:
    """Shared by all the folds and members of one training, which only slice its rows."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[dict[str, int], Any]] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A model that keeps its documents may be pickled; the copy starts empty."""
        return Encodings, ()

    def of(self, spec: str, texts: Sequence[str], encode: Callable[[list[str]], Any]) -> Any:
        with self._lock:
            rows, matrix = self._known.get(spec, ({}, None))
            new = [text for text in dict.fromkeys(texts) if text not in rows]
            if new or matrix is None:
                matrix = encode(new) if matrix is None else stack([matrix, encode(new)])
                rows = rows | {text: row for row, text in enumerate(new, len(rows))}
                self._known[spec] = rows, matrix
        return matrix[[rows[text] for text in texts]]
