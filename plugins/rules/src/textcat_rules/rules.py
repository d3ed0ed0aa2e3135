"""House rules: their form, the mistakes that a table of them may hold, and their precedence."""

import difflib
import functools
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textcat_core import Ruling
from textcat_rules.codes import Codes
from textcat_rules.tables import Row, Table
from textcat_rules.wording import Wording

ACTIONS = "assign", "forbid", "review", "means"
_PATTERN = re.compile(r"[*\\^\[]|\(\?")


class Rule(NamedTuple):
    when: str
    then: str
    value: str
    """As it was written: a meaning, a remark for the reviewer, or the `codes`."""
    column: str = ""
    """Empty for the text."""
    codes: tuple[str, ...] = ()

    @property
    def phrases(self) -> list[str]:
        """The alternatives in `when`, any of which fires the rule."""
        return [each.strip() for each in re.split(r"[;|\n]", self.when) if each.strip()]

    def __str__(self) -> str:
        where = f" in {self.column}" if self.column else ""
        value = " + ".join(self.codes) or " ".join(self.value.split())
        value = f"({value})" if value and self.then == "review" else value
        return f'"{"; ".join(self.phrases)}"{where} {self.then} {value}'.rstrip()


@functools.lru_cache(10_000)
def quoted(rule: Rule) -> str:
    return f"rule: {rule}"


def parse_rule(row: Row, text_column: str | None = None) -> Rule:
    """A row's rule, still without its codes. One on the `text_column` is one on the text."""
    when, then, value, column = (row.cells[key] for key in ("when", "then", "value", "column"))
    rule = Rule(when, then.casefold(), value, "" if column == text_column else column)
    if not rule.phrases or not all(Wording(phrase).words for phrase in rule.phrases):
        raise row.error("`when` is empty, or has no word. Write the word or phrase to look for.")
    if found := _PATTERN.search(when):
        raise row.error(
            f"{found[0]} has no meaning in `when`, which takes whole words and no patterns. "
            "List the forms, with ; between them."
        )
    if rule.then not in ACTIONS:
        nearest = difflib.get_close_matches(rule.then, ACTIONS, 1)
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        raise row.error(f"`then` is {then!r}; write assign, forbid, review or means.{hint}")
    if rule.then == "means" and not Wording(value).words:
        raise row.error(f"`value` must say what {when!r} means.")
    if rule.then == "means" and rule.column:
        raise row.error("means applies to the text. Leave `column` empty.")
    return rule


def with_codes(table: Table, rules: Sequence[Rule], codes: Codes, single: bool) -> list[Rule]:
    """The table's rules, with the codes that they assign or forbid."""
    coded = [at for at, rule in enumerate(rules) if rule.then in ("assign", "forbid")]
    rows, done = [table.rows[at] for at in coded], list(rules)
    for at, row, own in zip(coded, rows, codes.match(table, rows, "value"), strict=True):
        codes.check(row, own, may_be_parent=rules[at].then == "forbid")
        if single and len(own) > 1 and rules[at].then == "assign":
            raise row.error("it assigns several codes, and this model gives one a document.")
        done[at] = rules[at]._replace(codes=own)
    return done


def check_agreement(table: Table, rules: Sequence[Rule], one_label: bool) -> None:
    """Refuse two rules that would collide on every text that has their phrase."""
    alike: dict[tuple[str, str], list[tuple[int, Wording]]] = {}
    for at, rule in enumerate(rules):
        for wording in map(Wording, rule.phrases):
            alike.setdefault((rule.column, wording.letters), []).append((at, wording))
    for group in alike.values():
        for (a, wording), (b, other) in itertools.combinations(group, 2):
            if wording.agrees(other) and _contradict(rules[a], rules[b], one_label):
                place = table.rows[a].place.removeprefix(f"{table.name}, ")
                raise table.rows[b].error(f"{rules[b]} contradicts {place}, {rules[a]}.")


def _contradict(a: Rule, b: Rule, one_label: bool) -> bool:
    if a.then == b.then == "means":
        return Wording(a.value).words != Wording(b.value).words
    if a.then == b.then == "assign":
        return one_label and set(a.codes) != set(b.codes)
    return {a.then, b.then} == {"assign", "forbid"} and not set(a.codes).isdisjoint(b.codes)


def ruling_of(
    fired: Mapping[int, Rule], lineages: Mapping[str, Sequence[str]], one_label: bool
) -> Ruling:
    """What the rules that fired on one text come to. Their order in the table decides nothing.

    Args:
        fired: The rules, by number.
        lineages: For each code that a rule assigns, its ancestors and itself.
        one_label: Whether a document has one label, so that an assignment is its whole answer.
    """
    forbidden = {code: None for r in fired.values() if r.then == "forbid" for code in r.codes}
    assigned = {
        at: [code for code in rule.codes if forbidden.keys().isdisjoint(lineages[code])]
        for at, rule in fired.items()
        if rule.then == "assign"
    }
    acted = [at for at in fired if assigned.get(at, True)]
    collide = one_label and len({frozenset(codes) for codes in assigned.values() if codes}) > 1
    given = () if collide else tuple(dict.fromkeys(itertools.chain(*assigned.values())))
    to_review = "rule" if any(rule.then == "review" for rule in fired.values()) else None
    return Ruling(
        given=given,
        is_complete=one_label and bool(given),
        forbidden=tuple(forbidden),
        basis="rule" if given else None,
        reason="conflict" if collide else to_review,
        because=" | ".join(quoted(fired[at]) for at in acted),
        fired=tuple(acted),
    )
