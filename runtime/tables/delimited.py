"""CSV with any separator, TSV, plain lines and fastText's files."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, count, islice
from typing import NamedTuple

from runtime.errors import SentimentError
from runtime.streaming import chunks
from runtime.tables.columns import Column, gather
from runtime.tables.header import MAX_TITLE_ROWS, count_names, read_grid
from runtime.tables.lines import MAX_ROW_CHARACTERS, row_too_long
from runtime.tables.options import NO_SEPARATOR, ReadOptions
from runtime.tables.table import SAMPLE_ROWS, Layout, Row, Table, commonest

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s?,)?\s*")
_KINDS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_MARK = re.compile(r"""[^\w\s.,"'’]|_""")
_MOST_MARKS = 32
_BLOCK_LINES = 256
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_STRAY_QUOTE = 'has a stray or unclosed quote: put the cell in quotes, and write each quote inside it as ""'
_OPENED = r'"(?:[^"]++|"")*+'
_TSV_CELL = rf'(?:{_OPENED}"|(?!")[^\t]*+)'
_TSV_LINE = re.compile(rf"(?:{_TSV_CELL}\t)*+{_TSV_CELL}[\r\n]*")
_OPEN_TSV_LINE = re.compile(rf"(?:{_TSV_CELL}\t)*+{_OPENED}")


class _Dialect(NamedTuple):
    separator: str
    width: int = 1  # the cells in a usual line
    spaced: bool = False  # whether a space follows each separator, as it does in prose


class _Split:
    """The first lines, as one separator would split them."""

    def __init__(self, head: list[str], separator: str) -> None:
        self.dialect = _measure(head, separator)
        self.rows: list[list[str]] = []
        with suppress(SentimentError):  # the sample may end inside a quoted cell
            for row in _records(iter(head), self.dialect):
                if row.filled():
                    self.rows.append(row.cells)
        self.width = commonest(map(len, self.rows))
        self.even_rows = [cells for cells in self.rows if len(cells) == self.width > 1]

    def count_names(self, options: ReadOptions, *, is_table: bool) -> int:
        """The usual names in the likeliest header. Among sentences, only the first line can be one."""
        later = self.rows[1 : MAX_TITLE_ROWS + 1] if is_table or not self.dialect.spaced else []
        top = self.rows[:1] + [cells for cells in later if len(cells) >= self.width > 1]
        return max((count_names(cells[:100], options) for cells in top if len(cells) > 1), default=0)

    def is_regular(self) -> bool:
        """Whether it splits every row alike, and with no space after the separator as prose would have."""
        return not self.dialect.spaced and 0 < len(self.even_rows) == len(self.rows)

    def has_values(self) -> bool:
        """Whether a column holds what the parts of sentences would not."""
        columns = gather([""] * min(self.width, 100), self.even_rows[1:])
        return any(
            each.numeric or each.polar or (each.repeats and not self.dialect.spaced) for each in columns
        )


def read_fasttext(lines: Iterator[str], *, labelled: bool) -> Table:
    def split(number: int, line: str) -> Row:
        labels = FASTTEXT_LABEL.findall(line)
        problem = "has several labels: keep one" if labelled and len(set(labels)) > 1 else ""
        return Row(number, [" ".join(dict.fromkeys(labels)), FASTTEXT_LABEL.sub("", line).strip()], problem)

    rows = (split(number, line) for number, line in enumerate(lines, 1) if line.strip())
    return Table(Layout(["label", "text"], 1, 0 if labelled else None), rows, "fastText", "\t")


def read_delimited(lines: Iterator[str], options: ReadOptions, *, labelled: bool, is_table: bool) -> Table:
    """`is_table` says that the file's name or the command promises columns."""
    skipped = options.skip_rows or 0
    head = next(chunks(islice(lines, skipped, None), len, SAMPLE_ROWS), [])
    separator = options.separator
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        separator, skipped, head = separator or hint[1], skipped + 1, head[1:]
    dialect = _measure(head, separator) if separator else _find_dialect(head, options, labelled, is_table)
    lines = chain(head, lines)
    if dialect.separator != NO_SEPARATOR:
        kind = _KINDS.get(dialect.separator, f"CSV with {dialect.separator!r}")
        return read_grid(_records(lines, dialect, skipped), options, kind, dialect.separator, labelled)
    if is_table or options.header:
        return read_grid(_records(lines, dialect, skipped), options, "CSV", ",", labelled)
    rows = (Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, skipped + 1))
    return Table(Layout(["text"], 0), rows, "plain lines", "\t")


def _find_dialect(head: list[str], options: ReadOptions, labelled: bool, is_table: bool) -> _Dialect:
    """The one separator that shows a header or, where none does, columns."""
    splits = [_Split(head, separator) for separator in _KINDS]
    headed = [split for split in splits if split.count_names(options, is_table=is_table) > 1]
    rivals = headed or [split for split in splits if _shows_columns(split, options, labelled, is_table)]
    rivals = [split for split in rivals if not split.dialect.spaced] or rivals
    most = max((len(split.even_rows) for split in rivals), default=0)
    dialects = [split.dialect for split in rivals if len(split.even_rows) == most]
    if len(dialects) == 1 or (dialects and dialects[0].separator == "\t"):  # prose and numbers have no tabs
        return dialects[0]

    possible = dialects or [split.dialect for split in splits if split.is_regular() and len(split.rows) > 1]
    if separators := [dialect.separator for dialect in possible] or _find_marks(head, options):
        listed = " or ".join(f'--separator "{separator}"' for separator in separators)
        plain = "" if labelled else f", or --separator {NO_SEPARATOR} for one text a line"
        raise SentimentError(f"it is not clear what separates its columns: give {listed}{plain}")
    if labelled and any(map(str.strip, head)):
        raise SentimentError(
            "it has one column, and so no labels: add them, or give --separator if a character other than a "
            "comma, semicolon, tab or bar separates its columns"
        )
    return _Dialect(NO_SEPARATOR)


