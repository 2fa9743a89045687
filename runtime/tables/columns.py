"""Find the header, the text column and the label column from a table's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, mode

from runtime.errors import SentimentError
from runtime.tables.options import NO_LABEL, NUMBER, ReadOptions, label_key
from runtime.tables.table import Layout

Cells = list[str]

MAX_TITLE_ROWS = 20
MAX_COLUMNS = 5_000
_NAMES = {
    "text": {
        *("text", "review", "sentence", "phrase", "comment", "tweet", "message"),
        *("content", "body", "feedback"),
    },
    "label": {
        *("label", "sentiment", "polarity", "emotion", "class", "category", "target", "intent"),
        *("rating", "star", "score"),
    },
}
_USUAL_LABELS = {"positive", "negative", "neutral", "pos", "neg", "true", "false", "yes", "no"}
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_]+")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d|\d:\d\d|\d \w+ \d{4}")
_LABEL_CHARACTERS = 60


def named_header(rows: Sequence[Cells], options: ReadOptions) -> tuple[int, int]:
    """How many of the two columns the likeliest header names, and its place. (0, 0) if there is none."""
    width = usual_width(rows)
    found = [(0, False, 0)]
    for place, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        row = row[:MAX_COLUMNS]
        texts = [cell for cell in row if _names(cell, "text", options.text_column)]
        labels = [cell for cell in row if _names(cell, "label", options.label_column)]
        named = bool(texts) + bool(labels)
        if named == 1:  # which may be a text such as "review", or a title
            shaped = _filled(row) > 1 and len(row) >= width > 1
            if (place and not shaped) or _recurs(row, rows, but=texts + labels):
                continue
        if named:
            found.append((named, _filled(row) > 1, -place))
    named, _, place = max(found)
    return named, -place


def _names(cell: str, role: str, asked: str | None) -> bool:
    if asked and not asked.isdecimal() and label_key(cell) == label_key(asked):
        return True
    words = _words(cell)
    return 0 < len(words) <= 2 and _NAMES[role].issuperset(words)


def check_width(count: int, where: str = "it") -> None:
    if count > MAX_COLUMNS:
        raise SentimentError(
            f"{where} has {count:,} columns and the limit is {MAX_COLUMNS:,}: keep those you need"
        )


def usual_width(rows: Sequence[Cells]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_layout(rows: Sequence[Cells], options: ReadOptions, *, labelled: bool) -> tuple[Layout, int]:
    """The layout of rows that are not blank, and how many of them come before the data."""
    if not rows:
        raise SentimentError("it is empty: export it again")
    named, start = named_header(rows, options)
    if named and _filled(rows[start]) == 1 < mode(map(_filled, rows)) and usual_width(rows) > 1:
        named = 0
    if not named:
        start = _title_rows(rows)
    first, rest = rows[start], rows[start + 1 :]
    check_width(len(first))
    if named or _is_header(first, rest, options):
        names = [cell.strip() for cell in first]
        width = usual_width(rest)
        if not any(_filled(row[len(names) :]) for row in rest if len(row) == width):
            names += [""] * (width - len(names))  # rows that end in a separator
        return choose_columns(names, rest, options, labelled=labelled, title_rows=start), start + 1
    names = [""] * usual_width(rows[start:])
    start = start if labelled else 0  # a title scored as a text does less harm than a lost row
    return choose_columns(names, rows[start:], options, labelled=labelled, title_rows=start), start


def choose_columns(
    names: list[str], rows: Sequence[Cells], options: ReadOptions, *, labelled: bool, title_rows: int = 0
) -> Layout:
    values = {place: _column(rows, place) for place in range(len(names))}

    def fail(cause: str) -> SentimentError:
        listed = [
            f"{place + 1} {_short(name)}"
            if name
            else f"{place + 1} (such as {_short(next(iter(values[place]), ''))})"
            for place, name in enumerate(names[:30])
        ]
        flags = "--text-column and --label-column" if labelled else "--text-column"
        return SentimentError(f"{cause}. Its columns are {', '.join(listed)}: choose with {flags}")

    def by_name(role: str, asked: str | None) -> list[int]:
        exact = [place for place, name in enumerate(names) if label_key(name) == label_key(asked or role)]
        if asked is None:
            return exact
        if not exact and asked.isdecimal() and 1 <= int(asked) <= len(names):
            return [int(asked) - 1]
        if not exact:
            raise fail(f"it has no column {asked!r}")
        return [place for place in exact if names[place] == asked] or exact

    def hinted(role: str, places: list[int]) -> list[int]:
        return [place for place in places if _NAMES[role].intersection(_words(names[place])[-1:])]

    def only(role: str, places: list[int]) -> int:
        if len(places) != 1:
            raise fail(f"{'more than one' if places else 'no'} column looks like the {role}")
        return places[0]

    texts, labels = by_name("text", options.text_column), by_name("label", options.label_column)
    if not texts:
        free = [place for place in values if place not in labels]
        wordy = [place for place in free if _is_wordy(values[place])]
        varied = [place for place in wordy if not _is_categorical(values[place])]
        prose = [place for place in wordy if _is_prose(values[place])]
        texts = (
            hinted("text", [place for place in free if place in wordy or not rows])
            or [place for place in prose if place in varied]
            or prose
            or varied
            or (free if len(names) == 1 else [])
        )
    text = only("text", texts)
    if not labelled:
        return Layout(names, text, None, title_rows)
    if labels == [text]:
        raise fail("the text and the label cannot be one column")
    if not labels:
        free = [place for place in values if place != text and (values[place] or names[place])]
        few = [place for place in free if _is_categorical(values[place])]
        too_short_to_repeat = len(rows) <= 5 and len(free) == 1 and not names[free[0]]
        labels = hinted("label", free) or few or (free if too_short_to_repeat else [])
    return Layout(names, text, only("label", labels), title_rows)


def _title_rows(rows: Sequence[Cells]) -> int:
    """How many rows at the top lack the table's shape, or are `Name:` and a value."""
    width, filled = usual_width(rows), mode(map(_filled, rows))
    for place, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        narrow = len(row) < width or _filled(row) <= filled / 2
        colons = [cell.rstrip().endswith(":") for cell in row if cell.strip()]
        if not narrow and (colons != [True, False] or _recurs(row, rows)):
            return place
    return 0


