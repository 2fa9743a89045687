"""Tell titles, the header and the data apart, in a sample of a table's first rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, pairwise

from runtime.errors import SentimentError
from runtime.streaming import chunks
from runtime.tables.columns import (
    LABEL_WORDS,
    NAME_WORDS,
    POLARITIES,
    TEXT_WORDS,
    Column,
    choose_columns,
    gather,
    is_figure,
    is_phrase,
    shorten,
)
from runtime.tables.options import NO_LABEL, NUMBER, ReadOptions, label_key
from runtime.tables.table import SAMPLE_ROWS, Row, Table, check_width

MAX_TITLE_ROWS = 20
# The points that a row needs to be the header, and to show that rows directly above it are titles.
_HEADER, _SURE_HEADER = 3, 5
_LONG_SENTENCE = 50  # characters


@dataclass
class _Evidence:
    """The points that a row's cells score for its being the header, and for its being data."""

    header: int = 0
    data: int = 0
    fits: bool = False  # whether a cell is one of its column's kind of value
    named: bool = False  # whether a cell is a usual name of a text or a label

    def lead(self) -> int:
        return self.header - self.data

    def is_data(self) -> bool:
        return not self.header or (self.lead() < 0 and not self.named)


def read_grid(rows: Iterator[Row], options: ReadOptions, kind: str, separator: str, labelled: bool) -> Table:
    """The table in these rows, which may start with titles and a header."""
    first = next(chunks(dropwhile(lambda row: not row.filled(), rows), Row.size, SAMPLE_ROWS), [])
    sample = [row for row in first if row.filled()]
    if not sample:
        raise SentimentError("it is empty: export it again")
    for row in sample:
        check_width(len(row.cells), f"row {row.number:,}")
    place = None if options.header is False else _find_header(sample, options)
    names = [] if place is None else sample[place].cells
    start = 0 if place is None else sample[place].number
    below = [row.cells for row in sample if row.number > start]
    width = commonest(map(len, below))
    if not names or not any("".join(cells[len(names) :]).strip() for cells in below if len(cells) == width):
        names = names + [""] * (width - len(names))  # also where rows end in a separator
    layout = choose_columns(gather(names, below), options, labelled=labelled)
    data = chain((row for row in first if row.number > start), rows)
    notes = [f"{place} title row(s)"] if place else []
    return Table(layout, _of_width(data, len(names), headed=bool(start)), kind, separator, notes)


def commonest(numbers: Iterable[int]) -> int:
    """Of equally common numbers, the largest."""
    counts = Counter(numbers)
    return max(sorted(counts, reverse=True), key=counts.__getitem__, default=0)


def count_names(cells: list[str], options: ReadOptions) -> int:
    """How many cells are usual names of columns. One that the user asked for counts twice."""
    return sum(2 if _is_asked(each, options) else each.is_called(NAME_WORDS) for each in gather(cells, []))


def _find_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The header's place, or None if every row is data."""
    has_columns = commonest(len(row.cells) for row in rows) > 1
    if options.skip_rows is None and has_columns and (titles := _count_titles(rows, options)):
        return titles
    evidence = _weigh(rows[0], rows[1:], options)
    if options.header or evidence.lead() >= _HEADER:
        return 0
    if evidence.is_data():
        return None
    raise SentimentError(f"{_quote(rows[0])} may be a header or data: say which with --header or --no-header")


def _count_titles(rows: list[Row], options: ReadOptions) -> int:
    """How many rows stand above the header. Without a header, no row is a title."""
    top = rows[: MAX_TITLE_ROWS + 1]
    filled = commonest(len(row.filled()) for row in rows)
    narrow = [len(row.cells) < filled or len(row.filled()) <= filled / 2 or _is_detail(row) for row in top]
    first_full = narrow.index(False) if False in narrow else 0
    after_blanks = [place for place, pair in enumerate(pairwise(top), 1) if _are_apart(*pair)]
    named = [place for place, row in enumerate(top) if count_names(row.cells, options) > 1]
    places = sorted({0, first_full, *after_blanks[:2], *named[:2]})
    if places == [0]:
        return 0
    evidence = {place: _weigh(rows[place], rows[place + 1 :], options) for place in places}
    headers = [place for place in places if place >= first_full and evidence[place].lead() >= _HEADER]
    best = max(headers, key=lambda place: evidence[place].lead(), default=0)

    if rows[best].cells != rows[0].cells:
        full_rows_above = [rows[place] for place in range(best) if not narrow[place]]
        data_above = any(_weigh(row, rows[best + 1 :], options).fits for row in full_rows_above)
        is_apart = best in after_blanks or len(rows[best - 1].cells) < filled
        is_sure = not full_rows_above and evidence[best].lead() >= _SURE_HEADER
        if data_above or not (is_apart or is_sure):
            raise _title_or_data(rows, best)
        return best
    if first_full:  # so the first row must be a header that lacks names, or data that lacks values
        could_be_header = 0 in named or len(rows[0].cells) >= filled
        is_header = could_be_header and (options.header or evidence[0].lead() >= _HEADER)
        is_data = evidence[0].fits and not _is_detail(rows[0])
        if not (is_data or (is_header and evidence[first_full].is_data())):
            raise _title_or_data(rows, first_full)
    return 0


