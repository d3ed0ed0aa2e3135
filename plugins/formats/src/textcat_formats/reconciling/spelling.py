"""One label of the spellings that differ only in case, spacing, a final stop or accents."""

import dataclasses
import functools
import itertools
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set

from textcat_core import Corpus, LabelTable, note, some
from textcat_core.unicode import normalized, plain_form, unaccented
from textcat_formats.reconciling.renaming import renamed, renamed_table

_OTHER_WIDTHS = re.compile(r"[\uff00-\uffef]+")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
"""A space that does not count. One between two digits does: 1 11 is not 11 1."""


def spelling_key(label: str, accents: bool = False) -> str:
    """A label without its case, spacing, letter width, final stop and, if asked, accents."""
    if not label.isascii():  # not all of NFKD, since m² is not m2
        label = normalized(_OTHER_WIDTHS.sub(lambda run: normalized(run[0], "NFKD"), label))
    label = unaccented(plain_form(label)) if accents else normalized(plain_form(label))
    label = label.rstrip(".,;:\N{IDEOGRAPHIC FULL STOP} ") or label
    return _SPACE.sub("", label) if " " in label else label


def by_spelling_key(labels: Iterable[str], accents: bool = False) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in sorted(labels):
        groups[spelling_key(label, accents)].append(label)
    return dict(groups)


def respelt(corpus: Corpus, known: Set[str]) -> Corpus:
    """The corpus with one spelling for each label: a `known` one, or else the commonest.

    Spellings that are both known, or both in the corpus's own table, stay apart, even if an
    earlier call has joined them.
    """
    written, rules = as_written(corpus), corpus.label_rules
    titles, fixed = corpus.table.titles if corpus.table else {}, set(rules.fixed)
    if "title_column" not in corpus.reading:  # such titles only repeat the documents' labels
        groups = by_spelling_key(titles, rules.folds_accents).values()
        fixed.update(label for group in groups if len(group) > 1 for label in group)
    used = Counter(itertools.chain.from_iterable(written.labels))
    names = sorted({*used, *corpus.declared_labels}) if written is corpus else corpus.label_names()
    counts = {label: used[label] for label in [*names, *titles, *used]}
    chosen, now_fixed = _choose_spellings(counts, fixed, known, rules.folds_accents)
    changed = {old: new for old, new in sorted(chosen.items()) if old != new}
    if not (changed or corpus.written_labels or now_fixed != rules.fixed):
        return corpus
    result = renamed(written, changed)
    rows = zip(written.labels, result.labels, strict=True)
    before = [() if old == new else old for old, new in rows]
    if joined := [f"{old!r} as {changed[old]!r}" for old in names if old in changed]:
        note(f"{corpus.name}: respelt {len(joined):,} label(s): {some(joined, 3)}.")
    if apart := sorted(set(result.label_names()) - {chosen[name] for name in names}):
        shown = some(map(repr, apart), 3)
        note(f"{corpus.name}: {shown} stay(s) apart after all, as in the table or the model.")
    return dataclasses.replace(
        result,
        written_labels=before if any(before) else (),
        label_rules=dataclasses.replace(rules, fixed=now_fixed),
    )


def as_written(corpus: Corpus) -> Corpus:
    """The corpus with its labels as they were before `respelt`."""
    if not corpus.written_labels:
        return corpus
    key = functools.cache(functools.partial(spelling_key, accents=corpus.label_rules.folds_accents))
    labels = [
        [each for k in row for each in [w for w in written if key(w) == key(k)] or [k]]
        for row, written in zip(corpus.labels, corpus.written_labels, strict=True)
    ]
    return dataclasses.replace(corpus, labels=labels, written_labels=())


def respelt_table(table: LabelTable, corpus: Corpus) -> LabelTable:
    """The table with the corpus's fixed spellings, where each side has just one for a label."""
    rules = corpus.label_rules
    fixed = by_spelling_key(rules.fixed - table.titles.keys(), rules.folds_accents)
    groups = by_spelling_key(table.titles, rules.folds_accents) if fixed else {}
    pairs = ((own, fixed.get(key, ())) for key, own in groups.items())
    names = {own[0]: other[0] for own, other in pairs if len(own) == len(other) == 1}
    return renamed_table(table, names) if names else table


def _choose_spellings(
    counts: Mapping[str, int], fixed: Set[str], known: Set[str], accents: bool
) -> tuple[dict[str, str], frozenset[str]]:
    """The spelling that each counted one becomes, and the spellings that are fixed from now on.

    One that was `fixed` before wins, then a `known` one, then the commonest, then the first in
    order. Known spellings of one label are all kept.
    """
    chosen = {label: label for label in counts}
    now_fixed = {*fixed}
    accented, unclear = [], []
    for group in by_spelling_key({*counts, *fixed, *known}, accents=True).values():
        if counts.keys().isdisjoint(group):
            continue
        if len(group) == 1:
            now_fixed.update(group if group[0] in known else ())
            continue
        for alike in by_spelling_key(group, accents).values():
            kept = [each for each in alike if each in fixed]
            listed = [each for each in alike if each in known and each not in fixed]
            if not kept or len(known & set(alike)) > 1:
                kept += listed
            now_fixed.update(kept)
            kept = kept or [max(alike, key=lambda each: counts.get(each, 0))]
            for label in counts.keys() & alike:
                fits = [label] if label in kept else kept
                if len(fits) > 1:
                    key = spelling_key(label)
                    fits = [each for each in fits if spelling_key(each) == key] or fits
                chosen[label] = fits[0] if len(fits) == 1 else label
                unclear += [[label, *fits]] if len(fits) > 1 else []
        left = sorted({chosen.get(label, label) for label in group})
        is_open = len(left) > 1 and not accents and not now_fixed.issuperset(left)
        if is_open and len(by_spelling_key(left)) > 1:
            accented.append(left)
    if accented:
        warnings.warn(
            f"{len(accented):,} label(s) have spellings that differ only in accents: "
            f"{_show(accented)}. Pass --fold-labels to make each one label.",
            stacklevel=2,
        )
    if unclear:
        warnings.warn(
            f"{len(unclear):,} label(s) fit several spellings in the label table or the model, "
            f"and so get none of them: {_show(sorted(unclear))}.",
            stacklevel=2,
        )
    return chosen, frozenset(now_fixed)


def _show(groups: Iterable[list[str]]) -> str:
    return some((" / ".join(map(repr, group[:4])) for group in groups), 3)
