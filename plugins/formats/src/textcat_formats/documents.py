"""From what a format holds to a corpus: whole and merged by id, or row by row in batches."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from textcat_core import Corpus, DataError, note
from textcat_formats import limits

T = TypeVar("T")

BATCH_DOCUMENTS = 2048
BATCH_CHARACTERS = 8_000_000


@dataclass(slots=True, kw_only=True)
class Document:
    where: str
    """The file and line, for messages."""
    text: str
    id: str | None = None
    labels: list[str] = field(default_factory=list)
    replaces: bool = False
    """Whether these are all of the id's labels, rather than some more of them."""
    cells: Any = None

    def __post_init__(self) -> None:
        if len(self.text) > limits.MAX_CHARACTERS:
            raise limits.too_long(self.where)


def collect(documents: Iterable[Document], name: str, **fields: Any) -> Corpus:
    """One document per id, with its longest text."""
    kept: dict[str | int, Document] = {}
    labels: set[str] = set()
    varied: set[str | int] = set()
    replaced = 0
    for position, document in enumerate(documents):
        labels.update(document.labels)
        limits.check_labels(len(labels), document.where)
        key = position if document.id is None else document.id
        first = kept.setdefault(key, document)
        if first is document:
            continue
        if document.replaces:
            first.labels = document.labels
            replaced += 1
        else:
            first.labels += document.labels
        if document.text.strip() not in ("", first.text.strip()) and first.text.strip():
            varied.add(key)
        first.text = max(first.text, document.text, key=len)
    if not kept:
        raise DataError(f"{name} is empty.")
    if varied:
        note(f"{name}: {len(varied):,} id(s) have several texts; the longest of each is kept.")
    if replaced:
        note(f"{name}: {replaced:,} time(s), a later line replaced the labels of the same id.")
    return _corpus(list(kept.values()), **fields)


def batches(documents: Iterable[Document], name: str, **fields: Any) -> Iterator[Corpus]:
    is_empty = True
    for batch in batched(documents, _size):
        is_empty = False
        yield _corpus(batch, cells=[d.cells for d in batch if d.cells is not None], **fields)
    if is_empty:
        raise DataError(f"{name} is empty.")


def batched(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) == BATCH_DOCUMENTS or total >= BATCH_CHARACTERS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _size(document: Document) -> int:
    if document.cells is None:
        return len(document.text)
    return sum(len(cell) if isinstance(cell, str) else 8 for cell in document.cells)


def _corpus(documents: list[Document], **fields: Any) -> Corpus:
    return Corpus(
        texts=[document.text for document in documents],
        labels=[document.labels for document in documents],
        ids=[document.id for document in documents if document.id is not None],
        **fields,
    )
