"""A row's cells in the database, with their types, and as people see and search them."""

import datetime
import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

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

    return json.dumps(list(cells), default=tagged)


def unpack(packed: str) -> list[Any]:
    def typed(value: dict[str, Any]) -> Any:
        kind, content = next(iter(value.items()), ("", 0))
        if kind == "timedelta":
            return datetime.timedelta(seconds=content)
        return _DATES[kind].fromisoformat(content) if kind in _DATES else value

    return json.loads(packed, object_hook=typed)


def shown(value: Any) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def folded(text: str) -> str:
    """Without case or accents."""
    plain = re.sub("[\0\u0300-\u036f\ud800-\udfff]", "", unicodedata.normalize("NFKD", text))
    return " ".join(plain.casefold().split())
