"""Numbers and dates as people write them in a cell."""

import datetime
import re
from collections.abc import Collection

NO_VALUES = frozenset(r"na n/a nan nat null none <na> \n . .. - – ?".split())  # noqa: SIM905
"""What stands for a missing number, in lower case."""

_MONEY = r"(?:r?\$|[€£¥]|kč|czk|eur|usd)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+−]?)(?:{_MONEY} ?)?(?P<digits>[.,]?\d[\d., '’]{{0,40}}?)"
    rf"(?P<exponent>e[-+]?\d{{1,2}})? ?(?P<unit>%|{_MONEY})?",
    re.ASCII,
)
_WITH_MARK = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}](\d*))?")
    for mark, other in (".,", ",.")
}
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ t]\d\d:[\d:.z+-]*)?", re.ASCII)


def number_readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that fits: none for `n/a`, two unlike ones for `1,234`."""
    found = {}
    if number := _NUMBER.fullmatch(text):
        for mark, pattern in _WITH_MARK.items():
            if parts := pattern.fullmatch(number["digits"]):
                whole = re.sub(r"\D", "", parts[1])
                value = float(f"0{whole}.{parts[2] or 0}{number['exponent'] or ''}")
                value /= 100 if number["unit"] == "%" else 1
                found[mark] = -value if number["sign"] in ("-", "−") else value
    return found


def decimal_mark(numbers: Collection[dict[str, float]]) -> str:
    """The mark that a column's distinct numbers show, or "" if none of them has one."""
    sure = [next(iter(readings)) for readings in numbers if len(readings) == 1]
    if sure:
        return max(".,", key=sure.count)
    doubtful = [readings for readings in numbers if readings["."] != readings[","]]
    if not doubtful:
        return ""
    written, other = ".," if doubtful[0]["."] < doubtful[0][","] else ",."
    # Beside 950, but not beside 9500, a mark that always has three digits after it is of thousands.
    plain = [abs(readings["."]) for readings in numbers if readings["."] == readings[","]]
    return other if 0 < max(plain, default=0) < 1000 else written


def day_of(text: str) -> float | None:
    """The day's number, for a date written as 2012-07-16."""
    try:
        return datetime.date.fromisoformat(text[:10]).toordinal() if _DATE.fullmatch(text) else None
    except ValueError:
        return None
