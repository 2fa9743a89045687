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
from runtime.tables.columns import find_layout
from runtime.tables.lines import SMALL_BYTES
from runtime.tables.options import ReadOptions
from runtime.tables.table import Row, Table, sample

MAX_UNPACKED_BYTES = 2**31
MAX_EXPANSION = 100  # real workbooks unpack to about 10 times their size
_EXCEL_ROWS = 2**20


@contextmanager
def open_workbook(path: Path, options: ReadOptions, *, labelled: bool) -> Iterator[Table]:
    """The first visible sheet that has the columns, and a header if any has."""
    require("train", "openpyxl", "defusedxml")  # openpyxl refuses entity bombs only with defusedxml
    import openpyxl

    with path.open("rb") as file:
        with _parsing():
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if unpacked > min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, MAX_EXPANSION * path.stat().st_size)):
                raise SentimentError(
                    f"it unpacks to {unpacked >> 20:,} MB, which is too much: save it as CSV"
                )
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            tables, errors = {}, []
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    try:
                        tables[sheet.title] = _read_sheet(sheet, options, labelled)
                    except SentimentError as error:
                        errors.append(f"sheet {sheet.title!r}: {error}")
            if not tables:
                raise SentimentError("; ".join(errors[:3]) or "it has no visible sheet: export it again")
            title = max(tables, key=lambda title: any(tables[title].layout.columns))
            tables[title].notes += [f"sheet {name!r}" for name in workbook.sheetnames if name != title]
            yield tables[title]


def _read_sheet(sheet: Any, options: ReadOptions, labelled: bool) -> Table:
    rows = _rows(sheet)
    first = sample(rows)
    width = max((len(row[1]) for row in first), default=0)

    def padded(row: Row) -> Row:
        return row[0], row[1] + [""] * (width - len(row[1])), "", None

    layout, skipped = find_layout([padded(row)[1] for row in first], options, labelled=labelled)
    return Table(layout, map(padded, chain(first[skipped:], rows)), f"sheet {sheet.title!r}", ",")


def _rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state too few rows, and openpyxl would stop there
    rows = enumerate(islice(sheet.iter_rows(values_only=True), _EXCEL_ROWS), 1)
    while True:
        with _parsing():
            block = list(islice(rows, 100))
        if not block:
            return
        for number, values in block:
            filled = {
                place: unescape(_as_text(value)) for place, value in enumerate(values) if value is not None
            }
            if "".join(filled.values()).strip():
                yield number, [filled.get(place, "") for place in range(max(filled) + 1)], "", None


def _as_text(value: object) -> str:
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


@contextmanager
def _parsing() -> Iterator[None]:
    """openpyxl has no error of its own for a damaged file, and warns of styles that do not matter here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SentimentError:
        raise
    except Exception as error:
        raise SentimentError(
            f"it is damaged, locked with a password, or no xlsx workbook ({error}): save it again"
        ) from error
