"""How well a small set of documents covers the labels of a table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

_SMALL = 300


@dataclass(frozen=True)
class LabelCoverage:
    documents: int
    labels: int
    used: int
    used_once: int
    commonest_share: float
    evenness: float
    """The labels used, over the number expected if all were equally common."""

    @classmethod
    def of(cls, statistics: Mapping[str, Any]) -> Self:
        documents, labels = statistics["documents"], statistics["titled_labels"]
        used = labels - statistics["titled_unused"]
        expected = -labels * math.expm1(-statistics["titled_uses"] / labels)
        once, commonest = statistics["titled_used_once"], statistics["commonest_share"]
        return cls(documents, labels, used, once, commonest, used / max(1.0, expected))

    @property
    def unused_share(self) -> float:
        return 1 - self.used / self.labels

    @property
    def has_gaps(self) -> bool:
        return self.unused_share > 0.1

    @property
    def is_lopsided(self) -> bool:
        """Whether the documents look picked by label, as the top of a sorted sheet is."""
        return self.unused_share > 0.3 and (
            # Where some labels are much commoner than others, a random sample gets less even
            # as it grows.
            self.evenness < (0.55 if self.documents < _SMALL else 0.35)
            # A random sample that misses many labels also meets many just once (Good–Turing).
            or self.used_once < 0.4 * self.unused_share * self.used
            or self.commonest_share > 0.6
        )

    @property
    def is_thin(self) -> bool:
        """Whether no label stands out yet, and most have a document or two at best."""
        return self.documents < _SMALL and self.evenness > 0.9 and self.has_gaps
