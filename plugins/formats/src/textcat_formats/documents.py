"""Documents gathered into a corpus: whole and joined by id, or in batches for prediction."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from textcat_core import Corpus, DataError, note
from textcat_core.unicode import plain_form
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
    says_none: bool = False
    """Whether having no label means that none applies, as `[]` does and a blank cell does not."""
    replaces: bool = False
    """Whether these are all of the id's labels, rather than some more of them."""
    group: str | None = None
    weight: float | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    """Texts and numbers, which a corpus turns into texts."""

    def __post_init__(self) -> None:
        if len(self.text) > limits.MAX_CHARACTERS:
            raise limits.too_long(self.where)


def collect(
    documents: Iterable[Document], name: str, *, replace: bool = False, **fields: Any
) -> Corpus:
    """Rows of equal id and text are one document. With `replace`, an id's last text wins."""
    by_id: dict[str | int, list[Document]] = {}
    labels: set[str] = set()
    for position, document in enumerate(documents):
        labels.update(document.labels)
        limits.check_labels(len(labels), document.where)
        by_id.setdefault(position if document.id is None else document.id, []).append(document)
    if not by_id:
        raise DataError(f"{name} is empty.")
    groups: list[list[Document]] = []
    original_ids: dict[str, str] = {}
    dropped, learned = 0, fields.get("reading", {}).get("field_columns", ())
    for id_, rows in by_id.items():
        first, *others = _by_text(rows, learned) if len(rows) > 1 else [rows]
        if replace and others:
            groups += [group for group in (first, *others) if group[-1] is rows[-1]]
            dropped += len(others)
            continue
        groups.append(first)
        free = (new for n in itertools.count(2) if (new := f"{id_}#{n}") not in by_id)
        for group, new in zip(others, free, strict=False):
            original_ids[new] = str(id_)
            groups.append([dataclasses.replace(row, id=new) for row in group])
    if dropped:
        note(f"{name}: {dropped:,} document(s) were replaced by later ones of the same id.")
    if varied := len(set(original_ids.values())):
        what = "texts or fields" if learned else "texts"
        note(f"{name}: {varied:,} id(s) have several {what}; each is kept, with its own labels.")
    if relabelled := sum(row.replaces for rows in groups for row in rows[1:]):
        note(f"{name}: {relabelled:,} time(s), a later line replaced the labels of the same id.")
    joined = list(map(_joined, groups))
    blanks = [not (document.labels or document.says_none) for document in joined]
    return _corpus(joined, blanks=blanks, original_ids=original_ids, **fields)


def _by_text(rows: list[Document], fields: Sequence[str]) -> list[list[Document]]:
    """The rows of each distinct text and `fields`. An empty cell is as the one above it."""
    groups: dict[tuple[object, ...], list[Document]] = {}
    values = {k: v for row in rows[::-1] for k in fields if (v := row.fields[k]) != ""}
    text = next((row.text for row in rows if row.text.strip()), "")
    for row in rows:
        text = row.text if row.text.strip() else text
        values |= {k: v for k in fields if (v := row.fields[k]) != ""}
        groups.setdefault((plain_form(text), *values.values()), []).append(row)
    return list(groups.values())


def _joined(rows: list[Document]) -> Document:
    if len(rows) == 1:
        return rows[0]
    start = max(at for at, row in enumerate(rows) if row.replaces or not at)
    labels = [label for row in rows[start:] for label in row.labels]
    texts = [row.text for row in rows[start:] if row.text.strip()] or [row.text for row in rows]
    group = next((row.group for row in reversed(rows) if row.group), rows[0].group)
    text, weight = max(texts, key=len), rows[start].weight
    says_none = any(row.says_none for row in rows[start:])
    fields = rows[0].fields | {k: v for row in rows for k, v in row.fields.items() if v != ""}
    beside: dict[str, Any] = {"group": group, "weight": weight, "fields": fields}
    return dataclasses.replace(rows[0], text=text, labels=labels, says_none=says_none, **beside)


def batches(documents: Iterable[Document], name: str, **fields: Any) -> Iterator[Corpus]:
    is_empty = True
    for batch in batched(documents, lambda document: len(document.text)):
        is_empty = False
        yield _corpus(batch, **fields)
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


def _corpus(documents: list[Document], **fields: Any) -> Corpus:
    return Corpus(
        texts=[document.text for document in documents],
        labels=[document.labels for document in documents],
        ids=[document.id for document in documents if document.id is not None],
        groups=[document.group for document in documents if document.group is not None],
        weights=[document.weight for document in documents if document.weight is not None],
        fields={name: [each.fields[name] for each in documents] for name in documents[0].fields},
        **fields,
    )
