"""Whether a column of whole numbers holds amounts or codes, by what they say of the labels."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import FieldExamples
from textcat_fields.columns import Column
from textcat_fields.evidence import Occurrences, Tally
from textcat_fields.hashing import Keys, Terms
from textcat_fields.tables import with_none

_CLEARLY = 5.0
"""A difference in log Bayes factor."""
_FEWEST_DOCUMENTS = 5
_UNORDERED = 0.8


def read_columns(examples: FieldExamples, categories: Collection[str]) -> list[Column]:
    """Each field as a column; those named in `categories` as such, whatever they hold."""
    fields, Y = examples.fields[examples.is_example], with_none(examples.Y[examples.is_example])
    columns = []
    every = zip(fields.names, examples.fields.columns, fields.columns, strict=True)
    for name, values, taught in every:
        column = Column.of(name, values, categories=name in categories)
        if column.kind == "numbers" and all(value.isdecimal() for value in set(values) - {""}):
            codes = Column.of(name, values, categories=True)
            column = codes if _are_codes(column, codes, taught, Y) else column
        columns.append(column)
    return columns


def _are_codes(numbers: Column, codes: Column, values: Sequence[str], Y: sparse.csr_matrix) -> bool:
    """Codes say more than their ranges do; or as much, and their neighbours are not alike."""
    seen = Occurrences.of(Terms.of_all(len(values)), Y)

    def log_factor(cells: Keys) -> float:
        return float(Tally.of(seen, cells).log_bayes_factors().max(initial=0))

    exact, ranges = log_factor(*codes.cells(values)), max(map(log_factor, numbers.cells(values)))
    if exact > ranges + _CLEARLY:
        return True
    return exact > max(_CLEARLY, ranges - _CLEARLY) and _is_unordered(numbers.numbers(values), Y)


def _is_unordered(numbers: NDArray[np.float64], Y: sparse.csr_matrix) -> bool:
    """Von Neumann's ratio: how the labels' shares differ between neighbours, and between all."""
    rows = np.flatnonzero(~np.isnan(numbers))
    _, value, counts = np.unique(numbers[rows], return_inverse=True, return_counts=True)
    mean = sparse.csr_matrix((1 / counts[value], (value, rows)), (len(counts), len(numbers)))
    shares = mean[counts >= _FEWEST_DOCUMENTS] @ Y
    if (n := shares.shape[0]) < 2:
        return False
    spread = shares.power(2).sum() - np.square(shares.sum(axis=0)).sum() / n
    return bool((shares[1:] - shares[:-1]).power(2).sum() > _UNORDERED * 2 * spread)
