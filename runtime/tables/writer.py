"""Write a table's rows again, with a prediction added to each."""

import codecs
import gzip
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any, cast

from runtime.errors import SentimentError, require
from runtime.tables.atomic import check_replaceable, replacing
from runtime.tables.lines import STANDARD_STREAM, suffix
from runtime.tables.options import NUMBER
from runtime.tables.table import Row, Table, unused_names
from runtime.tables.workbook import EXCEL_CHARACTERS, EXCEL_ROWS

_SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".json"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_RISKY_STARTS = frozenset([*_FORMULA_STARTS, " ", "\t", "\r", "\n"])
_PLAIN_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?")  # which Excel shows as it was typed
# What XML cannot hold, and the start of what Excel would take for the escape of it.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Figures = Sequence[Sequence[str]]  # columns of numbers in decimals, with "" for none


def output_kind(path: Path, inputs: Iterable[Path], *, as_json: bool = False) -> str:
    """The suffix that chooses the format, or "" for the input's own. Refuses a name that is not safe."""
    if path == STANDARD_STREAM:
        return ".jsonl" if as_json else ""
    for kept in filter(Path.exists, inputs):
        if any(each.exists() and each.samefile(kept) for each in (path, *path.resolve().parents)):
            raise SentimentError(f"the output {path} would write over or into {kept}: choose another name")
    check_replaceable(path)
    kind = suffix(path)
    if kind not in _SUFFIXES:
        raise SentimentError(
            f"cannot tell what to write to {path}: end it with .csv, .tsv, .xlsx, .jsonl or .json"
        )
    if as_json and "json" not in kind:
        raise SentimentError(f"--json writes JSON: end the name {path} with .jsonl or .json")
    if kind == ".xlsx":
        require("xlsx", "openpyxl")
    return kind


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(path) as temporary, temporary.open("wb") as raw:
        if path.suffix.lower() != ".gz":
            yield raw
            return
        with gzip.GzipFile(path.name, "wb", compresslevel=1, fileobj=raw) as zipped:
            yield cast(IO[bytes], zipped)


class Writer:
    """Adds a label, a confidence and a score for each of `scored`. Use it in a `with` block."""

    def __init__(self, out: IO[bytes], kind: str, table: Table, scored: Sequence[str]) -> None:
        names = ["label", "confidence", *(f"score_{label}" for label in scored)]
        self.added = unused_names([f"predicted_{name}" for name in names], table.layout.columns)
        self.scored = scored
        self.guarded = 0  # the cells that were changed so that no spreadsheet runs them
        self._out, self._kind, self._table = out, kind, table
        self._width = len(table.layout.columns)

    def __enter__(self) -> "Writer":
        raise NotImplementedError

    def __exit__(self, error: object, *_: object) -> None:
        pass

    def write(self, rows: Sequence[Row], labels: Sequence[str | None], figures: Figures) -> None:
        raise NotImplementedError

    def notes(self) -> list[str]:
        if not self.guarded:
            return []
        return [
            f"{self.guarded:,} cell(s) got a leading ' so that no spreadsheet runs them as formulas: "
            "write to .xlsx or .jsonl to keep them as they were"
        ]

    def _header(self) -> list[str]:
        layout = self._table.layout
        return [*(layout.columns if any(layout.columns) else layout.keys(self._width)), *self.added]

    def _columns(self, rows: Sequence[Row]) -> list[Sequence[str]]:
        """The cells by column. There are more columns than names if a row has surplus cells."""
        if self._table.separator is None:
            names = frozenset(self._table.layout.columns)
            for row in rows:
                if row.source and not names.issuperset(row.source.fields):
                    raise SentimentError(
                        f"row {row.number:,} has a key that the first rows lack: write to .jsonl"
                    )
        return list(zip_longest(*[row.cells for row in rows], fillvalue=""))

    def _send(self, text: str) -> None:
        self._out.write(text.encode("utf-8", "backslashreplace"))  # JSON input can hold lone surrogates


def make_writer(out: IO[bytes], kind: str, table: Table, scored: Sequence[str] = ()) -> Writer:
    """`kind` is from `output_kind`."""
    if kind == ".xlsx":
        return _Workbook(out, kind, table, scored)
    is_json = "json" in kind or (not kind and table.separator is None)
    return (_Json if is_json else _Delimited)(out, kind, table, scored)


