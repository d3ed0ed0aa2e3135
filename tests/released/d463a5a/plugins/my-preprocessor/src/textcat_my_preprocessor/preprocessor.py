import re
from collections.abc import Sequence
from dataclasses import dataclass

from textcat_core import check_parameters, param


@dataclass(kw_only=True)
class MyPreprocessorPreprocessor:
    """Cuts each word down to its first letters: a stemmer for any language."""

    letters: int = param(6, "how many letters of a word to keep", min=1)

    def transform(self, texts: Sequence[str]) -> list[str]:
        """One text for each text, with its line breaks kept."""
        check_parameters(self)
        return [re.sub(r"\w+", lambda word: word[0][: self.letters], text) for text in texts]
