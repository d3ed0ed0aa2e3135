"""Labels that differ only in case, accents or spaces, and codes that are written two ways."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from textcat_core.errors import some
from textcat_core.unicode import normalized

# Other combining marks are vowels (Hindi, Thai) or strike a sign through (≠).
_ACCENTS_AND_SPACES = re.compile(r"[\u0300-\u0333\s]+")
_CODE = re.compile(r"[A-Z]{0,2}\d[\d ./-]*")
_SURE_LENGTH = 5
"""A shorter code may be another by its punctuation alone: 1.11 and 11.1."""


def folded(label: str) -> str:
    return _ACCENTS_AND_SPACES.sub("", normalized(label.casefold(), "NFD"))


def by_folded(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in sorted(labels):
        groups[folded(label)].append(label)
    return dict(groups)


def choose_spellings(counts: Mapping[str, int], known: Iterable[str]) -> dict[str, str]:
    """For each counted spelling: the known one, else the commonest, else the first in order."""
    settled, rivals = by_folded(known), []
    chosen: dict[str, str] = {}
    for key, spellings in by_folded(counts).items():
        found = settled.get(key) or [max(spellings, key=counts.__getitem__)]
        chosen |= dict.fromkeys(spellings, found[0])
        rivals += [found] * (len(found) > 1)
    if rivals:
        warnings.warn(
            f"The label table or the model has several spellings of a label: {_show(rivals)}. "
            "The documents get the first. Keep one in the table, or train with --fold-labels.",
            stacklevel=2,
        )
    return chosen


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


def warn_of_spellings(name: str, labels: Iterable[str], known: Collection[str] | None) -> None:
    """Name the labels that are spelt like a known one or, with none given, like each other."""
    own = by_folded(label for label in labels if label not in (known or ()))
    if known is None:
        groups = [spellings for spellings in own.values() if len(spellings) > 1]
    else:
        theirs = by_folded(known) if own else {}
        groups = [spellings + theirs[key] for key, spellings in own.items() if key in theirs]
    if groups:
        where = "" if known is None else ", here and in the other data, the table or the model"
        warnings.warn(
            f"{name}: {len(groups):,} label(s) have spellings that differ only in case, accents "
            f"or spaces{where}: {_show(groups)}. Pass --fold-labels to make each one label.",
            stacklevel=2,
        )


def _show(groups: Iterable[list[str]]) -> str:
    return some((" / ".join(map(repr, group[:4])) for group in groups), 3)
