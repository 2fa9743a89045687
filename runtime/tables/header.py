"""Tell titles, the header and the data apart, by holding a row's cells against the columns below them."""

from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, pairwise

from runtime.errors import SentimentError
from runtime.tables.columns import (
    LABEL_WORDS,
    NAME_WORDS,
    POLARITIES,
    Column,
    choose_columns,
    ends_in,
    gather,
    is_date,
    is_figure,
    is_phrase,
    is_usual,
    shorten,
)
from runtime.tables.options import NO_LABEL, ReadOptions, label_key
from runtime.tables.table import Row, Table, check_width, commonest, take_sample

MAX_TITLE_ROWS = 20
_TOO_WIDE = "put quotes around a text that holds the separator, or give each column a name"
_MANY = 20  # values, which is enough to show what a column does not hold


def read_grid(rows: Iterator[Row], options: ReadOptions, kind: str, separator: str, labelled: bool) -> Table:
    """The table in these rows, which may start with titles and a header."""
    first = take_sample(dropwhile(lambda row: not row.filled(), rows))
    sample = [row for row in first if row.filled()]
    for row in sample:
        check_width(len(row.cells), f"row {row.number:,}")
    may_have_titles = options.skip_rows is None and options.header is not False
    titles = _count_titles(sample, options) if may_have_titles else 0
    headed = _judge(sample[titles:], options) if options.header is None else options.header
    if headed is None:
        raise SentimentError(f"{_quote(sample[0])} may be a header or data: give --header or --no-header")
    names, start = (sample[titles].cells, sample[titles].number) if headed else ([], 0)
    below = [row.cells for row in sample if row.number > start]
    width = commonest(map(len, below))
    if not names or not any("".join(cells[len(names) :]).strip() for cells in below if len(cells) == width):
        names = names + [""] * (width - len(names))  # also where rows end in a separator
    layout = choose_columns(gather(names, below), options, labelled=labelled)
    data = chain((row for row in first if row.number > start), rows)
    notes = [f"{titles} title row(s)"] if titles else []
    return Table(layout, _of_width(data, len(names), headed=headed), kind, separator, notes)


def count_names(cells: list[str], options: ReadOptions) -> int:
    """How many cells are usual names of columns. One that the user asked for is as good as two."""
    return sum(2 if options.names_column(cell) else is_usual(cell.strip()) for cell in cells)


class _Cell:
    """A cell of the row in question, and what the values below it say of it."""

    def __init__(self, column: Column, *, beside_prose: bool) -> None:
        self.text, self.column = column.name, column
        self.is_value = _is_value(column)
        self.is_name = not self.is_value and _is_name(column, beside_prose)
        # Its column takes only figures or only certain labels, and it is none of them.
        all_repeat = column.repeats and len(column.values) >= _MANY and min(column.counts.values()) > 1
        self.is_stranger = not self.is_value and (column.numeric or column.polar or all_repeat)
        is_word = any(map(str.isalpha, self.text)) and not is_figure(self.text) and not self.is_value
        self.tops_figures = is_word and column.share(is_figure) > 0.95
        # A word among ratings may be a stray value, but hardly one among ids or dates.
        self.tops_ids = self.tops_figures and len(column.values) > 1 and not column.repeats
        is_odd_word = is_word and (self.is_stranger or column.repeats)
        self.stands_out = self.is_name or (_is_unlike_prose(column) if column.prose else is_odd_word)


def _is_value(column: Column) -> bool:
    """Whether its top cell is a number above numbers, a date above dates, or a label that comes again."""
    if is_figure(column.name) and (column.numeric or column.share(is_figure) > 0.3):
        return is_date(column.name) == (column.share(is_date) > 0.5)
    key = label_key(column.name)
    return not column.prose and (key in column.counts or (column.polar and key in POLARITIES))


def _is_name(column: Column, beside_prose: bool) -> bool:
    """Whether its top cell is a usual name, unlike the text `Gold star` or the label `feedback`."""
    text, names_label = column.name, ends_in(column.name, LABEL_WORDS)
    if column.prose:
        return (is_usual(text) and not names_label) or ("_" in text and text.isidentifier())
    holds_labels = beside_prose and column.repeats and not column.numeric
    return is_usual(text) and (names_label or not holds_labels)


def _is_unlike_prose(column: Column) -> bool:
    text = column.name
    is_one_word = text[-1].isalnum() and not is_phrase(text) and column.share(is_phrase) > 0.6
    is_only_question = text[-1] in "?:" and not column.share(lambda value: value[-1] == text[-1])
    return is_one_word or is_only_question or ends_in(text, NAME_WORDS)


def _examine(row: Row, below: list[Row]) -> list[_Cell]:
    others = [other.cells for other in below if other.cells != row.cells]  # joined files repeat their header
    columns = [column for column in gather(row.cells, others) if column.name.lower() not in NO_LABEL]
    has_prose = any(column.prose for column in columns)
    return [_Cell(column, beside_prose=has_prose) for column in columns]


