"""Which encoding some bytes are in.

General detectors confuse Windows-1252, Windows-1250 and ISO-8859-2, which differ in a handful of
letters, so these three are told apart by how odd the letters they give would be.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterable

from textcat_core import DataError

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_BYTES = 1 << 18

# The usual letters, then those of neighbouring languages.
_WESTERN = "áàâãçéêíóôõúüºª", "äåæèëìîïñòöøùûœßÿ"
_CENTRAL = "áčďéěíňóřšťúůýž", "äöüßôľĺŕąćęłńśźżőűăâîşţđ"
_LETTERS = {"windows-1252": _WESTERN, "windows-1250": _CENTRAL, "iso-8859-2": _CENTRAL}
_CENTRAL_LANGUAGES = {"cs", "sk", "pl", "hu", "sl", "hr", "hbs", "ro"}
_SIGNS = "\xa0\xad€£§°©®™«»‚„‘’“”–—…•·´×"
# ISO-8859-2 has Š, Ž, Ť and ť where the others have ©, ®, « and »: only their place tells.
_MISPLACED = re.compile(r"[©®][^\W\d]|\w[«»]\w|[a-z][ŠŽ]|\b[ŠŽť]\b|Ť[^ua]|\b[ìòø]\B")


def named_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise DataError(
            f"Unknown encoding '{name}'. Try --encoding utf-8, utf-16, {', '.join(_LETTERS)}."
        ) from None
    return name


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte order mark shows, or the zero bytes of UTF-16 without one."""
    for mark, encoding in _BOMS.items():
        if head.startswith(mark):
            return encoding
    head = head[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 8 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def is_utf8(head: bytes) -> bool:
    """Whether a file's beginning, which may stop inside a character, is UTF-8."""
    try:
        head.decode("utf-8")
    except UnicodeDecodeError as error:
        return error.start > len(head) - 4 > 100_000
    return True


def guess_encoding(chunks: Iterable[bytes], lang: str | None, name: str) -> str:
    """UTF-8 if it holds throughout; an accent may first appear on the last line."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    accented = stray = 0
    sample = b""
    for chunk in chunks:
        if not chunk.isascii() or decoder.getstate()[0]:
            text = decoder.decode(chunk)
            whole = text.encode("utf-8", "ignore")
            bad = len(text) - len(whole.decode()) if len(whole) != len(chunk) else 0
            stray += bad
            accented += len(text) - len(text.encode("ascii", "ignore")) - bad
            if bad and len(sample) < _SAMPLE_BYTES:
                sample += b" ".join(w for w in chunk.split() if not w.isascii()) + b" "
    if cut := decoder.getstate()[0]:
        stray, sample = stray + 1, sample + b"a" + cut
    # UTF-8 with a few damaged bytes is still UTF-8: decoding then names the line.
    return "utf-8" if accented >= stray else _guess_code_page(sample, lang, name)


def _guess_code_page(sample: bytes, lang: str | None, name: str) -> str:
    texts = {
        encoding: sample.decode(encoding, "replace")
        for encoding, letters in _LETTERS.items()
        if not lang or (letters is _CENTRAL) == (lang in _CENTRAL_LANGUAGES)
    }
    oddness = {encoding: _oddness(text, *_LETTERS[encoding]) for encoding, text in texts.items()}
    best = [encoding for encoding in texts if oddness[encoding] == min(oddness.values())]
    high = len(re.findall(rb"[\x80-\xff]", sample))
    other_script = sum(map(len, re.findall(rb"[\x80-\xff]{5,}", sample))) > high / 3
    if other_script or oddness[best[0]] > max(1.5 * high, 6):
        raise DataError(f"{name} is not UTF-8, and its encoding is unclear. Pass --encoding NAME.")
    if len({texts[encoding] for encoding in best}) > 1:
        choices = " or ".join(f"--encoding {encoding}" for encoding in best)
        raise DataError(f"{name} is not UTF-8, and its encoding is unclear. Pass {choices}.")
    return best[0]


def _oddness(text: str, usual: str, neighbouring: str) -> int:
    oddness = 2 * len(_MISPLACED.findall(text)) + 2 * abs(text.count("«") - text.count("»"))
    for character, count in Counter(text.lower()).items():
        if not (character.isascii() or character in usual or character in _SIGNS):
            oddness += count if character in neighbouring else 3 * count
    return oddness
