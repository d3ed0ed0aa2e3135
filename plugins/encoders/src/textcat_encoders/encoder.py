"""The `encoder` representation: vectors of length 1, from the pretrained model's own pooling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import Context, DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state
from textcat_core.messages import counted, note_count
from textcat_encoders.cache import encode_cached
from textcat_encoders.passages import MOST_PASSAGES, PASSAGES, pooled, spread
from textcat_encoders.pretrained import Pretrained

_MOST_DIMENSIONS = 1 << 16
_FEWEST_CACHED = 50
"""Texts in a call. A service's requests are quick to encode, and leave no trace on disk."""


@dataclass(kw_only=True)
class Encoder(Pretrained):
    """It learns nothing: fitting only notes which files and prompt were used."""

    passages: int = param(
        PASSAGES, "how many passages of a long text are read", min=1, max=MOST_PASSAGES
    )

    output: ClassVar[str] = "dense"
    lemmas: ClassVar[bool] = False
    state_version: ClassVar[int] = 3

    def fit(
        self, texts: Sequence[str | bytes], Y: Any = None, context: Context | None = None
    ) -> Self:
        check_parameters(self)
        self._find_source()
        self._budget = self.passages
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
        with counted():  # training has told of these texts
            return [vector.astype("<f4").tobytes() for vector in self.encode(texts)]

    def feature_names(self) -> list[str]:
        check_fitted(self, "_source")
        return list(map(str, range(self._dimensions)))

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_source")
        return self._source_state() | {"dimensions": self._dimensions, "passages": self._budget}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        """Before version 3, a text's first passage was all that was read."""
        with reading_state(self, version):
            self._dimensions = int(state["dimensions"])
            if not 0 < self._dimensions <= _MOST_DIMENSIONS:
                raise DataError(f"It claims {self._dimensions} dimensions.")
            self._budget = int(state["passages"]) if version > 2 else 1
            if not 0 < self._budget <= MOST_PASSAGES:
                raise DataError(f"It claims {self._budget} passages.")
        self._recall_source(state, version)

    def _vectors(self, texts: Sequence[str], context: Context) -> NDArray[np.float32]:
        from textcat_encoders.network import load  # imports torch

        network = load(self._source, context)
        cut = list(network.passages(texts, self.tokens, self._prompt, self._budget))
        over = [text for text, own in zip(texts, cut, strict=True) if len(own) > self._budget]
        note_count(self._over_budget(network.limit(self.tokens)), over)
        files = self._source.checksum, self._source.settings
        settings = repr((files, self.tokens, self._prompt, network.precision))

        def anew(some: Sequence[str]) -> NDArray[np.float32]:
            return network.vectors(some, self.tokens, self._prompt, context)

        def encode(some: Sequence[str]) -> NDArray[np.float32]:
            is_cached = len(texts) >= _FEWEST_CACHED
            return encode_cached(anew, some, settings) if is_cached else anew(some)

        if self._budget == 1:  # the tokenizer stops after the first tokens
            return encode(texts)
        read = [[own[at] for at in spread(len(own), self._budget)] for own in cut]
        return pooled(encode([passage.text for own in read for passage in own]), read)

    def _over_budget(self, tokens: int) -> str:
        read = "the start" if self._budget == 1 else "passages spread from the start to the end"
        more = min(MOST_PASSAGES, max(PASSAGES, 2 * self._budget))
        return (
            f"are longer than the encoder's budget of {self._budget} passage(s) of {tokens} "
            f"tokens, so it read only {read}. To read more, train with a higher `passages`, as "
            f"in semantic:passages={more} or encoder:passages={more}."
        )
