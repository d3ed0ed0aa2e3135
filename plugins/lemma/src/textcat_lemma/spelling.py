"""A dictionary that can be read without its accents."""

import unicodedata
from collections.abc import Mapping


def unaccented(text: str) -> str:
    """For the Latin alphabet: what has no plain letter under it is left out."""
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()


class Spellings:
    """The dictionary's words that read the same once their accents are gone."""

    def __init__(self, lemmas: Mapping[str, str]) -> None:
        self._lemmas = lemmas
        accented = [word for word in lemmas if not word.isascii()]
        self._accented: dict[str, str] = {}
        # Folding all words in one string is several times faster than one by one.
        for plain, word in zip(unaccented("\n".join(accented)).split("\n"), accented, strict=True):
            if len(plain) == len(word):
                earlier = self._accented.get(plain)
                self._accented[plain] = f"{earlier}\n{word}" if earlier else word

    def of(self, word: str) -> list[str]:
        plain = unaccented(word)
        if len(plain) != len(word):
            return []
        accented = self._accented.get(plain, "").splitlines()
        return [plain, *accented] if plain in self._lemmas else accented
