"""What a classifier makes of uncoded texts, before it has seen any document's label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Survey:
    """The result of a classifier's `survey`. Each of its fits gets it as `context.survey`."""

    weight: float
    """Of its scores, beside 1 for the rest of the model. 0 says that the texts cannot help."""
    remark: str = ""
    """What speaks against them, as a clause for users."""
    is_confirmed: bool = False
    """Whether the first model's scores speak for it. If not, held-out documents must."""
    summary: Mapping[str, Any] = field(default_factory=dict)
    """Whatever its fits need of the texts."""
