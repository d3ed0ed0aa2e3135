"""The report: themes by size, a map, and examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from textcat_discover.results import REASONS, Discovery, Reason, Theme
from textcat_report.pages import render

SIDE = 640
_FILLED = 0.36
"""The share of the map that the circles cover."""
_GAP, _ROUNDS, _SHOWN = 3, 300, 8


class Circle(NamedTuple):
    theme: Theme
    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Page:
    name: str
    found: Discovery
    texts: Sequence[str]

    def hue(self, theme: Theme) -> int:
        """That of its group. Steps of the golden angle keep any number of hues apart."""
        tops = [each.code for each in self.found.groups or self.found.themes]
        return round(212 + 137.5 * tops.index(theme.parent or theme.code)) % 360

    def circles(self) -> list[Circle]:
        """An area for each theme's size, pushed from its place only as far as not to overlap."""
        themes = self.found.themes
        sizes = np.array([theme.size for theme in themes])
        radii = np.minimum(np.sqrt(_FILLED * sizes / sizes.sum() / np.pi), 0.22) * SIDE
        places = np.array([theme.position for theme in themes]) * SIDE
        places += np.random.default_rng(0).normal(size=places.shape)  # equal places must part
        for _ in range(_ROUNDS):
            apart = places[:, None] - places
            distances = np.maximum(np.linalg.norm(apart, axis=2), 1e-6)
            overlaps = np.maximum(radii + radii[:, None] + _GAP - distances, 0)
            places += 0.5 * (apart * (overlaps / distances)[..., None]).sum(axis=1)
            places = places.clip(radii[:, None], SIDE - radii[:, None])
        drawn = np.column_stack([places, radii]).round(1).tolist()
        return [Circle(theme, *own) for theme, own in zip(themes, drawn, strict=True)]

    def commonest(self, reason: Reason) -> list[tuple[str, int]]:
        texts = (" ".join(self.texts[row].split()) for row in self.found.set_apart[reason])
        return Counter(filter(None, texts)).most_common(_SHOWN)


@dataclass(kw_only=True)
class PageWriter:
    def write(self, result: Page, file: BinaryIO) -> None:
        values = {"page": result, "found": result.found, "reasons": REASONS, "side": SIDE}
        file.write(render("textcat_discover", "themes.html", **values).encode("utf-8", "replace"))