def _is_header(first: Cells, rest: Sequence[Cells], options: ReadOptions) -> bool:
    """Whether a row without any usual name stands out from the columns below it."""
    if _recurs(first, rest) or any(
        key in _USUAL_LABELS or NUMBER.fullmatch(key) for key in map(label_key, first)
    ):
        return False
    columns = [_column(rest, place) for place in range(len(first))]
    single_words = len(first) > 1 and all(cell.isascii() and cell.isidentifier() for cell in first)
    if not any(
        label_key(cell) not in NO_LABEL
        and (_is_categorical(below) or _is_numeric(below) or (single_words and _is_prose(below)))
        for cell, below in zip(first, columns, strict=True)
    ):
        return False
    if all(_is_name(cell) for cell in first):
        return True
    if options.text_column:
        return False
    raise SentimentError(
        f"its first row, {', '.join(map(_short, first[:30]))}, may be a header or data: give --text-column "
        "the column's name if it is a header, or the column's position if it is data"
    )


def _recurs(row: Cells, rows: Sequence[Cells], but: Sequence[str] = ()) -> bool:
    """Whether one of the row's values stands in the same column of a different row, as labels do."""
    keys = [None if cell in but else cell.strip().lower() or None for cell in row]
    return any(
        key == cell.strip().lower()
        for other in rows
        if other != row
        for key, cell in zip(keys, other, strict=False)
    )


def _column(rows: Sequence[Cells], place: int) -> list[str]:
    return [value for row in rows if place < len(row) and (value := row[place].strip())]


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _words(name: str) -> list[str]:
    """`reviewText`, `Review text` and `review_texts` have the same words."""
    return [
        word.lower().removesuffix("s") if word.lower() != "class" else "class"
        for word in _NAME_WORD.findall(name[:100])
    ]


def _short(value: str) -> str:
    return repr(value if len(value) <= 30 else value[:30] + "...")


def _is_name(cell: str) -> bool:
    cell = cell.strip()
    return cell.endswith(("?", ":")) or (
        len(cell.split()) <= 3 and len(cell) <= 40 and not set(cell) & set(",!，。！")
    )


def _is_numeric(values: list[str]) -> bool:
    return bool(values) and fmean(bool(NUMBER.fullmatch(value)) for value in values) > 0.9


def _is_categorical(values: list[str]) -> bool:
    distinct = set(values)
    return (
        len(values) > 1
        and max(map(len, distinct)) <= _LABEL_CHARACTERS
        and len(set(map(label_key, distinct))) <= 0.7 * len(values)
        and not all(map(_DATE.search, distinct))
    )


def _is_wordy(values: list[str]) -> bool:
    """Mostly letters, unlike ids, numbers and dates."""
    letters = sum(sum(map(str.isalpha, value[:100])) for value in values)
    digits = sum(sum(map(str.isdigit, value[:100])) for value in values)
    return letters > digits and not all(len(value) < 40 and _DATE.search(value) for value in values)


def _is_prose(values: list[str]) -> bool:
    """Mostly several words, or several characters of a script that is written without spaces."""
    phrases = sum(" " in value or (len(value) > 4 and max(value[:20]) >= "\u0e00") for value in values)
    return 0 < phrases >= len(values) / 2
