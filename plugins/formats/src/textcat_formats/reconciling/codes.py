"""Matching a code to a known one that is written with other zeros, punctuation or brackets."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection

from textcat_core import Corpus, note, some
from textcat_formats.cells import without_punctuation
from textcat_formats.reconciling.renaming import renamed

NUMBER = re.compile(r"(\d+)(?:\.(\d+))?")
_CODE = re.compile(r"[A-Z]{0,2}\d[\d ./-]*")
_SURE_LENGTH = 5
"""A shorter code may be another by its punctuation alone: 1.11 and 11.1."""


def with_matched_codes(corpus: Corpus, known: Collection[str]) -> Corpus:
    """The corpus with its codes written as the known ones, by `match_codes`."""
    found = match_codes(set(corpus.label_names()), corpus.numeric_labels, known)
    if zeros := sum(old.isdigit() and new.isdigit() for old, new in found.items()):
        note(f"{corpus.name}: matched {zeros} numeric labels to codes with leading zeros.")
    if len(found) > zeros:
        shown = some((f"{old} as {new}" for old, new in sorted(found.items())), 2)
        note(f"{corpus.name}: matched {len(found) - zeros:,} code(s) spelt otherwise: {shown}.")
    return renamed(corpus, found)


def match_codes(
    labels: Collection[str], numeric: Collection[str], known: Collection[str]
) -> dict[str, str]:
    """For each label that is not known, the known code that it stands for, if only one fits.

    The two may differ in punctuation, or in the brackets around a URI. A `numeric` label was a
    number in its file, and may also have lost zeros before its digits and after its decimals. No
    digit crosses the point: 16.1 may be 16.10, but never 01.61.
    """
    unknown = [label for label in labels if label not in known and _bare(label)]
    by_digits, by_value = defaultdict(list), defaultdict(list)
    for code in known if unknown else ():
        if bare := _bare(code):
            by_digits[bare.lstrip("0")].append(code)
            by_value[_value(code)].append(code)
    places = max((len(_decimals(label)) for label in labels if label in numeric), default=0)

    def same_number(label: str) -> list[str]:
        if label not in numeric or not NUMBER.fullmatch(label):
            return []
        fits = [k for k in by_value[_value(label)] if len(_decimals(k)) >= len(_decimals(label))]
        return [k for k in fits if k not in labels or _decimals(k) == _decimals(label)]

    def same_digits(label: str) -> list[str]:
        is_decimal = label in numeric and bool(_decimals(label))
        whole = label + "0" * (places - len(_decimals(label))) if is_decimal else label
        digits = _bare(whole).lstrip("0")
        # Where 1610 is known too, nothing says that 16.1 is 0161.
        is_padded = label in numeric and not (is_decimal and by_digits[digits + "0"])
        fits = [k for k in by_digits[digits] if is_padded or _bare(k) == _bare(whole)]
        return [k for k in fits if not _CODE.fullmatch(label) or _cut_alike(whole, k)]

    found, sure = {}, set()
    for label in unknown:
        equal = same_number(label)
        fits = equal or same_digits(label)
        fits = [k for k in fits if k.isdigit() and label.isdigit()] or fits
        if len(fits) == 1:
            found[label] = fits[0]
            if equal or len(_bare(label)) >= _SURE_LENGTH:
                sure.add(label)
    # A short code matches by punctuation only where most of the file's labels need that.
    is_usual = len(found) > sum(label in known for label in labels)
    claims = Counter(found.values())
    return {
        label: code
        for label, code in found.items()
        if label in sure or (is_usual and claims[code] == 1 and code not in labels)
    }


def _bare(label: str) -> str:
    """A code without its punctuation, or a URI without its brackets. Empty for other labels."""
    if _CODE.fullmatch(label):
        return without_punctuation(label)
    return label.removeprefix("<").removesuffix(">") if ":" in label else ""


def _decimals(label: str) -> str:
    return number[2] or "" if (number := NUMBER.fullmatch(label)) else ""


def _value(label: str) -> tuple[str, str] | None:
    """A number's digits before and after the point, without the zeros that do not count."""
    number = NUMBER.fullmatch(label)
    return (number[1].lstrip("0"), _decimals(label).rstrip("0")) if number else None


def _cut_alike(a: str, b: str) -> bool:
    """Whether one code's punctuation stands only where the other has some too."""

    def cuts(code: str) -> set[int]:
        return set(itertools.accumulate(map(len, re.split(r"[ ./-]+", code)[:0:-1])))

    return cuts(a) <= cuts(b) or cuts(b) <= cuts(a)
