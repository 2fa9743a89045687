"""Tokenizer rules: plain data that is stored with each model. docs/reference/tokenizer.md defines them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Action = Literal["separate", "isolate", "delete"]


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Applied in the order of the fields. The defaults split on spaces and do nothing else."""

    # From text to words
    entities: Mapping[str, str] = field(default_factory=dict)  # HTML entity name to its text
    normalize: bool = False  # NFKC
    lower: Literal["none", "ascii", "unicode"] = "none"
    replacements: Sequence[tuple[str, str]] = ()
    link_markers: Sequence[str] = ()  # a URL or address that holds one of these is removed whole
    characters: Sequence[tuple[int, int, Action]] = ()  # sorted, disjoint, inclusive code point ranges

    # From words to ids
    stop_words: Sequence[str] = ()
    hash_buckets: int = 0  # ids after the vocabulary's, shared among all the words outside it
    unknown_id: int | None = 1  # None leaves unknown words out
    distinct: bool = False  # keep only the first of equal ids
    start_id: int | None = None
