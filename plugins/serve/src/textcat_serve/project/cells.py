"""A row's cells in the database, with their types, and as people see and search them."""

import datetime
import json
import re
from collections.abc import Sequence
from typing import Any

from textcat_core import FormattedNumber
from textcat_core.unicode import normalized

_DATES: dict[str, Any] = {
    kind.__name__: kind for kind in (datetime.datetime, datetime.date, datetime.time)
}


def pack(cells: Sequence[Any]) -> str:
    def tagged(value: Any) -> Any:
        if isinstance(value, datetime.timedelta):
            return {"timedelta": value.total_seconds()}
        return (
            {type(value).__name__: value.isoformat()}
            if type(value) in _DATES.values()
            else str(value)
        )

    formatted = (
        {"formatted": [float(c), c.format, c.shown]} if isinstance(c, FormattedNumber) else c
        for c in cells
    )
    return json.dumps(list(formatted), default=tagged)


def unpack(packed: str) -> list[Any]:
    def typed(value: dict[str, Any]) -> Any:
        content: Any
        kind, content = next(iter(value.items()), ("", 0))
        if kind == "formatted":
            return FormattedNumber(*content)
        if kind == "timedelta":
            return datetime.timedelta(seconds=content)
        return _DATES[kind].fromisoformat(content) if kind in _DATES else value

    return json.loads(packed, object_hook=typed)


def shown(value: Any) -> str:
    return "" if value is None else f"{value:.15g}" if type(value) is float else str(value)


def folded(text: str) -> str:
    """Without case or accents."""
    plain = re.sub("[\0\u0300-\u036f\ud800-\udfff]", "", normalized(text, "NFKD"))
    return " ".join(plain.casefold().split())
