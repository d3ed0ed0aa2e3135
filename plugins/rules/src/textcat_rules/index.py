"""An index: phrases whose code is certain."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from textcat_core import DataError, note, some
from textcat_rules.codes import Codes
from textcat_rules.tables import Table
from textcat_rules.wording import Wording

MOST_LISTED = 50


class Phrase(NamedTuple):
    text: str
    codes: tuple[str, ...]

    def __str__(self) -> str:
        return f'"{" ".join(self.text.split())}"'


class Index:
    """Finds the phrases that a whole text equals."""

    def __init__(self, wordings: Iterable[Wording]) -> None:
        self.wordings = list(wordings)
        self._by_letters: dict[str, list[int]] = {}
        for number, wording in enumerate(self.wordings):
            self._by_letters.setdefault(wording.letters, []).append(number)

    def find(self, text: Wording) -> list[int]:
        numbers = self._by_letters.get(text.letters)
        return [at for at in numbers if text.agrees(self.wordings[at])] if numbers else []


def checked_phrases(
    table: Table, codes: Codes, expand: Callable[[Sequence[str]], list[str]], single: bool
) -> list[Phrase]:
    """The table's distinct phrases. With no code list, their codes are added to `codes`."""
    matched = codes.match(table, table.rows, "code")
    if not codes.is_closed:
        new = {code for own in matched for code in own} - codes.known
        if new and codes.known:
            note(f"{table.name}: {len(new):,} code(s) are in no document: {some(sorted(new))}.")
        codes.add(new)
    phrases = [Phrase(r.cells["phrase"], own) for r, own in zip(table.rows, matched, strict=True)]
    index = Index(map(Wording, expand([each.text for each in phrases])))
    distinct, conflicts = [], []
    for at, (row, phrase) in enumerate(zip(table.rows, phrases, strict=True)):
        if not index.wordings[at].words:
            raise row.error("the phrase has no word.")
        codes.check(row, phrase.codes)
        if single and len(phrase.codes) > 1:
            raise row.error(f"{phrase} has several codes, and this model gives one a document.")
        earlier = [other for other in index.find(index.wordings[at]) if other < at]
        if rivals := [other for other in earlier if {*phrases[other].codes} != {*phrase.codes}]:
            sides = (_described(table, phrases, each) for each in (rivals[0], at))
            conflicts.append(", but ".join(sides))
        elif all(index.wordings[other].words != index.wordings[at].words for other in earlier):
            distinct.append(phrase)
    if conflicts:
        start = (
            f"{table.name} gives different codes to the same phrase, {len(conflicts):,} time(s)."
        )
        raise DataError(listed(f"{start} Keep one row of each pair:", conflicts))
    return distinct


def listed(heading: str, lines: Sequence[str]) -> str:
    more = [f"… and {len(lines) - MOST_LISTED:,} more"] if len(lines) > MOST_LISTED else []
    return "\n  ".join([heading, *lines[:MOST_LISTED], *more])


def _described(table: Table, phrases: Sequence[Phrase], at: int) -> str:
    place = table.rows[at].place.removeprefix(f"{table.name}, ")
    return f"{place} has {phrases[at]} as {' + '.join(phrases[at].codes)}"
