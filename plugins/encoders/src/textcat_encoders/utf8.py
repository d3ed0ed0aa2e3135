"""The `utf8` representation: the text itself, for a classifier that has its own tokenizer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import Context, param


@dataclass(kw_only=True)
class Utf8:
    length: int = param(2048, "how many of a text's first bytes are kept", min=1, max=1 << 17)

    output: ClassVar[str] = "bytes"
    lemmas: ClassVar[bool] = False
    state_version: ClassVar[int] = 1

    def fit(self, texts: Sequence[str], Y: Any = None) -> Self:
        return self

    def encode(self, texts: Sequence[str], context: Context | None = None) -> NDArray[np.uint8]:
        """Padded with zeros. A text without a letter or digit is all zeros."""
        kept = (text[: self.length] if any(map(str.isalnum, text)) else "" for text in texts)
        rows = np.array([text.encode(errors="replace") for text in kept], f"S{self.length}")
        return rows.view(np.uint8).reshape(len(texts), self.length)

    transform = encode

    def feature_names(self) -> list[str]:
        return list(map(str, range(self.length)))

    def get_state(self) -> dict[str, Any]:
        return {}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        """It has none."""


def texts_of(X: NDArray[np.uint8]) -> list[str]:
    return [row.tobytes().rstrip(b"\0").decode(errors="ignore") for row in X]
