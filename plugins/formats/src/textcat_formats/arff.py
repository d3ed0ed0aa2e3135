"""ARFF as Mulan and MEKA write it, dense or sparse."""

from collections.abc import Iterator
from typing import Any

from textcat_core import Corpus, DataError, note
from textcat_formats import limits
from textcat_formats.arff_header import (
    Attribute,
    find_attribute,
    find_labels,
    read_header,
    split_values,
    unquote,
)
from textcat_formats.cells import quoted
from textcat_formats.decoding import File
from textcat_formats.documents import Document, batches, collect
from textcat_formats.labelling import as_flag
from textcat_formats.names import known_columns
from textcat_formats.vectors import Vector, Vectors

Values = dict[int, str]
"""A row's values as written, by attribute."""


class Arff:
    """Numeric and nominal attributes are features; strings are the text if there are none."""

    def __init__(self, file: File, *, labelled: bool) -> None:
        self.file, self.labelled = file, labelled
        stripped = ((number, line.strip()) for number, line in file.lines())
        self.lines = (row for row in stripped if row[1] and not row[1].startswith("%"))
        relation, self.attributes = read_header(file, self.lines)
        self.names = [attribute.name for attribute in self.attributes]
        labels, origin = find_labels(file, relation, self.names)
        if labelled and not labels:
            raise DataError(
                f"{file.name} does not say which attributes are labels. Put Mulan's XML file "
                "beside it, add MEKA's -C to its @relation line, or pass --label-column NAME."
            )
        limits.check_labels(len(labels), file.name)
        self.labels = set(labels)
        self._choose_columns()
        self.fields: dict[str, Any] = {"declared_labels": [self.names[i] for i in labels]}
        self.fields["reading"] = file.reading("arff") | {
            "text_columns": [self.names[i] for i in self.texts],
            "label_columns": [self.names[i] for i in labels],
            "labels_from": origin,
            "id_column": None if self.id is None else self.names[self.id],
        }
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
        strings = [i for i, a in enumerate(self.attributes) if a.is_string and i not in self.labels]
        known = known_columns("id", [names[i] for i in strings])
        self.id = strings[known[0][0]] if known else None
        hinted = file.options.hints.get("id_column")
        if name := file.options.id_column or (hinted if hinted in names else None):
            self.id = None if name == "none" else find_attribute(file, name, names)
        taken = {*self.labels, *strings, self.id}
        self.features = [i for i in range(len(names)) if i not in taken]
        strings = [i for i in strings if i != self.id]
        self.texts = [find_attribute(file, name, names) for name in file.options.text_columns]
        self.texts = self.texts or ([] if self.features else strings)
        if not self.texts and not self.features:
            raise DataError(f"{file.name} has neither features nor text beside its labels.")
        if strings and not self.texts:
            ignored = quoted(names[i] for i in strings)
            note(f"{file.name}: {ignored} is left out; to use it instead, pass --text-column.")

    def _rows(self) -> Iterator[tuple[str, Values, bool]]:
        for number, line in self.lines:
            where = self.file.at(number)
            if line.startswith("{"):
                yield where, self.defaults | self._sparse_row(line, where), False
                continue
            values = split_values(line, where)
            if len(values) != len(self.names):
                raise DataError(
                    f"{where}: {len(values)} value(s), but there are {len(self.names)} attributes."
                )
            yield where, dict(enumerate(values)), True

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
        return values

    def _labels(self, values: Values, where: str) -> list[str]:
        found = []
        for i in sorted(self.labels.intersection(values)) if self.labelled else ():
            flag = values[i] != "0" and as_flag(unquote(values[i]))
            if flag is None:
                raise DataError(
                    f"{where}: the label {self.names[i]!r} is {quoted([values[i]])}, not 0 or 1. "
                    "If it is no label, name the labels with --label-column or Mulan's XML file."
                )
            found += [self.names[i]] if flag else []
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
        for i in self.features:
            attribute = self.attributes[i]
            if _is_numeric(attribute):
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
                if i in columns:
                    numbers.append(float(value.strip(" \t'\"")))
                    indices.append(columns[i])
                elif i in choices:
                    indices.append(choices[i][unquote(value)])
                    numbers.append(1.0)
            except (KeyError, ValueError):
                fault = "is missing" if value.strip() == "?" else f"cannot be {quoted([value])}"
                raise DataError(f"{where}: the value of {self.names[i]!r} {fault}.") from None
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


def _is_numeric(attribute: Attribute) -> bool:
    """A nominal attribute of numbers, usually {0,1}, is one feature; others get one per value."""
    try:
        for value in attribute.values:
            float(value)
    except ValueError:
        return False
    return True
