"""Which encoding some bytes are in: the one that is named or marked, else chardetng's guess."""

import json
import re
from collections.abc import Iterable

from chardetng_py import EncodingDetector

from textcat_core import DataError, note
from textcat_formats.cells import quoted

_SAMPLE_BYTES = 1 << 15
"""chardetng reads under 2 MB a second."""
_COUNTRIES = {"cs": "cz", "el": "gr", "et": "ee", "he": "il", "ja": "jp", "ko": "kr", "sl": "si"}
_COUNTRIES |= {"ar": "sa", "fa": "ir", "hbs": "hr", "uk": "ua", "vi": "vn", "zh": "cn"}
"""chardetng takes a country's domain for a hint. Most languages have the same two letters."""
_CODECS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950"}
_CODECS |= {"windows-874": "cp874"}
"""Python's names for what browsers mean by these."""


def named_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise DataError(
            f"Unknown encoding '{name}'. Try --encoding utf-8, utf-16 or windows-1252."
        ) from None
    return name


def marked_encoding(head: bytes) -> str | None:
    """What the first bytes say: a byte order mark, or the zero byte of a UTF-16 letter."""
    encoding = json.detect_encoding(head)
    return None if encoding == "utf-8" else encoding.removesuffix("-sig")


def guess_encoding(chunks: Iterable[bytes], lang: str | None, name: str) -> str:
    """Guess from the first words that are not ASCII, however far down they are."""
    sample = b""
    for chunk in chunks:
        if len(sample) <= _SAMPLE_BYTES and not chunk.isascii():
            sample += b" ".join(word for word in chunk.split() if not word.isascii())
    country = _COUNTRIES.get(lang, lang) if lang and re.fullmatch("[a-z]+", lang) else None
    detector = EncodingDetector()
    detector.feed(sample[:_SAMPLE_BYTES], last=len(sample) <= _SAMPLE_BYTES)
    guess = detector.guess(tld=country.encode() if country else None, allow_utf8=True).lower()
    if guess == "utf-8" or is_utf8(sample):
        return "utf-8"
    encoding = _CODECS.get(guess, guess)
    words = (w for w in re.split(r'[\s,;|"]', sample.decode(encoding, "ignore")) if not w.isascii())
    shown = quoted(dict.fromkeys(words), 3)
    note(f"{name} seems to be {encoding}, with {shown}. If those are garbled, pass --encoding.")
    return encoding


def is_utf8(data: bytes) -> bool:
    """Whether the bytes are mostly UTF-8. If some are not, reading stops at their line."""
    text = data.decode("utf-8", "replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd")
