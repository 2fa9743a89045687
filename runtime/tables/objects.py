"""JSON Lines and JSON arrays, among them the exports of doccano and Label Studio."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from runtime.errors import SentimentError
from runtime.tables.columns import choose_columns, gather
from runtime.tables.lines import MAX_ROW_CHARACTERS, row_too_long, split_lines
from runtime.tables.options import ReadOptions
from runtime.tables.table import SAMPLE_ROWS, JsonObject, Layout, Row, Table, check_width, take_sample

_NO_OBJECT = 'is no JSON object: write one such as {"text": "great", "label": "positive"}'
_SPREAD_OBJECT = re.compile(r"\s*\{\s*\n")
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_CHOSEN = "annotations.label"  # what Label Studio's annotators chose
_MAX_NESTED = 200  # of one object's values; more are a lookup table


def read_json(head: str, blocks: Iterator[str], options: ReadOptions, *, labelled: bool) -> Table:
    """`head` is the first block of the text."""
    is_lines = not (head.lstrip().startswith("[") or _SPREAD_OBJECT.match(head))
    rows = _lines(chain([head], blocks)) if is_lines else _values(head.lstrip(), blocks)
    first = take_sample(rows)
    if len(first) == 1 and first[0].source and (inner := _unwrap(first[0].source.fields)):
        rows = chain((_as_row(number, value) for number, value in enumerate(inner, 1)), rows)
        first, is_lines = list(islice(rows, SAMPLE_ROWS)), False
    objects = [row.source.fields for row in first if row.source]
    if not any(objects):
        raise SentimentError(f"row {first[0].number:,} {_NO_OBJECT}")

    # A nested value gets a column of its own only if it is the text or the label.
    flat = [fields | _nested(fields) for fields in objects]
    keys = list(dict.fromkeys(chain(*objects)))
    check_width(len(keys))
    paths = list(dict.fromkeys(chain(keys, *flat)))[: len(keys) + _MAX_NESTED]
    cells = [[_single(fields.get(path)) or "" for path in paths] for fields in flat]
    if not options.label_column and any(fields.get(_CHOSEN) for fields in flat):
        options = replace(options, label_column=_CHOSEN)
    found = choose_columns(gather(paths, cells), options, labelled=labelled)
    text, label = paths[found.text], None if found.label is None else paths[found.label]
    columns = keys + [path for path in (text, label) if path is not None and path not in keys]
    layout = Layout(columns, columns.index(text), None if label is None else columns.index(label))
    rows = _with_cells(chain(first, rows), layout, nested=len(columns) > len(keys))
    return Table(layout, rows, "JSON Lines" if is_lines else "JSON")


def parse_object(line: str) -> dict[str, Any] | None:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def find_text(fields: dict[str, Any], options: ReadOptions) -> str:
    """The text of an object that comes alone, without a sample to compare it with."""
    if not isinstance(fields.get(key := options.text_column or "text"), str):
        fields = fields | _nested(fields)
    if key not in fields:
        raise SentimentError(f"the object has no field {key!r}: name the text's field with --text-column")
    if (text := _single(fields[key])) is None:
        raise SentimentError(f"the object has several values as its {key!r}: give one")
    return text


def _lines(blocks: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(map(str.strip, split_lines(blocks)), 1):
        if (fields := parse_object(line)) is not None:
            yield Row(number, [], "", JsonObject(line, fields))
        elif line:
            yield Row(number, [line], _NO_OBJECT)


def _values(text: str, blocks: Iterator[str]) -> Iterator[Row]:
    """An array's values, or objects that follow each other, with only a few in memory at once."""
    decode = json.JSONDecoder().raw_decode
    in_array, number, start = False, 1, 0
    while True:
        start = _BETWEEN_VALUES.match(text, start).end()  # type: ignore[union-attr]
        if text.startswith("]" if in_array else "[", start):
            in_array, start = not in_array, start + 1
            continue
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError):
            value, end = None, None
        if end is None or end == len(text):  # the value may go on in the next block
            if len(text) - start > MAX_ROW_CHARACTERS:
                raise SentimentError(
                    f"{row_too_long(number)}. Its JSON may be damaged, or need to be an array"
                )
            if block := next(blocks, ""):
                text, start = text[start:] + block, 0
                continue
        if end is None:
            if in_array or start < len(text):
                raise SentimentError(f"its JSON is cut short or damaged in row {number:,}: export it again")
            return
        yield _as_row(number, value, text[start:end])
        number, start = number + 1, end


def _as_row(number: int, value: Any, written: str = "") -> Row:
    if value is None or isinstance(value, str):
        value, written = {"text": value}, ""
    written = " ".join(map(str.strip, written.replace("\r", "\n").split("\n"))) or _as_text(value)
    if isinstance(value, dict):
        return Row(number, [], "", JsonObject(written, value))
    return Row(number, [written], _NO_OBJECT)


def _unwrap(fields: dict[str, Any]) -> list[Any]:
    """The rows in a lone object: those of `{"reviews": [...]}`, or of columns as pandas writes them."""
    tables = [value for value in fields.values() if isinstance(value, list) and value]
    tables = [table for table in tables if isinstance(table[0], dict)]
    if "annotations" in fields or isinstance(fields.get("text"), str):
        return []
    if len(tables) == 1:
        return tables[0]
    columns = [dict(enumerate(value)) if isinstance(value, list) else value for value in fields.values()]
    if not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return []
    keys = columns[0] if columns else ()
    rows = [{name: column[key] for name, column in zip(fields, columns, strict=True)} for key in keys]
    return rows if all(_single(value) is not None for row in rows for value in row.values()) else []


def _nested(fields: dict[str, Any]) -> dict[str, Any]:
    """The values that are up to three objects deep, by paths such as `data.text`."""
    found: dict[str, Any] = {}
    level = fields
    for _ in range(3):
        inner = ((path, value) for path, value in level.items() if isinstance(value, dict))
        level = {f"{path}.{key}": each for path, value in inner for key, each in value.items()}
        found |= level
    if "data" in fields and isinstance(fields.get("annotations"), list):
        found[_CHOSEN] = _choices(fields["annotations"])
    return found


def _choices(annotations: list[Any]) -> list[Any]:
    """The distinct choices in a task of Label Studio."""
    choices: list[Any] = []
    for annotation in annotations:
        match annotation:
            case {"result": list(results)} if not annotation.get("was_cancelled"):
                for result in results:
                    match result:
                        case {"value": {"choices": list(chosen)}}:
                            choices += map(_as_text, chosen)
                        case {"value": {"rating": rating}}:
                            choices.append(_as_text(rating))
    return list(dict.fromkeys(choices))


def _with_cells(rows: Iterator[Row], layout: Layout, *, nested: bool) -> Iterator[Row]:
    columns = layout.columns
    chosen = [place for place in (layout.text, layout.label) if place is not None]
    for row in rows:
        fields = row.source.fields if row.source else {columns[layout.text]: row.cells[0]}
        values = list(map((fields | _nested(fields) if nested else fields).get, columns))
        row.cells = list(map(_as_text, values))
        for place in chosen:
            if (single := _single(values[place])) is None:
                row.problem = f"has several values as its {columns[place]!r}: give one"
            else:
                row.cells[place] = single
        yield row


def _single(value: Any) -> str | None:
    """The value, also if it is alone in a list as doccano writes labels. None if there are several."""
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    return None if isinstance(value, list | dict) else _as_text(value)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    missing = value is None or value != value  # pandas writes NaN
    return "" if missing else json.dumps(value, ensure_ascii=False)
