"""What a column holds, by the evidence of its values, and the cell that each value falls into.

A *view* of a column sorts the documents into *cells*. Categories have one view. Numbers and dates
have up to three, of coarse to fine ranges.
"""

import dataclasses
import datetime
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError
from textcat_core.checks import saved_array
from textcat_core.unicode import plain_form
from textcat_fields.hashing import Keys, keys_of, sealed, unsealed
from textcat_fields.notation import NO_VALUES, day_of, decimal_mark, number_readings

Kind = Literal["categories", "numbers", "dates", "ids"]
Floats = NDArray[np.float64]

MISSING = keys_of([""])[0]
RANGES = 4, 12, 36
FEWEST_ALIKE = 3
"""No range, and no number in a model's memory, stands for fewer documents."""
_FEWEST_IDS = 20
_NEARLY_ALL = 0.98
_PADDED = re.compile(r"0\d[\d.,]*")
_WHOLE = re.compile(r"(\d+)(?:[.,]0)?")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    mark: str = ""
    """Of numbers: the decimal mark, if any of them showed it."""
    has_words: bool = False
    """Of numbers or dates: whether other values came too, each of which is a category."""
    zeros_count: bool = False
    """Of categories: whether two differed only in leading zeros, which else are ignored."""
    cuts: tuple[Floats, ...] = ()
    """For each view of numbers or dates, the borders between its ranges."""

    @classmethod
    def of(cls, name: str, values: Sequence[str], *, categories: bool = False) -> Self:
        """Numbers or dates where most distinct values are such, and none is a padded code."""
        tags = {kept[0] for value in set(values) if (kept := unsealed(value))}
        forms = {plain_form(value) for value in set(values)} - {""}
        zeros_count = "Z" in tags or _differ_in_zeros(forms)
        forms -= NO_VALUES
        if categories or tags & {"C", "Z"} or any(map(_PADDED.fullmatch, forms)):
            return cls(name, "categories", zeros_count=zeros_count)
        numbers = list(filter(None, map(number_readings, forms)))
        dates = sum(day_of(form) is not None for form in forms)
        if 2 * (count := max(dates, len(numbers))) <= len(forms):
            return cls(name, "categories", zeros_count=zeros_count)
        kind: Kind = "dates" if dates == count else "numbers"
        column = cls(name, kind, decimal_mark(numbers), has_words=count < len(forms))
        found = column.numbers(values)
        found = found[~np.isnan(found)]
        if _are_serial(found):
            return cls(name, "ids")
        cuts = {len(each): each for each in (cuts_of(found, count) for count in RANGES)}
        return dataclasses.replace(column, cuts=tuple(cuts.values()))

    @property
    def views(self) -> int:
        return 0 if self.kind == "ids" else len(self.cuts) or 1

    def cells(self, values: Sequence[str]) -> list[Keys]:
        """For each view, each document's cell."""
        if self.kind == "ids":
            return []
        if self.kind == "categories":
            return [self._categories(values)]
        numbers = self.numbers(values)
        others = np.isnan(numbers)
        cells = [np.searchsorted(cuts, numbers).astype(np.uint64) for cuts in self.cuts]
        words = self._categories(list(itertools.compress(values, others)))
        for each in cells:
            each[others] = words
        return cells

    def numbers(self, values: Sequence[str]) -> Floats:
        """NaN for a missing value or a word."""
        found = {value: self._number(value) for value in dict.fromkeys(values)}
        return np.array([found[value] for value in values], np.float64)

    def _number(self, value: str) -> float:
        form = plain_form(value)
        if self.kind == "dates" and (day := day_of(form)):
            return day
        if self.kind == "numbers" and (readings := number_readings(form)):
            if not self.mark and len(set(readings.values())) > 1:
                low, high = sorted(readings.values(), key=abs)
                raise DataError(
                    f"The field {self.name!r} has {value!r}, which may be {low:g} or {high:g}: "
                    f"its training values had no decimal mark. Write {low:.4f} or {high:g}."
                )
            return readings.get(self.mark, next(iter(readings.values())))
        if not form or form in NO_VALUES or self.has_words:
            return np.nan
        if self.kind == "numbers" and not self.mark:  # they may have been codes
            warnings.warn(
                f"The field {self.name!r} had only whole numbers in training. Some documents have "
                "other values, which count as unseen categories.",
                stacklevel=2,
            )
            return np.nan
        wanted = "dates such as 2012-07-16" if self.kind == "dates" else "numbers"
        raise DataError(
            f"The field {self.name!r} holds {wanted}, but a document has {value[:40]!r}. "
            "Mend that cell, or leave it empty."
        )

    def _categories(self, values: Sequence[str]) -> Keys:
        found = {value: self._category(value) for value in set(values)}
        return np.array([found[value] for value in values], np.uint64)

    def _category(self, value: str) -> int:
        if (kept := unsealed(value)) and len(kept[1]) == 1:
            return int(kept[1][0])
        form = plain_form(value)
        if whole := _WHOLE.fullmatch(form):  # a spreadsheet drops zeros, and pandas adds .0
            form = whole[1] if self.zeros_count else whole[1].lstrip("0") or "0"
        is_missing = self.kind != "categories" and form in NO_VALUES
        return int(MISSING if is_missing else keys_of([form])[0])

    def concealed(self, values: Sequence[str]) -> list[str]:
        """Values that `of` reads as it did these: categories as hashes, rare numbers as means."""
        if self.kind == "ids":
            return [""] * len(values)
        tag = "W" if self.kind != "categories" else "Z" if self.zeros_count else "C"
        keys = self.cells(values)[0]
        kept = ["" if key == MISSING else sealed(tag, np.array([key])) for key in keys]
        if self.kind != "categories":
            numbers = self.numbers(values)
            rows = np.flatnonzero(~np.isnan(numbers))
            for row, number in zip(rows, _pooled(numbers[rows]).tolist(), strict=True):
                kept[row] = self._written(number) if len(rows) >= FEWEST_ALIKE else ""
        return kept

    def _written(self, number: float) -> str:
        if self.kind == "dates":
            return datetime.date.fromordinal(round(number)).isoformat()
        return f"{number:.9f}".replace(".", self.mark) if self.mark else str(round(number))

    def describe(self) -> str:
        if self.kind == "ids":
            return "serial numbers"
        mark = {".": " with a decimal point", ",": " with a decimal comma"}.get(self.mark, "")
        words = ", and some other values as categories" if self.has_words else ""
        return f"{self.kind}{mark}{words}"

    def state(self) -> dict[str, Any]:
        return vars(self) | {"cuts": [{"cuts": cuts} for cuts in self.cuts]}

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        cuts = tuple(saved_array(each, "cuts", np.float64) for each in state["cuts"])
        if state["kind"] not in (("numbers", "dates") if cuts else ("categories", "ids")):
            raise DataError(f"A column's kind, {state['kind']!r}, does not fit its ranges.")
        flags = bool(state["has_words"]), bool(state["zeros_count"])
        return cls(str(state["name"]), state["kind"], str(state["mark"]), *flags, cuts)


