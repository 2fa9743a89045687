"""What users can say about a model that its files don't."""

import argparse
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from runtime.errors import SentimentError
from runtime.text.padding import Side

MAX_LENGTH = 10_000
TOKENIZERS = TOKENIZER, VECTORIZATION, IMDB = "tokenizer", "text-vectorization", "imdb"


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    vocab: Path | None = None
    tokenizer: str | None = None  # what a bare word list or word index came from
    num_words: int | None = None  # ids from this one on are unknown words
    padding: Side | None = None
    truncating: Side | None = None
    max_length: int | None = None

    def __post_init__(self) -> None:
        if self.vocab and not self.vocab.is_file():
            raise SentimentError(f"--vocab {self.vocab} is no file")
        if self.max_length is not None and not 1 <= self.max_length <= MAX_LENGTH:
            raise SentimentError(f"--max-length must be from 1 to {MAX_LENGTH:,}, not {self.max_length}")
        if self.num_words is not None and self.num_words < 2:
            raise SentimentError(f"--num-words must be 2 or more, not {self.num_words}")

    @property
    def given(self) -> list[str]:
        return [f"--{name.replace('_', '-')}" for name, value in vars(self).items() if value is not None]

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group(
            "a Keras model of your own", "Name its outputs, in order, with --labels negative,positive."
        ).add_argument
        add("--vocab", type=Path, metavar="FILE", help="a Tokenizer's JSON, a word index or a word list")
        add("--tokenizer", choices=TOKENIZERS, help="what a word index or word list came from")
        add("--num-words", type=int, metavar="N", help="as in training (default: the embedding's rows)")
        add("--padding", choices=("pre", "post"), help="as given to pad_sequences, whose default is pre")
        add("--truncating", choices=("pre", "post"), help="as given to pad_sequences, whose default is pre")
        add("--max-length", type=int, metavar="N", help="the length that texts were padded and cut to")

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Self:
        return cls(**{field.name: getattr(arguments, field.name) for field in fields(cls)})
