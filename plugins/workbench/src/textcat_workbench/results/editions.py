"""Labels from one edition in the codes of a later one, and which codes can be compared."""

import functools
import json
import sqlite3
from collections.abc import Iterable, Mapping

from textcat_core import LabelTable
from textcat_workbench.codes.table import current_edition


def edition_of(db: sqlite3.Connection, file: sqlite3.Row) -> int:
    return file["closed_edition"] if file["closed_at"] else current_edition(db)


class Passage:
    """The moves up to the edition of `table`, as they stood then, whatever was undone later."""

    def __init__(self, db: sqlite3.Connection, since: int, until: int, table: LabelTable) -> None:
        found = db.execute(
            "SELECT moves FROM changes AS own WHERE id > :since AND id <= :until AND moves IS NOT "
            "NULL AND ifnull(undoes, 0) <= :since AND NOT EXISTS (SELECT 1 FROM changes "
            "WHERE undoes = own.id AND id <= :until) ORDER BY id",
            {"since": since, "until": until},
        )
        self._steps = [json.loads(moves) for [moves] in found]
        self.table, self.ends = table, functools.cache(self._ends)

    def _ends(self, label: str) -> list[str]:
        """The codes that it has become: several if it was split, and none if it was retired."""
        ends = [label]
        for moves in self._steps:
            ends = list(dict.fromkeys(new for end in ends for new in moves.get(end, [end])))
        return [end for end in ends if end in self.table.titles]

    def labels(self, labels: Iterable[str]) -> list[str]:
        """A split one gives way to the deepest code that is above all its new ones, if any is."""
        found = (self.ends(k) if len(self.ends(k)) < 2 else self._above(k)[-1:] for k in labels)
        return [label for own in found for label in own]

    def scores(self, scores: Mapping[str, float]) -> dict[str, float]:
        """Merged codes keep the best score, and split ones have it each."""
        rising = sorted(scores, key=scores.__getitem__)
        return {end: scores[label] for label in rising for end in self.ends(label)}

    def _above(self, label: str) -> list[str]:
        first, *others = list(map(self.table.lineage, self.ends(label))) or [[]]
        return [code for code in first if all(code in lineage for lineage in others)]

    def countable(self, old: LabelTable) -> set[str]:
        """The codes of which the labels of `old` say whether a row has them."""
        sure, doubtful = set[str](), set[str]()
        for label in old.titles:
            sure.update(above := self._above(label))
            reached = {code for end in self.ends(label) for code in self.table.lineage(end)}
            doubtful |= reached.difference(above)
        return sure - doubtful

    def unchanged(self, old: LabelTable) -> set[str]:
        """The codes that cover in both editions what they covered in `old`."""
        same = old.titles.keys() & self.countable(old)
        for label in old.titles:
            same -= set(old.lineage(label)) ^ set(self._above(label))
        return same
