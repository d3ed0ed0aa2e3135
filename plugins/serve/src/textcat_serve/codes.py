"""Looking up, browsing and searching the code list."""

import functools
import re
import threading
from collections import defaultdict
from collections.abc import Iterable

from textcat_core import LabelTable
from textcat_serve.search import Index, Matches

_NUMBER = re.compile(r"([0-9]{1,30})")


class Codes:
    """The table's labels and parents, and `names`. The tree and index are built on first use."""

    def __init__(self, table: LabelTable, names: Iterable[str], lang: str | None) -> None:
        self._table, self._lang = table, lang
        self._labels = dict.fromkeys(
            [*table.titles, *table.parents, *table.parents.values(), *names]
        )
        self._index: Index | None = None
        self._indexing = threading.Lock()

    def __contains__(self, label: object) -> bool:
        return label in self._labels

    def __len__(self) -> int:
        return len(self._labels)

    def named(self, label: str) -> dict[str, str]:
        return {"label": label, "title": self._table.titles.get(label, "")}

    def placed(self, label: str) -> dict[str, object]:
        """The label with its title, its ancestors from the top down, and its number of children."""
        path = [self.named(ancestor) for ancestor in self._table.lineage(label)[:-1]]
        return self.named(label) | {"path": path, "children": len(self.children(label))}

    def matched(self, label: str, name: str | None) -> dict[str, str | None]:
        """What a search found the label by: a `synonym`, or else a `note`."""
        if name is None or name in self._table.synonyms.get(label, ()):
            return {"synonym": name}
        return {"synonym": None, "note": name}

    def notes(self, label: str) -> dict[str, tuple[str, ...]]:
        """Its `notes` and `excludes`, where it has any."""
        texts = {"notes": self._table.notes, "excludes": self._table.excludes}
        return {key: own[label] for key, own in texts.items() if label in own}

    def children(self, parent: str | None) -> list[str]:
        """In code order. The children of None are the top level."""
        return self._tree.get(parent, [])

    @staticmethod
    def in_order(labels: Iterable[str]) -> list[str]:
        return sorted(labels, key=_code_order)

    def search(self, query: str, offset: int = 0, limit: int = 50) -> tuple[Matches, int]:
        """Some of the labels that match, best first, and how many match in all."""
        return self.prepare().search(query, offset, limit)

    def prepare(self) -> Index:
        """Build the index now, so that the first search does not wait for it."""
        with self._indexing:
            if self._index is None:
                self._index = Index(self._labels, self._table, self._lang)
            return self._index

    @functools.cached_property
    def _tree(self) -> dict[str | None, list[str]]:
        tree = defaultdict(list)
        for label in self.in_order(self._labels):
            tree[self._table.parents.get(label)].append(label)
        return dict(tree)


def _code_order(label: str) -> list[str | int]:
    """A key for sorting by the numbers in a code, so that 2 comes before 10."""
    parts = _NUMBER.split(label.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
