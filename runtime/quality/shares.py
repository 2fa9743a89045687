"""Each label's share of some texts, for each value of a column or each period of its dates."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from runtime.errors import SentimentError
from runtime.tables.options import label_key

PERIODS = "day", "week", "month"
DATE_ORDERS = "dmy", "mdy"
MAX_VALUES = 20_000  # the days of 54 years
EMPTY, NO_DATE = "(empty)", "(no date)"
_VALUE_CHARACTERS = 200
_MOST_DAYS, _MOST_WEEKS = 31, 26  # that are shown as such by default

_TIME = re.compile(
    r"(?:(?<=\d)T|,? (?:at )?)\d\d?:\d\d[\d:.,]*(?:\s?[AaPp][Mm])?(?: ?[A-Z]{1,4})?(?: ?[+-][\d:]+)?"
)
_DATE_LIKE = re.compile(
    r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(?:\w+[-/., ]+){2,3}\d+"
)  # but no version, as 1.2.10
_WEEKDAY_OR_ORDINAL = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)", re.IGNORECASE
)
_PLAIN_FORMATS = "%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"
_FORMATS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}
_UNIX_TIME = re.compile(r"(1[0-9]{9})(?:[0-9]{3}|\.[0-9]+)?")  # in seconds or milliseconds

Counts = Counter[str | None]  # of each label, and under None of the texts without one


@dataclass(frozen=True)
class Shares:
    texts: int
    counts: dict[str, int]
    shares: dict[str, float]  # of all the texts, so those without a label make up the rest
    unlabelled: int


def share_out(counts: Counts, labels: Sequence[str]) -> Shares:
    total = counts.total()
    shares = {label: counts[label] / total for label in labels}
    return Shares(total, {label: counts[label] for label in labels}, shares, counts[None])


class Groups:
    """Counts labels by value. Only the whole column shows whether it has dates, and in which order."""

    def __init__(self, period: str | None = None, date_order: str | None = None) -> None:
        self._period, self._date_order = period, date_order
        self._counts: defaultdict[str, Counts] = defaultdict(Counter)

    def add(self, value: str, label: str | None) -> None:
        value = value[:_VALUE_CHARACTERS].strip()
        if ":" in value and _is_day(day := _TIME.sub("", value)):
            value = day
        elif self._period and (unix_time := _UNIX_TIME.fullmatch(value)):
            value = date.fromtimestamp(int(unix_time[1])).isoformat()
        self._counts[value][label] += 1
        if len(self._counts) > MAX_VALUES:
            raise SentimentError(
                f"the column of --by has over {MAX_VALUES:,} values: choose one that groups the rows, "
                "or add --period if they are Unix times"
            )

    def close(self) -> tuple[str | None, dict[str, Counts]]:
        """The period, if the values are dates, and the groups in order."""
        days = self._read_days()
        if not days:
            if self._period:
                raise SentimentError("--period needs a column of dates, such as 2026-03-31: check --by")
            return None, self._by_value()
        span = (max(days.values()) - min(days.values())).days
        period = self._period or (
            "day" if span < _MOST_DAYS else "week" if span < 7 * _MOST_WEEKS else "month"
        )
        groups: defaultdict[str, Counts] = defaultdict(Counter)
        for value in sorted(self._counts, key=lambda value: days.get(value, date.max)):
            groups[_name_period(days[value], period) if value in days else NO_DATE] += self._counts[value]
        return period, groups

    def _by_value(self) -> dict[str, Counts]:
        """Numbers in order, then other values by size. `Leeds` and `leeds` are one, as are `4` and `4.0`."""
        groups: defaultdict[str, Counts] = defaultdict(Counter)
        spellings = {"": EMPTY}
        for value, counts in sorted(self._counts.items(), key=lambda item: -item[1].total()):
            groups[spellings.setdefault(label_key(value), value)] += counts

        def rank(value: str) -> tuple[bool, int]:
            key = label_key(value)
            return (False, int(key)) if key.isdecimal() else (True, -groups[value].total())

        return {value: groups[value] for value in sorted(groups, key=rank)}

    def _read_days(self) -> dict[str, date]:
        """The day of each value that names one. Empty unless most rows do."""
        readings = {
            order: {value: day for value in self._counts if (day := _read_day(value, order))}
            for order in DATE_ORDERS
        }
        dated = [value for value in self._counts if _is_day(value)]
        filled = sum(counts.total() for value, counts in self._counts.items() if value)
        if 2 * sum(self._counts[value].total() for value in dated) <= filled:
            return {}
        order = self._date_order or max(readings, key=lambda order: len(readings[order]))
        days = readings[order]
        if stray := next((value for value in dated if value not in days), None):
            raise SentimentError(
                f"the date {stray!r} does not fit --date-order {order}: leave that option out"
                if self._date_order
                else f"the dates mix day-first and month-first (see {stray!r}): write them all as 2026-03-31"
            )
        day_first, month_first = readings.values()
        if not self._date_order and len(day_first) == len(month_first) and day_first != month_first:
            unclear = next(value for value in days if day_first[value] != month_first[value])
            raise SentimentError(
                f"dates such as {unclear!r} may start with the day or with the month: "
                "add --date-order dmy or --date-order mdy"
            )
        return days


@lru_cache(maxsize=MAX_VALUES)
def _is_day(value: str) -> bool:
    return any(_read_day(value, order) for order in DATE_ORDERS)


def _read_day(value: str, order: str) -> date | None:
    if _DATE_LIKE.fullmatch(value):
        parts = " ".join(re.findall(r"\w+", _WEEKDAY_OR_ORDINAL.sub("", value)))
        for format_ in (*_FORMATS[order], *_PLAIN_FORMATS):
            with suppress(ValueError):
                return datetime.strptime(parts, format_).date()
    return None


def _name_period(day: date, period: str) -> str:
    """A week goes by its Monday."""
    if period == "week":
        day -= timedelta(day.weekday())
    return day.isoformat()[: -len("-31") if period == "month" else None]
