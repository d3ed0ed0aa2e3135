"""Telling the user where the training documents disagree with the index and the rules."""

from collections import Counter
from collections.abc import Sequence

from textcat_core import Corpus, Ruling, note, some
from textcat_rules.index import Phrase, listed
from textcat_rules.rules import Rule

WEAK_RULE = 0.9
"""An assignment is accepted unseen, so one that is right less often than this is named."""


def note_contradictions(
    corpus: Corpus, rulings: Sequence[Ruling | None], phrases: Sequence[Phrase], first: int
) -> None:
    """List the documents that equal a phrase and have other labels. Phrases count from `first`."""
    contrary: dict[tuple[Phrase, str], list[str]] = {}
    for id_, labels, ruling in zip(corpus.ids, corpus.labels, rulings, strict=True):
        if ruling and ruling.basis == "index" and set(ruling.given) != set(labels):
            phrase = phrases[ruling.fired[-1] - first]
            contrary.setdefault((phrase, " + ".join(labels) or "no label"), []).append(id_)
    lines = [
        f"{phrase} is {' + '.join(phrase.codes)}, but {labels} in id {some(ids, 10)}"
        for (phrase, labels), ids in contrary.items()
    ]
    if count := sum(map(len, contrary.values())):
        start = f"{corpus.name}: {count:,} document(s) contradict the index, which wins."
        note(listed(f"{start} Correct them, since the model still learns from them:", lines))


def note_weak_rules(
    corpus: Corpus, rulings: Sequence[Ruling | None], rules: Sequence[Rule]
) -> None:
    """List the assignments that the documents often disagree with, the worst first."""
    fired, wrong = Counter[int](), Counter[int]()
    for labels, ruling in zip(corpus.labels, rulings, strict=True):
        for number in ruling.fired if ruling and ruling.basis == "rule" else ():
            if rules[number].then == "assign":
                fired[number] += 1
                wrong[number] += not set(rules[number].codes) <= set(labels)
    lines = [
        f"{rules[number]}: right in {fired[number] - count:,} of {fired[number]:,}"
        for number, count in wrong.most_common()
        if fired[number] - count < WEAK_RULE * fired[number]
    ]
    if lines:
        start = (
            f"{corpus.name} often disagrees with {len(lines):,} rule(s), which win all the same:"
        )
        note(listed(start, lines))
