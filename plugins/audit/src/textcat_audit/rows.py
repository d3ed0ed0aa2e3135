"""The rows of the user's table, gathered by the document that each is part of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from textcat_core import Corpus, DataError
from textcat_core.unicode import plain_form


@dataclass(frozen=True)
class Rows:
    header: list[str]
    by_document: list[list[Sequence[Any]]]
    others: Sequence[Sequence[Any]] = ()
    """Those that the reader left out, such as a row of totals."""


def gather_rows(corpus: Corpus, batches: Iterable[Corpus]) -> Rows | None:
    """`batches` is the file of `corpus` again, row by row. None if it is no table."""
    header: Sequence[str] = ()
    ids: list[str] = []
    texts: list[str] = []
    cells: list[Sequence[Any]] = []
    for batch in batches:
        is_json = batch.reading.get("format") in ("json", "jsonl")
        if not (header := batch.header) or batch.texts is None or is_json:
            return None
        ids += batch.ids
        texts += batch.texts
        cells += batch.cells
    by_document: list[list[Sequence[Any]]] = [[] for _ in range(len(corpus) + 1)]
    owners = _owners(corpus, ids, texts)
    if set(owners) - {-1} != set(range(len(corpus))):
        raise DataError(
            f"The rows of {corpus.name} do not match its documents. Did it change meanwhile? "
            "If not, write the audit to a .jsonl file."
        )
    for owner, row in zip(owners, cells, strict=True):
        by_document[owner].append(row)
    return Rows(list(header), by_document[:-1], by_document[-1])


def _owners(corpus: Corpus, ids: list[str], texts: list[str]) -> list[int]:
    """Each row's document, or -1."""
    first: dict[str, int] = {}
    by_text: dict[str, dict[str, int]] = defaultdict(dict)
    for at, (name, text) in enumerate(zip(corpus.ids, corpus.texts or (), strict=True)):
        id_ = corpus.original_ids.get(name, name)
        first.setdefault(id_, at)
        by_text[id_][plain_form(text)] = at
    owners, latest = [], dict(first)
    for id_, text in zip(ids, texts, strict=True):
        # A row with no text goes with the id's row before it.
        latest[id_] = by_text[id_].get(plain_form(text), latest.get(id_, -1))
        owners.append(latest[id_])
    return owners
