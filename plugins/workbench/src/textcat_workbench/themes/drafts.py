"""A proposal as the lead has left it, and the edits to it. None of it is in the code list yet."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from textcat_core import DataError
from textcat_workbench.store import Missing

EXAMPLES = 10
_PHRASES = 10

T = TypeVar("T")


class Example(NamedTuple):
    row: int
    quote: str
    """The part of the row's text that is about the theme."""


class Theme(BaseModel):
    id: int
    title: str
    group: int | None = None
    kept: bool
    """Whether it is to become a code."""
    reason: str | None = None
    """`dont_know` or `nothing`, for the code that is offered for such answers."""
    phrases: list[str] = []
    examples: list[Example]
    rows: list[int]


class Group(BaseModel):
    id: int
    title: str
    label: str | None = None
    """Its code, if the list has it already."""


class Draft(BaseModel):
    codes: int
    """How many the project had."""
    files: list[int]
    rows: int
    """How many were looked at."""
    lang: str | None
    encoder: str | None
    themes: list[Theme] = []
    groups: list[Group] = []
    apart: dict[str, list[int]] = {}
    """The rows of no theme, by reason."""

    @property
    def first(self) -> bool:
        return not self.codes

    def new_id(self) -> int:
        return 1 + max([0, *(t.id for t in self.themes), *(g.id for g in self.groups)])

    def theme(self, id_: int) -> Theme:
        if found := next((theme for theme in self.themes if theme.id == id_), None):
            return found
        raise Missing(f"There is no theme {id_}.")

    def group(self, id_: int) -> Group:
        if found := next((group for group in self.groups if group.id == id_), None):
            return found
        raise Missing(f"There is no group {id_}.")

    def rename(self, id_: int, title: str) -> None:
        """A theme, or a group that is no code yet."""
        own = [group for group in self.groups if group.id == id_ and not group.label]
        (own[0] if own else self.theme(id_)).title = title

    def keep(self, ids: Iterable[int], kept: bool) -> None:
        for id_ in ids:
            self.theme(id_).kept = kept

    def move(self, id_: int, group: int | None, title: str | None) -> None:
        """To a group, to a new one with that title, or out of any."""
        if title:
            self.groups.append(Group(id=(group := self.new_id()), title=title))
        self.theme(id_).group = None if group is None else self.group(group).id

    def merge(self, ids: Sequence[int], into: int, title: str | None) -> None:
        target = self.theme(into)
        if not (others := [self.theme(id_) for id_ in dict.fromkeys(ids) if id_ != into]):
            raise DataError("Choose another theme to merge with.")
        every = sorted([target, *others], key=lambda theme: -len(theme.rows))
        target.title = title or target.title
        target.kept = any(theme.kept for theme in every)
        target.reason = target.reason if all(theme.reason for theme in every) else None
        target.phrases = _in_turn([theme.phrases for theme in every])[:_PHRASES]
        target.examples = _in_turn([theme.examples for theme in every])
        target.rows = sorted({row for theme in every for row in theme.rows})
        self.themes = [theme for theme in self.themes if theme.id not in {t.id for t in others}]


def _in_turn(lists: Sequence[Sequence[T]]) -> list[T]:
    """The first of each, then the second of each, and so on."""
    mixed = itertools.chain.from_iterable(itertools.zip_longest(*lists))
    return list(dict.fromkeys(each for each in mixed if each is not None))
