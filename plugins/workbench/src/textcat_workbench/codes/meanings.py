"""What two editions' titles show about a code that both have."""

import re
from collections import Counter

from textcat_core.unicode import folded
from textcat_workbench.codes.table import CodeList

_WORD = re.compile(r"[^\W\d_]{3,}")
_STEM = 4


class Titles:
    def __init__(self, old: CodeList, new: CodeList) -> None:
        self._old, self._new = ({k: _stems(c.title) for k, c in e.items()} for e in (old, new))
        self._uses = Counter(stem for stems in self._old.values() for stem in stems)
        self._old_titles, self._new_titles = set(self._old.values()), set(self._new.values())

    def differ(self, label: str) -> bool:
        """Whether nothing shows that the code has kept its meaning.

        It has if one title's words are all in the other, or both have one that no other title had;
        but not if a title has gone to another code, or come from one.
        """
        old, new = self._old[label], self._new[label]
        if not (old and new) or old == new:
            return False
        if old in self._new_titles or new in self._old_titles:
            return True
        return not (old <= new or new <= old or any(self._uses[stem] == 1 for stem in old & new))

    def share_a_word(self, label: str) -> bool:
        return not self._old[label].isdisjoint(self._new[label])


def _stems(title: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in _WORD.findall(folded(title)))
