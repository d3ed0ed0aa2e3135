"""From what a format holds to a corpus: whole and merged by id, or row by row in batches."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from textcat_core import Corpus, DataError, mostly_unrelated, note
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
    group: str | None = None
    weight: float | None = None

    def __post_init__(self) -> None:
        if len(self.text) > limits.MAX_CHARACTERS:
            raise limits.too_long(self.where)


ById = dict[str | int, list[Document]]


def collect(documents: Iterable[Document], name: str, **fields: Any) -> Corpus:
    """The documents, with those of one id joined only where no label goes to another text."""
    by_id: ById = {}
    labels: set[str] = set()
    for position, document in enumerate(documents):
        labels.update(document.labels)
        limits.check_labels(len(labels), document.where)
        by_id.setdefault(position if document.id is None else document.id, []).append(document)
    if not by_id:
        raise DataError(f"{name} is empty.")
    repeated = [rows for rows in by_id.values() if len(rows) > 1]
    if varied := sum(len(_by_text(rows)) > 1 for rows in repeated):
        is_feedback = fields.get("is_feedback")
        if not is_feedback and _spell_out_labels(repeated):
            outcome = "the longest of each is kept"
        elif not is_feedback and fields["reading"]["format"] in ("json", "jsonl"):
            outcome = "the last record of each is kept. --id-column none keeps them all"
            by_id = {id_: _with_last_text(rows) for id_, rows in by_id.items()}
        else:
            outcome, by_id = "each text is kept, with its own labels", _kept_apart(by_id)
        note(f"{name}: {varied:,} id(s) have several texts; {outcome}.")
    if replaced := sum(row.replaces for rows in repeated for row in rows[1:]):
        note(f"{name}: {replaced:,} time(s), a later line replaced the labels of the same id.")
    return _corpus(list(map(_joined, by_id.values())), **fields)


def _by_text(rows: list[Document]) -> list[list[Document]]:
    """The rows of each distinct text. A row with no text goes with the one before it."""
    groups: dict[str, list[Document]] = {}
    text = next((row.text for row in rows if row.text.strip()), "")
    for row in rows:
        text = row.text if row.text.strip() else text
        groups.setdefault(" ".join(text.casefold().split()), []).append(row)
    return list(groups.values())


def _spell_out_labels(repeated: list[list[Document]]) -> bool:
    """Whether these are documents with a row for each label, rather than ids used twice."""
    if any(row.replaces or len(row.labels) > 1 for rows in repeated for row in rows):
        return False
    versions = map(_by_text, repeated)
    return not mostly_unrelated([(_joined(v[0]).text, _joined(v[-1]).text) for v in versions])


def _with_last_text(rows: list[Document]) -> list[Document]:
    return next(group for group in _by_text(rows) if group[-1] is rows[-1])


def _kept_apart(by_id: ById) -> ById:
    apart: ById = {}
    for id_, rows in by_id.items():
        apart[id_], *others = _by_text(rows)
        free = (new for n in itertools.count(2) if (new := f"{id_}#{n}") not in by_id)
        for group, name in zip(others, free, strict=False):
            apart[name] = [replace(row, id=name) for row in group]
    return apart


def _joined(rows: list[Document]) -> Document:
    if len(rows) == 1:
        return rows[0]
    start = max(at for at, row in enumerate(rows) if row.replaces or not at)
    labels = [label for row in rows[start:] for label in row.labels]
    texts = [row.text for row in rows[start:] if row.text.strip()] or [row.text for row in rows]
    group = next((row.group for row in reversed(rows) if row.group), rows[0].group)
    text, weight = max(texts, key=len), rows[start].weight
    return replace(rows[0], text=text, labels=labels, group=group, weight=weight)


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
        groups=[document.group for document in documents if document.group is not None],
        weights=[document.weight for document in documents if document.weight is not None],
        **fields,
    )
