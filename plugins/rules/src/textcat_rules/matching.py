"""From texts to rulings: first the abbreviations, then the index, and then the other rules."""

import functools
from collections.abc import Mapping, Sequence

from textcat_core import Ruling
from textcat_rules.index import Index, Phrase
from textcat_rules.rules import Rule, quoted, ruling_of
from textcat_rules.wording import PhraseFinder, Span, Wording, replaced

Numbers = tuple[int, ...]


class Meanings:
    """The `means` rules. The longest phrase at a place wins. No meaning is expanded again."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._values = {at: rule.value for at, rule in enumerate(rules) if rule.then == "means"}
        self._finder = PhraseFinder([(at, p) for at in self._values for p in rules[at].phrases])

    def expand(self, texts: Sequence[str]) -> list[str]:
        return [self.apply(text)[0] for text in texts] if self._values else list(texts)

    def apply(self, text: str) -> tuple[str, Wording, Numbers]:
        """The expanded text, its wording, and the rules that changed it."""
        wording = Wording(text)
        if not (self._values and (found := self._finder.find(wording))):
            return text, wording, ()
        chosen: list[tuple[int, Span]] = []
        for number, span in sorted(found, key=lambda each: (each[1][0], -each[1][1])):
            if not chosen or span[0] >= chosen[-1][1][1]:
                chosen.append((number, span))
        text = replaced(text, [(span, self._values[number]) for number, span in chosen])
        return text, Wording(text), tuple(sorted({number for number, _ in chosen}))


class Matcher:
    """The index's phrases and the rules' are expanded too, so either form of a word finds them."""

    def __init__(
        self,
        phrases: Sequence[Phrase],
        rules: Sequence[Rule],
        lineages: Mapping[str, Sequence[str]],
        one_label: bool,
    ) -> None:
        self._phrases, self._rules = phrases, rules
        self._lineages, self._one_label = lineages, one_label
        self.meanings = Meanings(rules)
        self._index = Index(self.meanings.apply(phrase.text)[1] for phrase in phrases)
        by_column: dict[str, list[tuple[int, str]]] = {"": []}
        for at, rule in enumerate(rules):
            if rule.then != "means":
                wanted = rule.phrases if rule.column else self.meanings.expand(rule.phrases)
                by_column.setdefault(rule.column, []).extend((at, phrase) for phrase in wanted)
        self._in_text = PhraseFinder(by_column.pop(""))
        self._in_columns = {name: PhraseFinder(wanted) for name, wanted in by_column.items()}

    def apply(
        self, texts: Sequence[str], fields: Mapping[str, Sequence[str]]
    ) -> tuple[list[str], list[Ruling | None]]:
        """The expanded texts and their rulings. A column that `fields` lacks fires no rule."""
        by_column = [
            _fired_in(finder, fields[name])
            for name, finder in self._in_columns.items()
            if name in fields
        ]
        by_rules = functools.cache(self._by_rules)
        expanded, rulings = [], list[Ruling | None]()
        for row, given in enumerate(texts):
            text, wording, meant = self.meanings.apply(given)
            expanded.append(text)
            if phrases := self._index.find(wording):
                rulings.append(self._by_index(phrases, meant))
                continue
            fired = [*meant, *[number for number, _ in self._in_text.find(wording)]]
            for column in by_column:
                fired += column[row]
            rulings.append(by_rules(frozenset(fired)) if fired else None)
        return expanded, rulings

    def _by_rules(self, numbers: frozenset[int]) -> Ruling:
        fired = {at: self._rules[at] for at in sorted(numbers)}
        return ruling_of(fired, self._lineages, self._one_label)

    def _by_index(self, numbers: Sequence[int], meant: Numbers) -> Ruling:
        """Two phrases that differ may both equal a text: `e mail` and `email` do `e-mail`."""
        phrases = [self._phrases[at] for at in numbers]
        collide = any({*phrase.codes} != {*phrases[0].codes} for phrase in phrases[1:])
        quotes = [f"index: {phrase}" for phrase in (phrases if collide else phrases[:1])]
        because = " | ".join(quotes + [quoted(self._rules[at]) for at in meant])
        if collide:
            return Ruling(reason="conflict", because=because, fired=meant)
        codes, fired = phrases[0].codes, (*meant, len(self._rules) + numbers[0])
        return Ruling(given=codes, is_complete=True, basis="index", because=because, fired=fired)


def _fired_in(finder: PhraseFinder, cells: Sequence[str]) -> list[list[int]]:
    found = {cell: [number for number, _ in finder.find(Wording(cell))] for cell in set(cells)}
    return [found[cell] for cell in cells]
