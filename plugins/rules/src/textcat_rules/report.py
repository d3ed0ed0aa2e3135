"""How often the index and each rule fired on tested documents, and how often they were right."""

from collections.abc import Sequence
from typing import Any

from textcat_core import Evaluation
from textcat_rules.rules import Rule

MOST_IDS = 20


def report(evaluation: Evaluation, rules: Sequence[Rule], has_index: bool) -> list[dict[str, Any]]:
    """A row for the index, and one for each rule in the table's order."""
    outcome = evaluation.outcome
    assert outcome
    assert outcome.prediction.rulings is not None
    answer_is_right = outcome.prediction.is_right(outcome.truth, evaluation.config.accept_on)
    index = _entry({"rule": "index"})
    entries = [
        _entry({"rule": str(rule), "when": rule.when, "then": rule.then})
        | {"value": " + ".join(rule.codes) or rule.value, "column": rule.column or None}
        for rule in rules
    ]
    starts, columns = outcome.truth.indptr, outcome.truth.indices
    for row, ruling in enumerate(outcome.prediction.rulings.tolist()):
        for number in ruling.fired if ruling else ():
            entry, right = index, bool(answer_is_right[row])
            if number < len(rules):
                true = [outcome.labels[at] for at in columns[starts[row] : starts[row + 1]]]
                entry, right = entries[number], _is_right(rules[number], true, right, evaluation)
            entry["fired"] += 1
            entry["right"] += right
            if not right and len(entry["wrong_ids"]) < MOST_IDS:
                entry["wrong_ids"].append(outcome.ids[row])
    return [index, *entries] if has_index else entries


def _entry(about: dict[str, Any]) -> dict[str, Any]:
    return about | {"fired": 0, "right": 0, "wrong_ids": []}


def _is_right(rule: Rule, true: list[str], answer_is_right: bool, evaluation: Evaluation) -> bool:
    match rule.then:
        case "assign":
            return set(rule.codes) <= set(true)
        case "forbid":
            return all(set(rule.codes).isdisjoint(evaluation.table.lineage(k)) for k in true)
        case "review":
            return not answer_is_right  # so a person was needed
    return answer_is_right
