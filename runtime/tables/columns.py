"""What a column's name and values say of it, and which columns hold the text and the label."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from runtime.errors import SentimentError
from runtime.tables.options import NO_LABEL, NUMBER, ReadOptions, label_key
from runtime.tables.table import Layout

TEXT_WORDS = {
    *("text", "review", "sentence", "phrase", "comment", "tweet", "message", "content", "body"),
    *("feedback", "opinion"),
}
LABEL_WORDS = {
    *("label", "sentiment", "polarity", "emotion", "class", "category", "target", "intent", "rating"),
    *("star", "score", "truth", "gold"),
}
_FACT_WORDS = {
    *("id", "index", "number", "name", "username", "user", "author", "customer", "email", "date", "time"),
    *("timestamp", "url", "link", "file", "address", "city", "country", "location", "product", "device"),
}
_REPLY_WORDS = {"reply", "response", "predicted", "prediction", "pred", "confidence"}  # a shop's or a model's
NAME_WORDS = {
    *(TEXT_WORDS | LABEL_WORDS | _FACT_WORDS | _REPLY_WORDS),
    *("type", "title", "subject", "description", "summary", "topic", "answer", "full"),
}
POLARITIES = {"positive", "negative", "neutral", "pos", "neg", "true", "false"}

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+")
_DATE = re.compile(r"\d[-/.]\d+[-/.]\d|\d:\d\d|\d \w+ \d{4}|\w \d\d?, \d{4}")
_CODE = re.compile(r"[!-/:-~]*[0-9][!-~]*")
_NAME_CHARACTERS = 60  # a longer cell is no name, label or date


@dataclass(eq=False)
class Column:
    name: str
    values: list[str]  # of the sample, without the missing ones
    place: int = 0

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(value)) for value in self.values) / max(len(self.values), 1)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(label_key(value[:_NAME_CHARACTERS]) for value in self.values)

    @cached_property
    def numeric(self) -> bool:
        """Whether it holds numbers, dates or codes such as `A-17`."""
        return self.share(lambda value: is_figure(value) or _CODE.fullmatch(value)) > 0.7

    @cached_property
    def polar(self) -> bool:
        return sum(self.counts[word] for word in POLARITIES) > 0.7 * len(self.values)

    @cached_property
    def repeats(self) -> bool:
        """Whether it holds a few short values over and over, as labels are, and no dates."""
        short = self.share(lambda value: len(value) <= _NAME_CHARACTERS and value.count(" ") < 4) > 0.9
        return short and len(self.counts) <= 0.8 * len(self.values) and self.share(is_date) < 0.5

    @cached_property
    def prose(self) -> bool:
        return not self.numeric and not self.repeats and self.share(is_phrase) > 0.3


def split_name(name: str) -> list[str]:
    """`reviewText`, `Review text` and `review_texts` have the same words. A sentence has none."""
    words = [word.lower() for word in _WORD.findall(name[:_NAME_CHARACTERS])]
    if len(words) > 4 or name.endswith((".", "!", "?")):
        return []
    return [word if word in NAME_WORDS else word.removesuffix("s") for word in words]


def is_usual(name: str) -> bool:
    """Whether the name has only words that names often have. In `data.text`, the last part counts."""
    words = split_name(name.rpartition(".")[2])
    return bool(words) and NAME_WORDS.issuperset(words)


def ends_in(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(split_name(name)[-1:])


def is_date(value: str) -> bool:
    """Whether it is a date or a time with hardly any words."""
    if len(value) > _NAME_CHARACTERS or not _DATE.search(value):
        return False
    return sum(map(str.isalpha, value)) <= 2 * sum(map(str.isdigit, value))


def is_figure(value: str) -> bool:
    return (len(value) <= _NAME_CHARACTERS and bool(NUMBER.fullmatch(value))) or is_date(value)


def is_phrase(value: str) -> bool:
    """Whether it has several words, or several characters of a script that is written without spaces."""
    return " " in value or (len(value) > 4 and max(value[:20]) >= "\u0e00")


def gather(names: Sequence[str], rows: Sequence[list[str]]) -> list[Column]:
    columns = []
    for place, name in enumerate(names):
        cells = (row[place].strip() for row in rows if place < len(row))
        columns.append(Column(name.strip(), [cell for cell in cells if cell.lower() not in NO_LABEL], place))
    return columns


def shorten(value: str) -> str:
    return repr(value if len(value) <= 30 else value[:30] + "...")


def choose_columns(columns: list[Column], options: ReadOptions, *, labelled: bool) -> Layout:
    """Stops unless exactly one column can be the text, and one the label."""
    names = [column.name for column in columns]
    texts = _find_named(columns, "text", options.text_column)
    labels = _find_named(columns, "label", options.label_column)
    text = _only(columns, "text", texts or _find_texts([each for each in columns if each not in labels]))
    if not labelled:
        return Layout(names, text.place)
    if labels == [text]:
        raise _refusal("the text and the label cannot be one column", columns, "label")
    label = _only(columns, "label", labels or _find_labels([each for each in columns if each is not text]))
    return Layout(names, text.place, label.place)


def _find_named(columns: list[Column], role: str, asked: str | None) -> list[Column]:
    named = [column for column in columns if label_key(column.name) == label_key(asked or role)]
    if named or asked is None:
        return [column for column in named if column.name == asked] or named
    if asked.isdecimal() and 1 <= int(asked) <= len(columns):
        return [columns[int(asked) - 1]]
    raise _refusal(f"it has no column {asked!r}", columns, role)


def _find_texts(columns: list[Column]) -> list[Column]:
    """The columns that both their name and their values speak for or, if there are none, either does."""
    if len(columns) == 1:
        return columns
    worded = [each for each in columns if not (each.numeric or each.polar or ends_in(each.name, _FACT_WORDS))]
    named = [each for each in worded if ends_in(each.name, TEXT_WORDS) and not _is_reply(each)]
    prose = [each for each in worded if each.prose and each.share(str.istitle) < 0.9]  # not people's names
    if any(is_usual(each.name) and each in prose for each in named):
        return [each for each in named if each in prose]
    if any(is_usual(each.name) for each in named):
        return [each for each in worded if each in named or (each in prose and not _is_reply(each))]
    if not all(map(_is_reply, prose)):
        return [each for each in worded if each in prose or (each in named and each.values)]
    return [each for each in worded if each.share(is_phrase) > 0.3 or (each.values and not each.repeats)]


def _find_labels(columns: list[Column]) -> list[Column]:
    """As for texts, but a column of `positive` and `negative` is always a rival."""
    columns = [each for each in columns if not _is_reply(each) and not ends_in(each.name, _FACT_WORDS)]
    named = [each for each in columns if ends_in(each.name, LABEL_WORDS)]
    classes = [each for each in columns if each.polar or (each.repeats and len(each.counts) > 1)]
    too_short = [each for each in columns if 0 < len(each.values) <= 5 and not each.prose]  # to repeat
    if borne_out := [each for each in named if each.repeats or each in classes or each in too_short]:
        moods = [each for each in classes if each.polar and not each.counts.keys() <= {"true", "false"}]
        return [each for each in columns if each in borne_out or each in moods]
    if named or classes or len(columns) > 1:
        return [each for each in columns if each in named or each in classes]
    return too_short or [each for each in columns if each.repeats and not each.name]


def _is_reply(column: Column) -> bool:
    return not _REPLY_WORDS.isdisjoint(split_name(column.name))


def _only(columns: list[Column], role: str, rivals: list[Column]) -> Column:
    if not rivals:
        raise _refusal(f"no column looks like the {role}", columns, role)
    if len(rivals) > 1:
        raise SentimentError(
            f"more than one column may be the {role}: {_listed(rivals)}. Choose one by its name or its "
            f"position, as in --{role}-column {rivals[0].place + 1}"
        )
    return rivals[0]


def _refusal(cause: str, columns: list[Column], role: str) -> SentimentError:
    return SentimentError(f"{cause}. Its columns are {_listed(columns)}: choose with --{role}-column")


def _listed(columns: list[Column]) -> str:
    def describe(column: Column) -> str:
        example = f"(such as {shorten(column.values[0])})" if column.values else "(empty)"
        return f"{column.place + 1} {shorten(column.name) if column.name else example}"

    return ", ".join(map(describe, columns[:30]))
