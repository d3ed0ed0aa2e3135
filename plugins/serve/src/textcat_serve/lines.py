"""What the review file and the feedback file have in common."""

import hashlib
import json
from typing import Any

from textcat_core.unicode import normalized


def parse_object(line: str | bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def text_id(text: str) -> str:
    """An id for a text that has none, the same on every day and in every file."""
    plain = " ".join(normalized(text).split())
    return "text-" + hashlib.sha256(plain.encode("utf-8", "replace")).hexdigest()[:16]


def text_key(text: str) -> str:
    """Equal for the texts that training takes as equal: those that differ in case and spacing."""
    return text_id(normalized(text).casefold())
