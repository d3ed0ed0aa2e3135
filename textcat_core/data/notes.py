"""A label table's notes, cut into the passages that speak for each label."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from textcat_core.unicode import folded

if TYPE_CHECKING:
    from textcat_core.data.labels import LabelTable

_EXCLUDES = re.compile(
    r"\b(?:exclu(?:des?|ded|sions?|i|em|idos?|idas?|soes|yen?|t|s|ant|e|es)\b|^excl\b|^excluding\b"
    r"|(?:not|n't)(?: be)? (?:includ|cover|classified (?:here|in))(?!\w* elsewhere|\w* in previous)"
    r"|(?<!not )(?:classified|coded) elsewhere|^not (?:for|here)\b|^do(?: not|n't) use|^see also"
    r"|n(?:ao|o) (?:se )?(?:compreende|comprende|inclu)|ne comprend pas|non comprende"
    r"|nezahrnuj|nepatri|umfasst nicht|nicht (?:enthalten|hierzu)|ausgeschlossen)"
)
_INCLUDES = re.compile(
    r"\b(?:includ(?:es?|ed)|inclusions?|examples?|covers|classified here|compreende|inclui|exemplos"
    r"|comprende?|incluye|zahrnuje|umfasst)\b"
)
"""Both are matched on folded text."""
_LEAD_IN = re.compile(
    r"^(?:(?:this|the) [\w -]{0,20}?|also )?(?:includes?|covers|comprises)(?: also)?\b:? *"
    r"|^(?:examples?|inclusions?|e\.g\.):? +",
    re.IGNORECASE,
)
_EXCEPT = (
    r"(?:except|excluding|excl\.|other than|but not|(?<!or )not including"
    r"|exceto|excepto|sauf|kromě|außer)"
)
_EXCEPTION = re.compile(rf"\({_EXCEPT} [^)]*\)|\b{_EXCEPT} [^:)]*", re.IGNORECASE)
_BULLET = re.compile(r"^\W*(?:\w{1,2}\)|\d{1,2}\.(?= ))?\W*")
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3}[.!?]|..\)\.|.\d\d\.) *(?=[A-ZÀ-ÞČŘŠŽ])|[;|•] *")
_CODE = r"[A-Z]{0,2}\d+(?:[./-]\d+)*"
_CITED = re.compile(
    r"(?:\b(?i:see|ver|viz|voir|véase|siehe|code|(?:sub)?class[e]?s?|gro?up[os]?|divisions?)"
    rf" +)+({_CODE})|\(({_CODE})\)|[-–—] +({_CODE})\W*$"
)


def passages_of(table: LabelTable, labels: Sequence[str]) -> list[tuple[int, str]]:
    """Each passage that speaks for one of the labels, after that label's place among them.

    A label has its own notes, and those of the ancestors of which it is the only descendant. What
    a label excludes never counts for it, but does for the one other label that it names.
    """
    codes = _Codes(table, labels)
    own: dict[str, list[str]] = defaultdict(list)
    sent: dict[str, list[str]] = defaultdict(list)
    for label in dict.fromkeys([*table.notes, *table.excludes]):
        passages = list(_cut(table.notes.get(label, ())))
        passages += [(passage, True) for passage, _ in _cut(table.excludes.get(label, ()))]
        for passage, is_excluded in passages:
            cited = codes.cited(passage, label)
            if not is_excluded and not cited:
                own[label].append(_LEAD_IN.sub("", _EXCEPTION.sub("", passage)))
            elif len(cited) == 1 and len(cited[0]) == 1:
                sent[cited[0][0]].append(_LEAD_IN.sub("", _CITED.sub("", passage)))
    children = Counter(table.parents.values())
    found = []
    for place, label in enumerate(labels):
        texts, above = [*own[label], *sent[label]], label
        while above in table.parents and children[above := table.parents[above]] == 1:
            texts += own[above]
        tidy = dict.fromkeys(" ".join(text.split()).strip(" ,.:-") for text in texts)
        found += [(place, text) for text in tidy if any(map(str.isalpha, text))]
    return found


def _cut(notes: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The notes' lines and sentences without their headings, and whether each is an exclusion."""
    for note in notes:
        is_under_excludes = False
        for line in note.splitlines():
            for sentence in _SENTENCE_END.split(line):
                text = _BULLET.sub("", sentence).strip()
                head, colon, rest = text.partition(":")
                is_heading = bool(colon) or text.endswith("-") or len(text.split()) == 1
                if _EXCLUDES.search(folded(head)):
                    is_under_excludes = is_under_excludes or is_heading
                    yield rest if colon else text, True
                elif is_heading and _INCLUDES.search(folded(head)) and len(head.split()) <= 7:
                    is_under_excludes = False
                    yield rest, False
                else:
                    yield text, is_under_excludes or bool(_EXCLUDES.search(folded(rest)))


class _Codes:
    """Finds the labels that a passage refers to, as in `see 32.99`."""

    def __init__(self, table: LabelTable, labels: Sequence[str]) -> None:
        self._table = table
        self._exact = {_bare(label): label for label in labels}
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for code, label in self._exact.items():
            for end in range(2, len(code)) if re.fullmatch(_CODE, code) else ():
                self._by_start[code[:end]].append(label)

    def cited(self, passage: str, source: str) -> list[list[str]]:
        """For each code that is cited, the labels under it, unless `source` is related to one."""
        codes = dict.fromkeys(_bare("".join(groups)) for groups in _CITED.findall(passage))
        named = ([self._exact[k]] if k in self._exact else self._by_start.get(k) for k in codes)
        lineage = self._table.lineage
        return [each for each in named if each and all(source not in lineage(k) for k in each)]


def _bare(code: str) -> str:
    return re.sub(r"[ ./-]", "", code)
