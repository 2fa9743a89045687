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
    *("feedback", "opinion", "complaint"),
}
LABEL_WORDS = {
    *("label", "sentiment", "polarity", "emotion", "class", "category", "target", "intent", "rating"),
    *("star", "score", "truth", "gold"),
}
POLARITIES = {"positive", "negative", "neutral", "pos", "neg", "true", "false"}
_FACT_WORDS = {
    *("id", "index", "number", "name", "username", "user", "author", "customer", "email", "date", "time"),
    *("timestamp", "url", "link", "file", "address", "city", "country", "location", "product", "device"),
}
_REPLY_WORDS = {"reply", "response"}
_GUESS_WORDS = {"predicted", "prediction", "pred", "confidence"}
_OTHER_WORDS = {"type", "kind", "title", "subject", "description", "summary", "topic"}
NAME_WORDS = TEXT_WORDS | LABEL_WORDS | _FACT_WORDS | _REPLY_WORDS | _GUESS_WORDS | _OTHER_WORDS

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+")
_DATE = re.compile(r"\d[-/.]\d+[-/.]\d|\d:\d\d|\d \w+ \d{4}|\w \d\d?, \d{4}")
_CODE = re.compile(r"[!-/:-~]*[0-9][!-~]*")
_NAME_CHARACTERS = 60  # a longer cell is no name, label or date


@dataclass(eq=False)
class Column:
    name: str
    values: list[str]  # of the sample, without the missing ones
    place: int = 0

    @cached_property
    def words(self) -> list[str]:
        """`reviewText`, `Review text` and `review_texts` have the same. A question has none."""
        words = [word.lower() for word in _WORD.findall(self.name[:_NAME_CHARACTERS])]
        if len(words) > 4 or self.name.endswith((".", "!", "?")):
            return []
        return [word if word in NAME_WORDS else word.removesuffix("s") for word in words]

    def is_called(self, words: set[str]) -> bool:
        """Whether the name has only these words. In `data.text`, the last part counts."""
        own = Column(self.name.rpartition(".")[2], []).words
        return bool(own) and words.issuperset(own)

    def ends_in(self, words: set[str]) -> bool:
        return bool(words.intersection(self.words[-1:]))

    def mentions(self, words: set[str]) -> bool:
        return not words.isdisjoint(self.words)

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
        """Whether it holds a few short values over and over, as labels are."""
        few = 0 < len(self.counts) <= 0.8 * len(self.values)
        return few and self.share(lambda value: len(value) <= _NAME_CHARACTERS and value.count(" ") < 4) > 0.9

    @cached_property
    def prose(self) -> bool:
        return not self.numeric and self.share(is_phrase) > 0.3


def is_figure(value: str) -> bool:
    """Whether it is a number, or a date or a time with hardly any words."""
    if len(value) > _NAME_CHARACTERS:
        return False
    if NUMBER.fullmatch(value):
        return True
    return bool(_DATE.search(value)) and sum(map(str.isalpha, value)) <= 2 * sum(map(str.isdigit, value))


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
    texts = _by_name(columns, "text", options.text_column)
    labels = _by_name(columns, "label", options.label_column)
    others = [column for column in columns if column not in labels]
    text = _only(columns, "text", texts or _likely_texts(others))
    names = [column.name for column in columns]
    if not labelled:
        return Layout(names, text.place)
    if labels == [text]:
        raise _refusal("the text and the label cannot be one column", columns, "label")
    others = [column for column in columns if column is not text]
    return Layout(names, text.place, _only(columns, "label", labels or _likely_labels(others)).place)


def _by_name(columns: list[Column], role: str, asked: str | None) -> list[Column]:
    named = [column for column in columns if label_key(column.name) == label_key(asked or role)]
    if asked is None:
        return named
    if named:
        return [column for column in named if column.name == asked] or named
    if asked.isdecimal() and 1 <= int(asked) <= len(columns):
        return [columns[int(asked) - 1]]
    raise _refusal(f"it has no column {asked!r}", columns, role)


def _likely_texts(columns: list[Column]) -> list[Column]:
    if len(columns) == 1:
        return columns
    worded = [each for each in columns if not (each.numeric or each.polar or each.ends_in(_FACT_WORDS))]
    prose = [each for each in worded if each.prose and each.share(str.istitle) < 0.9]  # not people's names
    replies = [each for each in worded if each.mentions(_REPLY_WORDS)]
    hinted = [each for each in worded if each.ends_in(TEXT_WORDS) and each not in replies]
    named = [each for each in hinted if each.is_called(TEXT_WORDS)]
    varied = [each for each in prose if not each.repeats]
    if any(each in prose for each in named):
        return [each for each in hinted if each in prose]
    if named:  # but its values do not bear the name out
        return [each for each in worded if each in named or (each in varied and each not in replies)]
    if any(each not in replies for each in varied):
        return [each for each in worded if each in varied or (each in hinted and each.values)]
    return [each for each in worded if each in prose or (each.values and not each.repeats)]


def _likely_labels(columns: list[Column]) -> list[Column]:
    columns = [each for each in columns if not each.mentions(_GUESS_WORDS) and not each.ends_in(_FACT_WORDS)]
    possible = [each for each in columns if each.repeats or each.polar or 0 < len(each.values) <= 5]
    if any(each.ends_in(LABEL_WORDS) for each in possible):
        moods = [each for each in possible if each.polar and not each.counts.keys() <= {"true", "false"}]
        return [each for each in possible if each.ends_in(LABEL_WORDS) or each in moods]
    if named := [each for each in columns if each.ends_in(LABEL_WORDS)]:
        return named + [each for each in possible if each.repeats]
    likely = [each for each in possible if (each.repeats or each.polar) and each.share(_DATE.search) < 0.5]
    too_few_to_repeat = [each for each in possible if len(columns) == 1 and not each.prose]
    return [each for each in likely if len(each.counts) > 1] or likely or too_few_to_repeat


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
