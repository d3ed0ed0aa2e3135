import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from textcat_core import check_parameters, param


@dataclass(kw_only=True)
class MyRepresentationRepresentation:
    """Word counts scaled to unit length."""

    words: int = param(20_000, "how many of the most widespread words to keep", min=1)

    output: ClassVar[str] = "sparse"
    state_version: ClassVar[int] = 1

    def fit(self, texts: Sequence[str], Y: Any) -> Self:
        check_parameters(self)
        spread = Counter(word for text in texts for word in count_words(text))
        self.columns = {word: at for at, (word, _) in enumerate(spread.most_common(self.words))}
        return self

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        """A row for each text; all zeros for one with no known word."""
        X = sparse.lil_matrix((len(texts), len(self.columns)), dtype=np.float32)
        for row, text in enumerate(texts):
            known = {word: n for word, n in count_words(text).items() if word in self.columns}
            length = np.linalg.norm(list(known.values()))
            for word, n in known.items():
                X[row, self.columns[word]] = n / length
        return X.tocsr()

    def feature_names(self) -> list[str]:
        return list(self.columns)

    def get_state(self) -> dict[str, Any]:
        return {"words": self.feature_names()}

    def set_state(self, state: dict[str, Any], version: int) -> None:
        self.columns = {word: at for at, word in enumerate(state["words"])}


def count_words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))