def _weigh(row: Row, below: list[Row], options: ReadOptions) -> _Evidence:
    others = [other.cells for other in below]
    if count_names(row.cells, options):  # a header comes again where files were joined
        others = [cells for cells in others if cells != row.cells]
    columns = [column for column in gather(row.cells, others) if column.name.lower() not in NO_LABEL]
    if len(columns) > 1 and all(column.name == str(i) for i, column in enumerate(columns)):
        return _Evidence(header=_HEADER)  # pandas numbers the columns that have no names
    evidence = _Evidence()
    has_prose = any(column.prose for column in columns)
    for column in columns:
        if _is_asked(column, options):
            evidence.header += 1_000
        elif _fits(column):
            evidence.data += 4
            evidence.fits = True
        elif NUMBER.fullmatch(column.name):
            evidence.data += 4
        else:
            # Beside a column of prose, `feedback` among short values is likelier one more of them.
            is_label = has_prose and column.repeats and not column.prose and column.is_called(TEXT_WORDS)
            is_name = column.is_called(NAME_WORDS) and not is_label
            evidence.header += _stands_out(column, is_name)
            evidence.named |= is_name and column.is_called(TEXT_WORDS | LABEL_WORDS)
    sentences = [column.name for column in columns if column.prose and _is_sentence(column)]
    if sentences:  # which a survey may have as a name
        evidence.data += 2 if max(map(len, sentences)) > _LONG_SENTENCE else 1
    return evidence


def _fits(column: Column) -> bool:
    """Whether the column's first cell, which is taken as its name, is like the values below it."""
    key = label_key(column.name)
    if column.numeric and is_figure(column.name):
        return True
    if column.prose and not column.repeats:
        return False
    return key in column.counts or (column.polar and key in POLARITIES)


def _stands_out(column: Column, is_name: bool) -> int:
    """The points that the first cell scores for being a name, and unlike the values below it."""
    name = column.name
    points = 3 if is_name else 0
    if not column.values or not any(map(str.isalpha, name)):
        return points
    if column.numeric:  # a word among ratings may be a stray value, but hardly one among ids or dates
        return points + (2 if column.repeats or len(column.values) < 2 or not name.isalpha() else 4)
    if column.polar:
        return points + 2
    if column.prose and not column.repeats:
        single_word = not is_phrase(name) and name[-1].isalnum() and column.share(is_phrase) > 0.6
        lone_question = name[-1] in "?:" and column.share(lambda value: value[-1] == name[-1]) == 0
        identifier = "_" in name and name.isidentifier() and column.share(str.isidentifier) == 0
        return points + max(single_word, lone_question, column.ends_in(NAME_WORDS), 3 * identifier)
    if column.repeats and not is_name:  # among many labels that all repeat, it is hardly a rare one
        return 2 if len(column.values) >= 20 and min(column.counts.values()) > 1 else 1
    return points


def _is_sentence(column: Column) -> bool:
    return is_phrase(column.name) and column.name[-1] not in "?:" and not column.ends_in(NAME_WORDS)


def _is_asked(column: Column, options: ReadOptions) -> bool:
    asked = [name for name in (options.text_column, options.label_column) if name and not name.isdecimal()]
    return any(label_key(name) == label_key(column.name) for name in asked)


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
                row.problem = (
                    f"has more than {width} cell(s): put quotes around a text that holds the separator"
                )
            elif not headed:  # so nobody can tell which cell it lacks
                row.problem = f"has fewer than {width} cells: complete it, or add a header"
            row.cells += [""] * missing
        yield row
