"""What a spreadsheet shows of a number in a format such as 00.00, 00000-000 or 0%.

Unlike the spreadsheet, it never rounds: two labels stay two, and output loses no digit.
"""

import functools
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from textcat_core import FormattedNumber
from textcat_formats.cells import cell_text

_TOKEN = re.compile(r'"[^"]*"|\[[^\[\]]*\]|[\\_*].|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TESTS |= {"=": operator.eq, "<>": operator.ne}
_PLACES = "0", "#", "?"
_LONGEST = 255


class _Section(NamedTuple):
    condition: Callable[[float], bool] | None
    whole: list[str]
    """The tokens before the decimal point."""
    fraction: list[str]
    percents: int
    is_grouped: bool
    is_mask: bool
    """False for General, exponents, fractions and plain words."""


def formatted(value: float, code: str) -> float:
    if code.lower() in ("", "general", "@") or len(code) > _LONGEST or not math.isfinite(value):
        return value
    return FormattedNumber(value, code, _show(value, code))


def shown_as(value: float, shown: str) -> float:
    """The number with a format inferred from the text that the sheet shows for it."""
    if shown != cell_text(value):
        for text, special in (shown, "0.%"), (shown, "0"), (shown.replace(",", "."), "0.%"):
            mask = re.sub(r"\d", "0", text)
            code = "".join(c if c in special else f"\\{c}" for c in mask)
            if "," not in text and str(number := formatted(value, code)) == text:
                return number
    return value


def _show(value: float, code: str) -> str:
    sections = _sections(code)
    sign = "-" if value < 0 else ""
    if sections[0].condition:
        fitting = (s for s in sections if not s.condition or s.condition(value))
        section = next(fitting, sections[-1])
    elif value < 0 and len(sections) > 1:
        section, sign = sections[1], ""
    else:
        section = sections[2 if value == 0 and len(sections) > 2 else 0]
    if not section.is_mask:
        return cell_text(value)
    exact = Decimal(f"{abs(value):.15g}").scaleb(2 * section.percents)
    whole, _, fraction = f"{exact:f}".partition(".")
    whole = whole.lstrip("0")
    whole = f"{int(whole):,}" if whole and section.is_grouped else whole
    left, right = _fill(section.whole, whole, -1), _fill(section.fraction, fraction.rstrip("0"), 1)
    return (sign + left + ("." if right[:1].isdigit() else "") + right).strip()


def _fill(tokens: list[str], digits: str, step: int) -> str:
    """Fill the places from the left (`step` 1) or the right (-1); the last takes extra digits."""
    places, digits = sum(token in _PLACES for token in tokens), digits[::step]
    parts = [] if places else [digits[::step]]
    for token in tokens[::step]:
        if token in _PLACES:
            places -= 1
            taken, digits = (digits[:1], digits[1:]) if places else (digits, "")
            parts.append(taken[::step] or ("0" if token == "0" else ""))
        else:
            parts.append(_literal(token))
    return "".join(parts[::step])


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale
        return token[2:-1].partition("-")[0]
    if token == "," or (len(token) > 1 and token[0] in "[_*"):  # a colour, padding or filling
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


@functools.lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    return list(map(_section, groups))


def _section(tokens: list[str]) -> _Section:
    test = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    places = [at for at, token in enumerate(tokens) if token in _PLACES]
    point = tokens.index(".") if "." in tokens else max(places, default=0) + 1
    is_fraction = "?" in tokens and "/" in tokens
    return _Section(
        condition=(lambda value: _TESTS[test[1]](value, float(test[2]))) if test else None,
        whole=tokens[:point],
        fraction=tokens[point + ("." in tokens) :],
        percents=tokens.count("%"),
        is_grouped="," in tokens[min(places, default=0) : max(places, default=0)],
        is_mask=bool(places) and not is_fraction and not {"E", "e"} & set(tokens),
    )
