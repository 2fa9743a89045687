"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

from runtime.errors import SentimentError, require
from runtime.modelfile import check_members
from runtime.streaming import chunks
from runtime.tables.columns import TEXT_WORDS, ends_in
from runtime.tables.header import read_grid
from runtime.tables.lines import SMALL_BYTES, check_expansion
from runtime.tables.options import ReadOptions
from runtime.tables.table import SAMPLE_ROWS, Row, Table, check_width

MAX_UNPACKED_BYTES = 2**31
MAX_EXPANSION = 100  # real workbooks unpack to about 10 times their size
EXCEL_ROWS, EXCEL_CHARACTERS = 2**20, 32_767  # of a sheet, and of a cell


@contextmanager
def open_workbook(path: Path, options: ReadOptions, *, labelled: bool) -> Iterator[Table]:
    require("xlsx", "openpyxl", "defusedxml")  # openpyxl refuses entity bombs only with defusedxml
    import openpyxl

    size = path.stat().st_size
    with path.open("rb") as file:
        with _parsing():
            archive = zipfile.ZipFile(file)
            limit = min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, MAX_EXPANSION * size))
            check_members(archive, archive.infolist(), limit)
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            sheets = {sheet.title: sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"}
            if options.sheet:
                if options.sheet not in sheets:
                    raise _choose_sheet(f"it has no sheet {options.sheet!r}", list(sheets))
                sheets = {options.sheet: sheets[options.sheet]}
            title, table = _find_sheet(sheets, size, options, labelled)
            table.notes += [f"sheet {name!r}" for name in workbook.sheetnames if name != title]
            table.marked = True
            yield table


def _find_sheet(sheets: dict[str, Any], size: int, options: ReadOptions, labelled: bool) -> tuple[str, Table]:
    """The one sheet that names a column of texts, or else the one that can be meant."""
    tables, errors = {}, {}
    for title, sheet in sheets.items():
        try:
            if rows := _padded(_rows(sheet, size), options.skip_rows or 0):
                tables[title] = read_grid(rows, options, f"sheet {title!r}", ",", labelled)
        except SentimentError as error:
            errors[title] = f"sheet {title!r}: {error}"
    if not tables:
        raise SentimentError("; ".join([*errors.values()][:3]) or "it is empty: export it again")
    text_names = {title: table.layout.columns[table.layout.text] for title, table in tables.items()}
    named = [title for title, name in text_names.items() if ends_in(name, TEXT_WORDS)]
    rivals = named or [*tables, *([] if labelled or options.text_column else errors)]
    if len(rivals) > 1:
        raise _choose_sheet("more than one sheet may hold the texts", rivals)
    return rivals[0], tables[rivals[0]]


def _choose_sheet(cause: str, titles: list[str]) -> SentimentError:
    return SentimentError(f"{cause}: choose one of {', '.join(map(repr, titles[:30]))} with --sheet")


def _padded(rows: Iterator[Row], skipped: int) -> Iterator[Row] | None:
    """The rows that are not skipped, all as wide as the widest of the first. None if there are none."""
    rows = (row for row in rows if row.number > skipped)
    first = next(chunks(rows, Row.size, SAMPLE_ROWS), [])
    if not first:
        return None
    width = max(len(row.cells) for row in first)
    return (Row(row.number, row.cells + [""] * (width - len(row.cells))) for row in chain(first, rows))


def _rows(sheet: Any, size: int) -> Iterator[Row]:
    """The rows that are not blank. `size` is the file's, in bytes."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state too few rows, and openpyxl would stop there
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    characters = 0
    while True:
        with _parsing():
            block = list(islice(rows, 100))
        if not block:
            return
        for number, values in block:
            if number > EXCEL_ROWS:
                raise SentimentError(
                    f"it has over {EXCEL_ROWS:,} rows, unlike any of Excel's: save it as CSV"
                )
            cells = ["" if value is None else unescape(_as_text(value)) for value in values]
            text = "".join(cells)
            # A few bytes can name a far column or a long shared string.
            characters += len(cells) + len(text)
            check_expansion(characters, size, "save it as CSV")
            if text.strip():
                del cells[max(place for place, cell in enumerate(cells) if cell) + 1 :]
                check_width(len(cells), f"row {number:,}")
                yield Row(number, cells)


def _as_text(value: object) -> str:
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


@contextmanager
def _parsing() -> Iterator[None]:
    """openpyxl has no error of its own for a damaged file, and warns of styles that do not matter here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SentimentError as error:
        raise SentimentError(f"{error}: save it as CSV") from None
    except Exception as error:
        raise SentimentError(
            f"it is damaged, locked with a password, or no xlsx workbook ({error}): save it again"
        ) from error
