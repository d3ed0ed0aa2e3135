"""A row's cells: stored with their types, shown as text, and folded for searching."""

import datetime
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from textcat_core import FormattedNumber
from textcat_core.unicode import folded

_DATES: dict[str, Any] = {
    kind.__name__: kind for kind in (datetime.datetime, datetime.date, datetime.time)
}


def pack(cells: Sequence[object]) -> str:
    """A row as JSON, in which dates, durations and formatted numbers are tagged with their type."""

    def tagged(value: object) -> object:
        if isinstance(value, FormattedNumber):
            return {"formatted": [float(value), value.format, value.shown]}
        if isinstance(value, datetime.timedelta):
            return {"timedelta": value.total_seconds()}
        if isinstance(value, datetime.date | datetime.time) and type(value) in _DATES.values():
            return {type(value).__name__: value.isoformat()}
        return value

    return json.dumps(list(map(tagged, cells)), default=str)


def unpack(packed: str) -> list[object]:
    def typed(value: dict[str, Any]) -> object:
        content: Any
        kind, content = next(iter(value.items()), ("", 0))
        if kind == "formatted":
            return FormattedNumber(*content)
        if kind == "timedelta":
            return datetime.timedelta(seconds=content)
        return _DATES[kind].fromisoformat(content) if kind in _DATES else value

    return json.loads(packed, object_hook=typed)


def shown(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else f"{value:.15g}" if type(value) is float else str(value)


def search_form(cells: Iterable[object]) -> str:
    """The words of some cells without case or accents, and without what SQLite cannot hold."""
    text = re.sub("[\0\ud800-\udfff]", "", " ".join(map(shown, cells)))
    return " ".join(folded(text).split())
