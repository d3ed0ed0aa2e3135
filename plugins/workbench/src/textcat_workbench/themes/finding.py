"""Finding themes in the background, in a thread of its own, so that no training waits for it."""

import functools
import sqlite3
from collections import Counter
from collections.abc import Callable, Mapping

from textcat_core import Corpus, DataError, ModelError
from textcat_discover import Discovery, discover
from textcat_discover import Theme as Found
from textcat_workbench.codes.table import label_table
from textcat_workbench.examples import Examples
from textcat_workbench.starts import StartCounter
from textcat_workbench.store import Store
from textcat_workbench.themes import sources, steps
from textcat_workbench.themes.drafts import EXAMPLES, Draft, Example, Group, Theme
from textcat_workbench.themes.steps import Search
from textcat_workbench.worker import Worker, cause_of, report

_MOST_EXAMPLES = 5000
_OFFERED = {
    "dont_know": {"en": "Don't know", "pt": "Não sabe", "cs": "Neví"},
    "nothing": {"en": "Nothing", "pt": "Nada", "cs": "Nic"},
}
"""The titles of the codes for answers that say nothing, by the texts' language."""

Discover = Callable[..., Discovery]


class _Stopped(BaseException):
    """Nobody wants the search any more. It is no `Exception`, so that no library wraps it."""


class Finder:
    """The database records the search that is wanted; this object runs it."""

    def __init__(self, store: Store, jobs: int | None, device: str) -> None:
        self.store, self.worker = store, Worker(self._work)
        self._jobs, self._device = jobs, device
        self._starts = StartCounter(store, "theme_steps")

    def _work(self) -> None:
        with self.store.reading() as db:
            if not (step := steps.pending(db)):
                return
        outcome: Draft | str | None
        try:
            if not self._starts.begin(step):
                raise ModelError(
                    f"The server stopped {step['starts']} times while it was finding themes, "
                    "perhaps for want of memory."
                )
            outcome = self._search(step)
        except _Stopped:
            outcome = None
        except Exception as error:
            report(error)
            outcome = cause_of(error)
        with self.store.writing() as db:
            if outcome and _is_wanted(db, step):
                steps.end(db, step["id"], outcome)
            else:
                steps.delete(db, step["id"])

    def _search(self, step: sqlite3.Row) -> Draft:
        def progress(_task: str, done: int, total: int) -> None:
            self.worker.show("themes", done=done, total=total)
            with self.store.reading() as db:
                if not _is_wanted(db, step):
                    raise _Stopped

        progress("", 0, 0)
        search = steps.search_of(step)
        run = functools.partial(
            discover,
            encoder=search.encoder,
            jobs=self._jobs,
            device=self._device,
            progress=progress,
        )
        return self._find(search, run) if search.split is None else self._split(search.split, run)

    def _find(self, search: Search, run: Discover) -> Draft:
        with self.store.reading() as db:
            texts, files = sources.uncoded_rows(db), sources.batches(db)
            lang, table = sources.language(db), label_table(db)
            coded = Examples.of(self.store, db).corpus() if table.titles else None
        if not texts:
            raise DataError("No row is open or without a code, so there is nothing to look at.")
        listed = {"labels": table, "examples": _some(coded)} if coded is not None else {}
        found = run(texts.values(), themes=search.themes, lang=lang, **listed)
        rows, lang, codes = list(texts), lang or found.lang, len(table.titles)
        draft = Draft(codes=codes, files=files, rows=len(rows), lang=lang, encoder=found.encoder)
        groups = {}
        for group in found.groups if draft.first else ():
            groups[group.code] = draft.new_id()
            draft.groups.append(Group(id=groups[group.code], title=group.title))
        for label in dict.fromkeys(table.parents.values()):
            title = table.titles.get(label) or label
            draft.groups.append(Group(id=draft.new_id(), title=title, label=label))
        for theme, own in _with_rows(found, rows):
            _add(draft, theme, own, rows, groups.get(theme.parent or ""), draft.first)
        for reason, places in found.set_apart.items():
            own = [rows[at] for at in places]
            titles = _OFFERED.get(reason, {})
            offer = titles.get(found.lang or "", titles.get("en"))
            if offer and offer not in table.titles.values():
                _offer(draft, reason, offer, {row: texts[row] for row in own})
            else:
                draft.apart.setdefault("listed" if offer else reason, []).extend(own)
        return draft

    def _split(self, id_: int, run: Discover) -> Draft:
        with self.store.reading() as db:
            if not (draft := steps.draft(db)):
                raise _Stopped
            whole = draft.theme(id_)
            texts = sources.texts_of(db, whole.rows)
        try:
            found = run(texts.values(), themes=2, lang=draft.lang)
        except DataError as error:
            raise DataError(f"The answers of “{whole.title}” are too alike to split.") from error
        for theme, own in _with_rows(found, list(texts)):
            _add(draft, theme, own, list(texts), whole.group, whole.kept)
        draft.themes.remove(whole)
        return draft


def _is_wanted(db: sqlite3.Connection, step: sqlite3.Row) -> bool:
    """A first search ends when the lead brings a code list."""
    now, search = steps.pending(db), steps.search_of(step)
    is_needless = search.first and search.split is None and sources.count_codes(db) > 0
    return now is not None and now["id"] == step["id"] and not is_needless


def _some(coded: Corpus) -> Corpus:
    rows = [row for row, labels in enumerate(coded.labels) if labels]
    return coded.take(rows[:: 1 + len(rows) // _MOST_EXAMPLES])


def _with_rows(found: Discovery, rows: list[int]) -> list[tuple[Found, list[int]]]:
    members: dict[str, list[int]] = {theme.code: [] for theme in found.themes}
    for row, codes in zip(rows, found.rows, strict=True):
        for code in codes:
            members[code].append(row)
    return [(theme, members[theme.code]) for theme in found.themes]


def _add(
    draft: Draft, found: Found, own: list[int], rows: list[int], group: int | None, kept: bool
) -> None:
    quoted = zip(found.examples, found.quotes, strict=True)
    theme = Theme(
        id=draft.new_id(),
        title=found.title,
        group=group,
        kept=kept,
        phrases=found.phrases,
        examples=[Example(rows[at], quote) for at, quote in quoted],
        rows=own,
    )
    draft.themes.append(theme)


def _offer(draft: Draft, reason: str, title: str, texts: Mapping[int, str]) -> None:
    """A code for answers that say nothing, with their commonest wordings as its examples."""
    row_of = {text: row for row, text in texts.items()}
    commonest = Counter(texts.values()).most_common(EXAMPLES)
    theme = Theme(
        id=draft.new_id(),
        title=title,
        kept=draft.first,
        reason=reason,
        examples=[Example(row_of[text], " ".join(text.split())) for text, _ in commonest],
        rows=list(texts),
    )
    draft.themes.append(theme)
