"""Tokenizer rules: plain data that is stored with each model. docs/reference/tokenizer.md defines them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Action = Literal["separate", "isolate", "symbol", "delete"]


@dataclass(frozen=True)
class Substitution:
    """A regular expression that means the same in Python, Java, JavaScript and Oniguruma."""

    pattern: str
    replacement: str  # plain text
    # These two only save time. Wherever the pattern matches, the text has the guard and the hint matches.
    guard: str = ""
    hint: str = ""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Applied in the order of the fields. The defaults split on spaces and do nothing else."""

    # From text to words
    entities: Mapping[str, str] = field(default_factory=dict)  # HTML entity name to its text; format 1 only
    normalize: bool = False  # NFKC
    lower: Literal["none", "ascii", "unicode"] = "none"
    replacements: Sequence[tuple[str, str]] = ()
    substitutions: Sequence[Substitution] = ()
    link_markers: Sequence[str] = ()  # a run that holds one of these is removed whole; format 1 only
    characters: Sequence[tuple[int, int, Action]] = ()  # sorted, disjoint, inclusive code point ranges
    respellings: Sequence[Substitution] = ()  # inside each word; they change no word of the vocabulary

    # From words to ids
    stop_words: Sequence[str] = ()
    hash_buckets: int = 0  # ids after the vocabulary's, shared among all the words outside it
    pieces: bool = False  # read a word that the vocabulary lacks in pieces, as WordPiece does
    unknown_id: int | None = 1  # None leaves unknown words out
    distinct: bool = False  # keep only the first of equal ids
    start_id: int | None = None
