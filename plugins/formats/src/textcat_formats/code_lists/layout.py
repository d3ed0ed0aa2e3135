"""How a code list is to be read: the role of each column, by a flag or on evidence."""

from collections.abc import Mapping, Sequence

from textcat_core import ReadingError
from textcat_formats.cells import URI, quoted
from textcat_formats.code_lists.grid import Grid, is_any_code, is_code
from textcat_formats.code_lists.names import kind_of, language_of
from textcat_formats.tables.column_names import find_name

ROLES = "label", "title", "parent", "synonyms", "notes", "excludes"


class Layout:
    """Each role's columns. Several of labels are the levels of a hierarchy, from the top down."""

    def __init__(self, grid: Grid, given: Mapping[str, Sequence[str]], lang: str) -> None:
        self.grid, self.kinds = grid, list(map(kind_of, grid.header))
        self.roles = {r: [self._find(r, name) for name in names] for r, names in given.items()}
        self.may_imply_parents = "parent" not in given and "parent" not in self.kinds
        self.roles.setdefault("label", [] if "label" in given else self._label())
        if not self.roles["label"]:
            raise self._unclear("label", [])
        self.roles.setdefault("title", [] if "title" in given else self._title(lang))
        if len(self.roles.setdefault("parent", self._parent())) > 1:
            raise self._unclear("parent", self.roles["parent"])
        for role in "synonyms", "notes", "excludes":
            named = self.free(role, "description" if role == "notes" else role)
            self.roles.setdefault(role, [i for i in named if self._is_text(i)])
        if "synonyms" not in given:
            varying = [i for i in self.free("", "title", "tier") if self._varies(i)]
            self.roles["synonyms"] += varying if len(varying) == 1 else []

    def free(self, *kinds: str) -> list[int]:
        """The filled columns that have no role; with `kinds`, those whose names are of one."""
        taken = {i for columns in self.roles.values() for i in columns}
        left = (i for i in self.grid.filled if i not in taken)
        return [i for i in left if not kinds or self.kinds[i] in kinds]

    def share(self, column: int, among: int) -> float:
        """The share of a column's distinct values that another column has."""
        values = set(self.grid.texts[column]) - {""}
        return len(values.intersection(self.grid.texts[among])) / max(1, len(values))

    def _find(self, role: str, name: str) -> int:
        header = self.grid.header
        numbered = [i for i in range(len(header)) if str(i + 1) == name]
        if len(found := find_name(name, header) or numbered) == 1:
            return found[0]
        raise self._unclear(
            role, found, f"has {'several columns' if found else 'no column'} {name!r}"
        )

    def _label(self) -> list[int]:
        grid, free = self.grid, self.free()
        if not grid.has_header:
            is_plain = len(free) < 3 or URI.fullmatch(grid.texts[0][0])  # Annif's has notations
            is_clear = 0 in free and 0 in grid.coded and (is_plain or self.share(free[-1], 0) == 1)
            return [0] if is_clear else []
        codes = self.free("code") or self.free("uri")
        exact = [i for i in find_name("label", grid.header) if i in free or i not in grid.filled]
        # Beside a code or a URI, `label` is what thesauri call the title.
        if exact and (exact[0] in grid.coded or not codes or self.free("title")):
            return exact[:1]
        coded = [i for i in self.free("code", "tier", "label", "title", "") if i in grid.coded]
        steps = [i for i in coded if not all(grid.texts[i])]
        counts = [
            sum(map(is_any_code, row)) for row in zip(*(grid.texts[i] for i in steps), strict=True)
        ]
        if len(steps) > 1 and counts.count(1) > 0.9 * (len(counts) - counts.count(0)):
            return steps  # a staircase
        tiers = [i for i in coded if self.kinds[i] == "tier"]
        if len(tiers) > 1 and not codes and not self.free("parent"):
            return tiers
        named = codes or self.free("tier", "label") or self.free("notation") or self.free("id")
        found = self._most_distinct([i for i in named if i in coded] or named) or coded
        if not found and self.free("title", "description"):
            found = self.free("") or self.free("title")
        if len(found) > 1:
            raise self._unclear("label", found)
        return found

    def _title(self, lang: str) -> list[int]:
        """The first gives the titles, and the others further names; or one for each level."""
        grid, levels = self.grid, self.roles["label"]
        titles = [i for i in self.free("title") if i not in grid.coded or grid.header[i] == "title"]
        thesaurus = [i for i in find_name("label", grid.header) if i in self.free()]
        named = titles or thesaurus or self.free("description")
        others = [i for i in self.free("", "tier", "label") if i not in grid.coded]
        beside = [i + 1 for i in levels if i + 1 in others + named]
        if len(beside) == len(levels) > 1:
            return beside
        if len(levels) > 1 or not grid.has_header:
            return named or (others or self.free())[: len(levels)]
        if not named and "title" not in self.kinds:
            if len(others := [i for i in others if i in self._most_distinct(levels + others)]) > 1:
                raise self._unclear("title", others)
            return others or self.free("notes")[:1]
        named = [i for i in named if not self._varies(i)] or named
        langs = {i: language_of(grid.header[i]) for i in named}
        kept = [i for i in named if langs[i] or i in self._most_distinct(named)]
        return sorted(kept, key=lambda i: (langs[i] != lang, langs[i] not in ("en", "")))

    def _most_distinct(self, columns: list[int]) -> list[int]:
        """Without those that tell far fewer rows apart than another, as a group's code does."""
        sizes = {i: len(set(self.grid.texts[i]) - {""}) for i in columns}
        return [i for i in columns if sizes[i] > 0.7 * max(sizes.values())]

    def _parent(self) -> list[int]:
        """Of a parent's id, code and name, the one that is written like the labels."""
        label = self.roles["label"][-1]
        if not self.grid.has_header:
            return [i for i in self.free() if self.share(i, label) == 1][:1]
        named = self.free("parent") if len(self.roles["label"]) == 1 else []
        return sorted(named, key=lambda i: -self.share(i, label))[:1]

    def _is_text(self, column: int) -> bool:
        """Neither a column of numbers nor one of ticks."""
        values = set(self.grid.texts[column]) - {""}
        return any(len(value) > 1 and not is_code(value) for value in values)

    def _varies(self, column: int) -> bool:
        """Whether a column of texts differs among the rows of one label, as in an index."""
        labels, *finer = (self.grid.texts[i] for i in self.roles["label"])
        pairs = {pair for pair in zip(labels, self.grid.texts[column], strict=True) if all(pair)}
        return not finer and len(pairs) > len(dict(pairs)) and self._is_text(column)

    def _unclear(self, role: str, columns: list[int], problem: str = "") -> ReadingError:
        names = self.grid.names(columns)
        problem = problem or f"does not say which column has the {role}s"
        either = f"{' or '.join(map(repr, names))}?" if names else ""
        either = either or f"its columns are {quoted(self.grid.names(self.grid.filled))}."
        ways = (
            ({"labels_columns": {role: [name] if name else None}}, "") for name in names or [""]
        )
        return ReadingError(f"{self.grid.table.name} {problem}: {either}", *ways)
