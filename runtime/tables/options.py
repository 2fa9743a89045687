"""What users can tell the reader about their files, in Python and on every command line."""

import argparse
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from runtime.errors import SentimentError

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]+)*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%?")
# What R, pandas, databases and spreadsheets write for a missing value.
NO_LABEL = frozenset(["", "na", "n/a", "nan", "null", "#n/a", "#div/0!", "#name?", "#ref!", "#value!"])
NO_SEPARATOR = "none"
LABEL_CHARACTERS = 1_000  # a cell can have millions, and normalizing can take time in their square
_WHOLE = re.compile(r"[+-]?[0-9]{1,9}(?:[.,][0-9]+)?(?:e[+-]?[0-9]{1,2})?")


def label_key(label: str) -> str:
    """One spelling for each label: ` Positive` is `positive`, and a spreadsheet's `1.0` is `1`."""
    label = " ".join(unicodedata.normalize("NFKC", label[:LABEL_CHARACTERS]).lower().split())
    label = label.removesuffix(".").replace("−", "-")
    if not label.isdigit() and _WHOLE.fullmatch(label):
        number = float(label.replace(",", "."))
        return str(int(number)) if number.is_integer() else label
    return label


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    text_column: str | None = None  # a name, or a position counted from 1
    label_column: str | None = None
    encoding: str | None = None  # of a file without a byte-order mark; by default UTF-8
    header: bool | None = None  # this and the next three are found from the file unless they are given
    separator: str | None = None  # one character, or NO_SEPARATOR for one text a line
    skip_rows: int | None = None
    sheet: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # old name to new; if any, the rest are dropped

    def __post_init__(self) -> None:
        try:
            "".encode(self.codec)
        except (LookupError, UnicodeError):
            raise SentimentError(
                f"--encoding {self.encoding} is no text encoding: try cp1252, utf-16 or gb18030"
            ) from None
        if self.separator not in (None, NO_SEPARATOR) and not re.fullmatch(r'[^"\r\n]', self.separator or ""):
            raise SentimentError(f"--separator takes one character, tab or none, not {self.separator!r}")
        if (self.skip_rows or 0) < 0:
            raise SentimentError(f"--skip-rows takes 0 or more, not {self.skip_rows}")

    @property
    def codec(self) -> str:
        return self.encoding or "utf-8"

    @property
    def label_names(self) -> list[str]:
        """The distinct new names in `labels`, in order."""
        return list(dict.fromkeys(self.labels.values()))

    def names_column(self, cell: str) -> bool:
        """Whether the cell is the name that was given for the text or the label."""
        names = [name for name in (self.text_column, self.label_column) if name and not name.isdecimal()]
        return any(label_key(name) == label_key(cell) for name in names)

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser, *, labelled: bool = True) -> None:
        group = parser.add_argument_group("reading files")
        group.add_argument("--text-column", metavar="COLUMN", help="its name, or its position from 1")
        group.add_argument("--encoding", metavar="NAME", help="of text files that are not UTF-8, e.g. cp1252")
        group.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether there is one")
        group.add_argument("--separator", metavar="C", help="any one character, tab, or none for one column")
        group.add_argument("--skip-rows", type=int, metavar="N", help="leave out the first N rows, as titles")
        group.add_argument("--sheet", metavar="NAME", help="of a workbook")
        if labelled:
            group.add_argument("--label-column", metavar="COLUMN", help="its name, or its position from 1")
            group.add_argument(
                "--labels",
                metavar="OLD=NEW,...",
                help="rename and merge labels, and drop the rest: 1=negative,2=negative,5=positive",
            )

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Self:
        labels = getattr(arguments, "labels", None)
        return cls(
            text_column=arguments.text_column,
            label_column=getattr(arguments, "label_column", None),
            encoding=arguments.encoding,
            header=arguments.header,
            separator="\t" if arguments.separator in ("tab", "\\t") else arguments.separator,
            skip_rows=arguments.skip_rows,
            sheet=arguments.sheet,
            labels={} if labels is None else parse_labels(labels, "--labels"),
        )


def not_decodable(codec: str, cause: object) -> SentimentError:
    if isinstance(cause, UnicodeDecodeError):
        cause = f"see {cause.object[max(cause.start - 20, 0) : cause.start + 10]!r}"
    return SentimentError(
        f"it is not {codec} text ({cause}): name its encoding, as in --encoding cp1252 or --encoding utf-16"
    )


def parse_labels(items: str, flag: str) -> dict[str, str]:
    labels: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for item in items.split(","):
        names = [name.strip() for name in item.split("=")]
        if len(names) > 2 or not all(names):
            raise SentimentError(f"{flag} has the item {item!r}: write OLD=NEW or NAME, between commas")
        old, new = label_key(names[0]), spellings.setdefault(label_key(names[-1]), names[-1])
        if old in labels:
            raise SentimentError(f"{flag} names {old!r} twice: give each label once")
        labels[old] = new
    return labels
