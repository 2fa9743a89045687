"""Text to token ids, for training and for devices alike.

Ids travel as packed int32, so that a text reaches the interpreter without a Python list.
"""

import math
import struct
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime.text.rules import Rules
from runtime.text.splitter import Splitter, substitute, utf8

ID_BYTES = 4
CONTINUES = "##"  # starts the spelling of a piece that is not the first of its word
MAX_PIECED_CHARACTERS = 32  # a longer word is simply unknown

Encoded = tuple[bytes, int, int]  # packed ids, how many of the words are known, and how many are not

pack_id = struct.Struct("<i").pack
# Flags among packed ids. No real id ends in these bytes, so a search from the left finds only whole flags.
_UNKNOWN, _NO_WORD = b"\xff" * ID_BYTES, b"\xfe" * ID_BYTES
_CACHED_BYTES = 64


class Tokenizer:
    """Follows `rules`. Entry n of `vocabulary` holds the spellings of id n, separated by spaces."""

    def __init__(self, rules: Rules, vocabulary: Sequence[str] = ()) -> None:
        self.rules = rules
        self.id_count = len(vocabulary) + rules.hash_buckets
        self._splitter = Splitter(rules)
        self._unknown = b"" if rules.unknown_id is None else pack_id(rules.unknown_id)
        self._start = b"" if rules.start_id is None else pack_id(rules.start_id)
        self._respell = _cache_short(self._respell_word)
        self._ids = _Ids(_cache_short(self._pack_unlisted))
        for id_, spellings in enumerate(vocabulary):
            packed = pack_id(id_)
            for word in utf8(spellings).split(b" "):
                self._ids[word] = packed
        self._ids.update((utf8(word), b"") for word in rules.stop_words)

    def words(self, text: str) -> list[bytes]:
        """The text's tokens as UTF-8, before any vocabulary is applied."""
        words, _ = self._splitter.split(as_text(text))
        if not self.rules.respellings:
            return words
        return [word if word in self._ids else self._respell(word) for word in words]

    def ids(self, text: str) -> NDArray[np.int32]:
        """The text's ids, neither padded nor cut."""
        return np.frombuffer(self.encode(text)[0], "<i4")

    def encode(self, text: str) -> Encoded:
        words, marks = self._splitter.split(as_text(text))
        packed, known, unknown = self.look_up(words)
        return packed, max(known - marks, 0), unknown

    def knows(self, word: bytes) -> bool:
        """Whether one of `words` has an id of its own, or is a stop word."""
        return bool(self.rules.hash_buckets) or word in self._ids

    def look_up(self, words: Sequence[bytes]) -> Encoded:
        packed = b"".join(map(self._ids.__getitem__, words))
        known, unknown = len(words), packed.count(_UNKNOWN)
        if unknown:
            known -= unknown
            unknown -= packed.count(_NO_WORD)
            packed = packed.replace(_UNKNOWN, b"").replace(_NO_WORD, b"")
        if self.rules.distinct:
            ids = np.frombuffer(packed, "<i4")
            _, first_places = np.unique(ids, return_index=True)
            packed = ids[np.sort(first_places)].tobytes()
        return self._start + packed, known, unknown

    def _respell_word(self, word: bytes) -> bytes:
        return utf8(substitute(self.rules.respellings, word.decode("utf-8", "surrogatepass")))

    def _pack_unlisted(self, word: bytes) -> bytes:
        """The ids of a word that the vocabulary lacks as it was typed, after their flags."""
        word = self._respell_word(word)
        if word in self._ids:
            return self._ids[word]
        if buckets := self.rules.hash_buckets:
            return pack_id(self.id_count - buckets + zlib.crc32(word) % buckets)
        spelling = word.decode("utf-8", "surrogatepass")
        if len(spelling) == 1 and self._splitter.action(spelling) == "symbol":
            return _UNKNOWN + _NO_WORD + self._unknown
        if self.rules.pieces and len(spelling) <= MAX_PIECED_CHARACTERS:
            return _UNKNOWN + (self._pack_pieces(word) or self._unknown)
        return _UNKNOWN + self._unknown

    def _pack_pieces(self, word: bytes) -> bytes:
        """The longest listed start of the word, then that of the rest, and so on. Empty if that fails."""
        packed, prefix = b"", b""
        while word:
            for end in range(len(word), 0, -1):
                if piece := self._ids.get(prefix + word[:end]):
                    break
            else:
                return b""
            packed, word, prefix = packed + piece, word[end:], CONTINUES.encode()
        return packed


class _Ids(dict[bytes, bytes]):
    """Each spelling's packed id. Only a word that is not listed costs a call into Python."""

    def __init__(self, unlisted: Callable[[bytes], bytes]) -> None:
        self._unlisted = unlisted

    def __missing__(self, word: bytes) -> bytes:
        return self._unlisted(word)


def _cache_short(function: Callable[[bytes], bytes]) -> Callable[[bytes], bytes]:
    cached = lru_cache(maxsize=2_048)(function)
    return lambda word: cached(word) if len(word) <= _CACHED_BYTES else function(word)


def as_text(value: Any) -> str:
    """The text itself, or an empty one for a missing value."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    raise TypeError(f"a text must be a str, not {type(value).__name__}")


def is_missing(value: Any) -> bool:
    """Whether this is None, NaN, or pandas's NA or NaT."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_column(values: Iterable[Any], name: str) -> list[Any]:
    """A list, an array, a Series or any other iterable of single values, as a list."""
    if isinstance(values, str | bytes):
        raise TypeError(f"{name} must be many values, not one string: put it in a list")
    if isinstance(values, Mapping) or len(getattr(values, "shape", ())) > 1:
        raise TypeError(f"{name} must be one column, not a whole {type(values).__name__}: give table[NAME]")
    return list(values)
