"""The `encoder` representation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import Context, DataError, check_parameters
from textcat_core.checks import check_fitted, reading_state
from textcat_encoders.cache import encode_cached
from textcat_encoders.pretrained import Pretrained

_MOST_DIMENSIONS = 1 << 16


@dataclass(kw_only=True)
class Encoder(Pretrained):
    """It learns nothing: fitting only notes which files and prompt were used."""

    output: ClassVar[str] = "dense"
    lemmas: ClassVar[bool] = False

    def fit(
        self, texts: Sequence[str | bytes], Y: Any = None, context: Context | None = None
    ) -> Self:
        check_parameters(self)
        self._find_source()
        self._dimensions = self._vectors(["a"], context or Context()).shape[1]
        return self

    def encode(
        self, texts: Sequence[str | bytes], context: Context | None = None
    ) -> NDArray[np.float32]:
        """A text without a letter or digit gets zeros."""
        if not hasattr(self, "_source"):
            self.fit((), context=context)
        vectors = np.zeros((len(texts), self._dimensions), np.float32)
        worded = {}
        for row, text in enumerate(texts):
            if isinstance(text, bytes):
                vectors[row] = np.frombuffer(text, "<f4")
            elif any(map(str.isalnum, text)):
                worded[row] = text
        if worded:
            vectors[list(worded)] = self._vectors(list(worded.values()), context or Context())
        return vectors

    transform = encode

    def conceal(self, texts: Sequence[str]) -> list[bytes]:
        return [vector.astype("<f4").tobytes() for vector in self.encode(texts)]

    def feature_names(self) -> list[str]:
        check_fitted(self, "_source")
        return list(map(str, range(self._dimensions)))

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_source")
        return self._source_state() | {"dimensions": self._dimensions}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._dimensions = int(state["dimensions"])
            if not 0 < self._dimensions <= _MOST_DIMENSIONS:
                raise DataError(f"It claims {self._dimensions} dimensions.")
        self._recall_source(state, version)

    def _vectors(self, texts: Sequence[str], context: Context) -> NDArray[np.float32]:
        from textcat_encoders.network import load  # imports torch

        network = load(self._source, context)
        files = self._source.checksum, self._source.settings
        settings = files, self.tokens, self._prompt, network.precision
        return encode_cached(
            lambda some: network.vectors(some, self.tokens, self._prompt, context),
            texts,
            repr(settings),
        )
