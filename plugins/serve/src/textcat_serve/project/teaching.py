"""Which documents to ask about first, in a project that began with no examples."""

from collections.abc import Sequence
from typing import Any


def teaching_order(
    texts: Sequence[str],
    records: Sequence[dict[str, Any]],
    decided: Sequence[str],
    rows: Sequence[int],
    seed: int,
) -> list[int]:
    """Positions in `texts`, with those first whose two best labels are hardest to tell apart."""

    def margin(at: int) -> float:
        first, second, *_ = [*(each["score"] for each in records[at]["suggestions"]), 0, 0]
        return (first - second) / rows[at]

    return sorted(range(len(texts)), key=margin)