def _judge(rows: list[Row], options: ReadOptions) -> bool | None:
    """True if the first row is a header, False if it is data, and None if it can be either."""
    cells = _examine(rows[0], rows[1:])
    if any(options.names_column(cell.text) or (cell.is_name and cell.tops_figures) for cell in cells):
        return True  # no list of numbers holds `Stars`
    if any(cell.column.prose for cell in cells) and all(cell.text == str(i) for i, cell in enumerate(cells)):
        return True  # pandas numbers the columns that have no names
    if any(cell.is_value for cell in cells):
        return None if any(cell.is_name or cell.tops_ids for cell in cells) else False
    if any(cell.tops_ids for cell in cells):
        return True
    unlike = [cell for cell in cells if cell.stands_out]
    if not unlike:
        return False
    sentences = [cell for cell in cells if cell.column.prose and not cell.stands_out]
    if len(unlike) > len(sentences) and any(cell.is_name or cell.is_stranger for cell in unlike):
        return True
    # `Avis du client` may be a text, but not beside the only word in a long list of ratings.
    is_short = all(cell.text.count(" ") < 3 and cell.text[-1] not in ".!" for cell in sentences)
    tops_many = any(cell.tops_figures and len(cell.column.values) >= _MANY for cell in cells)
    return True if is_short and tops_many else None


def _count_titles(rows: list[Row], options: ReadOptions) -> int:
    """How many rows stand above the header. Without a header, no row is a title."""
    top = rows[: MAX_TITLE_ROWS + 1]
    filled = commonest(len(row.filled()) for row in rows)
    names = [count_names(row.cells, options) for row in top]
    gaps = [place for place, pair in enumerate(pairwise(top), 1) if _are_apart(*pair)]
    full = [place for place, row in enumerate(top) if _is_full(row, filled)]

    # A header below titles is the first full row, the first after a gap, or the one with most usual names.
    most_named = names.index(max(names)) if max(names) > 1 else 0
    places = [place for place in {most_named, *full[:1], *gaps[:1]} if top[place].cells != top[0].cells]
    start = last = max((place for place in places if _judge(rows[place:], options)), default=0)
    while last + 1 < len(top) and _has_more_names(rows[last], rows[last + 1], rows[last + 2 :]):
        last += 1
    if last > start:
        raise _title_or_data(rows, last)

    if start:
        is_apart = start in gaps and start + 1 not in gaps
        full_above = [place for place in full if place < start]
        has_rival = any(0 < names[place] >= names[start] for place in full_above)
        is_set_off = is_apart or start == most_named or not full_above
        if has_rival or not is_set_off or not _are_titles(rows, start, full_above, is_apart=is_apart):
            raise _title_or_data(rows, start)
    elif full and full[0] > 0:  # the first row may be a header that lacks names, or data that lacks values
        is_wide = names[0] > 1 or len(rows[0].cells) >= filled
        is_header = is_wide and (options.header or _judge(rows, options))
        is_data = any(cell.is_value for cell in _examine(rows[0], rows[1:])) and not _is_detail(rows[0])
        if not (is_data or (is_header and _judge(rows[full[0] :], options) is False)):
            raise _title_or_data(rows, full[0])
    return start


def _are_titles(rows: list[Row], start: int, full_above: list[int], *, is_apart: bool) -> bool:
    """Whether none of the rows above the header at `start` can be data."""
    header, below = rows[start], rows[start + 1 :]
    is_heading = start == 1 and (is_apart or {"text", "label"} <= set(map(label_key, header.cells)))
    for place in full_above:
        cells = _examine(rows[place], below)
        is_unlike_data = is_heading or any(cell.is_stranger for cell in cells)
        if not is_unlike_data or any(cell.is_value for cell in cells):
            return False
    if is_apart or len(rows[start - 1].cells) < len(header.cells):
        return True
    # A spreadsheet pads a title to look like a row that lacks values, so one rare label is too little.
    return any(cell.is_name or cell.tops_figures for cell in _examine(header, below))


def _has_more_names(header: Row, row: Row, below: list[Row]) -> bool:
    """Whether the row goes on with the header above it, as survey tools write it."""
    cells = [] if any(map(is_figure, header.filled() + row.filled())) else _examine(row, below)
    return any(cell.tops_ids or (cell.is_name and cell.column.numeric) for cell in cells)


def _is_full(row: Row, usually_filled: int) -> bool:
    return len(row.filled()) > usually_filled / 2 and len(row.cells) >= usually_filled and not _is_detail(row)


def _is_detail(row: Row) -> bool:
    """Whether it is like `Exported:,2024-01-31`."""
    return [cell.endswith(":") for cell in row.filled()] == [True, False]


def _are_apart(row: Row, following: Row) -> bool:
    """Whether a blank row stands between them."""
    return following.number > row.number + 1 + "".join(row.cells).count("\n")


def _quote(row: Row) -> str:
    return f"row {row.number:,} ({', '.join(map(shorten, row.filled()[:30]))})"


def _title_or_data(rows: list[Row], place: int) -> SentimentError:
    return SentimentError(
        f"{_quote(rows[0])} may be a title or part of the table: give --skip-rows {rows[place].number - 1} "
        f"to start at {_quote(rows[place])}, or --skip-rows 0 to keep every row"
    )


def _of_width(rows: Iterable[Row], width: int, *, headed: bool) -> Iterator[Row]:
    for row in rows:
        missing = width - len(row.cells)
        if missing:
            if not row.filled():
                continue
            check_width(len(row.cells), f"row {row.number:,}")
            if missing < 0:
                row.problem = f"has more than {width} cell(s): {_TOO_WIDE}"
            elif not headed:  # so nobody can tell which cell it lacks
                row.problem = f"has fewer than {width} cells: complete it, or add a header"
            row.cells += [""] * missing
        yield row
