"""Several corpora as one, in which later documents replace earlier ones by their ids."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from textcat_core import Corpus, concatenate, note
from textcat_formats.reconciling.codes import with_matched_codes
from textcat_formats.reconciling.spelling import respelt


def merge(
    parts: Sequence[Corpus], keys: Sequence[NDArray[np.uint64]], replace: bool
) -> tuple[Corpus, NDArray[np.intp]]:
    """The merged corpus, and which of all the rows it kept. `keys` tell equal documents."""
    whole = _spelt_alike(parts)
    ids, written = list(whole.ids), list(whole.ids)
    key = np.concatenate(keys).tolist()
    by_id: dict[str, list[int]] = defaultdict(list)
    by_id_and_text: dict[tuple[str, int], list[int]] = defaultdict(list)
    taken: set[str] = set()
    replaced: set[int] = set()
    stop = 0
    for part in parts:
        rows = range(stop, stop := stop + len(part))
        heirs = {}  # the rows that take the place of an equal document, with its id
        for row in rows:
            ids[row] = ids[row] if part.has_ids else f"{part.name}:{ids[row]}"
            written[row] = part.original_ids.get(ids[row], ids[row])
        replacing = [r for r in rows if part.has_ids and not (whole.blanks and whole.blanks[r])]
        for row in replacing:
            names = written[row], ids[row], f"{part.name}:{ids[row]}"
            olds = {old for name in names for old in by_id_and_text.pop((name, key[row]), ())}
            if olds := olds - replaced:
                heirs[row] = ids[min(olds)]
            replaced |= olds
        for row in replacing if replace else ():
            olds = set(by_id.pop(written[row], ())) - replaced
            taken -= {ids[old] for old in olds}
            replaced |= olds
        clashing = [row for row in rows if row not in heirs and ids[row] in taken]
        for row in clashing:
            ids[row] = f"{part.name}:{ids[row]}" if part.has_ids else ids[row]
            while ids[row] in taken:
                ids[row] += "+"
        for row in rows:
            ids[row] = heirs.get(row, ids[row])
            taken.add(ids[row])
            by_id[written[row]].append(row)
            for name in {written[row], ids[row]}:
                by_id_and_text[name, key[row]].append(row)
        if clashing and part.has_ids:
            note(
                f"{part.name}: {len(clashing):,} id(s) also belong to earlier documents with other "
                f"texts. Both are kept, these as {part.name}:ID; --replace keeps only these."
            )
    if replaced:
        same = "id" if replace else "id and text"
        count = len(replaced)
        note(f"{count:,} earlier document(s) were replaced by later ones of the same {same}.")
    kept = np.setdiff1d(np.arange(len(ids)), list(replaced))
    original = {ids[row]: written[row] for row in kept.tolist() if ids[row] != written[row]}
    merged = dataclasses.replace(whole, ids=ids, original_ids=original, has_ids=True, cells=())
    return merged.take(kept), kept


def _spelt_alike(parts: Sequence[Corpus]) -> Corpus:
    """The parts as one. Labels take the spelling that is commonest in all of them."""
    known = {label for part in parts for label in set(part.label_names()) - part.numeric_labels}
    first, *later = (with_matched_codes(part, known) for part in parts)
    known = set(first.label_names())
    return respelt(concatenate([first, *(with_matched_codes(p, known) for p in later)]), set())
