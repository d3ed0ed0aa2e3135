"""The documents that `predict` marked for review, and how far the work on them has come."""

import codecs
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from textcat_core import DataError
from textcat_serve.feedback import Feedback
from textcat_serve.lines import parse_object, text_id, text_key


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    key: str
    confidence: float
    reason: str | None
    fallback: dict[str, Any] | None


def read_review(path: str) -> list[Document]:
    """The documents to review, least confident first."""
    documents: dict[tuple[str, str], Document] = {}
    is_empty = True
    for record in _records(path):
        is_empty = False
        if record["status"] == "review":
            document = _document(record)
            documents.setdefault((document.id, document.key), document)
    if is_empty:
        raise DataError(f"{path} is empty.")
    return sorted(documents.values(), key=lambda each: each.confidence)


def _document(record: dict[str, Any]) -> Document:
    # Half a surrogate pair could be neither shown nor sent back.
    id_, text = (str(record[k]).encode(errors="replace").decode() for k in ("id", "text"))
    why = record.get("reason"), record.get("fallback")
    return Document(id_.strip() or text_id(text), text, text_key(text), record["confidence"], *why)


def _records(path: str) -> Iterator[dict[str, Any]]:
    with open(path, "rb") as raw:  # Windows PowerShell's > writes UTF-16
        is_utf16 = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with open(path, encoding="utf-16" if is_utf16 else "utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield _checked(parse_object(line), f"{path}, line {number}")


def _checked(record: dict[str, Any] | None, where: str) -> dict[str, Any]:
    if record is None or "id" not in record:
        raise DataError(
            f"{where}: this is not a record from predict. "
            "Make the file with: textcat predict MODEL FILE -o FILE.jsonl"
        )
    if missing := [key for key in ("confidence", "status", "text") if key not in record]:
        raise DataError(
            f"{where}: the record has no {', '.join(missing)}. Only a model trained with --accept "
            "marks documents for review: train with, say, --accept 0.9, and predict again."
        )
    confidence = record["confidence"]
    if not (isinstance(confidence, int | float) and 0 <= confidence < math.inf):
        raise DataError(f"{where}: the confidence is not a number from 0 up.")
    if record["status"] not in ("accept", "review") or not isinstance(record["text"], str):
        raise DataError(f"{where}: the status must be accept or review, and the text a string.")
    reason, fallback = record.get("reason"), record.get("fallback")
    if not (isinstance(reason, str | None) and isinstance(fallback, dict | None)):
        raise DataError(f"{where}: the reason must be a string, and the fallback an object.")
    return record


class Queue:
    """The feedback file is the only record of progress, so the two cannot disagree."""

    def __init__(self, documents: list[Document], feedback: Feedback) -> None:
        self._documents, self._feedback = documents, feedback
        self._ids = defaultdict(list)
        for document in documents:
            self._ids[document.key].append(document.id)

    def progress(self, after: int = 0) -> dict[str, Any]:
        """`next` is the first position (from 1) still to do past `after`, wrapping round."""
        confirmed = self._feedback.confirmed(each.key for each in self._documents)
        left = [at for at, labels in enumerate(confirmed, 1) if labels is None]
        following = itertools.chain((at for at in left if at > after), left)
        total = len(self._documents)
        return {"total": total, "done": total - len(left), "next": next(following, None)}

    def document(self, position: int) -> dict[str, Any] | None:
        if not 1 <= position <= len(self._documents):
            return None
        document = self._documents[position - 1]
        return {
            "position": position,
            "id": document.id,
            "text": document.text,
            "confidence": document.confidence,
            "reason": document.reason,
            "fallback": document.fallback,
            "confirmed": self._feedback.find(document.text),
        }

    def ids_of(self, text: str) -> list[str]:
        """The documents that a decision on this text settles."""
        return self._ids.get(text_key(text), [])
