"""Multi-label LIBSVM, with or without the XMC repository's first line of three counts.

An index is always its own column. Shifting a file that seems to count from 1 would misalign it
with a sibling that happens to use index 0.
"""

import re
from collections.abc import Iterator

from textcat_core import DataError
from textcat_formats import limits
from textcat_formats.cells import normalize, quoted
from textcat_formats.exports.vectors import Vector, Vectors, check_width
from textcat_formats.input_file import File

_COUNTS = re.compile(r"\s*(\d{1,30})\s+(\d{1,30})\s+(\d{1,30})\s*")
_LINE = re.compile(
    r"(?P<labels>[^\s:,]+(?:,\s*[^\s:,]+)*,?(?!\S))?"
    r"(?P<pairs>(?:\s*\d{1,30}:[^\s:]+(?!\S))*)"
)


def is_libsvm(file: File) -> bool:
    lines = [text for line in file.first_lines[:50] if (text := line.partition("#")[0].strip())]
    has_counts = bool(lines and _COUNTS.fullmatch(lines[0]))
    matches = [_LINE.fullmatch(line) for line in lines[has_counts:]]
    full = sum(bool(match and match["pairs"]) for match in matches)
    return full > len(matches) / 2


def libsvm_vectors(file: File) -> Vectors:
    counts = _COUNTS.fullmatch(file.first_line)
    if not counts:
        fields = {"reading": file.reading("libsvm")}
        return Vectors(name=file.name, rows=_rows(file), width=None, fields=fields)
    documents, width, labels = map(int, counts.groups())
    limits.check_labels(labels, file.at(1))
    check_width(width, file.at(1))
    limits.check_fits(100 * documents, f"{file.at(1)}: {documents:,} documents")
    names = [str(label) for label in range(labels)]
    return Vectors(
        name=file.name,
        rows=_as_declared(file, documents, width, set(names)),
        width=width,
        fields={"reading": file.reading("xmc"), "declared_labels": names},
    )


def _rows(file: File, *, skip_first: bool = False) -> Iterator[Vector]:
    for number, line in file.lines():
        if skip_first:
            skip_first = not line.strip()
            continue
        text = line.partition("#")[0]
        # A document with no labels and no features is written as the space between the two.
        if text.strip() or line == " ":
            yield _parse(text, file.at(number))


def _parse(text: str, where: str) -> Vector:
    try:
        if not (match := _LINE.fullmatch(text.strip())):
            raise ValueError
        numbers = match["pairs"].replace(":", " ").split()
        indices, values = list(map(int, numbers[0::2])), list(map(float, numbers[1::2]))
    except ValueError:
        raise DataError(
            f"{where}: expected labels and then index:value pairs, as in '3,7 1:0.5 9:2', "
            f"not {quoted([text])}. If the file is not LIBSVM, pass --format."
        ) from None
    labels = normalize(match["labels"] or "").replace(",", " ").split()
    return Vector(where=where, indices=indices, values=values, labels=labels)


def _as_declared(file: File, documents: int, width: int, labels: set[str]) -> Iterator[Vector]:
    count = 0
    for row in _rows(file, skip_first=True):
        if max(row.indices, default=-1) >= width or not labels.issuperset(row.labels):
            raise DataError(
                f"{row.where}: outside the {width:,} features and {len(labels):,} labels that the "
                "first line declares, each counted from 0."
            )
        count += 1
        yield row
    if count != documents:
        raise DataError(
            f"{file.at(1)}: {documents:,} documents are declared, but there are {count:,}. "
            "Is the file cut short?"
        )
