"""Counts as a table for a file, and as tables in the terminal."""

import itertools
from collections.abc import Mapping, Sequence

from textcat_core import FormattedNumber, OutputTable
from textcat_core.cli import print_table, print_text
from textcat_count import wording
from textcat_count.results import Change, Count, Counts, Part

_GROUPS_ACROSS = 3
_TITLE_CHARACTERS = 30


def as_table(counts: Counts) -> OutputTable:
    """A row for each of `counts.counts`, for `Output("table", path).write`."""
    changes = {(change.group, change.label): change for change in counts.changes}
    rows = []
    for part in counts.groups or [counts.overall]:
        for count in part.counts:
            row = ({"group": count.group} if counts.groups else {}) | _cells(count, part)
            rows.append(row | (_moved(changes.get((count.group, count.label))) if changes else {}))
    batch = [list(row.values()) for row in rows]
    return OutputTable(own=list(rows[0]), added=[], batches=[batch], sheet="Counts")


def _cells(count: Count, part: Part) -> dict[str, object]:
    def rows(share: float | None) -> float | None:
        return _number(None if share is None else share * part.weight, "#,##0", 1)

    return {
        "label": count.label,
        "title": count.title,
        "parent": count.parent or "",
        **{key: _number(getattr(count, key)) for key in ("share", "low", "high")},
        "count": rows(count.share),
        "count_low": rows(count.low),
        "count_high": rows(count.high),
        "basis": "uncorrected" if part.unchecked else "corrected",
        "model_share": _number(count.model_share),
        "in_sample": count.in_sample,
        "sampled": part.sampled,
        "rows": part.rows,
    }


def _moved(change: Change | None) -> dict[str, object]:
    return {
        "since": change and change.since,
        "change": change and _number(change.change),
        "change_low": change and _number(change.low),
        "change_high": change and _number(change.high),
    }


def _number(value: float | None, style: str = "0.0%", digits: int = 6) -> float | None:
    return None if value is None else FormattedNumber(value, style, f"{value:.{digits}f}")


def print_counts(counts: Counts) -> None:
    """All rows, then the groups a few at a time, then the changes; without unused codes."""
    overall, met = counts.overall, wording.met(counts)
    shown = [count for count in overall.counts if count.label in met]
    names = {count.label: _name(count) for count in shown}
    print_text(f"{counts.name}: {wording.basis(overall)}. {wording.scope(counts)}".strip())
    for caution in wording.cautions(counts):
        print_text(caution)
    print_text()
    _print_overall(shown, overall, "weighted" if counts.weight_column else "rows")
    if unused := len(overall.counts) - len(shown):
        print_text(f"Neither the model nor a person gave {unused:,} other code(s).")
    for start in range(0, len(counts.groups), _GROUPS_ACROSS):
        _print_groups(counts.groups[start : start + _GROUPS_ACROSS], names, counts.by or "")
    for (since, group), own in itertools.groupby(counts.changes, lambda c: (c.since, c.group)):
        print_text(f"\nFrom {wording.group_name(since)} to {wording.group_name(group)}:")
        rows = (
            [names[c.label], wording.points(c.change), wording.change_interval(c), _mark(c)]
            for c in own
            if c.label in names
        )
        print_table(["code", "points", "95% interval", ""], rows)


def _print_overall(shown: Sequence[Count], part: Part, unit: str) -> None:
    def cells(count: Count) -> list[str]:
        share, rows = wording.percent(count.share), f"{count.count:,.0f}"
        if part.unchecked:
            return [_name(count), share, rows]
        ranges = wording.interval(count), wording.count_interval(count, part)
        return [_name(count), share, ranges[0], rows, ranges[1]]

    header = ["share", "95% interval", unit, "95% interval"]
    header = ["uncorrected share", unit] if part.unchecked else header
    print_table(["code", *header], map(cells, shown))


def _print_groups(parts: Sequence[Part], names: Mapping[str, str], by: str) -> None:
    rows = [["rows (sampled)", *(f"{part.rows:,} ({part.sampled:,})" for part in parts)]]
    for same in zip(*(part.counts for part in parts), strict=True):
        cells = (f"{wording.percent(c.share):>6} ({wording.interval(c)})" for c in same)
        rows += [[names[same[0].label], *cells]] if same[0].label in names else []
    print_text()
    print_table([by, *(wording.group_name(part.group) for part in parts)], rows)


def _mark(change: Change) -> str:
    return "" if not change.is_clear else "up" if change.change > 0 else "down"


def _name(count: Count) -> str:
    title = count.title if count.title != count.label else ""
    title = title if len(title) <= _TITLE_CHARACTERS else title[: _TITLE_CHARACTERS - 1] + "…"
    return "  " * (count.level - 1) + f"{count.label} {title}".strip()
