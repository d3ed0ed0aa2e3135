"""Documents under the labels of a new edition, each with how sure that is."""

import dataclasses
import math
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    concatenate,
    note,
    read_label_table,
    relabel,
    some,
)
from textcat_core.unicode import plain_form
from textcat_formats.cells import without_punctuation
from textcat_formats.reconciling.choosing import Split, matcher, scored_splits
from textcat_recode.promise import Promise

DEFAULT_ACCEPT = 0.9

Record = dict[str, Any]


class Choice(NamedTuple):
    label: str
    confidence: float
    is_accepted: bool


def recode(
    corpus: Corpus,
    label_map: str | os.PathLike[str],
    labels: str | os.PathLike[str] | LabelTable,
    *,
    coded: Corpus | None = None,
    accept: float = DEFAULT_ACCEPT,
    clf: str | None = None,
    lang: str | None = None,
    **running: Any,
) -> list[Record]:
    """Move documents through a correspondence table. Where a code splits, the text chooses.

    Args:
        corpus: Documents with the old labels, read without the map.
        label_map: The file of old and new labels.
        labels: The new code list, or its file.
        coded: Documents that people have coded in the new edition.
        accept: The share of the accepted choices that must be right.
        clf: The preset that matches texts with the code list: `auto`, or `semantic`.
        lang: The texts' language.
        **running: `seed`, `jobs`, `device` and `progress`, as for `Pipeline`.

    Returns:
        A record for each document, in order, with `id`, `text`, `labels`, `old_labels`, `status`
        and `confidence`.
    """
    if not 0 < accept < 1:
        raise ConfigError(f"accept must be above 0 and below 1; got {accept}.")
    if corpus.texts is None or (coded and coded.texts is None):
        raise DataError("Only a text can choose among new codes, and these are ready features.")
    if corpus.label_rules.label_map:
        raise ConfigError(f"{corpus.name} was read with a label map. Read it without one.")
    table = labels if isinstance(labels, LabelTable) else read_label_table(labels, lang=lang)
    new = relabel(corpus, label_map=label_map, lang=lang).with_table(table)
    choices: dict[tuple[str, str], Choice] = {}
    if candidates := new.candidates():
        _check_candidates(candidates, table)
        options = running | {"clf": clf, "lang": lang}
        choices = _choices(new, *_examples(corpus, new, coded, table), table, accept, options)
    records = []
    for row, text in enumerate(corpus.texts):
        own = [choices[old, plain_form(text)] for old, _ in new.splits[row]] if new.splits else []
        is_blank = bool(corpus.blanks and corpus.blanks[row])
        is_listed = not is_blank and all(label in table.titles for label in new.labels[row])
        is_sure = is_listed and all(choice.is_accepted for choice in own)
        confidence = round(float(math.prod(choice.confidence for choice in own)), 4)
        given = list(dict.fromkeys([*new.labels[row], *(choice.label for choice in own)]))
        records.append(
            {
                "id": corpus.original_ids.get(corpus.ids[row], corpus.ids[row]),
                "text": text,
                "labels": None if is_blank else given,
                "old_labels": None if is_blank else corpus.labels[row],
                "status": "review" if not is_sure else "accept" if own else "mapped",
                "confidence": confidence if is_listed else None,
            }
        )
    counts = Counter(record["status"] for record in records)
    mapped, accepted, review = (counts[status] for status in ("mapped", "accept", "review"))
    note(f"{mapped:,} mapped, {accepted:,} accepted, {review:,} to review.")
    return records


def _check_candidates(candidates: list[str], table: LabelTable) -> None:
    missing = [label for label in candidates if not table.titles.get(label)]
    lacks = f"The code list has no title for {len(missing):,} of the {len(candidates):,} candidates"
    if 2 * len(missing) > len(candidates):
        raise DataError(f"{lacks} of split codes ({some(missing)}). Is it the new edition's?")
    if missing:
        warnings.warn(f"{lacks}, so their splits go to review: {some(missing)}.", stacklevel=3)


def _examples(
    old: Corpus, new: Corpus, coded: Corpus | None, table: LabelTable
) -> tuple[Corpus, set[str]]:
    """The documents in the new edition that have a candidate, and the labels they could have had.

    Among the old documents, only a label that the old edition lacks shows that one is new.
    """
    found, candidates = new.label_rules.label_map, set(new.candidates())
    listed = set(_bare(found.targets.keys() - found.unlisted if found else ()))
    possible = {label for label in candidates if listed.isdisjoint(_bare([label]))}
    rows = [
        row
        for row, labels in enumerate(new.labels)
        if labels and not new.splits[row] and len(labels) == len(old.labels[row])
        if possible.issuperset(labels) and _bare(labels) == _bare(old.labels[row])
    ]
    parts = [new.take(rows)]
    if coded:
        numbers = frozenset(filter(str.isdigit, coded.label_names()))  # they may have lost zeros
        coded = dataclasses.replace(coded, numeric_labels=coded.numeric_labels | numbers)
        coded = coded.without_blanks("skip").with_table(table)
        rows = [row for row, labels in enumerate(coded.labels) if candidates.intersection(labels)]
        parts, possible = [coded.take(rows), *parts], candidates
    whole = concatenate(parts)
    examples = Corpus(texts=whole.texts, labels=whole.labels, groups=whole.groups, name=whole.name)
    return dataclasses.replace(examples, declared_labels=sorted(candidates)), possible


def _bare(labels: Iterable[str]) -> list[str]:
    """The labels, whatever their case, punctuation and leading zeros."""
    return [without_punctuation(label.casefold()).lstrip("0") for label in labels]


def _choices(
    corpus: Corpus,
    examples: Corpus,
    possible: set[str],
    table: LabelTable,
    accept: float,
    options: dict[str, Any],
) -> dict[tuple[str, str], Choice]:
    """For each split code and plain text."""
    method = matcher(table, **options)
    splits = scored_splits(corpus, matcher(table, **options).fit(examples))
    promise = Promise.fit(method, examples, splits, accept, options.get("seed") or 0)
    by_people: dict[str, set[str]] = defaultdict(set)
    for text, labels in zip(examples.texts or (), examples.labels, strict=True):
        by_people[plain_form(text)].update(labels)
    seen, choices = {label for labels in examples.labels for label in labels}, {}
    for old, split in splits.items():
        chances = split.chances()
        unmeasured = chances.max(axis=1), np.zeros(len(chances), bool)
        confidences, is_sure = promise.judge(chances) if promise else unmeasured
        is_sure &= split.scores.any(axis=1) & _is_measured(split, seen, possible, table)
        best = np.array(split.candidates)[chances.argmax(axis=1)].tolist()
        for key, at in split.texts.items():
            is_accepted = bool(is_sure[at]) and best[at] in seen
            choices[old, key] = Choice(best[at], confidences[at], is_accepted)
            if key and len(decided := by_people.get(key, set()) & set(split.candidates)) == 1:
                choices[old, key] = Choice(decided.pop(), 1.0, True)
    return choices


def _is_measured(split: Split, seen: set[str], possible: set[str], table: LabelTable) -> bool:
    """Whether the examples speak for this split. Those of one candidate would all be right."""
    is_whole = all(label in possible and table.titles.get(label) for label in split.candidates)
    return is_whole and len(seen.intersection(split.candidates)) > 1
