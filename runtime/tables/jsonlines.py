"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from runtime.errors import SentimentError
from runtime.tables.columns import check_width, choose_columns
from runtime.tables.options import ReadOptions
from runtime.tables.table import JsonLine, Layout, Row, Table, sample

_NO_OBJECT = 'is no JSON object: write one object a line, such as {"text": "great", "label": "positive"}'


def read_json_lines(lines: Iterator[str], options: ReadOptions, *, labelled: bool) -> Table:
    rows = _objects(lines)
    first = sample(rows)
    objects = [source.fields for _, _, _, source in first if source]
    # An array with one object a line would lose every line that ends in a comma.
    if not any(objects) or "".join(first[0][1]).startswith("["):
        raise SentimentError(f"row {first[0][0]:,} {_NO_OBJECT}" if first else "it is empty: export it again")
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    check_width(len(keys))
    cells = [[_as_text(fields.get(key)) for key in keys] for fields in objects]
    layout = choose_columns(keys, cells, options, labelled=labelled)
    return Table(layout, _with_cells(chain(first, rows), layout), "JSON Lines")


def _objects(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            continue
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict):
            yield number, [], "", JsonLine(line, fields)
        else:
            yield number, [line], _NO_OBJECT, None


def _with_cells(rows: Iterator[Row], layout: Layout) -> Iterator[Row]:
    keys = layout.columns
    chosen = [keys[place] for place in (layout.text, layout.label) if place is not None]
    places = {key: place for place, key in enumerate(keys)}
    for number, cells, problem, source in rows:
        fields = source.fields if source else {keys[layout.text]: cells[0]}
        for key in chosen:
            if isinstance(fields.get(key), list | dict):
                problem = f"has a list or an object as its {key!r}: give one value"
        cells = [""] * len(keys)
        for key, value in fields.items():
            if key in places:
                cells[places[key]] = _as_text(value)
        yield number, cells, problem, source


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    missing = value is None or value != value  # pandas writes NaN
    return "" if missing else json.dumps(value, ensure_ascii=False)
