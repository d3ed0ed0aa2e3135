"""The words and figures of a quality statement in one language."""

import json
import re
from importlib import resources

from textcat_count import wording

_TRANSLATIONS = resources.files(__package__) / "templates" / "statement.json"
"""Each English phrase of the template and of `cautions.NOTES`, in the other languages."""
_MARKS = str.maketrans({",": "\u00a0", ".": ","})
_COUNT = re.compile(r"\d[\d,]*")


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        phrases = json.loads(_TRANSLATIONS.read_bytes())
        self._phrases = {english: own.get(code, english) for english, own in phrases.items()}

    def say(self, english: str, **parts: object) -> str:
        return self._phrases[english].format(**parts)

    def caution(self, english: str) -> str:
        """A closed batch has stored its cautions as English sentences, each with one count."""
        count, phrase = _COUNT.findall(english)[0], _COUNT.sub("{n}", english)
        return self._phrases.get(phrase, phrase).format(n=self._local(count))

    def number(self, value: float, form: str = ",") -> str:
        return self._local(format(value, form))

    def share(self, value: float) -> str:
        return self.number(value, ".1%").replace("%", "\u00a0%" if self.code == "cs" else "%")

    def points(self, change: float) -> str:
        return self._local(wording.points(change))

    def _local(self, figure: str) -> str:
        return figure if self.code == "en" else figure.translate(_MARKS)
