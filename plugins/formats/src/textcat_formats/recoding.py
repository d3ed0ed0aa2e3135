"""A corpus under the new labels of a label map."""

import dataclasses
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from textcat_core import Corpus, DataError, LabelTable, ReadOptions, note
from textcat_formats.cells import quoted
from textcat_formats.label_map import LabelMap, without_zeros

_SPLITS_SHOWN = 200


def recode(corpus: Corpus, found: LabelMap, options: ReadOptions) -> Corpus:
    """Each label is looked up once, so that a → b and b → c never make a → c."""
    found = _without_punctuation(found, set(corpus.label_names()))
    corpus, targets = _spelt_alike(corpus, found, options.fold_labels)
    used = {label for labels in corpus.labels for label in labels}
    new = {label for labels in targets.values() for label in labels}
    changing = sorted(label for label in used if targets.get(label, [label]) != [label])
    if changing and _is_new_edition(corpus.name, found.name, used, targets, new):
        return corpus
    if splits := [label for label in changing if len(targets[label]) > 1]:
        raise _split_error(corpus, found, {label: targets[label] for label in splits})
    if lacking := sorted(used - targets.keys() - new):
        others = "" if used & targets.keys() else f" Its old labels are {quoted(targets, 3)}."
        warnings.warn(
            f"{len(lacking):,} of the {len(used):,} labels in {corpus.name} are not in "
            f"{found.name}, and are kept as they are: {quoted(lacking)}.{others}",
            stacklevel=2,
        )
    if already := sorted(used & new - targets.keys()):
        note(
            f"{corpus.name}: {len(already):,} label(s) are only among the new ones of "
            f"{found.name}, and are kept: {quoted(already, 5)}."
        )

    def mapped(labels: Collection[str]) -> list[str]:
        """A split code that gets this far is on no document, and is dropped."""
        each = (targets.get(label, [label]) for label in labels)
        return list(dict.fromkeys(one[0] for one in each if len(one) == 1))

    recoded = dataclasses.replace(
        corpus,
        labels=list(map(mapped, corpus.labels)),
        declared_labels=mapped(corpus.declared_labels),
        numeric_labels=frozenset(corpus.numeric_labels - targets.keys() | found.numeric & new),
        table=corpus.table and _recoded_table(corpus.name, corpus.table, targets),
        reading=corpus.reading | {"label_map": found.name},
    )
    names = recoded.label_names()
    recoded.numeric_labels &= frozenset(names)
    note(f"{corpus.name}: recoded {len(changing):,} of {len(used):,} labels; now {len(names):,}.")
    return recoded


def _without_punctuation(found: LabelMap, labels: set[str]) -> LabelMap:
    """Offices print 0111-3/01 for what registers store as 0111301."""
    codes = {*found.targets, *(label for new in found.targets.values() for label in new)}
    bare = {k: re.sub(r"\D", "", k) if re.fullmatch(r"\d[\d./-]*", k) else k for k in codes}
    digits = {code.lstrip("0") for code in bare.values()}
    if (
        not all(map(str.isdigit, labels))
        or any(map(str.isdigit, found.targets))
        or digits.isdisjoint(label.lstrip("0") for label in labels)
        or all(bare[old] == old for old in found.targets)
        or len(set(bare.values())) < len(bare)
    ):
        return found
    note(f"{found.name}: its codes are taken without their punctuation, as in the data.")
    targets = {bare[old]: [bare[label] for label in new] for old, new in found.targets.items()}
    return LabelMap(found.name, targets, found.numeric, {bare[old] for old in found.continued})


