"""Titles and key phrases for themes and their groups."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from textcat_discover.phrases import Phrase

_KEY_PHRASES = 6
_LONGEST_PAIR = 48
_LONGEST_TITLE = 80
_SECOND_PART = 0.55


def theme_titles(ranked: Sequence[Sequence[Phrase]], typical: Sequence[str]) -> list[str]:
    """Distinct titles from the themes' phrases, else their typical texts. Earlier ones go first."""
    titles, taken = [], set[frozenset[str]]()
    for phrases, text in zip(ranked, typical, strict=True):
        parts = _title_parts(phrases, taken)
        taken.add(frozenset[str]().union(*(part.lemmas for part in parts)))
        titles.append(_as_title(" / ".join(part.text for part in parts) or text))
    return _numbered_where_equal(titles)


def _title_parts(phrases: Sequence[Phrase], taken: set[frozenset[str]]) -> Sequence[Phrase]:
    """The best phrase that is no other theme's title, and a second if many say only that."""
    for first in phrases:
        for second in phrases:
            if second.score < _SECOND_PART * first.score:
                break
            if _is_alternative(first, second) and first.lemmas | second.lemmas not in taken:
                return [first, second]
        if first.lemmas not in taken:
            return [first]
    return phrases[:1]


def _is_alternative(first: Phrase, second: Phrase) -> bool:
    return (
        first.lemmas.isdisjoint(second.lemmas)
        and 2 * len(first.members & second.members) < len(second.members)
        and len(first.text) + len(second.text) <= _LONGEST_PAIR
    )


def key_phrases(phrases: Sequence[Phrase]) -> list[str]:
    """The best phrases, each of which brings a new word."""
    chosen, seen = list[str](), set[str]()
    for phrase in phrases:
        if len(chosen) < _KEY_PHRASES and not phrase.lemmas <= seen:
            chosen.append(phrase.text)
            seen |= phrase.lemmas
    return chosen


def group_phrases(ranked: Sequence[Sequence[Phrase]], sizes: Sequence[int]) -> list[str]:
    """The short phrase that marks most of a group's themes, then most of the rest, and so on."""
    short = [{p.lemmas: p for p in own if p.text.count(" ") < 3} for own in ranked]
    left, chosen, seen = list(map(float, sizes)), list[str](), set[str]()
    while len(chosen) < _KEY_PHRASES:
        gains: dict[frozenset[str], float] = defaultdict(float)
        for own, size in zip(short, left, strict=True):
            for lemmas in filter(seen.isdisjoint, own):
                gains[lemmas] += size * own[lemmas].score
        if not gains:
            break
        best = max(gains, key=gains.__getitem__)
        chosen.append(next(own[best].text for own in short if best in own))
        seen |= best
        left = [size * (0.2 if best in own else 1) for own, size in zip(short, left, strict=True)]
    return chosen


def group_titles(phrases: Sequence[Sequence[str]], largest: Sequence[str]) -> list[str]:
    """Each group's first phrases, else the title of its largest theme."""
    pairs = zip(phrases, largest, strict=True)
    return _numbered_where_equal([_as_title(", ".join(own[:3]) or title) for own, title in pairs])


def shortened(text: str, most: int) -> str:
    """On one line, and cut at a space."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[:most].rsplit(" ", 1)[0] + "…"


def _as_title(text: str) -> str:
    return shortened(text[:1].upper() + text[1:], _LONGEST_TITLE)


def _numbered_where_equal(titles: Sequence[str]) -> list[str]:
    seen, distinct = Counter[str](), []
    for title in titles:
        seen[key := title.casefold()] += 1
        distinct.append(f"{title} ({seen[key]})" if seen[key] > 1 else title)
    return distinct