class _Delimited(Writer):
    def __enter__(self) -> Writer:
        own = self._table.separator or ","
        separators = {"": own, ".csv": own if own in ";|" else ","}
        self._separator = separators.get(self._kind, "\t")
        if self._table.marked:
            self._out.write(codecs.BOM_UTF8)
        self._send(self._separator.join(self._escape(self._header())) + "\n")
        return self

    def write(self, rows: Sequence[Row], labels: Sequence[str | None], figures: Figures) -> None:
        # A column at a time, since the csv module's loop over characters would slow the whole command.
        columns = list(map(self._escape, self._columns(rows)))
        spelled = {label: self._escape([label or ""])[0] for label in set(labels)}
        added = [list(map(spelled.__getitem__, labels)), *figures]
        lines = list(map(self._separator.join, zip(*columns[: self._width], *added, strict=True)))
        if surplus := columns[self._width :]:  # which goes last, so that the columns stay under their names
            for i, row in enumerate(rows):
                cells = [column[i] for column in surplus[: len(row.cells) - self._width]]
                lines[i] = self._separator.join([lines[i], *cells])
        self._send("\n".join(lines) + "\n")

    def _escape(self, column: Sequence[str]) -> list[str]:
        cells = [self._guard(cell) if cell and cell[0] in _RISKY_STARTS else cell for cell in column]
        # A spreadsheet may split at another separator than ours, so cells with any of them get quotes.
        joined = "".join(cells)
        if '"' in joined:
            cells = [cell.replace('"', '""') for cell in cells]
        quoted = list(cells)
        for mark in filter(joined.__contains__, {*',;\t"\n\r', self._separator}):
            for i in [i for i, cell in enumerate(cells) if mark in cell]:
                quoted[i] = f'"{cells[i]}"'
        return quoted

    def _guard(self, cell: str) -> str:
        """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
        risky = cell.lstrip().startswith(_FORMULA_STARTS) or cell[0] in "\t\r"
        if not risky or NUMBER.fullmatch(cell.strip()):
            return cell
        self.guarded += 1
        return "'" + cell


class _Json(Writer):
    """One object a line, and in a `.json` file an array around them."""

    def __enter__(self) -> Writer:
        self._encode = json.JSONEncoder(ensure_ascii=False).encode
        self._keys = lru_cache(self._table.layout.keys)
        self._started = False
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._kind == ".json" and not error:
            self._send("\n]\n" if self._started else "[]\n")

    def write(self, rows: Sequence[Row], labels: Sequence[str | None], figures: Figures) -> None:
        spelled = {label: self._encode(label) for label in set(labels)}
        columns = [map(spelled.__getitem__, labels), *figures]
        starts = [f"{self._encode(name)}: " for name in self.added]
        added = [
            [start + (cell or "null") for cell in cells] for start, cells in zip(starts, columns, strict=True)
        ]
        ends = map(", ".join, zip(*added, strict=True))
        lines = [f"{self._open(row)}{end}}}" for row, end in zip(rows, ends, strict=True)]
        if self._kind == ".json":
            self._send((",\n" if self._started else "[\n") + ",\n".join(lines))
        else:
            self._send("\n".join(lines) + "\n")
        self._started = True

    def _open(self, row: Row) -> str:
        """The row's object without its end. Its own text keeps every number and escape exactly as it was."""
        if not row.source:
            return self._encode(dict(zip(self._keys(len(row.cells)), row.cells, strict=True)))[:-1] + ", "
        if not row.source.fields.keys().isdisjoint(self.added):
            raise SentimentError(f"row {row.number:,} has a prediction and the first rows do not: remove it")
        return row.source.line[:-1] + ", " if row.source.fields else "{"


class _Workbook(Writer):
    def __enter__(self) -> Writer:
        from openpyxl import Workbook

        self._book = Workbook(write_only=True)
        self._sheet = self._book.create_sheet("predictions")
        self._sheet.append([self._as_text(name, 1) for name in self._header()])
        self._count = 1
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self._sheet.close()
        else:
            self._book.save(self._out)

    def write(self, rows: Sequence[Row], labels: Sequence[str | None], figures: Figures) -> None:
        self._count += len(rows)
        if self._count > EXCEL_ROWS:
            raise SentimentError(f"a sheet holds only {EXCEL_ROWS:,} rows: write to .csv or .jsonl")
        text_place = self._table.layout.text
        by_row = zip(rows, zip(*self._columns(rows), strict=True), labels, *figures, strict=True)
        for row, texts, label, *numbers in by_row:
            cells = [
                float(text)
                if place != text_place and _PLAIN_NUMBER.fullmatch(text)
                else self._as_text(text, row.number)
                for place, text in enumerate(texts)
            ]
            added = [
                self._as_text(label or "", row.number),
                *(float(each) if each else None for each in numbers),
            ]
            self._sheet.append(cells[: self._width] + added + cells[self._width :])

    def _as_text(self, text: str, number: int) -> Any:
        text = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
        if len(text) > EXCEL_CHARACTERS:
            raise SentimentError(
                f"row {number:,} has a cell of over {EXCEL_CHARACTERS:,} characters, which Excel would cut: "
                "write to .csv or .jsonl"
            )
        if not text.startswith(("=", "#")):  # which openpyxl takes for a formula and an error
            return text or None
        from openpyxl.cell import WriteOnlyCell

        cell = WriteOnlyCell(self._sheet, text)
        cell.data_type = "s"
        return cell
