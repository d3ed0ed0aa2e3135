"""What separates the labels in a cell: the evidence for it, and the cutting.

A line break or `|` always separates, and so does any mark whose parts the label table lists. `;`,
`,` and `#` need less evidence, such as parts that recur in other cells. Rarer marks need every
part to stand alone too. A label that the table lists is never cut.
"""

import functools
import itertools
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from textcat_core import ReadingError
from textcat_core.unicode import plain_form
from textcat_formats.cells import URI, quoted

NONE = "none"
SPELLED = {"\\t": "\t", "\\n": "\n", "tab": "\t", "space": " "}

_NAMES = {" ": "space", "\t": "tab"}
_USUAL = "\n", "|", ";", "#", ","
_UNUSUAL = "\t", "；", "，", "、", "،", "::", ":", "/", "\\", "+", "&", "•", "·", "~", "^", " "
_PATTERNS = {" ": r"\s+", "#": "#(?=[^#])"}  # the last # of C# and of C##Java is the label's
_CODE = re.compile(r"(?=\D*\d)\S+")
_MANY_LABELS = 20
_DECIMAL = re.compile(r"\d{1,4},\d{1,3}")


@dataclass(frozen=True)
class Separators:
    marks: tuple[str, ...] = ()
    known: frozenset[str] = frozenset()
    """The plain forms of the labels that a label table or a model lists. None of them is cut."""
    continuations: frozenset[str] = frozenset()
    """Pieces that only ever continue the one before them."""

    def split(self, text: str) -> list[str]:
        """The labels in a cell. A mark inside parentheses separates nothing."""
        cuts = [match.span() for match in self._pattern.finditer(text) if match[1]]
        starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
        pieces = [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]
        if self._most_pieces == 1 and not self.continuations:
            return list(filter(None, pieces))
        labels, first = [], 0
        while first < len(pieces):
            runs = range(min(first + self._most_pieces, len(ends)) - 1, first, -1)
            listed = (n for n in runs if plain_form(text[starts[first] : ends[n]]) in self.known)
            last = next(listed, first)
            while last < len(cuts) and pieces[last + 1] in self.continuations:
                last += 1
            labels.append(text[starts[first] : ends[last]].strip())
            first = last + 1
        return list(filter(None, labels))

    def split_all(self, texts: list[str]) -> list[list[str]]:
        """`split` of each text, none of them empty or padded, with one string for each label."""
        if not self.marks:
            return [[text] for text in texts]
        mark, joined = self.marks[0], "\0".join(["", *texts, ""])
        untidy = "(", f" {mark}", f"{mark} ", f"\0{mark}", f"{mark}\0", 2 * mark
        is_plain = self.marks in ((";",), (",",), ("|",)) and not any(x in joined for x in untidy)
        if is_plain and self._most_pieces == 1 and joined.replace("\0", "").isprintable():
            return [list(map(sys.intern, text.split(mark))) for text in texts]
        return [list(map(sys.intern, self.split(text))) for text in texts]

    @functools.cached_property
    def _pattern(self) -> re.Pattern[str]:
        marks = "|".join(_PATTERNS.get(mark) or re.escape(mark) for mark in self.marks)
        return re.compile(rf"\([^()]*\)|({marks})" if marks else "(?!)()")

    @functools.cached_property
    def _most_pieces(self) -> int:
        """Into how many pieces the marks could cut a known label."""
        return 1 + max((sum(map(label.count, self.marks)) for label in self.known), default=0)


