"""Which encoding some bytes are in: the one that they mark, else chardetng's answer."""

import json
import re

from chardetng_py import EncodingDetector

from textcat_core import note
from textcat_formats.cells import quoted

_COUNTRIES = {"cs": "cz", "el": "gr", "et": "ee", "he": "il", "ja": "jp", "ko": "kr", "sl": "si"}
_COUNTRIES |= {"ar": "sa", "fa": "ir", "hbs": "hr", "uk": "ua", "vi": "vn", "zh": "cn"}
"""chardetng takes a country's domain for a hint. Most languages have the same two letters."""
_CODECS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950"}
_CODECS |= {"windows-874": "cp874"}
"""Python's names for what browsers mean by these."""


def marked_encoding(head: bytes) -> str | None:
    """What the first bytes say: a byte order mark, or the zero byte of a UTF-16 letter."""
    encoding = json.detect_encoding(head)
    return None if encoding == "utf-8" else encoding.removesuffix("-sig")


def detect_encoding(data: bytes, lang: str | None, *, is_whole: bool = True) -> str:
    country = _COUNTRIES.get(lang, lang).encode() if lang and re.fullmatch("[a-z]+", lang) else None
    detector = EncodingDetector()
    detector.feed(data, last=is_whole)
    found = detector.guess(tld=country, allow_utf8=True).lower()
    return _CODECS.get(found, found)


def show_encoding(name: str, data: bytes, encoding: str) -> None:
    """Say which encoding was detected, with words by which a person can tell if it is right."""
    words = (w for w in re.split(r'[\s,;|"]', data.decode(encoding, "ignore")) if not w.isascii())
    shown = quoted(dict.fromkeys(words), 3)
    note(f"{name} seems to be {encoding}, with {shown}. If those are garbled, pass --encoding.")
