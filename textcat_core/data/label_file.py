"""A label table's file, with the options that say how it is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from textcat_core.errors import ConfigError, suggest

if TYPE_CHECKING:
    from textcat_core.data.labels import LabelTable

ROLES = "label", "title", "parent", "synonyms", "notes", "excludes"
CONFIG_KEYS = "labels_columns", "labels_sheet", "labels_header_rows"


@dataclass
class LabelFile:
    """A path that `read_label_table` reads with these options, and only once for a language."""

    path: str
    options: dict[str, Any] = field(default_factory=dict)
    tables: dict[str | None, "LabelTable"] = field(default_factory=dict, compare=False, repr=False)

    def __fspath__(self) -> str:
        return self.path

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "LabelFile | None":
        """The file that the values of a config, or the flags, name."""
        options = {key: values[key] for key in CONFIG_KEYS if values.get(key) not in (None, ())}
        return cls(values["labels"], options) if values.get("labels") else None

    def to_config(self) -> dict[str, Any]:
        return {"labels": self.path} | {
            k: self.options[k] for k in CONFIG_KEYS if k in self.options
        }


def columns_by_role(given: Mapping[str, Any] | Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Each role's columns, from a mapping or from texts `ROLE=COLUMN`. `none` stands for none."""
    if isinstance(given, Mapping):
        pairs = [(k, v if isinstance(v, list | tuple) else [v]) for k, v in given.items()]
    else:
        texts = [given] if isinstance(given, str) else given
        pairs = [(role.strip(), [name]) for role, _, name in (t.partition("=") for t in texts)]
    found: dict[str, tuple[str, ...]] = {}
    for role, names in pairs:
        if "" in names:
            raise ConfigError(f"Write --labels-column ROLE=COLUMN, as title=Name; got {role!r}.")
        if role not in ROLES:
            raise ConfigError(f"A label table has no role {role!r}. {suggest(role, ROLES)}")
        found[role] = (*found.get(role, ()), *(str(n) for n in names if n not in (None, "none")))
    return found
