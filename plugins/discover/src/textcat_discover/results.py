"""What `discover` returns: plain values, which `dataclasses.asdict` turns into JSON's."""

from dataclasses import dataclass
from typing import Literal

from textcat_core import LabelTable

Reason = Literal["blank", "dont_know", "nothing", "no_fit", "listed"]

REASONS: dict[Reason, str] = {
    "blank": "Blank",
    "dont_know": "Don't know",
    "nothing": "Nothing to say",
    "no_fit": "Fits no theme",
    "listed": "Already in the code list",
}


@dataclass(frozen=True, kw_only=True)
class Theme:
    """A proposed code, or a group of them."""

    code: str
    title: str
    parent: str | None
    """The code of its group."""
    phrases: list[str]
    size: int
    """The number of rows that have it."""
    examples: list[int]
    """Typical rows, counted from 0, the most typical first."""
    quotes: list[str]
    """For each example, the part of its text that is about this theme."""
    position: list[float]
    """Its place on a map, from 0 to 1 across and down. Like themes lie near each other."""


@dataclass(frozen=True, kw_only=True)
class Discovery:
    """A proposed code list, and the rows under it."""

    themes: list[Theme]
    """The largest first."""
    groups: list[Theme]
    """The themes' parents, the largest first."""
    rows: list[list[str]]
    """Each row's themes, the main one first; none for a row that is set apart."""
    scores: list[list[float]]
    """For each of those, the row's cosine to the theme, from 0 to 1."""
    set_apart: dict[Reason, list[int]]
    """The rows with no theme, by reason."""
    lang: str | None
    """The language that was given, or that the texts showed."""
    encoder: str | None
    """The encoder's name, if one was used."""

    def outline(self) -> list[Theme]:
        """Each group, followed by its themes."""
        nested = [
            each
            for group in self.groups
            for each in [group, *(theme for theme in self.themes if theme.parent == group.code)]
        ]
        return nested or self.themes

    def summary(self) -> str:
        """A sentence with the counts of themes and rows."""
        placed, total = sum(map(bool, self.rows)), len(self.rows)
        if not self.themes:
            return f"The {total:,} rows show no theme that the code list lacks."
        themes = f"{len(self.themes):,} themes" if self.themes[1:] else "One theme"
        groups = f" in {len(self.groups)} groups" if self.groups[1:] else ""
        return f"{themes}{groups}, for {placed:,} of the {total:,} rows."

    def label_table(self) -> LabelTable:
        """The code list, with the quotes as notes, as `Pipeline` takes it for `labels`."""
        return LabelTable(
            titles={each.code: each.title for each in [*self.groups, *self.themes]},
            parents={theme.code: theme.parent for theme in self.themes if theme.parent},
            notes={theme.code: tuple(theme.quotes) for theme in self.themes},
        )
