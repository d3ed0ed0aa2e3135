"""A table's columns by role, and finding one by the name that a user or a model gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcat_core import DataError, ReadingError, ReadOptions
from textcat_formats.cells import Absent, quoted
from textcat_formats.exports.annotation_tools import is_bookkeeping
from textcat_formats.labels.ticks import question_columns
from textcat_formats.tables.column_names import find_name, known_columns, name_key
from textcat_formats.tables.table import Batch, Table

_SEVERAL = "text", "label", "field"
ROLES = *_SEVERAL, "id", "title", "verdict", "group", "weight"


@dataclass
class Columns:
    """Positions in a table's header, by role."""

    table: Table
    hints: Mapping[str, Any] = field(default_factory=dict)
    roles: dict[str, list[int]] = field(default_factory=dict)
    fields: dict[str, int] = field(default_factory=dict)
    """The columns of `Corpus.fields`, by the names that they have there."""
    carried: Sequence[str] = ()

    def __getitem__(self, role: str) -> list[int]:
        return self.roles.get(role, [])

    def names(self, columns: Sequence[int]) -> list[str]:
        return [self.table.header[i] or str(i + 1) for i in columns]

    def taken(self) -> list[int]:
        return [i for columns in self.roles.values() for i in columns]

    def free(self) -> list[int]:
        taken = set(self.taken())
        named = ((i, name) for i, name in enumerate(self.table.header) if name and i not in taken)
        return [i for i, name in named if not is_bookkeeping(name, self.table)]

    def reading(self) -> dict[str, Any]:
        """The columns' part of the record of the reading."""
        found = {role: self.names(self[role]) for role in ROLES if self[role]}
        reading = {option_of(r): names if r in _SEVERAL else names[0] for r, names in found.items()}
        if self["field"]:
            reading["field_columns"] = list(self.fields)[: len(self["field"])]
        reading |= {"carried_columns": list(self.carried)} if self.carried else {}
        lower = [self.table.subheader[i] for i in self["text"] if i in self.table.subheader]
        return reading | ({"subheadings": lower} if lower else {})

    def assign(self, role: str, names: Sequence[str | None]) -> None:
        """Take the columns that a flag names.

        One set of flags serves all of a command's files. Those that fitted the training file do
        not bind another, such as a feedback file, that lacks the columns.
        """
        given = [name for name in names if name]
        earlier = self.hints.get(option_of(role)) or []
        header = [earlier] if isinstance(earlier, str) else [*earlier]
        header += self.hints.get("subheadings") or ()
        trained = Columns(Table(name="", header=header, batches=iter(()), reading={}))
        if all(trained.find(name) and not self.find(name) for name in given):
            return
        found = list(dict.fromkeys(i for name in given for i in self._locate(role, name)))
        for other in ("text", "field") if role == "label" else ():
            if both := set(found) & set(self[other]):
                name = self.table.header[min(both)]
                raise DataError(f"{self.table.name}: {name!r} cannot be both {other} and label.")
        self.roles[role] = found

    def assign_fields(self, options: ReadOptions) -> None:
        """Take the flags' fields and the training file's, which keep the names they had there."""
        hinted = options.hints.get("field_columns") or ()
        self.fields = {name: self._locate("field", name)[0] for name in hinted}
        for name in options.field_columns:
            is_range = ".." in name and not find_name(name, self.table.header)
            for i in (is_range and self.find(name)) or self._locate("field", name):
                if i not in self.fields.values():
                    self.fields[self.names([i])[0]] = i
        self.roles["field"] = list(self.fields.values())
        carried = *(options.hints.get("carried_columns") or ()), *options.carried_columns
        self.carried = list(dict.fromkeys(carried))
        self.fields |= {name: self._locate("field", name)[0] for name in self.carried}

    def recall(self, role: str, names: Sequence[str | None]) -> None:
        """Take the columns of those names, if the role is open and all of them are there."""
        found = [find_name(name, self.table.header) for name in names if name]
        columns = list(dict.fromkeys(i for each in found for i in each))
        if not self[role] and all(found) and not set(columns) & set(self.taken()):
            self.roles[role] = columns

    def guess(self, role: str) -> None:
        """Take the text or the id by a usual name, if the role is open."""
        groups = [] if self[role] else known_columns(role, self.table.header, self.taken())
        rivals = self.names([i for group in groups for i in group])
        if len(groups) > 1 or len(rivals) > (len(set(rivals)) if role == "text" else 1):
            raise self.error(f"the {role} could be in any of {quoted(rivals)}", role)
        self.roles[role] = groups[0] if groups else self[role]

    def error(self, problem: str, *roles: str) -> ReadingError:
        kind = "columns" if self.table.is_grid else "keys"
        lower = self.table.subheader
        names = (
            f"{name}: {lower[i]}" if name_key(lower.get(i, "")) not in name_key(name) else name
            for i, name in enumerate(self.table.header)
        )
        header = quoted(names, 30)
        number = "(or a number from 1, if the table has no header)" if self.table.is_grid else ""
        choice = dict.fromkeys(map(option_of, roles)), number
        return ReadingError(f"{self.table.name}: {problem}. Its {kind} are {header}.", choice)

    def find(self, name: str) -> list[int]:
        """The columns that a name, a second name, a number, a question or FIRST..LAST means."""
        header = self.table.header
        lower = [self.table.subheader.get(i, "") for i in range(len(header))]
        if found := find_name(name, header) or find_name(name, lower):
            return found
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(header):
            return [int(name) - 1]
        ends = [self.find(end) for end in name.split("..")] if name.count("..") == 1 else [[]]
        if all(ends):
            return list(range(ends[0][0], ends[1][-1] + 1))
        return question_columns(name, self.table)

    def _locate(self, role: str, name: str) -> list[int]:
        if not (found := self.find(name)):
            raise self.error(f"there is no column {name!r}", role)
        # Labels may be in any columns, a text in those of distinct names, and the rest in one.
        most = len(set(self.names(found))) if role == "text" else 1
        if role != "label" and len(found) > most:
            choices = (({option_of(role): str(i + 1)}, "") for i in found)
            raise ReadingError(f"{self.table.name}: several columns are {name!r}.", *choices)
        return found


def option_of(role: str) -> str:
    """The field of `ReadOptions`, and the key of the record, that holds a role's columns."""
    return f"{role}_columns" if role in _SEVERAL else f"{role}_column"


def add_paths(table: Table, names: Sequence[str | None]) -> None:
    """Add a column for each name such as `fields.text` that leads into another column's objects."""
    header = table.header
    for name in dict.fromkeys(filter(None, names)):
        starts = [i for i, column in enumerate(header) if name.startswith(f"{column}.")]
        if starts and name not in header and ".." not in name:
            keys = name[len(header[starts[0]]) + 1 :].split(".")
            table.batches = _with_path(table.batches, starts[0], keys, len(header))
            header.append(name)


def _with_path(batches: Iterator[Batch], column: int, keys: list[str], at: int) -> Iterator[Batch]:
    for batch in batches:
        for row in batch.rows:
            value = row[column]
            for key in keys:
                value = value.get(key, Absent()) if isinstance(value, dict) else Absent()
            row.insert(at, value)
        yield batch
