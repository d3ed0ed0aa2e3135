"""A corpus under the new labels of a label map."""

import dataclasses
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from textcat_core import Corpus, DataError, LabelMap, LabelTable, note, some
from textcat_formats.reconciling.codes import NUMBER, match_codes, with_matched_codes
from textcat_formats.reconciling.renaming import renamed
from textcat_formats.reconciling.spelling import as_written, by_spelling_key, spelling_key


def recode_labels(corpus: Corpus, label_map: LabelMap) -> Corpus:
    """The corpus under the map's new labels. A model that is fitted on it remembers the map.

    Each label is looked up once, so that a → b and b → c never make a → c.
    """
    corpus, found = _spelt_alike(corpus, label_map)
    used = _used(corpus)
    if _changing(used, found) and _is_new_edition(corpus.name, found, used):
        return corpus.with_rules(label_map=found)
    return _recoded(corpus, found, ())


def recode_for_model(
    corpus: Corpus, label_map: LabelMap, known: Collection[str], edition: str | None
) -> Corpus:
    """Recode by a model's map. The documents may have the model's `known` labels already.

    `edition` says which they have, `old` or `new`. Without it, their labels must show it wherever
    it matters.
    """
    if edition == "new":
        return corpus.with_rules(label_map=label_map)
    corpus, found = _spelt_alike(corpus, label_map)
    used, new = _used(corpus), found.new_labels
    changing = _changing(used, found)
    shared = [label for label in changing if label in new]
    has_old, only_new = len(shared) < len(changing), sorted(used & new - found.targets.keys())
    if shared and not edition and has_old == bool(only_new):
        raise DataError(
            f"{corpus.name}: the model was trained with the label map {found.name}, which has "
            f"{_quoted(shared, 3)} among both its old labels and its new ones. If these documents "
            "have the old labels, pass --label-edition old; if the new, --label-edition new."
        )
    if shared and not edition and only_new:
        note(f"{corpus.name} has the new labels of {found.name}, such as {only_new[0]!r}.")
        return corpus.with_rules(label_map=found)
    return _recoded(corpus, found, known) if changing else corpus.with_rules(label_map=found)


def _used(corpus: Corpus) -> set[str]:
    return {label for labels in corpus.labels for label in labels}


def _changing(labels: set[str], found: LabelMap) -> list[str]:
    return sorted(label for label in labels if found.targets.get(label, [label]) != [label])


def _recoded(corpus: Corpus, found: LabelMap, known: Collection[str]) -> Corpus:
    used, targets, new = _used(corpus), found.targets, found.new_labels
    changing = _changing(used, found)
    split = {label: tuple(targets[label]) for label in changing if len(targets[label]) > 1}
    splits = [tuple((k, split[k]) for k in row if k in split) for row in corpus.labels if split]
    if split:
        shortest = min(split, key=lambda old: len(split[old]))
        shown = f"{shortest} -> {some(split[shortest])}"
        above = " A row with no old label counts for the one above it."
        note(
            f"{corpus.name}: {sum(map(bool, splits)):,} document(s) have one of {len(split):,} "
            f"code(s) that split, as {shown}.{above if found.continued & split.keys() else ''}"
        )
    if lacking := sorted(used - targets.keys() - new - set(known)):
        others = "" if used & targets.keys() else f" Its old labels are {_quoted(targets, 3)}."
        warnings.warn(
            f"{len(lacking):,} of the {len(used):,} labels in {corpus.name} are not in "
            f"{found.name}, and are kept as they are: {_quoted(lacking)}.{others}",
            stacklevel=2,
        )
    if already := sorted(used & new - targets.keys()):
        note(
            f"{corpus.name}: {len(already):,} label(s) are only among the new ones of "
            f"{found.name}, and are kept: {_quoted(already, 5)}."
        )

    def mapped(labels: Collection[str]) -> list[str]:
        """Without the split codes, which a document keeps in `splits`."""
        each = (targets.get(label, [label]) for label in labels)
        return list(dict.fromkeys(one[0] for one in each if len(one) == 1))

    # Beside old labels, those that the map lacks are old ones too, and no sign of the new edition.
    unchanged = {label: [label] for label in sorted(used) if changing}
    applied = dataclasses.replace(found, targets=unchanged | targets, unlisted=used - set(targets))
    recoded = dataclasses.replace(
        corpus,
        labels=list(map(mapped, corpus.labels)),
        splits=splits,
        declared_labels=[*dict.fromkeys(chain(mapped(corpus.declared_labels), *split.values()))],
        numeric_labels=frozenset(corpus.numeric_labels - targets.keys() | found.numeric & new),
        table=corpus.table and _recoded_table(corpus.name, corpus.table, targets),
        reading=corpus.reading | {"label_map": found.name},
    ).with_rules(label_map=applied)
    names = recoded.label_names()
    recoded.numeric_labels &= frozenset(names)
    note(f"{corpus.name}: recoded {len(changing):,} of {len(used):,} labels; now {len(names):,}.")
    return recoded


