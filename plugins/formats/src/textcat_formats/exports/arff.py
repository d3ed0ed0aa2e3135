"""ARFF as Weka, Mulan and MEKA write it, dense or sparse.

liac-arff is no substitute: it refuses dates, tabs between values, and comments after them.
"""

import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

from textcat_core import Corpus, DataError, ReadingError, note
from textcat_formats import limits
from textcat_formats.cells import as_flag, quoted
from textcat_formats.documents import Document, batches, collect
from textcat_formats.exports import arff_header as header
from textcat_formats.exports.arff_header import split_values, split_words, unquote
from textcat_formats.exports.vectors import Vector, Vectors
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import known_columns

Values = dict[int, str]
"""A row's values as written, by attribute."""

_WEIGHT = re.compile(r"[\s,]\{\s*[\d.eE+-]+\s*\}$")


class Arff:
    """Numeric and nominal attributes are features; strings are the text if there are none."""

    def __init__(self, file: File, *, labelled: bool) -> None:
        self.file, self.labelled = file, labelled
        stripped = ((number, header.without_comment(line)) for number, line in file.lines())
        self.lines = (row for row in stripped if row[1])
        relation, self.attributes = header.read_header(file, self.lines)
        self.names = [attribute.name for attribute in self.attributes]
        labels, origin = header.find_labels(file, relation, self.attributes)
        was_class = len(labels) == 1 and file.options.hints.get("labels_from") == header.CLASS
        is_class = was_class or origin == header.CLASS
        if labelled and not labels:
            raise ReadingError(
                f"{file.name} does not say which attributes are labels: it has no Mulan XML file "
                "beside it, and no -C of MEKA's in its @relation line.",
                ({"label_columns": None}, "for each of them"),
            )
        limits.check_labels(len(labels), file.name)
        self.labels = set(labels)
        self.classes = {i for i in labels if is_class or not self.attributes[i].is_flag}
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
            "labels_from": header.CLASS if is_class else origin,
            "id_column": None if self.id is None else self.names[self.id],
        }
        # A model whose training file has no such key took nominal numbers for magnitudes.
        hints = file.options.hints
        self.has_categories = hints.get("format") != "arff" or "nominal_numbers" in hints
        if self.has_categories and any(self.attributes[i].numbers - {0, 1} for i in self.features):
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
            self.id = None if name == "none" else header.find_attribute(file, name, names)
        taken = {*self.labels, *strings, self.id}
        self.features = [i for i in range(len(names)) if i not in taken]
        strings = [i for i in strings if i != self.id]
        self.texts = [
            header.find_attribute(file, name, names) for name in file.options.text_columns
        ]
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
        width = len(self.names)
        with contextlib.suppress(DataError):
            if len(values := split_values(line, where)) == width:
                return dict(enumerate(values))
        if len(values := split_words(line)) != width:
            count = len(split_values(line, where) if "," in line or not values else values)
            raise DataError(f"{where}: {count} value(s), but there are {width} attributes.")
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
                raise ReadingError(
                    f"{where}: the label {self.names[i]!r} is {quoted([values[i]])}, not 0 or 1.",
                    ({"label_columns": None}, "for each label, if this is none"),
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
        for i in self.features:
            attribute = self.attributes[i]
            is_magnitude = attribute.numbers <= {0, 1} or not self.has_categories
            if not attribute.values or (attribute.numbers and is_magnitude):
                columns[i] = len(names)
                names.append(attribute.name)
            else:
                choices[i] = {value: len(names) + k for k, value in enumerate(attribute.values)}
                names += [f"{attribute.name}={value}" for value in attribute.values]

        def vector(where: str, values: Values, is_dense: bool) -> Vector:
            found: dict[int, float] = {}
            for i, value in values.items():
                try:
                    if value.strip() == "?":
                        self.missing += i in columns or i in choices
                    elif i in columns:
                        found[columns[i]] = float(value.strip(" \t'\""))
                    elif i in choices:
                        found[choices[i][unquote(value)]] = 1.0
                except (KeyError, ValueError):
                    fault = f"the value of {self.names[i]!r} cannot be {quoted([value])}"
                    raise DataError(f"{where}: {fault}.") from None
            # These are left out, and their first value is called 0.
            found |= {choices[i]["0"]: 1.0 for i in choices.keys() - values.keys()}
            return Vector(
                where=where,
                indices=list(found),
                values=list(found.values()),
                labels=self._labels(values, where),
                id=self._id(values),
                is_dense=is_dense,
            )

        rows = (vector(*row) for row in self._rows())
        fields = self.fields | {"feature_names": names}
        return Vectors(name=self.file.name, rows=rows, width=len(names), fields=fields)
