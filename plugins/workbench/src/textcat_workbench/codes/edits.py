"""What the lead does to single codes, each as a `Change`."""

from collections.abc import Mapping, Sequence
from typing import Any

from textcat_core import DataError, some
from textcat_core.unicode import plain_form
from textcat_workbench.codes.changes import LABELS_NAMED, Change
from textcat_workbench.codes.meanings import Titles
from textcat_workbench.codes.moves import Moves
from textcat_workbench.codes.table import Code, CodeList, active, as_table


def add(codes: CodeList, new: CodeList) -> Change:
    """A retired code comes back with its decisions and notes, unless it now means another thing."""
    taken = {plain_form(label): label for label in active(codes)}
    for label in new:
        if (key := plain_form(label)) in taken:
            raise DataError(f"The code list has {taken[key]} already.")
        taken[key] = label
    titles = Titles(codes, codes | new)
    moves: Moves = {label: [] for label in new if label in codes and titles.differ(label)}
    back = {k: new[k].with_notes_of(codes[k]) for k in new if k in codes and k not in moves}
    return Change("add", new | back, moves, about=_named(list(new)))


def edit(codes: CodeList, label: str, values: Mapping[str, Any]) -> Change:
    """Retitle a code, move it under another parent, or change its synonyms or notes."""
    [old] = _in_use(codes, [label])
    new = old._replace(**values)
    changed = [key for key in values if getattr(old, key) != getattr(new, key)]
    return Change("edit", {label: new}, about=_named([label]) | {"changed": changed})


def merge(codes: CodeList, labels: Sequence[str], into: str, title: str | None) -> Change:
    """`into` may be one of `labels`, another code, or a new one. It gains what the others had."""
    others = [label for label in dict.fromkeys(labels) if label != into]
    if not (merged := _in_use(codes, others)):
        raise DataError(f"Choose a code to merge into {into}.")
    table = as_table(active(codes))
    if above := [label for label in others if label in table.lineage(into)]:
        raise DataError(f"{into} is under {some(above)}. Move it first, or merge the other way.")
    change = Change("merge", about=_named(others) | {"into": [into]})
    if into not in table.titles:
        first = merged[0]
        change.codes = {into: Code(title or first.title, first.parent)}
        change.moves = add(codes, change.codes).moves
    target = change.codes.get(into) or codes[into]
    target = target._replace(title=title or target.title)
    names = [name for code in merged for name in (code.title, *code.synonyms)]
    synonyms = dict.fromkeys([*target.synonyms, *names])
    notes = dict.fromkeys(note for code in [target, *merged] for note in code.notes)
    kept = tuple(name for name in synonyms if name not in ("", target.title))
    children = (label for label, parent in table.parents.items() if parent in others)
    change.codes |= {label: codes[label]._replace(parent=into) for label in children}
    change.codes |= {label: codes[label]._replace(retired=True) for label in others}
    change.codes[into] = target._replace(synonyms=kept, notes=tuple(notes))
    change.moves |= {label: [into] for label in others}
    return change


def split(codes: CodeList, label: str, parts: Mapping[str, str]) -> Change:
    """`parts` are labels with their titles: new ones, others in use, or the code itself."""
    [old] = _in_use(codes, [label])
    if len(parts) < 2:
        raise DataError("A code splits into two or more.")
    in_use = active(codes)
    if any(code.parent == label for code in in_use.values()):
        raise DataError(f"{label} has codes under it. Move those instead.")
    change = add(
        codes, {k: Code(title, old.parent) for k, title in parts.items() if k not in in_use}
    )
    change.codes[label] = old._replace(
        title=parts.get(label) or old.title, retired=label not in parts
    )
    about = _named([label]) | {"into": list(parts)}
    return Change("split", change.codes, change.moves | {label: list(parts)}, about=about)


def retire(codes: CodeList, labels: Sequence[str]) -> Change:
    """With every code under them."""
    _in_use(codes, labels)
    table = as_table(active(codes))
    gone = [label for label in table.titles if not set(labels).isdisjoint(table.lineage(label))]
    retired = {label: codes[label]._replace(retired=True) for label in gone}
    return Change("retire", retired, about=_named(gone))


def _in_use(codes: CodeList, labels: Sequence[str]) -> list[Code]:
    if unknown := [label for label in labels if label not in codes or codes[label].retired]:
        raise DataError(f"The code list has no {some(unknown)}.")
    return [codes[label] for label in labels]


def _named(labels: list[str]) -> dict[str, Any]:
    return {"labels": labels[:LABELS_NAMED], "codes": len(labels)}
