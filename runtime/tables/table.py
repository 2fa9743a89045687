"""What every kind of file is read into."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from runtime.errors import SentimentError
from runtime.streaming import chunks
from runtime.text.splitter import MAX_CHARACTERS

MAX_COLUMNS = 5_000
SAMPLE_ROWS = 1_000  # the layout is found from no more than these


class JsonObject(NamedTuple):
    line: str  # as it was written, but on one line
    fields: dict[str, Any]


@dataclass(slots=True)
class Row:
    number: int  # as its user's editor shows it
    cells: list[str]  # in a table, at least one for each column
    problem: str = ""  # why its text cannot be scored
    source: JsonObject | None = None

    def size(self) -> int:
        """About how many characters it holds."""
        return len(self.cells) + len(self.source.line if self.source else "".join(self.cells))

    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Layout:
    columns: list[str]  # "" where a column has no name
    text: int
    label: int | None = None

    def describe(self, place: int) -> str:
        return f"column {self.columns[place]!r}" if self.columns[place] else f"column {place + 1}"

    def keys(self, width: int) -> list[str]:
        """A distinct name for each of `width` cells."""
        keys: dict[str, None] = {}
        for place, name in enumerate(self.columns + [""] * (width - len(self.columns))):
            name = name or ("text" if place == self.text else f"column_{place + 1}")
            while name in keys:
                name += f"_{place + 1}"
            keys[name] = None
        return list(keys)


@dataclass
class Table:
    layout: Layout
    rows: Iterator[Row]
    kind: str  # in words
    separator: str | None = None  # None for JSON
    notes: list[str] = field(default_factory=list)  # what was left out
    marked: bool = False  # whether CSV made from it needs a byte-order mark, as Excel does
    share_read: Callable[[], float] = float  # 0 where it is not known

    def checked_text(self, row: Row) -> str:
        """The row's text, for callers that cannot go on past a broken row."""
        text = row.cells[self.layout.text].strip()
        if problem := row.problem or text_problem(text):
            raise SentimentError(f"row {row.number:,} ({(row.cells[0] or text)[:40]!r}) {problem}")
        return text

    def describe(self) -> str:
        layout = self.layout
        parts = [self.kind if any(layout.columns) else f"{self.kind} without a header"]
        parts.append(f"text from {layout.describe(layout.text)}")
        if layout.label is not None:
            parts.append(f"label from {layout.describe(layout.label)}")
        return ", ".join(parts) + "".join(f"; left out {note}" for note in self.notes)


def take_sample(rows: Iterator[Row]) -> list[Row]:
    if sample := next(chunks(rows, Row.size, SAMPLE_ROWS), []):
        return sample
    raise SentimentError("it is empty: export it again")


def commonest(numbers: Iterable[int]) -> int:
    """Of equally common numbers, the largest."""
    counts = Counter(numbers)
    return max(sorted(counts, reverse=True), key=counts.__getitem__, default=0)


def text_problem(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return ""
    return f"has a text of {len(text):,} characters and the limit is {MAX_CHARACTERS:,}: split it up"


def check_width(width: int, where: str = "it") -> None:
    if width > MAX_COLUMNS:
        raise SentimentError(
            f"{where} has {width:,} columns and the limit is {MAX_COLUMNS:,}: keep those you need"
        )


def unused_names(names: list[str], columns: list[str]) -> list[str]:
    """The names, all with an ending such as `_2` if a column has one of them in any case."""
    taken = {column.lower() for column in columns}
    endings = (f"_{number}" if number > 1 else "" for number in count(1))
    ending = next(end for end in endings if taken.isdisjoint(name.lower() + end for name in names))
    return [name + ending for name in names]
