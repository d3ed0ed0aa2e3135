"""Text in any script: its normal form, its words, and what a terminal may be shown."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

__all__ = [
    "UNSPACED",
    "all_normalized",
    "combining_marks",
    "cut_unspaced",
    "folded",
    "normalized",
    "plain_form",
    "plain_forms",
    "printable",
    "unaccented",
    "word_pattern",
]

_IDEOGRAPHS = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
    f"\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\uff66-\uff9f{_IDEOGRAPHS}"
)
"""For a character class: Thai, Lao, Burmese, Khmer, kana and Han, which have no spaces."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LONG_RUN = re.compile(r"(?:[^\w\s]|[\uff9e\uff9f]){64}")
_HARMLESS_LENGTH = 256
# Other combining marks are vowels (Hindi, Thai) or strike a sign through (≠).
_ACCENTS = re.compile("[\u0300-\u0333\u0339-\u036f]")


def normalized(text: str, form: Literal["NFC", "NFD", "NFKD"] = "NFC") -> str:
    """`text` in a normal form. Huge runs of marks are cut: reordering them is quadratic."""
    if len(text) > _HARMLESS_LENGTH:
        if unicodedata.is_normalized(form, text):
            return text
        text = _LONG_RUN.sub(_cut_marks, text)
    return unicodedata.normalize(form, text)


def all_normalized(texts: Iterable[str]) -> list[str]:
    """`normalized` for many texts."""
    return [text if text.isascii() else normalized(text) for text in texts]


def _cut_marks(run: re.Match[str]) -> str:
    has_marks = any(map(unicodedata.combining, unicodedata.normalize("NFKD", run[0][-1])))
    return run[0] + ("\u034f" if has_marks else "")


def plain_form(text: str) -> str:
    """Two texts are the same when this is equal: it ignores case, spacing and Unicode form."""
    return " ".join(normalized(text).casefold().split())


def plain_forms(texts: Iterable[str]) -> list[str]:
    """`plain_form` for many texts. Most have only single spaces, and need not be split."""
    return [
        text if text.isprintable() and "  " not in text else " ".join(text.split())
        for text in map(str.strip, map(str.casefold, all_normalized(texts)))
    ]


def unaccented(text: str) -> str:
    """`text` without the accents of Latin, Greek and Cyrillic letters."""
    return text if text.isascii() else normalized(_ACCENTS.sub("", normalized(text, "NFD")))


def folded(text: str) -> str:
    """`text` in lower case, without accents, and with full-width letters and ligatures plain."""
    if text.isascii():
        return text.lower()
    return unaccented(normalized(text, "NFKD").casefold())


def printable(text: str) -> str:
    """`text` without the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)


@functools.cache
def word_pattern() -> re.Pattern[str]:
    """Letters and digits with their combining marks, which `\\w` leaves out."""
    return re.compile(rf"[^\W_]+(?:[{combining_marks()}]+[^\W_]*)*")


def cut_unspaced(text: str) -> str:
    """Each run of an unspaced script as words: its pairs of letters, and each ideograph too."""
    return _unspaced_patterns()[0].sub(_pieces, text)


def _pieces(run: re.Match[str]) -> str:
    _, letter, ideograph = _unspaced_patterns()
    letters = letter.findall(run[0])
    pieces = []
    for this, following in zip(letters, [*letters[1:], ""], strict=False):
        if len(letters) == 1 or ideograph.match(this):
            pieces.append(this)
        if following:
            pieces.append(this + following)
    return f" {' '.join(pieces)} "


@functools.cache
def _unspaced_patterns() -> tuple[re.Pattern[str], ...]:
    patterns = f"[{UNSPACED}]+", rf"\w[{combining_marks()}]*", f"[{_IDEOGRAPHS}]"
    return tuple(map(re.compile, patterns))


@functools.cache
def combining_marks() -> str:
    """For a character class: the marks that belong to the letter before them."""
    characters = map(chr, range(0x300, 0x10000))
    return "".join(c for c in characters if unicodedata.category(c).startswith("M"))
