"""The geometry of a chart. The templates draw it as SVG, so that its words stay text."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

_TICKS = 5
_MOST_NAMED = 10


@dataclass(frozen=True)
class Scale:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def over(cls, title: str, values: Iterable[float], style: str = "{:g}") -> Self:
        """A scale with round ends that holds the values."""
        values = list(values)
        low, high = min(values), max(values)
        size = max(abs(low), abs(high))
        if size < 1e-9:
            low, high = min(low, 0), 1
        elif high - low < size / 1000:  # too close for ticks whose names differ
            low, high = low - size / 1000, high + size / 1000
        power = 10 ** math.floor(math.log10((high - low) / _TICKS))
        step = next(m * power for m in (1, 2, 5, 10) if m * power * _TICKS >= (high - low) * 0.999)
        marks = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        ticks = [(mark * step, style.format(mark * step)) for mark in marks]
        return cls(title, ticks[0][0], ticks[-1][0], ticks)

    @classmethod
    def shares(cls, title: str) -> Self:
        return cls.over(title, [0, 1], "{:.0%}")

    @classmethod
    def named(cls, title: str, names: Sequence[str], shift: float = 0) -> Self:
        """Evenly spaced places 0, 1, …; when there are many, only some and the last are named."""
        every = math.ceil(len(names) / _MOST_NAMED)
        places = [*range(0, len(names) - every, every), len(names) - 1]
        return cls(title, -0.5, len(names) - 0.5, [(at + shift, names[at]) for at in places])

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    tip: str = ""
    """What a pointer resting on it shows."""
    spread: float = 0


@dataclass(frozen=True)
class Series:
    name: str
    marks: list[Mark]
    style: str = "line"
    """`line`, `dots` (a line with its points drawn) or `columns`."""
    rings: Sequence[Mark] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x: Scale
    y: Scale
    series: list[Series]
    rules: list[tuple[float, str]] = field(default_factory=list)
    """Named horizontal lines."""

    width: ClassVar[int] = 480
    height: ClassVar[int] = 300
    left: ClassVar[int] = 64
    right: ClassVar[int] = 462
    top: ClassVar[int] = 14
    bottom: ClassVar[int] = 254

    def across(self, x: float) -> float:
        return round(self.left + self.x.share(x) * (self.right - self.left), 1)

    def down(self, y: float) -> float:
        return round(self.bottom - self.y.share(y) * (self.bottom - self.top), 1)

    def column(self, number: int, mark: Mark) -> dict[str, float]:
        """The rectangle of a mark of series `number`, beside those of the other series."""
        width = min(40, 0.8 * (self.across(1) - self.across(0)) / len(self.series))
        x = self.across(mark.x) + (number - len(self.series) / 2) * width
        top = self.down(mark.y)
        box = {"x": x, "y": top, "width": width, "height": self.bottom - top}
        return {name: round(value, 1) for name, value in box.items()}
