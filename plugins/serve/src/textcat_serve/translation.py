"""Messages in the language that a request asks for, translated sentence by sentence.

A catalog is a folder of JSON files. A key is an English sentence with {} for what varies, and its
value has that in each language, where {0} is the first such part and {0!t} is that part translated
in turn. A key that ends in no stop is for such parts alone.
"""

import functools
import json
import re
import string
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable

OWN_CATALOG = resources.files("textcat_serve") / "catalog"
LEAD_INS = {"pt": "Mensagem em inglês:", "cs": "Zpráva v angličtině:"}
"""For each language, what stands before a sentence that has no translation."""

_STOPS = (".", "?", ":")
_QUOTE_OR_BREAK = re.compile(r"(?<!\w)'[^'\n]*'|(?P<break>(?<=[.?]) (?=[^a-z])|\n *)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_RANGE = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")
_WORDS_OF_A_NAME = 3


def language_of(accepted: str) -> str:
    """The one of ours that an Accept-Language header likes best; else English."""
    ranges = filter(None, map(_RANGE.fullmatch, accepted.lower().split(",")))
    ours = [(each[1], float(each[2] or 1)) for each in ranges if each[1] in ("en", *LEAD_INS)]
    return max([("en", 0.0), *ours], key=lambda pair: pair[1])[0]


def sentences(message: str) -> Iterator[tuple[str, str]]:
    """Each with the space or the line break after it. A stop within quotes ends none."""
    start = 0
    for found in _QUOTE_OR_BREAK.finditer(message):
        if found["break"]:
            yield message[start : found.start()], found["break"]
            start = found.end()
    yield message[start:], ""


class Catalog:
    def __init__(self, *folders: Traversable) -> None:
        self._folders = OWN_CATALOG, *folders

    def translate(self, message: str, language: str) -> str:
        """What has no translation stays, after a lead-in."""
        parts, held, was_english = list[str](), "", False
        for sentence, space in sentences(message):
            sentence, held = held + sentence, ""
            own = self._translated(sentence, language, is_part=not sentence.endswith(_STOPS))
            is_short = len(sentence.split()) <= _WORDS_OF_A_NAME
            if own is None and is_short and space == " ":  # the stop of "Ana M. Silva"
                held = sentence + space
                continue
            is_english = own is None and not (is_short and parts)
            lead_in = f"{LEAD_INS[language]} " if is_english and not was_english else ""
            parts.append(lead_in + (own or sentence) + space)
            was_english = is_english
        return "".join(parts)

    def _translated(self, text: str, language: str, is_part: bool = True) -> str | None:
        for key, pattern, translations in self._entries:
            if (is_part or key.endswith(_STOPS)) and (found := pattern.fullmatch(text)):
                filling = _Filling(lambda part: self._translated(part, language) or part)
                return filling.format(translations[language], *map(_spaced, found.groups()))
        return None

    @functools.cached_property
    def _entries(self) -> list[tuple[str, re.Pattern[str], dict[str, str]]]:
        """Those with the most words of their own come first."""
        files = sorted((file for each in self._folders for file in each.iterdir()), key=str)
        entries = {key: own for f in files for key, own in json.loads(f.read_bytes()).items()}
        keys = sorted(entries, key=lambda key: -len(key.replace("{}", "")))
        return [(key, _pattern(key), entries[key]) for key in keys]


class _Filling(string.Formatter):
    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def convert_field(self, value: str, conversion: str | None) -> str:
        return self._translate(value) if conversion == "t" else value


def _pattern(key: str) -> re.Pattern[str]:
    """Atomic groups, so that a message that quotes a long text is still matched in one pass."""
    first, *rest = map(re.escape, key.split("{}"))
    inner = "".join(f"(?>(.+?){words})" for words in rest[:-1])
    return re.compile(first + inner + (f"(.+){rest[-1]}" if rest else ""))


def _spaced(part: str) -> str:
    """In both languages a comma would make 1,200 a decimal."""
    return part.replace(",", "\u00a0") if _THOUSANDS.fullmatch(part) else part
