"""Write a table's rows again, with a label and a confidence added to each."""

import gzip
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, count
from operator import itemgetter
from pathlib import Path
from typing import TextIO

from runtime.errors import SentimentError
from runtime.tables.atomic import replacing
from runtime.tables.lines import suffix
from runtime.tables.options import NUMBER
from runtime.tables.table import Row, Table

# The separator that each suffix stands for. None is JSON Lines.
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t", ".jsonl": None, ".ndjson": None, ".json": None}
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_RISKY_STARTS = frozenset([*_FORMULA_STARTS, " ", "\t", "\r", "\n"])

# Rows, their labels, and their confidences in decimals ("" for none), to the text of those rows.
Format = Callable[[Sequence[Row], Sequence[str | None], Sequence[str]], str]


def separator_for(path: Path) -> str | None:
    if suffix(path) not in _SEPARATORS:
        raise SentimentError(f"cannot tell what to write to {path}: end its name with .csv, .tsv or .jsonl")
    return _SEPARATORS[suffix(path)]


@contextmanager
def open_output(path: Path) -> Iterator[TextIO]:
    with replacing(path) as temporary, temporary.open("wb") as raw:
        zipped = path.suffix.lower() == ".gz"
        stream = gzip.GzipFile(path.name, "wb", compresslevel=1, fileobj=raw) if zipped else raw
        # JSON input can hold lone surrogates, which UTF-8 cannot.
        with io.TextIOWrapper(stream, "utf-8", "backslashreplace", newline="") as text:
            yield text


def added_names(table: Table) -> tuple[str, str]:
    """Names for the label and the confidence that no column has, in any case."""
    taken = {name.lower() for name in table.layout.columns}
    endings = chain([""], (f"_{number}" for number in count(2)))
    pairs = ((f"predicted_label{ending}", f"predicted_confidence{ending}") for ending in endings)
    return next(pair for pair in pairs if taken.isdisjoint(pair))


def formatter(table: Table, separator: str | None) -> tuple[str, Format]:
    """The header, and the function that gives the rest."""
    return ("", _json_lines(table)) if separator is None else _delimited(table, separator)


def _delimited(table: Table, separator: str) -> tuple[str, Format]:
    width, names = len(table.layout.columns), frozenset(table.layout.columns)

    def escaped(cells: Iterable[str]) -> list[str]:
        # A column at a time, since the csv module's loop over characters would slow the whole command.
        cells = [_as_text(cell) if cell[:1] in _RISKY_STARTS else cell for cell in cells]
        # A spreadsheet may split at another separator than ours, so cells with any of them get quotes.
        column = "".join(cells)
        marks = [mark for mark in {*',;\t"\n\r', separator} if mark in column]
        for i in {i for mark in marks for i, cell in enumerate(cells) if mark in cell}:
            cells[i] = '"' + cells[i].replace('"', '""') + '"'
        return cells

    def format_rows(rows: Sequence[Row], labels: Sequence[str | None], confidences: Sequence[str]) -> str:
        cells = [row[1] for row in rows]
        spelled = {label: escaped([label or ""])[0] for label in set(labels)}
        columns = [escaped(map(itemgetter(place), cells)) for place in range(width)]
        lines = list(map(separator.join, zip(*columns, map(spelled.get, labels), confidences, strict=True)))
        if table.separator is None:
            for number, _, _, source in rows:
                if source and not names.issuperset(source.fields):
                    raise SentimentError(
                        f"row {number:,} has a key that the first rows lack: write to a .jsonl file"
                    )
        if max(map(len, cells)) > width:
            # Surplus cells go last, so that the columns stay under their names.
            for i, row in enumerate(cells):
                whole = escaped([*row[:width], labels[i] or "", confidences[i], *row[width:]])
                lines[i] = separator.join(whole)
        return "\n".join(lines) + "\n"

    header = table.layout.columns if any(table.layout.columns) else _keys(table, width)
    return separator.join(escaped([*header, *added_names(table)])) + "\n", format_rows


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    risky = cell.lstrip().startswith(_FORMULA_STARTS) or cell[0] in "\t\r"
    return "'" + cell if risky and not NUMBER.fullmatch(cell.strip()) else cell


def _json_lines(table: Table) -> Format:
    label_name, confidence_name = added_names(table)
    keys = lru_cache(lambda width: _keys(table, width))
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def format_rows(rows: Sequence[Row], labels: Sequence[str | None], confidences: Sequence[str]) -> str:
        added = {label: f'"{label_name}": {encode(label)}, "{confidence_name}": ' for label in set(labels)}
        lines = []
        for (number, cells, _, source), label, confidence in zip(rows, labels, confidences, strict=True):
            # Adding to the line itself keeps every number and escape exactly as it was.
            line, fields = source or ("", dict(zip(keys(len(cells)), cells, strict=True)))
            if label_name in fields or confidence_name in fields:
                raise SentimentError(f"row {number:,} has a prediction and the first rows do not: remove it")
            start = (line or encode(fields))[:-1] + ", " if fields else "{"
            lines.append(f"{start}{added[label]}{confidence or 'null'}}}\n")
        return "".join(lines)

    return format_rows


def _keys(table: Table, width: int) -> list[str]:
    """A distinct name for each of `width` cells."""
    layout = table.layout
    keys: dict[str, None] = {}
    for place, name in enumerate(layout.columns + [""] * (width - len(layout.columns))):
        name = name or ("text" if place == layout.text else f"column_{place + 1}")
        while name in keys:
            name += f"_{place + 1}"
        keys[name] = None
    return list(keys)