def _shows_columns(split: _Split, options: ReadOptions, labelled: bool, is_table: bool) -> bool:
    has_name = not split.dialect.spaced and split.count_names(options, is_table=is_table) > 0
    if split.width < 2:  # rows may leave out their last cells
        return is_table and has_name
    if labelled or options.text_column or split.dialect.separator == "\t":
        return True
    return has_name or (is_table and split.is_regular()) or split.has_values()


def _measure(head: list[str], separator: str) -> _Dialect:
    if separator == NO_SEPARATOR:
        return _Dialect(NO_SEPARATOR)
    split = [line.rstrip().split(separator) for line in head if separator in line]
    spaced = sum(all(cell.startswith(" ") for cell in cells[1:] if cell) for cells in split if cells[1:])
    return _Dialect(separator, commonest(map(len, split)), separator != "\t" and spaced > 0.7 * len(split))


def _find_marks(head: list[str], options: ReadOptions) -> list[str]:
    """Other characters that set names or a label apart in every line, as in `Sales fell@negative`."""
    lines = [line.strip() for line in head if line.strip()]
    marks = sorted(set(_MARK.findall(lines[-1]))) if len(lines) > 1 else []
    found = []
    for mark in [mark for mark in marks if all(mark in line for line in lines)][:_MOST_MARKS]:
        first = Column("", [line.partition(mark)[0].strip() for line in lines])
        last = Column("", [line.rpartition(mark)[2].strip() for line in lines])
        ends_in_words = len(last.counts) > 1 and last.share(str.isalnum) > 0.9
        ends_in_labels = ends_in_words and (last.repeats or mark not in "#-:/?!")  # which prose has too
        if first.polar or last.polar or ends_in_labels or count_names(lines[0].split(mark, 100), options) > 1:
            found.append(mark)
    return found


def _records(lines: Iterator[str], dialect: _Dialect, skipped: int = 0) -> Iterator[Row]:
    return chain.from_iterable(_Splitter(lines, dialect, skipped).blocks())


class _Splitter:
    """Splits lines into cells: many at once where they are regular, and otherwise with care."""

    def __init__(self, lines: Iterator[str], dialect: _Dialect, skipped: int) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
        self._lines, self._dialect = lines, dialect
        self._one_column = dialect.separator == NO_SEPARATOR
        delimiter = "," if self._one_column else dialect.separator
        self._parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=dialect.spaced, strict=True)
        self._waiting: deque[str] = deque()  # lines that were read but not yet used
        self._used = skipped

    def blocks(self) -> Iterator[Iterator[Row]]:
        for lines in chunks(self._lines, len, _BLOCK_LINES):
            try:
                rows = list(self._parse(lines))
            except csv.Error:
                rows = []
            if len(rows) == len(lines) and (not self._one_column or set(map(len, rows)) == {1}):
                yield map(Row, count(self._used + 1), rows)
                self._used += len(rows)
            else:
                self._waiting += lines
                yield self._one_by_one()

    def _one_by_one(self) -> Iterator[Row]:
        while self._waiting:
            line, number = self._waiting[0], self._used + 1
            if '"' not in line or self._quotes_are_text(line):
                self._waiting.popleft()
                self._used = number
                yield Row(number, self._split_plainly(line))
                continue
            try:
                yield Row(number, next(self._parse(self._feed(number))))
            except csv.Error:
                if self._used > number or line.count('"') % 2:  # so nobody can tell where the row ends
                    raise SentimentError(f"row {number:,} {_STRAY_QUOTE}") from None
                cells = self._split_plainly(line)
                yield Row(number, cells, _STRAY_QUOTE if any(cell.count('"') % 2 for cell in cells) else "")

    def _split_plainly(self, line: str) -> list[str]:
        line = line.rstrip("\r\n")
        cells = [line] if self._one_column else line.split(self._dialect.separator)
        return [cell.lstrip(" ") for cell in cells] if self._dialect.spaced else cells

    def _feed(self, number: int) -> Iterator[str]:
        """As many lines as the row that starts at `number` takes."""
        size = 0
        while line := self._waiting.popleft() if self._waiting else next(self._lines, ""):
            self._used, size = self._used + 1, size + len(line)
            if size > MAX_ROW_CHARACTERS:
                raise row_too_long(number)
            yield line

    def _quotes_are_text(self, line: str) -> bool:
        """Much TSV is written without quoting, so a quote there joins lines only if they need joining."""
        if self._one_column:
            return not line.startswith('"')
        if self._dialect.separator != "\t" or _TSV_LINE.fullmatch(line):
            return False
        if not _OPEN_TSV_LINE.fullmatch(line):
            return True
        if len(self._waiting) == 1:
            self._waiting += islice(self._lines, 1)
        return all(each.count("\t") == self._dialect.width - 1 for each in islice(self._waiting, 2))
