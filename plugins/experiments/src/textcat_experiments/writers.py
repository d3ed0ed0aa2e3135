"""Comparisons and tunings as files. Names come from the user, so each format escapes them."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from textcat_core.unicode import printable
from textcat_experiments.comparison import Comparison
from textcat_experiments.tables import Best, Table, comparison_remarks, comparison_tables
from textcat_experiments.tuning import Tuning

_FORMULA = re.compile(r"\s*[-+=@]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\ they would be arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "≻": r"$\succ$",
        "≺": r"$\prec$",
        "≡": r"$\equiv$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "↓": r"$\downarrow$",
    }
)


@dataclass(kw_only=True)
class JsonWriter:
    def write(self, result: Comparison | Tuning, file: BinaryIO) -> None:
        _emit(json.dumps(result.to_dict(), indent=2) + "\n", file)


@dataclass(kw_only=True)
class CsvWriter:
    def write(self, result: Comparison | Tuning, file: BinaryIO) -> None:
        rows, text = result.to_rows(), io.StringIO()
        cells = ([_no_formula(value) for value in row.values()] for row in rows)
        csv.writer(text).writerows([list(rows[0]), *cells])
        _emit(text.getvalue(), file)


@dataclass(kw_only=True)
class TomlWriter:
    def write(self, result: Tuning, file: BinaryIO) -> None:
        # A config's paths are relative to its own folder.
        _emit(result.config.to_toml(Path(str(getattr(file, "name", ""))).parent), file)


@dataclass(kw_only=True)
class MarkdownWriter:
    def write(self, result: Comparison, file: BinaryIO) -> None:
        _emit(_document(result, _markdown_table, _markdown), file)


@dataclass(kw_only=True)
class LatexWriter:
    """Floating tables to `\\input`; they need no package."""

    def write(self, result: Comparison, file: BinaryIO) -> None:
        _emit(_document(result, _latex_table, _latex), file)


def _emit(text: str, file: BinaryIO) -> None:
    file.write(text.encode("utf-8", "replace"))


def _no_formula(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if _FORMULA.match(value) else printable(value)


def _document(result: Comparison, table: Callable[[Table], str], text: Callable[[str], str]) -> str:
    notes = comparison_remarks(result) + result.cautions()
    return "\n\n".join([*map(table, comparison_tables(result)), *map(text, notes)]) + "\n"


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", _one_line(text))
    return f"**{escaped}**" if isinstance(text, Best) else escaped


def _markdown_table(table: Table) -> str:
    rule = ["---" if at < table.text_columns else "--:" for at in range(len(table.header))]
    lines = (f"| {' | '.join(map(_markdown, row))} |" for row in [table.header, rule, *table.rows])
    return "\n".join([f"{_markdown(table.caption)}.", "", *lines])


def _latex(text: str) -> str:
    escaped = re.sub(r"^-(?=\d+$)", "$-$", _one_line(text).translate(_LATEX))
    return rf"\textbf{{{escaped}}}" if isinstance(text, Best) else escaped


def _latex_table(table: Table) -> str:
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [table.header, *table.rows])
    columns = ("l" * table.text_columns).ljust(len(table.header), "r")
    lines = [r"\begin{table}[htbp]", r"\centering\footnotesize"]
    lines += [rf"\caption{{{_latex(table.caption)}.}}", rf"\begin{{tabular}}{{{columns}}}"]
    lines += [r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines)
