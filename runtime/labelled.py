"""Labelled texts from users' files or columns, with an account of every row."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from runtime.errors import SentimentError
from runtime.tables.options import LABEL_CHARACTERS, NO_LABEL, NUMBER, ReadOptions, label_key
from runtime.tables.reader import open_table
from runtime.tables.table import text_problem
from runtime.text.tokenizer import as_column, as_text, is_missing

__all__ = ["Examples", "ReadOptions", "as_examples", "read_labelled"]

MAX_ROWS = 10_000_000
MAX_TOTAL_CHARACTERS = 2_000_000_000
_NO_NUMBER = -1


@dataclass(frozen=True)
class Places(Sequence[str]):
    """Where a user finds each text, such as `row 12`. Each is spelled out only when it is asked for."""

    starts: list[str] = field(default_factory=list)  # such as "row", which many places share
    numbers: "array[int]" = field(default_factory=lambda: array("q"))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Places(self.starts[index], self.numbers[index])
        start, number = self.starts[index], self.numbers[index]
        return start if number == _NO_NUMBER else f"{start} {number:,}"

    def __add__(self, other: "Places") -> "Places":
        return Places(self.starts + other.starts, self.numbers + other.numbers)

    def subset(self, indices: list[int]) -> "Places":
        return Places([self.starts[i] for i in indices], array("q", [self.numbers[i] for i in indices]))


@dataclass(frozen=True)
class Examples:
    texts: Sequence[str]
    labels: Sequence[str]
    summary: str = ""  # for users: the columns chosen, and what became of the rows
    places: Places = field(default_factory=Places, compare=False)  # empty if they are not known
    cells: Sequence[dict[str, str]] = ()  # each text's whole row by column, if that was asked for
    marked: bool = False  # whether a file had a byte-order mark

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Examples") -> "Examples":
        texts, places = [*self.texts, *other.texts], self.places + other.places
        places = places if len(places) == len(texts) else Places()
        return Examples(texts, [*self.labels, *other.labels], places=places)

    def subset(self, indices: Iterable[int]) -> "Examples":
        indices = list(indices)
        places = self.places.subset(indices) if self.places else Places()
        cells = [self.cells[i] for i in indices] if self.cells else ()
        return Examples(
            [self.texts[i] for i in indices], [self.labels[i] for i in indices], "", places, cells
        )


def read_labelled(
    paths: Sequence[Path],
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    known_labels: Sequence[str] | None = None,
    with_cells: bool = False,
) -> Examples:
    """Every row that has a text and a label, repeats included.

    Labels that differ only in case are one label, in its commonest spelling. With `known_labels`, they come
    back in that spelling and any other label is an error.
    """
    account = _Account(options, known_labels)
    for path in map(Path, paths):
        with open_table(path, options, labelled=True) as table:
            account.sources.append(f"{path}: {table.describe()}")
            account.marked |= table.marked
            layout = table.layout
            assert layout.label is not None
            header = layout.columns[layout.text], layout.columns[layout.label]
            start = f"{path}, row" if len(paths) > 1 else "row"
            in_folders = path.is_dir()
            keys = layout.keys(len(layout.columns))
            for row in table.rows:
                text, label = table.checked_text(row), row.cells[layout.label].strip()
                cells = dict(zip(keys, row.cells, strict=True)) if with_cells else None
                if text and (text, label) == header:  # as where files were joined
                    account.left_out["headers or totals"] += 1
                elif in_folders:
                    account.add(text, label, str(path / row.cells[0]), _NO_NUMBER, cells)
                else:
                    account.add(text, label, start, row.number, cells)
            account.drop_total()
    return account.close()


def as_examples(
    texts: Iterable[Any],
    labels: Iterable[Any],
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    known_labels: Sequence[str] | None = None,
) -> Examples:
    """What `read_labelled` gives, from two lists, arrays or Series. Positions count from 0."""
    texts, labels = as_column(texts, "texts"), as_column(labels, "labels")
    if len(texts) != len(labels):
        raise SentimentError(f"there are {len(texts):,} texts and {len(labels):,} labels: give one for each")
    account = _Account(options, known_labels)
    for position, (text, label) in enumerate(zip(texts, labels, strict=True)):
        text = as_text(text).strip()
        if problem := text_problem(text):
            raise SentimentError(f"position {position:,} {problem}")
        account.add(text, _as_label(label), "position", position)
    return account.close()


def _as_label(value: Any) -> str:
    if isinstance(value, bytes | list | tuple | set | dict) or getattr(value, "ndim", 0) > 0:
        raise TypeError(f"a label must be a str or a number, not {type(value).__name__}")
    return "" if is_missing(value) else str(value).strip()


class _Account:
    """Takes rows one at a time, and remembers what became of each."""

    def __init__(self, options: ReadOptions, known_labels: Sequence[str] | None) -> None:
        self.sources: list[str] = []
        self.marked = False
        self.left_out = Counter({"empty": 0, "unlabelled": 0})
        self._known_labels = known_labels
        self._known = {label_key(label): label for label in known_labels or ()}
        # Another file may use the new names already. A number could be an old label that is meant to go.
        self._renamed = {label_key(new): new for new in options.label_names if not NUMBER.fullmatch(new)}
        self._renamed |= {label_key(old): new for old, new in options.labels.items()}
        self._key = lru_cache(maxsize=4096)(label_key)
        self._shared = lru_cache(maxsize=4096)(str)  # so that equal labels are one string in memory
        self._dropped: Counter[str] = Counter()
        self._texts: list[str] = []
        self._labels: list[str] = []  # as they were typed
        self._places = Places()
        self._cells: list[dict[str, str]] = []
        self._characters = 0

    def add(
        self, text: str, label: str, start: str, number: int, cells: dict[str, str] | None = None
    ) -> None:
        key = self._key(label)
        if not text:
            self.left_out["empty"] += 1
        elif key in NO_LABEL and key not in self._renamed and key not in self._known:
            self.left_out["unlabelled"] += 1
        elif self._renamed and key not in self._renamed:
            self._dropped[key] += 1
        else:
            self._texts.append(text)
            self._labels.append(self._shared(label))
            self._places.starts.append(start)
            self._places.numbers.append(number)
            if cells:
                self._cells.append(cells)
            self._characters += len(text)
            if len(self._texts) > MAX_ROWS or self._characters > MAX_TOTAL_CHARACTERS:
                raise SentimentError(
                    f"the data has over {MAX_ROWS:,} rows or {MAX_TOTAL_CHARACTERS:,} characters: "
                    "use a sample"
                )

    def drop_total(self) -> None:
        """Take back the last row if it is a spreadsheet's sum of the labels."""
        texts, labels = self._texts, self._labels
        if len(texts) < 2 or texts[-1].lower().rstrip(":") not in ("total", "totals", "grand total", "sum"):
            return
        if NUMBER.fullmatch(labels[-1]) and labels.count(labels[-1]) == 1:
            del texts[-1], labels[-1], self._places.starts[-1], self._places.numbers[-1], self._cells[-1:]
            self.left_out["headers or totals"] += 1

    def close(self) -> Examples:
        texts = self._texts
        counts = [f"{count:,} {reason}" for reason, count in self.left_out.items()]
        if self._renamed:
            which = f" ({_listed(sorted(self._dropped))})" if self._dropped else ""
            counts.append(f"{self._dropped.total():,} dropped by --labels{which}")
        rows = len(texts) + self.left_out.total() + self._dropped.total()
        account = f"{rows:,} rows read: {', '.join(counts)}, {len(texts):,} kept"
        if not texts:
            found = "; ".join([*self.sources, account])
            raise SentimentError(f"{found}: check the data, its columns and --labels")
        labels = list(map(self._choose_names().__getitem__, self._labels))
        self._check(labels)
        classes = _listed((f"{label} {count:,}" for label, count in sorted(Counter(labels).items())), 200)
        lines = [f"{account}, of which {len(texts) - len(set(texts)):,} repeated", f"classes: {classes}"]
        return Examples(
            texts, labels, "\n".join(self.sources + lines), self._places, self._cells, self.marked
        )

    def _choose_names(self) -> dict[str, str]:
        """The name that each typed label ends up with."""
        names, commonest = {}, dict[str, str]()
        for typed, _ in Counter(self._labels).most_common():
            key = self._key(typed)
            spelling = key if NUMBER.fullmatch(key) else " ".join(typed[:LABEL_CHARACTERS].split())
            name = self._renamed.get(key) or commonest.setdefault(key, spelling)
            names[typed] = self._known.get(self._key(name), name)
        return names

    def _check(self, labels: list[str]) -> None:
        def point_at(some: list[str]) -> str:
            return f"{_listed(some)} (see {self._places[labels.index(some[0])]})"

        distinct, known = dict.fromkeys(labels), self._known_labels
        if known is not None:
            if unknown := [label for label in distinct if label not in known]:
                raise SentimentError(
                    f"the model's labels are {_listed(known)}, but the data has {point_at(unknown)}: "
                    "rename or drop labels with --labels OLD=NEW,OLD=NEW"
                )
        elif not self._renamed:
            numbers = [label for label in distinct if NUMBER.fullmatch(label)]
            words = [label for label in distinct if not NUMBER.fullmatch(label)]
            if numbers and words:
                raise SentimentError(
                    f"the labels mix numbers, {point_at(numbers)}, and words, {point_at(words)}: "
                    "correct them, or name those to keep with --labels"
                )


def _listed(labels: Iterable[str], most: int = 10) -> str:
    first = list(islice(labels, most + 1))
    return ", ".join(label[:80] for label in first[:most]) + (", ..." if len(first) > most else "")
