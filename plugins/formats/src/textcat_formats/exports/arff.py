"""ARFF as Weka, Mulan and MEKA write it, dense or sparse.

liac-arff is no substitute: it refuses dates, tabs between values, and comments after them.
"""

import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

from textcat_core import Corpus, DataError, note
from textcat_formats import limits
from textcat_formats.cells import as_flag, quoted
from textcat_formats.documents import Document, batches, collect
from textcat_formats.exports.arff_header import (
    Attribute,
    find_attribute,
    find_class,
    find_labels,
    read_header,
    split_values,
    split_words,
    unquote,
    without_comment,
)
from textcat_formats.exports.vectors import Vector, Vectors
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import known_columns

Values = dict[int, str]
"""A row's values as written, by attribute."""

_CLASS = "the class attribute"
_WEIGHT = re.compile(r"[\s,]\{\s*[\d.eE+-]+\s*\}$")


class Arff:
    """Numeric and nominal attributes are features; strings are the text if there are none."""

    def __init__(self, file: File, *, labelled: bool) -> None:
        self.file, self.labelled = file, labelled
        stripped = ((number, without_comment(line)) for number, line in file.lines())
        self.lines = (row for row in stripped if row[1])
        relation, self.attributes = read_header(file, self.lines)
        self.names = [attribute.name for attribute in self.attributes]
        labels, origin = find_labels(file, relation, self.names)
        if not labels and (labels := find_class(self.attributes)):
            origin = _CLASS
        if len(labels) == 1 and file.options.hints.get("labels_from") == _CLASS:
            origin = _CLASS
        if labelled and not labels:
            raise DataError(
                f"{file.name} does not say which attributes are labels. Put Mulan's XML file "
                "beside it, add MEKA's -C to its @relation line, or pass --label-column NAME."
            )
        limits.check_labels(len(labels), file.name)
        self.labels = set(labels)
        self.classes = {i for i in labels if origin == _CLASS or not _is_flag(self.attributes[i])}
        """The label attributes whose values name the labels."""
        self.missing = 0
        self._choose_columns()
        named = (
            self.attributes[i].values if i in self.classes else [self.names[i]] for i in labels
        )
        self.fields: dict[str, Any] = {"declared_labels": [name for each in named for name in each]}
        self.fields["reading"] = file.reading("arff") | {
            "text_columns": [self.names[i] for i in self.texts],
            "label_columns": [self.names[i] for i in labels],
            "labels_from": origin,
            "id_column": None if self.id is None else self.names[self.id],
        }
        features = [self.attributes[i] for i in self.features]
        if any(_is_numeric(each) and not _is_binary(each) for each in features):
            # A model whose training file has no such key took these for magnitudes.
            hints = file.options.hints
            if hints.get("format") != "arff" or "nominal_numbers" in hints:
                self.fields["reading"]["nominal_numbers"] = "categories"
        # What a sparse row means by leaving an attribute out, where that is not zero.
        firsts = ((i, each.values[0]) for i, each in enumerate(self.attributes) if each.values)
        self.defaults = {i: first for i, first in firsts if first != "0"}

    def whole(self) -> Corpus:
        if self.texts:
            return collect(self._documents(), self.file.name, **self.fields)
        return self._vectors().whole()

    def batches(self) -> Iterator[Corpus]:
        if self.texts:
            return batches(self._documents(), self.file.name, **self.fields)
        return self._vectors().batches()

    def _choose_columns(self) -> None:
        file, names = self.file, self.names
        kinds = {i: each.kind for i, each in enumerate(self.attributes) if i not in self.labels}
        strings = [i for i, kind in kinds.items() if kind in ("string", "date")]
        known = known_columns("id", [names[i] for i in strings])
        self.id = strings[known[0][0]] if known else None
        hinted = file.options.hints.get("id_column")
        if name := file.options.id_column or (hinted if hinted in names else None):
            self.id = None if name == "none" else find_attribute(file, name, names)
        taken = {*self.labels, *strings, self.id}
        self.features = [i for i in range(len(names)) if i not in taken]
        strings = [i for i in strings if i != self.id]
        self.texts = [find_attribute(file, name, names) for name in file.options.text_columns]
        if not self.texts and not self.features:
            self.texts = [i for i in strings if kinds[i] == "string"]
            if not self.texts:
                raise DataError(f"{file.name} has neither features nor text beside its labels.")
        unused = [i for i in strings if i not in self.texts]
        if unused and not file.options.text_columns:
            ignored = quoted(names[i] for i in unused)
            note(f"{file.name}: {ignored} is left out; to use it as text, pass --text-column.")

    def _rows(self) -> Iterator[tuple[str, Values, bool]]:
        weighted = unknown = 0
        for number, line in self.lines:
            where = self.file.at(number)
            if line.endswith("}") and (weight := _WEIGHT.search(line[-40:])):
                line, weighted = line[: -len(weight[0])].rstrip(" \t,"), weighted + 1
            is_dense = not line.startswith("{")
            values = self._dense_row(line, where) if is_dense else self._sparse_row(line, where)
            if self.labelled and any(values.get(i, "").strip() == "?" for i in self.classes):
                unknown += 1
            else:
                yield where, values, is_dense
        for count, outcome in (
            (self.missing, "missing value(s) among the features are taken as 0"),
            (unknown, "row(s) whose class is missing are left out"),
            (weighted if self.labelled else 0, "row(s) have a weight, which is not used"),
        ):
            if count:
                warnings.warn(f"{self.file.name}: {count:,} {outcome}.", stacklevel=2)

    def _dense_row(self, line: str, where: str) -> Values:
        with contextlib.suppress(DataError):
            if len(values := split_values(line, where)) == len(self.names):
                return dict(enumerate(values))
        if len(values := split_words(line)) != len(self.names):
            count = len(split_values(line, where) if "," in line or not values else values)
            raise DataError(
                f"{where}: {count} value(s), but there are {len(self.names)} attributes."
            )
        return dict(enumerate(values))

    def _sparse_row(self, line: str, where: str) -> Values:
        items = split_values(line[1:-1], where) if line[1:-1].strip() else []
        try:
            values = {int(i): value for i, value in (item.split(None, 1) for item in items)}
            if not line.endswith("}") or line.endswith("}}") or len(values) < len(items):
                raise ValueError
        except ValueError:
            raise DataError(f"{where}: expected {{index value, …}}, each index once.") from None
        if values and not 0 <= min(values) <= max(values) < len(self.names):
            raise DataError(f"{where}: an index is outside 0 to {len(self.names) - 1}.")
        return self.defaults | values

    def _labels(self, values: Values, where: str) -> list[str]:
        if not self.labelled:
            return []
        found = []
        for i in sorted(self.labels.intersection(values) - self.classes):
            flag = values[i] != "0" and as_flag(unquote(values[i]))
            if flag is None:
                raise DataError(
                    f"{where}: the label {self.names[i]!r} is {quoted([values[i]])}, not 0 or 1. "
                    "If it is no label, name the labels with --label-column or Mulan's XML file."
                )
            found += [self.names[i]] if flag else []
        for i in sorted(self.classes):
            value, known = unquote(values.get(i, "0")), self.attributes[i].values
            if known and value not in known:
                raise DataError(f"{where}: {self.names[i]!r} cannot be {quoted([value])}.")
            found.append(value)
        return found

    def _id(self, values: Values) -> str | None:
        return None if self.id is None else unquote(values.get(self.id, "0"))

    def _documents(self) -> Iterator[Document]:
        for where, values, _ in self._rows():
            parts = (unquote(values[i]) for i in self.texts if values.get(i, "?").strip() != "?")
            labels = self._labels(values, where)
            yield Document(where=where, text="\n".join(parts), id=self._id(values), labels=labels)

    def _vectors(self) -> Vectors:
        names: list[str] = []
        columns: dict[int, int] = {}
        choices: dict[int, dict[str, int]] = {}
        is_magnitude = _is_binary if "nominal_numbers" in self.fields["reading"] else _is_numeric
        for i in self.features:
            attribute = self.attributes[i]
            if not attribute.values or is_magnitude(attribute):
                columns[i] = len(names)
                names.append(attribute.name)
            else:
                choices[i] = {value: len(names) + k for k, value in enumerate(attribute.values)}
                names += [f"{attribute.name}={value}" for value in attribute.values]
        rows = (self._vector(*row, columns, choices) for row in self._rows())
        fields = self.fields | {"feature_names": names}
        return Vectors(name=self.file.name, rows=rows, width=len(names), fields=fields)

    def _vector(
        self,
        where: str,
        values: Values,
        is_dense: bool,
        columns: dict[int, int],
        choices: dict[int, dict[str, int]],
    ) -> Vector:
        indices, numbers = [], []
        for i, value in values.items():
            try:
                if value.strip() == "?":
                    self.missing += i in columns or i in choices
                elif i in columns:
                    numbers.append(float(value.strip(" \t'\"")))
                    indices.append(columns[i])
                elif i in choices:
                    indices.append(choices[i][unquote(value)])
                    numbers.append(1.0)
            except (KeyError, ValueError):
                fault = f"the value of {self.names[i]!r} cannot be {quoted([value])}"
                raise DataError(f"{where}: {fault}.") from None
        for i in choices.keys() - values.keys():  # left out, and its first value is called 0
            indices.append(choices[i]["0"])
            numbers.append(1.0)
        return Vector(
            where=where,
            indices=indices,
            values=numbers,
            labels=self._labels(values, where),
            id=self._id(values),
            is_dense=is_dense,
        )


def _is_flag(attribute: Attribute) -> bool:
    return attribute.kind != "string" and None not in map(as_flag, attribute.values)


def _is_binary(attribute: Attribute) -> bool:
    """Whether the values are {0,1}, which make one feature and not one per value."""
    return _is_numeric(attribute) and set(map(float, attribute.values)) <= {0, 1}


def _is_numeric(attribute: Attribute) -> bool:
    """Whether it is nominal, and all its values are numbers."""
    try:
        return bool(list(map(float, attribute.values)))
    except ValueError:
        return False