def cuts_of(numbers: Floats, ranges: int) -> Floats:
    """Borders, halfway between two values, of about so many ranges with as many documents each."""
    values, counts = np.unique(numbers, return_counts=True)
    least = FEWEST_ALIKE if len(values) <= ranges else max(FEWEST_ALIKE, len(numbers) / ranges)
    cuts, held, left = [], 0, len(numbers)
    for at, (count, following) in enumerate(itertools.pairwise(counts.tolist())):
        held, left = held + count, left - count
        is_full = held >= least or (held >= FEWEST_ALIKE and following >= least)
        if is_full and left >= max(FEWEST_ALIKE, least / 2):
            cuts.append((values[at] + values[at + 1]) / 2)
            held = 0
    return np.array(cuts, np.float64)


def _pooled(numbers: Floats) -> Floats:
    """Each number as the mean of a few neighbours, or as their common value if they have one."""
    cells = np.searchsorted(cuts_of(numbers, len(numbers)), numbers)
    pooled = np.bincount(cells, numbers) / np.bincount(cells)
    values, first, counts = np.unique(numbers, return_index=True, return_counts=True)
    pooled[cells[first[counts >= FEWEST_ALIKE]]] = values[counts >= FEWEST_ALIKE]
    return np.asarray(pooled[cells])


def _differ_in_zeros(forms: set[str]) -> bool:
    codes = Counter(form.lstrip("0") for form in forms if form.isdecimal())
    return max(codes.values(), default=0) > 1


def _are_serial(numbers: Floats) -> bool:
    """Whether whole numbers never repeat, though they are in order or so close that chance would.

    The ranges of such ids tell the labels of a sorted file, and nothing of the next one.
    """
    values = np.unique(numbers)
    if len(values) < max(_FEWEST_IDS, _NEARLY_ALL * len(numbers)) or (values % 1).any():
        return False
    rising = np.mean(np.diff(numbers) > 0)
    neighbours, repeats = np.sum(np.diff(values) == 1), len(numbers) - len(values)
    return bool(max(rising, 1 - rising) >= _NEARLY_ALL or neighbours >= _FEWEST_IDS + 10 * repeats)
