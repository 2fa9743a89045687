"""Labelled texts from users' files, with an account of every row."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from runtime.errors import SentimentError
from runtime.tables.options import NO_LABEL, NUMBER, ReadOptions, label_key
from runtime.tables.reader import open_table

__all__ = ["Examples", "ReadOptions", "read_labelled"]

MAX_ROWS = 10_000_000
MAX_TOTAL_CHARACTERS = 2_000_000_000
_EMPTY, _UNLABELLED, _DROPPED, _NO_DATA = "empty", "unlabelled", "dropped by --labels", "headers or totals"


@dataclass(frozen=True)
class Examples:
    texts: Sequence[str]
    labels: Sequence[str]
    summary: str = ""  # for users: the columns chosen, and what became of the rows

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Examples") -> "Examples":
        return Examples([*self.texts, *other.texts], [*self.labels, *other.labels])

    def subset(self, places: Iterable[int]) -> "Examples":
        places = list(places)
        return Examples([self.texts[i] for i in places], [self.labels[i] for i in places])


def read_labelled(
    paths: Sequence[Path],
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    known_labels: Sequence[str] | None = None,
) -> Examples:
    """Every row that has a text and a label, repeats included.

    With `known_labels`, labels come back in that spelling and any other label is an error.
    """
    renamed = {label_key(old): new for old, new in options.labels.items()}
    # Another file may use the new names already. A number could be an old label that is meant to go.
    renamed = {label_key(new): new for new in options.label_names if not NUMBER.fullmatch(new)} | renamed
    known = {label_key(label): label for label in known_labels or ()}
    key_of = lru_cache(maxsize=4096)(label_key)
    texts: list[str] = []
    labels: list[str] = []
    first_seen: dict[str, str] = {}
    left_out = Counter({_EMPTY: 0, _UNLABELLED: 0})
    dropped: Counter[str] = Counter()
    lines = []
    rows = characters = 0
    for path in map(Path, paths):
        with open_table(path, options, labelled=True) as table:
            lines.append(f"{path}: {table.describe()}")
            place, start = table.layout.label, len(texts)
            assert place is not None
            header = table.layout.columns[table.layout.text], table.layout.columns[place]
            for row in table.rows:
                text, key = table.checked_text(row), key_of(row[1][place])
                rows, characters = rows + 1, characters + len(text)
                if rows > MAX_ROWS or characters > MAX_TOTAL_CHARACTERS:
                    raise SentimentError(
                        f"the data has over {MAX_ROWS:,} rows or {MAX_TOTAL_CHARACTERS:,} characters: "
                        "use a sample"
                    )
                if not text:
                    left_out[_EMPTY] += 1
                elif key in NO_LABEL and key not in renamed and key not in known:
                    left_out[_UNLABELLED] += 1
                elif (text, row[1][place].strip()) == header:  # as where files were joined
                    left_out[_NO_DATA] += 1
                elif renamed and key not in renamed:
                    dropped[key] += 1
                else:
                    label = renamed.get(key, key)
                    label = known.get(key_of(label), label)
                    if label not in first_seen:
                        first_seen[label] = f"row {row[0]:,} of {path}"
                    texts.append(text)
                    labels.append(label)
            if len(texts) > start + 1 and _ends_with_total(texts, labels):
                del texts[-1], first_seen[labels.pop()]
                left_out[_NO_DATA] += 1

    counts = [f"{count:,} {reason}" for reason, count in left_out.items()]
    if renamed:
        counts.append(
            f"{dropped.total():,} {_DROPPED}" + (f" ({_listed(sorted(dropped))})" if dropped else "")
        )
    account = f"{rows:,} rows read: {', '.join(counts)}, {len(texts):,} kept"
    if not texts:
        raise SentimentError(f"{'; '.join(lines)}; {account}: check the file, its columns and --labels")
    _check_labels(first_seen, known_labels, renamed=bool(renamed))
    classes = _listed((f"{label} {count:,}" for label, count in sorted(Counter(labels).items())), 200)
    lines += [f"{account}, of which {len(texts) - len(set(texts)):,} repeated", f"classes: {classes}"]
    return Examples(texts, labels, "\n".join(lines))


def _ends_with_total(texts: list[str], labels: list[str]) -> bool:
    """Whether the last row is a spreadsheet's sum of the labels."""
    is_total = texts[-1].lower().rstrip(":") in ("total", "totals", "grand total", "sum")
    return is_total and bool(NUMBER.fullmatch(labels[-1])) and labels.count(labels[-1]) == 1


def _check_labels(first_seen: dict[str, str], known: Sequence[str] | None, *, renamed: bool) -> None:
    if known is not None:
        if unknown := [label for label in first_seen if label not in known]:
            raise SentimentError(
                f"the model's labels are {_listed(known)}, but the data has {_listed(unknown)} (see "
                f"{first_seen[unknown[0]]}): rename or drop labels with --labels OLD=NEW,OLD=NEW"
            )
    elif not renamed:
        numbers = [label for label in first_seen if NUMBER.fullmatch(label)]
        if numbers and (words := [label for label in first_seen if not NUMBER.fullmatch(label)]):
            raise SentimentError(
                f"the labels mix numbers ({_listed(numbers)}; see {first_seen[numbers[0]]}) and words "
                f"({_listed(words)}; see {first_seen[words[0]]}): "
                "correct them, or name those to keep with --labels"
            )


def _listed(labels: Iterable[str], most: int = 10) -> str:
    first = list(islice(labels, most + 1))
    return ", ".join(label[:80] for label in first[:most]) + (", ..." if len(first) > most else "")
