"""What each Unicode character means to the tokenizer."""

import functools
import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

# A table entry is one of these, or the character to write, negated when it is a combining mark.
UNSEEN, SEPARATOR, LINE_BREAK, IGNORED = range(4)

_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufeff"  # soft hyphen and joiners: they split no word
_STROKED = str.maketrans("łøđħı", "lodhi")  # Unicode does not decompose these


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def classify(text: str, fold_accents: bool) -> NDArray[np.int32]:
    """The table entry of every character of `text`."""
    table, codes = _table(fold_accents), code_points(text)
    entries = table.take(codes)
    if not entries.all():
        # Threads that race here write the same values.
        for code in np.unique(codes[entries == UNSEEN]).tolist():
            table[code] = _entry(chr(code), fold_accents)
        entries = table.take(codes)
    return entries


@functools.cache
def _table(fold_accents: bool) -> NDArray[np.int32]:
    """Filled as characters are met: all of Unicode would take a second at start-up."""
    table = np.full(sys.maxunicode + 1, UNSEEN, dtype=np.int32)
    table[:256] = [_entry(chr(code), fold_accents) for code in range(256)]
    return table


def _entry(character: str, fold_accents: bool) -> int:
    if character in _LINE_BREAKS:
        return LINE_BREAK
    if character in _INVISIBLE or (fold_accents and _is_accent(character)):
        return IGNORED
    if unicodedata.category(character).startswith("M"):
        return -ord(character)
    if not character.isalnum():
        return SEPARATOR
    # Not `unicode.folded`: this is one letter for one (ß and ² stay, ł becomes l), and saved
    # models hold hashes of the result.
    letter = character.lower()[0].replace("ς", "σ")
    parts = unicodedata.normalize("NFD", letter)
    if fold_accents and all(map(_is_accent, parts[1:])):
        letter = parts[0].translate(_STROKED)
    return ord(letter)


def _is_accent(character: str) -> bool:
    """Latin, Greek and Cyrillic diacritics; other scripts' marks are vowels and must stay."""
    return "\u0300" <= character <= "\u036f"
