"""The component: an index and rules, read, checked, applied and saved."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from textcat_core import Corpus, DataError, Evaluation, Ruling, note
from textcat_core.checks import reading_state
from textcat_rules.codes import Codes
from textcat_rules.disagreements import note_contradictions, note_weak_rules
from textcat_rules.index import Phrase, checked_phrases
from textcat_rules.matching import Matcher, Meanings
from textcat_rules.report import report
from textcat_rules.rules import ACTIONS, Rule, check_agreement, parse_rule, with_codes
from textcat_rules.tables import Table, read_index, read_rules

ONE_LABEL_SHARE = 0.97
"""If this share of the documents has at most one label, an assignment is a whole answer."""


@dataclass(kw_only=True)
class Rulebook:
    """In `Ruling.fired`, the rules are numbered from 0, and the phrases after them."""

    state_version: ClassVar[int] = 1

    def columns_of(self, rules: Any, lang: str | None = None) -> list[str]:
        named = (parse_rule(row).column for row in read_rules(rules, lang).rows)
        return list(dict.fromkeys(filter(None, named)))

    def size_of(self, index: Any, corpus: Corpus, lang: str | None = None) -> int:
        return len(read_index(index, Codes(corpus).known, lang).rows)

    def fit(
        self,
        corpus: Corpus,
        index: Any = None,
        rules: Any = None,
        single: bool = False,
        lang: str | None = None,
    ) -> Self:
        codes, several = Codes(corpus), sum(len(own) > 1 for own in corpus.labels)
        self._one_label = single or several <= (1 - ONE_LABEL_SHARE) * len(corpus)
        self._phrases: list[Phrase] = []
        self._rules: list[Rule] = []
        table = None if rules is None else read_rules(rules, lang)
        if table:
            texts = corpus.reading.get("text_columns") or []
            whole_text = texts[0] if len(texts) == 1 else None
            self._rules = [parse_rule(row, whole_text) for row in table.rows]
        if index is not None:
            phrases = read_index(index, codes.known, lang)
            self._phrases = checked_phrases(phrases, codes, Meanings(self._rules).expand, single)
            _tell(phrases, f"{len(self._phrases):,} phrases")
        if table:
            self._rules = with_codes(table, self._rules, codes, single)
            check_agreement(table, self._rules, self._one_label)
            _tell(table, f"{len(self._rules):,} rules")
        self._lineages = {code: codes.table.lineage(code) for code in self._assigned()}
        if self._lineages and not self._one_label:
            note("Documents have several labels, so assign adds its code to the model's.")
        vars(self).pop("_matcher", None)
        self.check(corpus)
        return self

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(rule.column for rule in self._rules if rule.column))

    def labels(self) -> list[str]:
        return sorted({*self._lineages, *(code for each in self._phrases for code in each.codes)})

    def phrases(self) -> Sequence[Phrase]:
        return self._phrases

    def expand(self, texts: Sequence[str]) -> list[str]:
        return self._matcher.meanings.expand(texts)

    def apply(
        self, texts: Sequence[str], fields: Mapping[str, Sequence[str]]
    ) -> tuple[list[str], list[Ruling | None]]:
        return self._matcher.apply(texts, fields)

    def unrepeated(
        self, rulings: Sequence[Ruling | None], label_sets: Sequence[Sequence[str]]
    ) -> list[int]:
        repeated = {
            ruling.fired[-1] - len(self._rules)
            for ruling, labels in zip(rulings, label_sets, strict=True)
            if ruling and ruling.basis == "index" and set(ruling.given) == set(labels)
        }
        return [at for at in range(len(self._phrases)) if at not in repeated]

    def check(self, corpus: Corpus) -> None:
        if corpus.texts:
            rulings = self.apply(corpus.texts, corpus.fields)[1]
            note_contradictions(corpus, rulings, self._phrases, len(self._rules))
            note_weak_rules(corpus, rulings, self._rules)

    def report(self, evaluation: Evaluation) -> list[dict[str, Any]]:
        return report(evaluation, self._rules, bool(self._phrases))

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        index = [{"phrase": each.text, "code": list(each.codes)} for each in self._phrases]
        rules = [
            {"when": r.when, "then": r.then, "value": list(r.codes) or r.value, "column": r.column}
            for r in self._rules
        ]
        return {key: rows for key, rows in (("index", index), ("rules", rules)) if rows}

    def get_state(self) -> dict[str, Any]:
        return {
            "phrases": self._phrases,
            "rules": self._rules,
            "lineages": self._lineages,
            "one_label": self._one_label,
        }

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._phrases = [Phrase(str(text), _names(codes)) for text, codes in state["phrases"]]
            self._rules = [
                Rule(str(when), str(then), str(value), str(column), _names(codes))
                for when, then, value, column, codes in state["rules"]
            ]
            self._lineages = {code: [*_names(state["lineages"][code])] for code in self._assigned()}
            self._one_label = bool(state["one_label"])
            if any(rule.then not in ACTIONS for rule in self._rules):
                raise DataError("A rule has an unknown action.")
        vars(self).pop("_matcher", None)

    def _assigned(self) -> list[str]:
        return [code for rule in self._rules if rule.then == "assign" for code in rule.codes]

    @functools.cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._phrases, self._rules, self._lineages, self._one_label)


def _tell(table: Table, count: str) -> None:
    note(f"Read {table.name}: {'; '.join(filter(None, [count, table.reading]))}.")


def _names(codes: Sequence[object]) -> tuple[str, ...]:
    return tuple(map(str, codes))