def _without_punctuation(found: LabelMap, labels: set[str]) -> LabelMap:
    """The map with bare digits, if it has 0111-3/01 where the data has 0111301."""
    codes = {*found.targets, *found.new_labels}
    bare = {k: re.sub(r"\D", "", k) if re.fullmatch(r"\d[\d./-]*", k) else k for k in codes}
    digits = set(bare.values())
    if (
        not all(map(str.isdigit, labels))
        or any(map(str.isdigit, found.targets))
        or not (labels & digits or match_codes(labels, labels, digits))
        or all(bare[old] == old for old in found.targets)
        or len(set(bare.values())) < len(bare)
    ):
        return found
    note(f"{found.name}: its codes are taken without their punctuation, as in the data.")
    targets = {bare[old]: [bare[label] for label in new] for old, new in found.targets.items()}
    return LabelMap(found.name, targets, found.numeric, {bare[old] for old in found.continued})


def _spelt_alike(corpus: Corpus, found: LabelMap) -> tuple[Corpus, LabelMap]:
    """The corpus in the map's spelling, and each with the leading zeros that the other has kept."""
    corpus = as_written(corpus)
    labels = set(corpus.label_names())
    numeric = found.numeric | _maybe_numbers(found.targets) | _maybe_numbers(found.new_labels)
    found = _without_punctuation(dataclasses.replace(found, numeric=numeric), labels)
    listed = {*found.targets, *found.new_labels}
    numbers = set(filter(NUMBER.fullmatch, labels - listed))
    fixed = {
        code: label
        for code, label in match_codes(found.numeric - labels, found.numeric, numbers).items()
        if len(label) > len(code) and label.isdigit() == code.isdigit()
    }
    if lost := fixed.keys() & found.targets.keys():
        note(f"{found.name}: matched {len(lost):,} code(s) to labels with leading zeros.")
        # New codes as long as the old ones have lost theirs too.
        widths = {len(label) for label in labels if label.isdigit()}
        new = found.new_labels & found.numeric
        if widths == {width := max(map(len, new), default=0)}:
            fixed |= {code: f"0{code}" for code in new if len(code) == width - 1}
    targets: dict[str, list[str]] = {}
    for old, each in found.targets.items():
        old = fixed.get(old, old)
        both = [*targets.get(old, ()), *(fixed.get(label, label) for label in each)]
        targets[old] = list(dict.fromkeys(both))
    listed = {fixed.get(label, label) for label in listed}
    found = dataclasses.replace(found, targets=targets)
    lost_zeros = corpus.numeric_labels | _maybe_numbers(labels)
    matched = with_matched_codes(dataclasses.replace(corpus, numeric_labels=lost_zeros), listed)
    accents = corpus.label_rules.folds_accents
    alike = by_spelling_key(found.new_labels, accents) | by_spelling_key(targets, accents)
    fits = {k: alike.get(spelling_key(k, accents), ()) for k in set(matched.label_names()) - listed}
    matched = renamed(matched, {label: each[0] for label, each in fits.items() if len(each) == 1})
    return dataclasses.replace(matched, numeric_labels=corpus.numeric_labels), found


def _maybe_numbers(labels: Iterable[str]) -> set[str]:
    """The codes of digits, if none starts with 0: a spreadsheet may have dropped their zeros."""
    codes = {label for label in labels if label.isdigit()}
    return set() if any(code[0] == "0" and len(code) > 1 for code in codes) else codes


def _is_new_edition(name: str, found: LabelMap, used: set[str]) -> bool:
    """Whether a file has the new codes already: one that is only new, and none that is only old.

    That is proof only if the map lists unchanged codes too, and has all of the file's.
    """
    targets, new = found.targets, found.new_labels
    only_new, shared = sorted(used & new - targets.keys()), _changing(used, found)
    if not only_new or used & targets.keys() - new:
        return False
    if not (used <= new and any(each == [old] for old, each in targets.items())):
        raise DataError(
            f"{name} may have the old labels of {found.name} or the new: {_quoted(shared, 3)} can "
            f"be either, and {_quoted(only_new, 3)} new or unchanged. If they are the new, read "
            "this file without the map. Or add a row to the map for each label that stays as it is."
        )
    note(f"{name} has the new labels of {found.name}, such as {only_new[0]!r}, and is not recoded.")
    return True


def _recoded_table(
    name: str, table: LabelTable, targets: Mapping[str, list[str]]
) -> LabelTable | None:
    """The file's own table, recoded. A label that joins several takes none of their titles."""
    sources = Counter(label for new in targets.values() for label in new)
    staying = {label for label in table.titles if targets.get(label, [label]) == [label]}
    titles = {label: title for label, title in table.titles.items() if label in staying}
    for label, title in table.titles.items():
        if len(new := targets.get(label, [])) == 1:
            titles.setdefault(new[0], title if sources[new[0]] == 1 else "")
    if untitled := [k for k, title in titles.items() if not title and k not in staying]:
        note(
            f"{name}: {len(untitled):,} label(s) join several old ones, and take the title of "
            "none. Give their titles with --labels."
        )
    parents = {k: parent for k, parent in table.parents.items() if k in staying}
    kept = dataclasses.replace(table.only(staying), titles=titles, parents=parents)
    return kept if parents or any(titles.values()) else None


def _quoted(labels: Iterable[str], most: int = 12) -> str:
    return some(map(repr, labels), most)