def _spelt_alike(
    corpus: Corpus, found: LabelMap, fold: bool
) -> tuple[Corpus, dict[str, list[str]]]:
    """The corpus and the map's targets, each with the leading zeros that the other has kept."""
    labels = set(corpus.label_names())
    listed = {*found.targets, *(label for new in found.targets.values() for label in new)}
    padded = defaultdict(list)
    for label in labels - listed:
        if label.isdigit():
            padded[label.lstrip("0")].append(label)
    fixed = {k: padded[k][0] for k in found.numeric - labels if len(padded.get(k, ())) == 1}
    if lost := fixed.keys() & found.targets.keys():
        note(f"{found.name}: matched {len(lost):,} code(s) to labels with leading zeros.")
        # New codes as long as the old ones have lost theirs too.
        widths = {len(label) for label in labels if label.isdigit()}
        new = {label for each in found.targets.values() for label in each} & found.numeric
        if widths == {width := max(map(len, new), default=0)}:
            fixed |= {code: f"0{code}" for code in new if len(code) == width - 1}
    targets: dict[str, list[str]] = {}
    for old, each in found.targets.items():
        old = fixed.get(old, old)
        both = [*targets.get(old, ()), *(fixed.get(label, label) for label in each)]
        targets[old] = list(dict.fromkeys(both))
    listed = {fixed.get(label, label) for label in listed}
    matched = dataclasses.replace(
        corpus,
        numeric_labels=corpus.numeric_labels | without_zeros(labels),
        spellings=Counter(k for row in corpus.labels for k in row if k not in listed)
        if fold
        else None,
    )
    matched = matched.restore_zeros(listed).match_labels(targets.keys() | listed & labels)
    matched = matched.respell(listed) if fold else matched
    return dataclasses.replace(matched, numeric_labels=corpus.numeric_labels), targets


def _is_new_edition(
    name: str, map_name: str, used: set[str], targets: Mapping[str, list[str]], new: set[str]
) -> bool:
    """Whether a file is in the new codes already, though some of them were old codes too.

    It has a code that is only new, and none that is only old. That is proof if the map lists
    unchanged codes too; otherwise the code may just be an old one that the map leaves out.
    """
    only_new = sorted(used & new - targets.keys())
    if not only_new or used & targets.keys() - new:
        return False
    shared = sorted(label for label in used if targets.get(label, [label]) != [label])
    lists_unchanged = any(each == [old] for old, each in targets.items())
    is_complete = lists_unchanged and len(used - new) <= len(used) / 10
    is_sure = is_complete or (used <= new and len(only_new) > len(shared))
    outcome = (
        f"So it is not recoded, and {quoted(shared, 5)} count as new labels."
        if is_sure
        else f"Still, {quoted(shared, 5)} count as old labels. If that is wrong, list the "
        "unchanged labels in the map too, or read this file without the map."
    )
    warnings.warn(
        f"{name} {'is' if is_sure else 'may be'} in the new labels of {map_name} already: it has "
        f"{quoted(only_new, 3)}, and no label that is only old. {outcome}",
        stacklevel=2,
    )
    return is_sure


def _split_error(corpus: Corpus, found: LabelMap, splits: Mapping[str, list[str]]) -> DataError:
    ids: dict[str, list[str]] = {label: [] for label in splits}
    for id_, labels in zip(corpus.ids, corpus.labels, strict=True):
        for label in ids.keys() & labels:
            ids[label].append(id_)
    commonest = sorted(splits, key=lambda label: -len(ids[label]))
    lines = [
        f"  {label} -> {', '.join(splits[label])}: {len(ids[label]):,} document(s), "
        f"id {quoted(ids[label], 3)}"
        for label in commonest[:_SPLITS_SHOWN]
    ]
    if rest := commonest[_SPLITS_SHOWN:]:
        lines.append(f"  and {len(rest):,} more: {quoted(rest, _SPLITS_SHOWN)}")
    if found.continued & splits.keys():
        lines.append("A row with no old label counts for the one above it.")
    return DataError(
        f"{found.name} gives several new labels for {len(splits):,} label(s) of {corpus.name}:\n"
        + "\n".join(lines)
        + "\nKeep one row for each in the map, or recode those documents."
    )


def _recoded_table(
    name: str, table: LabelTable, targets: Mapping[str, list[str]]
) -> LabelTable | None:
    """The file's own titles. One follows its label, but never names a group of several."""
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
    synonyms = table.only(staying).synonyms
    return LabelTable(titles, parents, synonyms) if parents or any(titles.values()) else None
