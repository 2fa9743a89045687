"""CSV with any usual separator, TSV, and plain lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from runtime.errors import SentimentError
from runtime.tables import columns
from runtime.tables.lines import MAX_ROW_CHARACTERS, row_too_long
from runtime.tables.options import NUMBER, ReadOptions
from runtime.tables.table import Layout, Row, Table, sample

# Rarest in prose first, which settles ties.
_KINDS = {"\t": "TSV", "|": "CSV with bars", ";": "CSV with semicolons", ",": "CSV"}
_ONE_COLUMN = "\n"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_STRAY_QUOTE = 'has a stray or unclosed quote: put the cell in quotes, and write each quote inside it as ""'
_OPENED = r'"(?:[^"]++|"")*+'
_TSV_CELL = rf'(?:{_OPENED}"|(?!")[^\t]*+)'
_TSV_LINE = re.compile(rf"(?:{_TSV_CELL}\t)*+{_TSV_CELL}[\r\n]*")
_OPEN_TSV_LINE = re.compile(rf"(?:{_TSV_CELL}\t)*+{_OPENED}")


class _Dialect(NamedTuple):
    separator: str
    width: int  # the cells in a usual line
    spaced: bool = False  # whether a space follows each separator


def read_delimited(lines: Iterator[str], options: ReadOptions, *, labelled: bool, maybe_plain: bool) -> Table:
    head = [cells[0] for _, cells, _, _ in sample((0, [line], "", None) for line in lines)]
    separators: Iterable[str] = _KINDS
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])) and hint[1] in _KINDS:
        separators, head[0] = hint[1], "\n"
    dialect, named = _find_dialect(head, separators, options, labelled)
    lines = chain(head, lines)
    if maybe_plain and not (dialect.separator == "\t" or (named and dialect.width > 1)):
        plain: Iterator[Row] = ((n, [line.rstrip("\r\n")], "", None) for n, line in enumerate(lines, 1))
        return Table(Layout(["text"], 0), plain, "plain lines", "\t")

    rows = _records(lines, dialect)
    first = sample(rows)
    filled = [row for row in first if "".join(row[1]).strip()]
    layout, skipped = columns.find_layout([row[1] for row in filled], options, labelled=labelled)
    data = chain(first[first.index(filled[skipped - 1]) + 1 :] if skipped else first, rows)
    separator = "," if dialect.separator == _ONE_COLUMN else dialect.separator
    return Table(layout, _of_width(data, len(layout.columns)), _KINDS[separator], separator)


def _find_dialect(
    head: list[str], separators: Iterable[str], options: ReadOptions, labelled: bool
) -> tuple[_Dialect, bool]:
    """The separator that shows a header or, failing that, the most even rows; and whether it shows one."""
    found = []
    for separator in (*separators, _ONE_COLUMN):
        split = [line.split(separator) for line in head if separator in line and separator != _ONE_COLUMN]
        spaced = (
            separator != "\t" and bool(split) and all(cell[:1].isspace() for cell in split[0][1:] if cell)
        )
        rows = []
        dialect = _Dialect(separator, columns.usual_width(split), spaced)
        with suppress(SentimentError):  # the sample may end inside a quoted cell
            for _, cells, _, _ in _records(iter(head), dialect):
                if "".join(cells).strip():
                    rows.append(cells)
        named, place = columns.named_header(rows, options)
        if named and len(rows[place]) == 1 and separator != _ONE_COLUMN:
            named = 0  # a title such as "Reviews"
        width = len(rows[place]) if named else columns.usual_width(rows)
        even = sum(len(row) == width for row in rows)
        if separator == _ONE_COLUMN:
            is_title = labelled or not "".join(head[1:2]).strip()
            found.append(((0 if is_title else named, 0), dialect._replace(width=1)))
        elif width > 1 and not (spaced and _may_be_sentences(rows, named, options, labelled)):
            found.append(((named, even), dialect._replace(width=width)))
    (named, _), dialect = max(found, key=lambda candidate: candidate[0])
    return dialect, named > 0


def _may_be_sentences(rows: list[list[str]], named: int, options: ReadOptions, labelled: bool) -> bool:
    """Whether lines such as `Great, loved it` give no sign of having columns."""
    numbered = sum(any(map(NUMBER.fullmatch, row)) for row in rows)
    return not (labelled or named or options.text_column or numbered > len(rows) / 2)


def _records(lines: Iterator[str], dialect: _Dialect) -> Iterator[Row]:
    """Split lines into cells. The csv module sees only lines with quotes, since it is far slower."""
    separator, width, spaced = dialect
    waiting: list[str] = []  # lines that were read but not yet used, the next one last
    number = last = size = 0  # the row's first line, last line and characters

    def feed() -> Iterator[str]:
        nonlocal last, size
        while line := waiting.pop() if waiting else next(lines, ""):
            last, size = last + 1, size + len(line)
            if size > MAX_ROW_CHARACTERS:
                raise row_too_long(number)
            yield line

    def quotes_are_text(line: str) -> bool:
        """Much TSV is written without quoting, so a quote there joins lines only if they need joining."""
        if separator == _ONE_COLUMN:
            return not line.startswith('"')
        if _TSV_LINE.fullmatch(line):
            return False
        if not _OPEN_TSV_LINE.fullmatch(line):
            return True
        waiting.append(next(lines, ""))
        return all(either.count("\t") == width - 1 for either in (line, waiting[-1]) if either)

    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    delimiter = "," if separator == _ONE_COLUMN else separator
    quoted = csv.reader(feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    loose = separator in ("\t", _ONE_COLUMN)
    while line := waiting.pop() if waiting else next(lines, ""):
        number, problem = last + 1, ""
        if '"' in line and not (loose and quotes_are_text(line)):
            waiting.append(line)
            size = 0
            try:
                yield number, next(quoted), "", None
                continue
            except csv.Error:
                if last > number or line.count('"') % 2:  # so nobody can tell where the row ends
                    raise SentimentError(f"row {number:,} {_STRAY_QUOTE}") from None
                if any(cell.count('"') % 2 for cell in line.split(separator)):
                    problem = _STRAY_QUOTE
        last = number
        cells = line.rstrip("\r\n").split(separator)
        yield number, [cell.lstrip(" ") for cell in cells] if spaced else cells, problem, None


def _of_width(rows: Iterable[Row], width: int) -> Iterator[Row]:
    for row in rows:
        if len(row[1]) == width:
            yield row
            continue
        number, cells, problem, _ = row
        if "".join(cells).strip():
            if len(cells) > width:
                columns.check_width(len(cells), f"row {number:,}")
                problem = f"has more than {width} cell(s): put quotes around a text that holds the separator"
            yield number, cells + [""] * (width - len(cells)), problem, None
