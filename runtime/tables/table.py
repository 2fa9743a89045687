"""What every kind of file is read into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from runtime.errors import SentimentError
from runtime.text.splitter import MAX_CHARACTERS

SAMPLE_ROWS = 1_000
SAMPLE_CHARACTERS = 1_000_000


class JsonLine(NamedTuple):
    line: str
    fields: dict[str, Any]


class Row(NamedTuple):
    number: int  # as its user's editor shows it
    cells: list[str]  # at least one for each column
    problem: str = ""  # why its text cannot be scored
    source: JsonLine | None = None


def text_problem(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return ""
    return f"has a text of {len(text):,} characters and the limit is {MAX_CHARACTERS:,}: split it up"


@dataclass(frozen=True)
class Layout:
    columns: list[str]  # "" where a column has no name
    text: int
    label: int | None = None
    title_rows: int = 0

    def describe(self, place: int) -> str:
        return f"column {self.columns[place]!r}" if self.columns[place] else f"column {place + 1}"


@dataclass
class Table:
    layout: Layout
    rows: Iterator[Row]  # each with at least one cell for each column
    kind: str  # in words
    separator: str | None = None  # None for JSON Lines
    notes: list[str] = field(default_factory=list)  # what was left out
    share_read: Callable[[], float] = float  # 0 where it is not known

    def __post_init__(self) -> None:
        self.rows = map(Row._make, self.rows)

    def checked_text(self, row: Row) -> str:
        """The row's text, for callers that cannot go on past a broken row."""
        number, cells, problem, _ = row
        text = cells[self.layout.text].strip()
        if problem := text_problem(text) or problem:
            raise SentimentError(f"row {number:,} ({(cells[0] or text)[:40]!r}) {problem}")
        return text

    def describe(self) -> str:
        layout = self.layout
        parts = [self.kind if any(layout.columns) else f"{self.kind} without a header"]
        parts.append(f"text from {layout.describe(layout.text)}")
        if layout.label is not None:
            parts.append(f"label from {layout.describe(layout.label)}")
        titles = [f"{layout.title_rows} title row(s)"] if layout.title_rows else []
        return ", ".join(parts) + "".join(f"; left out {note}" for note in titles + self.notes)


def sample(rows: Iterator[Row]) -> list[Row]:
    """Take the first rows: enough to find the columns by, in bounded memory."""
    return take(rows, SAMPLE_ROWS, SAMPLE_CHARACTERS)


def take(rows: Iterator[Row], count: int, characters: int) -> list[Row]:
    taken = []
    for row in rows:
        taken.append(row)
        cells = row[1]
        characters -= len(cells) + len(row[3].line if row[3] else "".join(cells))
        count -= 1
        if not count or characters < 0:
            break
    return taken
