"""The documents that `predict` marked for review, and how far the work on them has come."""

import codecs
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from textcat_core import DataError
from textcat_serve.feedback import Feedback
from textcat_serve.lines import parse_object, text_id


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    text_hash: str
    confidence: float


def read_review(path: str) -> list[Document]:
    """The documents to review, least confident first, under the ids that feedback will have."""
    documents, only_row_numbers, row = [], True, 0
    for row, record in enumerate(_records(path), 1):
        only_row_numbers &= str(record["id"]) == str(row)
        if record["status"] == "review":
            # Half a surrogate pair could be neither shown nor sent back.
            id_, text = (str(record[k]).encode(errors="replace").decode() for k in ("id", "text"))
            documents.append(Document(id_.strip(), text, text_id(text), record["confidence"]))
    if not row:
        raise DataError(f"{path} is empty.")
    return sorted(_identified(documents, only_row_numbers), key=lambda each: each.confidence)


def _identified(documents: list[Document], only_row_numbers: bool) -> list[Document]:
    """Training replaces documents by id, so an id must stand for one text and mean something."""
    kept: dict[str, Document] = {}
    for document in documents:
        id_ = document.text_hash if only_row_numbers or not document.id else document.id
        if id_ in kept and kept[id_].text_hash != document.text_hash:
            id_ = f"{id_}:{document.text_hash}"
        kept.setdefault(id_, replace(document, id=id_))
    return list(kept.values())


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
    return record


class Queue:
    """The feedback file is the only record of progress, so the two cannot disagree."""

    def __init__(self, documents: list[Document], feedback: Feedback) -> None:
        self._documents, self._feedback = documents, feedback

    def progress(self, after: int = 0) -> dict[str, Any]:
        """`next` is the first position (from 1) still to do past `after`, wrapping round."""
        left = [at for at, each in enumerate(self._documents, 1) if self._saved(each) is None]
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
            "confirmed": self._saved(document),
        }

    def _saved(self, document: Document) -> list[str] | None:
        return self._feedback.labels(document.id, document.text_hash)
