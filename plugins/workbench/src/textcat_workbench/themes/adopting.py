"""The kept themes of a draft become codes, in one change of the code list."""

import itertools
import sqlite3
from collections import Counter
from typing import Any

from textcat_core import DataError
from textcat_core.unicode import plain_form
from textcat_workbench.codes import changes, edits
from textcat_workbench.codes.table import Code, CodeList, active, all_codes
from textcat_workbench.store import put_setting, setting
from textcat_workbench.themes import quotes, steps
from textcat_workbench.themes.drafts import Draft, Theme


def adopt(db: sqlite3.Connection, draft: Draft, who: str) -> dict[str, Any]:
    """It decides no row. The examples become notes, and a model is trained on those."""
    steps.refuse_while_searching(db)
    if not (kept := [theme for theme in draft.themes if theme.kept]):
        raise DataError("Tick at least one theme.")
    old = all_codes(db)
    _refuse_same_titles(kept, active(old))
    change = edits.add(old, _as_codes(draft, kept, old))
    change.kind = "themes"
    options = setting(db, "options", {})
    if draft.lang and not options.get("lang"):
        put_setting(db, "options", options | {"lang": draft.lang})
    effect = changes.apply(db, change, who)
    quotes.record(db, [each for theme in kept for each in theme.examples], effect["change"])
    steps.close(db, effect["change"])
    return effect | {"labels": list(change.codes)}


def _refuse_same_titles(kept: list[Theme], codes: CodeList) -> None:
    """Coders could not tell such codes apart."""
    parents = {code.parent for code in codes.values()}
    listed = [code.title for label, code in codes.items() if label not in parents]
    counts = Counter(map(plain_form, [*listed, *(theme.title for theme in kept)]))
    for theme in kept:
        if counts[plain_form(theme.title)] > 1:
            raise DataError(f"Two codes would be called “{theme.title}”. Rename or drop one.")


def _as_codes(draft: Draft, kept: list[Theme], old: CodeList) -> CodeList:
    """Numbered as the page lists them: by group, and the largest first."""
    new: CodeList = {}
    retired = {(k[0], code.title): k for k, code in old.items() if code.retired}
    taken, digits = set(map(plain_form, old)), max(2, len(str(len(kept))))

    def put(letter: str, code: Code) -> str:
        """A retired code of that title comes back, as after an adoption that was undone."""
        numbered = (f"{letter}{n:0{digits}}" for n in itertools.count(1))
        free = (label for label in numbered if plain_form(label) not in taken)
        label = retired.pop((letter, code.title), None) or next(free)
        taken.add(plain_form(label))
        new[label] = code
        return label

    kept = sorted(kept, key=lambda theme: (bool(theme.reason), -len(theme.rows)))
    for group in [*draft.groups, None]:
        own = [theme for theme in kept if theme.group == (group and group.id)]
        parent = group.label if group else None
        if group and not parent and [theme.title for theme in own] not in ([], [group.title]):
            parent = put("G", Code(group.title))
        for theme in own:
            notes = tuple(dict.fromkeys(each.quote for each in theme.examples))
            put("T", Code(theme.title, parent, notes=notes))
    return new
