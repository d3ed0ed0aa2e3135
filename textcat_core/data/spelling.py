"""Labels that differ only in case, accents or spaces, and codes that are written two ways."""

import itertools
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Set

from textcat_core.errors import some
from textcat_core.unicode import normalized

# Other combining marks are vowels (Hindi, Thai) or strike a sign through (≠).
_ACCENTS = re.compile(r"[\u0300-\u0333]+")
_OTHER_WIDTHS = re.compile(r"[\uff00-\uffef]+")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
"""One between two digits counts: 1 11 is not 11 1."""
_CODE = re.compile(r"[A-Z]{0,2}\d[\d ./-]*")
_SURE_LENGTH = 5
"""A shorter code may be another by its punctuation alone: 1.11 and 11.1."""


def folded(label: str, accents: bool = False) -> str:
    """What is left of a label without its case, spacing, letter width and, if asked, accents."""
    label = label.casefold()
    if not label.isascii():
        label = normalized(_OTHER_WIDTHS.sub(lambda run: normalized(run[0], "NFKD"), label), "NFD")
        label = _ACCENTS.sub("", label) if accents else label
    label = " ".join(label.split())
    return _SPACE.sub("", label) if " " in label else label


def by_folded(labels: Iterable[str], accents: bool = False) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in sorted(labels):
        groups[folded(label, accents)].append(label)
    return dict(groups)


def choose_spellings(
    counts: Mapping[str, int], fixed: Set[str], known: Set[str], accents: bool
) -> tuple[dict[str, str], frozenset[str]]:
    """The spelling that each counted one becomes, and the spellings that are fixed from now on.

    One that was `fixed` before wins, then a `known` one, then the commonest, then the first in
    order. Known spellings of one label are all kept.
    """
    chosen = {label: label for label in counts}
    now_fixed = {*fixed}
    accented, unclear = [], []
    for group in by_folded({*counts, *fixed, *known}, accents=True).values():
        if counts.keys().isdisjoint(group):
            continue
        if len(group) == 1:
            now_fixed.update(group if group[0] in known else ())
            continue
        for alike in by_folded(group, accents).values():
            kept = [each for each in alike if each in fixed]
            listed = [each for each in alike if each in known and each not in fixed]
            if not kept or len(known & set(alike)) > 1:
                kept += listed
            now_fixed.update(kept)
            kept = kept or [max(alike, key=lambda each: counts.get(each, 0))]
            for label in counts.keys() & alike:
                fits = [label] if label in kept else kept
                if len(fits) > 1:
                    fits = [each for each in fits if folded(each) == folded(label)] or fits
                chosen[label] = fits[0] if len(fits) == 1 else label
                unclear += [[label, *fits]] if len(fits) > 1 else []
        left = sorted({chosen.get(label, label) for label in group})
        is_open = len(left) > 1 and not accents and not now_fixed.issuperset(left)
        if is_open and len(by_folded(left)) > 1:
            accented.append(left)
    if accented:
        warnings.warn(
            f"{len(accented):,} label(s) have spellings that differ only in accents: "
            f"{_show(accented)}. Pass --fold-labels to make each one label.",
            stacklevel=2,
        )
    if unclear:
        warnings.warn(
            f"{len(unclear):,} label(s) fit several spellings in the label table or the model, "
            f"and so get none of them: {_show(sorted(unclear))}.",
            stacklevel=2,
        )
    return chosen, frozenset(now_fixed)


def respellings(labels: Iterable[str], known: Iterable[str], accents: bool) -> dict[str, str]:
    """The known spelling of each label that has just one, and no other among `labels`."""
    theirs = by_folded(known, accents)
    groups = by_folded(labels, accents) if theirs else {}
    pairs = ((own, theirs.get(key, ())) for key, own in groups.items())
    return {own[0]: other[0] for own, other in pairs if len(own) == len(other) == 1}


def match_codes(
    labels: Collection[str], numeric: Collection[str], known: Collection[str]
) -> dict[str, str]:
    """The known spelling of each other code that only one fits.

    It may differ in punctuation, in the brackets around a URI or, if the code was a number in its
    file, in leading zeros.
    """
    unknown = {label: key for label in labels if label not in known and (key := _bare(label))}
    fitting = defaultdict(list)
    for label in known if unknown else ():
        if key := _bare(label):
            fitting[key.lstrip("0")].append((label, key))
    found = {}
    for label, key in unknown.items():
        fits = [k for k, bare in fitting[key.lstrip("0")] if bare == key or label in numeric]
        fits = [k for k in fits if not _CODE.fullmatch(label) or _cut_alike(label, k)]
        fits = [k for k in fits if k.isdigit() and label.isdigit()] or fits
        if len(fits) == 1:
            found[label] = fits[0]
    is_habit = len(found) > sum(label in known for label in labels)
    claims = Counter(found.values())
    return {
        label: match
        for label, match in found.items()
        if len(unknown[label]) >= _SURE_LENGTH
        or (label.isdigit() and match.isdigit())
        or (is_habit and claims[match] == 1 and match not in labels)
    }


def _bare(label: str) -> str | None:
    if _CODE.fullmatch(label):
        return re.sub(r"[ ./-]", "", label)
    return label.removeprefix("<").removesuffix(">") if ":" in label else None


def _cut_alike(a: str, b: str) -> bool:
    """Whether one code's punctuation stands only where the other has some too."""

    def cuts(code: str) -> set[int]:
        return set(itertools.accumulate(map(len, re.split(r"[ ./-]+", code)[:0:-1])))

    return cuts(a) <= cuts(b) or cuts(b) <= cuts(a)


def _show(groups: Iterable[list[str]]) -> str:
    return some((" / ".join(map(repr, group[:4])) for group in groups), 3)
