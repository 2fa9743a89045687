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
from runtime.modelfile.archives import check_members
from runtime.tables.columns import check_width, find_layout
from runtime.tables.lines import SMALL_BYTES, check_expansion
from runtime.tables.options import ReadOptions
from runtime.tables.table import Row, Table, sample

MAX_UNPACKED_BYTES = 2**31
MAX_EXPANSION = 100  # real workbooks unpack to about 10 times their size
_EXCEL_ROWS = 2**20


@contextmanager
def open_workbook(path: Path, options: ReadOptions, *, labelled: bool) -> Iterator[Table]:
    """The first visible sheet that has the columns, and a header if any has."""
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
            tables, errors = {}, []
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    try:
                        tables[sheet.title] = _read_sheet(sheet.title, _rows(sheet, size), options, labelled)
                    except SentimentError as error:
                        errors.append(f"sheet {sheet.title!r}: {error}")
            if not tables:
                raise SentimentError("; ".join(errors[:3]) or "it has no visible sheet: export it again")
            title = max(tables, key=lambda title: any(tables[title].layout.columns))
            tables[title].notes += [f"sheet {name!r}" for name in workbook.sheetnames if name != title]
            yield tables[title]


def _read_sheet(title: str, rows: Iterator[Row], options: ReadOptions, labelled: bool) -> Table:
    first = sample(rows)
    width = max((len(row[1]) for row in first), default=0)

    def padded(row: Row) -> Row:
        return row[0], row[1] + [""] * (width - len(row[1])), "", None

    layout, skipped = find_layout([padded(row)[1] for row in first], options, labelled=labelled)
    return Table(layout, map(padded, chain(first[skipped:], rows)), f"sheet {title!r}", ",")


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
            if number > _EXCEL_ROWS:
                raise SentimentError(
                    f"it has over {_EXCEL_ROWS:,} rows, unlike any of Excel's: save it as CSV"
                )
            cells = ["" if value is None else unescape(_as_text(value)) for value in values]
            text = "".join(cells)
            # A few bytes can name a far column or a long shared string.
            characters += len(cells) + len(text)
            check_expansion(characters, size, "save it as CSV")
            if text.strip():
                del cells[max(place for place, cell in enumerate(cells) if cell) + 1 :]
                check_width(len(cells), f"row {number:,}")
                yield number, cells, "", None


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