@dataclass(frozen=True)
class Evidence:
    """What a file's label cells say about separators."""

    cells: list[str]
    known: frozenset[str]
    at: Callable[[str], str]
    """Where a text first stands in a cell, for a question."""
    may_stay_whole: bool
    """Whether a doubtful mark is part of a label, as where each label has a row of its own."""

    def separators(self, hinted: Sequence[str]) -> Separators:
        """The marks that separate. `hinted` are those of a model's training file."""
        joined = "\0".join(self.cells)
        words = (word for cell in self.cells for word in cell.split())
        if " " in joined and all(URI.fullmatch(w) and w[-1] not in ",;|" for w in words):
            return Separators((" ",))
        present = [mark for mark in _USUAL if mark in joined]
        found = Separators(tuple(mark for mark in hinted if mark in joined), self.known)
        if not found.marks:
            found = replace(found, marks=self._main_mark(present, joined))
        for mark in present if found.marks else ():
            if mark not in found.marks and self._also_separates(mark, found):
                found = replace(found, marks=(*found.marks, mark))
        if any(f"{mark} " in joined for mark in found.marks if mark in ",;"):
            return self._with_continuations(found, is_hinted=found.marks[0] in hinted)
        return found

    def _main_mark(self, present: list[str], joined: str) -> tuple[str, ...]:
        # Lists of keywords with commas between them have a stray semicolon here and there.
        counts = {mark: joined.count(mark) / (3 if mark == "," else 1) for mark in present}
        doubts: list[tuple[str, dict[str, list[str]]]] = []
        for mark in sorted(present, key=lambda mark: (mark == "#", -counts[mark])):
            # A commoner mark may be the labels' own only if this one is the sole other.
            is_free = not doubts or (len(present) == 2 and mark not in "#,")
            is_usual = mark == ";" or (mark == "," and 3 * joined.count(mark) >= len(self.cells))
            is_tight = mark in "\n|" or (is_usual and f"{mark} " not in joined)
            is_decimal = all(_DECIMAL.fullmatch(cell) for cell in self.cells if mark in cell)
            is_listed = "(" in joined or any(mark in label for label in self.known)
            if is_free and is_tight and not (is_decimal or is_listed):
                return (mark,)
            if cut := self._cut(self.cells, mark):
                is_tight |= is_usual and not any(f"{mark} " in cell for cell in cut)
                if self._are_known(cut) or (is_free and self._separates(mark, cut, is_tight)):
                    return (mark,)
                doubts.append((mark, cut))
        if doubts and not self.may_stay_whole:
            raise self._question(doubts[0][1], *((mark,) for mark, _ in doubts))
        return () if doubts or self.may_stay_whole else self._unusual_mark(joined)

    def _separates(self, mark: str, cut: dict[str, list[str]], is_tight: bool) -> bool:
        """Whether the parts are codes, or recur, or many stand alone. 47,21 may be one code."""
        if all(map(_DECIMAL.fullmatch, cut)):
            return 2 * len(self._alone(cut, self.cells)) >= len(cut)
        parts = set(itertools.chain.from_iterable(cut.values()))
        alone = len(parts.intersection(self.cells))
        if is_tight or all(map(_CODE.fullmatch, parts)) or alone >= _MANY_LABELS:
            return True
        return self._recur(cut) and (mark != "#" or alone > 0)  # FOOD#PRICE is one label

    def _unusual_mark(self, joined: str) -> tuple[str, ...]:
        """A rarer mark, such as a slash. It counts only if each part is also a whole cell."""
        for mark in _UNUSUAL:
            if cut := self._cut(self.cells, mark) if mark in joined else {}:
                alone = self._alone(cut, self.cells)
                parts = {part for found in cut.values() for part in found}
                # Some code is also a whole cell, unlike in 0111-3 01.
                are_codes = all(map(_CODE.fullmatch, parts)) and not parts.isdisjoint(self.cells)
                is_known = 2 * self._are_known(cut) > len(cut)
                if len(alone) == len(cut) > 1 or (mark == " " and are_codes) or is_known:
                    return (mark,)
                if 3 * len(alone) >= len(cut):
                    raise self._question(alone, (mark,))
        return ()

    def _also_separates(self, mark: str, found: Separators) -> bool:
        """Beside a separator, another mark is a label's own unless its parts are labels too."""
        labels = dict.fromkeys(itertools.chain.from_iterable(found.split_all(self.cells)))
        if not (cut := self._cut(labels, mark)):
            return False
        if 2 * max(len(self._alone(cut, labels)), self._are_known(cut)) > len(cut):
            return True
        tight = re.compile(rf"\D[{mark}]\S|\d[{mark}][^\s\d]")
        lists = (t for t, parts in cut.items() if tight.search(t) or all(map(_CODE.match, parts)))
        doubtful = self._alone(cut, labels) or list(() if mark == "#" else lists)
        if doubtful and not self.may_stay_whole:
            raise self._question(doubtful, (*found.marks, mark), whole=found.marks)
        return False

    def _with_continuations(self, found: Separators, is_hinted: bool) -> Separators:
        """Find the labels that hold the mark and a space: one piece never comes without the next.

        That is sure where no space follows the marks between labels, as in Qualtrics, and where
        the second piece is in lower case and the two recur together. Otherwise it is a question.
        """
        cells = list(dict.fromkeys(self.cells))
        rows = found.split_all(cells)
        counts = Counter(itertools.chain.from_iterable(rows))
        pairs = Counter(pair for row in rows for pair in itertools.pairwise(row))
        capitalised = {piece for row in rows if row and row[0][0].isupper() for piece in row}
        marks = re.escape("".join(found.marks))
        tight = (re.split(rf"[{marks}](?! |[^(]*\))", cell) for cell in cells)
        runs = [pieces for cell in tight for part in cell if (pieces := found.split(part))]
        starts = self.known | {plain_form(run[0]) for run in runs}
        ends = {run[-1] for run in runs} if len(runs) > len(cells) else counts
        followers = [(a, b, n) for (a, b), n in pairs.items() if plain_form(b) not in starts]
        tied = [(b, n) for a, b, n in followers if counts[a] == n and a in capitalised]
        sure = {b for a, b, _ in followers if a not in ends}
        sure.update(b for b, n in tied if n > 1 and b[0].islower())
        doubts = [b for b, n in tied if b not in sure and (b[0].islower() or counts[b] == n > 1)]
        # So are titles such as "Horses; live", where most pieces could not start a cell.
        lower = [b for a, b, _ in followers if b[0].islower() and a in capitalised]
        doubts += [b for b in lower if b not in sure] if 2 * len(lower) > len(pairs) else []
        if doubts and not is_hinted:
            raise self._question((cell for cell in cells if doubts[0] in cell), found.marks)
        return replace(found, continuations=frozenset(sure))

    def _cut(self, texts: Iterable[str], mark: str) -> dict[str, list[str]]:
        """The texts that the mark would cut, with their parts."""
        split = Separators((mark,), self.known).split
        holding = (text for text in texts if mark in text)
        if mark == "#":
            holding = (
                text for text in holding if re.search(r"\S#\w", text) and not URI.search(text)
            )
        return {text: parts for text in holding if len(parts := split(text)) > 1}

    def _are_known(self, cut: dict[str, list[str]]) -> int:
        """How many of the texts consist of known labels."""
        return sum(self.known.issuperset(map(plain_form, parts)) for parts in cut.values())

    def _alone(self, cut: dict[str, list[str]], texts: Collection[str]) -> list[str]:
        """The texts whose every part is also a whole one."""
        whole = set(texts)
        return [text for text, parts in cut.items() if whole.issuperset(parts)]

    def _recur(self, cut: dict[str, list[str]]) -> bool:
        """Whether at least half of the parts also occur in another cell."""
        counts = Counter(part for cell in set(self.cells) for part in set(cut.get(cell) or [cell]))
        recurring = [counts[part] > 1 for parts in cut.values() for part in set(parts)]
        # Half is not enough where few cells hold the mark: FACE,NEC may stand beside TRUNK,NEC.
        return 2 * sum(recurring) >= len(recurring) + (3 * len(cut) < len(self.cells))

    def _question(
        self, texts: Iterable[str], *ways: tuple[str, ...], whole: tuple[str, ...] = (NONE,)
    ) -> ReadingError:
        text = next(iter(texts))
        return ReadingError(
            f"{self.at(text)}: is {quoted([text])} one label or several? A label table would tell.",
            *(({"label_sep": spelled(marks)}, "to split it") for marks in ways),
            ({"label_sep": spelled(whole)}, "to keep it whole"),
        )


def spelled(marks: Sequence[str]) -> str | list[str]:
    """Separators as the option gives them."""
    names = [_NAMES.get(mark, mark) for mark in marks]
    return names[0] if len(names) == 1 else names


def marks_of(option: str | Sequence[str] | None) -> tuple[str, ...]:
    names = [option] if isinstance(option, str) else option or ()
    return tuple(SPELLED.get(name, name) for name in names if name and name != NONE)
