"""What users can say about a model that its files don't."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtime.errors import SentimentError
from runtime.labelled import ReadOptions
from runtime.tables.options import parse_labels
from runtime.text.padding import Side

MAX_LENGTH = 10_000
MEDIAPIPE_LENGTH, MAX_MEDIAPIPE_LENGTH = 512, 16_384  # words. Every text takes as long as one of this length
TOKENIZERS = TOKENIZER, VECTORIZATION, IMDB = "tokenizer", "text-vectorization", "imdb"
SIDES = "pre", "post"
IMPORT_ONLY = "vocab", "tokenizer", "num_words", "padding", "truncating", "max_length"


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    outputs: Sequence[str] = ()  # the classes, in the order of the model's outputs
    encoding: str | None = None  # of the vocabulary
    vocab: Path | None = None
    tokenizer: str | None = None  # what a bare word list or word index came from
    num_words: int | None = None  # ids from this one on are unknown words
    padding: Side | None = None
    truncating: Side | None = None
    max_length: int | None = None

    def __post_init__(self) -> None:
        for name, choices in {"tokenizer": TOKENIZERS, "padding": SIDES, "truncating": SIDES}.items():
            require_choice(name, getattr(self, name), (*choices, None))
        if self.vocab and not self.vocab.is_file():
            raise SentimentError(f"--vocab {self.vocab} is no file")
        if self.max_length is not None and not 1 <= self.max_length <= MAX_LENGTH:
            raise SentimentError(f"--max-length must be from 1 to {MAX_LENGTH:,}, not {self.max_length}")
        if self.num_words is not None and self.num_words < 2:
            raise SentimentError(f"--num-words must be 2 or more, not {self.num_words}")

    @property
    def given(self) -> list[str]:
        return [name_flag(name) for name in IMPORT_ONLY if getattr(self, name) is not None]


def split_options(
    labels: str | Iterable[str] | Mapping[Any, str] | None = None, **options: Any
) -> tuple[ImportOptions, ReadOptions]:
    """`labels` says two things: how to rename the data's labels, and what an imported model's outputs are."""
    if isinstance(labels, str):
        labels = parse_labels(labels, "--labels")
    if not isinstance(labels, Mapping):
        labels = {name: name for name in map(str, () if labels is None else labels)}
    renamed = {str(old): new for old, new in labels.items()}
    importing = {name: options.pop(name, None) for name in IMPORT_ONLY}
    importing["vocab"] = importing["vocab"] and Path(importing["vocab"])
    reading = ReadOptions(labels=renamed, **options)
    outputs = reading.label_names
    numbers = [str(number) for number in range(len(outputs))]
    if set(renamed) == set(numbers) != set(outputs):  # as in 1=positive,0=negative
        outputs = [renamed[number] for number in numbers]
    return ImportOptions(outputs=outputs, encoding=reading.encoding, **importing), reading


def name_flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def require_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise SentimentError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")
