"""Text to token ids, for training and for devices alike.

Ids travel as packed int32, so that a text reaches the interpreter without a Python list.
"""

import math
import struct
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime.text.rules import Rules
from runtime.text.splitter import END, MAX_CHARACTERS, Splitter, plan_substitutions, rewrite, utf8
from runtime.text.word_table import MISSING, Places, WordTable

ID_BYTES = 4
CONTINUES = "##"  # starts the spelling of a piece that is not the first of its word
MAX_PIECED_CHARACTERS = 32  # a longer word is simply unknown

Encoded = tuple[bytes, int, int]  # packed ids, how many of the words are known, and how many are not

pack_id = struct.Struct("<i").pack
# Flags among packed ids. No real id ends in these bytes, so a search from the left finds only whole flags.
_UNKNOWN, _NO_WORD, _END = b"\xfc" * ID_BYTES, b"\xfd" * ID_BYTES, b"\xfe" * ID_BYTES
_CACHED_WORDS, _CACHED_BYTES = 4_096, 64  # how many unlisted words are remembered, and how long they may be
_JOINED_WORDS = 8_192  # at a time, since `join` needs 80 bytes for each
_LEAST_BATCH = 4_000  # characters, below which NumPy's calls cost more than they save


class Tokenizer:
    """Follows `rules`. Entry n of `vocabulary` holds the spellings of id n, separated by spaces."""

    def __init__(self, rules: Rules, vocabulary: Sequence[str] = ()) -> None:
        self.rules = rules
        self.id_count = len(vocabulary) + rules.hash_buckets
        self._splitter = Splitter(rules)
        self._unknown = b"" if rules.unknown_id is None else pack_id(rules.unknown_id)
        self._start = b"" if rules.start_id is None else pack_id(rules.start_id)
        self._respellings = plan_substitutions(rules.respellings)
        self._ids = _Ids(self._pack_unlisted)
        for id_, spellings in enumerate(vocabulary):
            packed = pack_id(id_)
            for word in utf8(spellings).split(b" "):
                self._ids[word] = packed
        self._ids.update((utf8(word), b"") for word in rules.stop_words)
        self._ids[END] = _END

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

    def encode_batch(self, texts: Sequence[str]) -> list[Encoded]:
        """What `encode` gives for each text, in less time where they fill some pages together."""
        if _LEAST_BATCH <= sum(map(len, texts)) <= MAX_CHARACTERS:
            data = self._splitter.split_batch(texts)
            if len(data) <= 2 * MAX_CHARACTERS:  # so no text has too many words
                return self._look_up_batch(data)
        return list(map(self.encode, texts))

    def knows(self, word: bytes) -> bool:
        """Whether one of `words` has an id of its own, or is a stop word."""
        return bool(self.rules.hash_buckets) or word in self._ids

    def look_up(self, words: Sequence[bytes]) -> Encoded:
        flagged_ids = self._pack_flagged(words)
        packed = flagged_ids.replace(_UNKNOWN, b"")
        flagged = (len(flagged_ids) - len(packed)) // ID_BYTES
        no_words = packed.count(_NO_WORD) if flagged else 0
        if no_words:
            packed = packed.replace(_NO_WORD, b"")
        return self.complete(packed), len(words) - flagged, flagged - no_words

    def pack(self, word: bytes) -> bytes:
        """The ids that one of `words` adds to a text."""
        return self._ids[word].removeprefix(_UNKNOWN).removeprefix(_NO_WORD)

    def complete(self, packed: bytes) -> bytes:
        """A text's ids, from those of its words."""
        if self.rules.distinct:
            ids = np.frombuffer(packed, "<i4")
            _, first_places = np.unique(ids, return_index=True)
            packed = ids[np.sort(first_places)].tobytes()
        return self._start + packed

    def _pack_flagged(self, words: Sequence[bytes]) -> bytes:
        if len(words) <= _JOINED_WORDS:
            return b"".join(map(self._ids.__getitem__, words))
        parts = (words[start : start + _JOINED_WORDS] for start in range(0, len(words), _JOINED_WORDS))
        return b"".join(map(self._pack_flagged, parts))

    def _look_up_batch(self, data: bytes) -> list[Encoded]:
        """`data` is from `split_batch`. The table finds most words, and the rest take the plain way."""
        starts, ends, ids = self._table.look_up(data)
        missed = np.flatnonzero(ids == MISSING)
        spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        flagged_ids = _fill_in(ids, missed, [self._ids[data[start:end]] for start, end in spans])

        is_end, is_unknown, is_no_word = (flagged_ids == _unpack(flag) for flag in (_END, _UNKNOWN, _NO_WORD))
        text_ends = np.flatnonzero(is_end)
        flagged, no_words = _count_each(is_unknown, text_ends), _count_each(is_no_word, text_ends)
        known = np.maximum(self._count_words(data, starts) - flagged, 0)

        *rows, _ = flagged_ids[~(is_unknown | is_no_word)].tobytes().split(_END)
        if self._start or self.rules.distinct:
            rows = list(map(self.complete, rows))
        return list(zip(rows, known.tolist(), (flagged - no_words).tolist(), strict=True))

    def _count_words(self, data: bytes, starts: Places) -> Places:
        """Each text's tokens that are no marks. A token's first byte tells whether it is one, or `END`."""
        first_bytes = np.frombuffer(data, np.uint8).take(starts)
        is_mark = np.zeros(256, bool)
        is_mark[list(map(ord, self._splitter.marks))] = True
        text_ends = np.flatnonzero(first_bytes == ord(END))
        tokens = np.diff(text_ends, prepend=-1) - 1
        return tokens - _count_each(is_mark.take(first_bytes), text_ends)

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self._ids)

    @cached_property
    def _continuations(self) -> dict[bytes, bytes]:
        """The pieces that continue a word. So few stay in the processor's cache."""
        mark = CONTINUES.encode()
        return {word.removeprefix(mark): id_ for word, id_ in self._ids.items() if word.startswith(mark)}

    def _respell(self, word: bytes) -> bytes:
        return utf8(rewrite(self._respellings, word.decode("utf-8", "surrogatepass")))

    def _pack_unlisted(self, word: bytes) -> bytes:
        """The ids of a word that the vocabulary lacks as it was typed, after their flags."""
        typed = word.decode("utf-8", "surrogatepass")
        spelling = rewrite(self._respellings, typed)
        if spelling != typed and (word := utf8(spelling)) in self._ids:
            return self._ids[word]
        if buckets := self.rules.hash_buckets:
            return pack_id(self.id_count - buckets + zlib.crc32(word) % buckets)
        if len(spelling) == 1 and self._splitter.action(spelling) == "symbol":
            return _UNKNOWN + _NO_WORD + self._unknown
        if self.rules.pieces and len(spelling) <= MAX_PIECED_CHARACTERS:
            return _UNKNOWN + (self._pack_pieces(word) or self._unknown)
        return _UNKNOWN + self._unknown

    def _pack_pieces(self, word: bytes) -> bytes:
        """The longest listed start of the word, then that of the rest, and so on. Empty if that fails."""
        packed = b""
        pieces: Mapping[bytes, bytes] = self._ids
        end = len(word)
        while end:
            if piece := pieces.get(word[:end]):
                packed, word, pieces = packed + piece, word[end:], self._continuations
                end = len(word)
            else:
                end -= 1
        return b"" if word else packed


class _Ids(dict[bytes, bytes]):
    """Each spelling's packed id. Only a word that is not listed costs a call into Python."""

    def __init__(self, unlisted: Callable[[bytes], bytes]) -> None:
        self._unlisted, self._remembered = unlisted, lru_cache(_CACHED_WORDS)(unlisted)

    def __missing__(self, word: bytes) -> bytes:
        return self._remembered(word) if len(word) <= _CACHED_BYTES else self._unlisted(word)


def _unpack(packed: bytes) -> int:
    return int.from_bytes(packed, "little", signed=True)


def _fill_in(ids: NDArray[np.int32], missed: Places, packed: Sequence[bytes]) -> NDArray[np.int32]:
    """Put packed ids, of any number, in the place of each id that is `MISSING`."""
    sizes = np.ones(len(ids), np.intp)
    sizes[missed] = np.fromiter(map(len, packed), np.intp, len(packed)) // ID_BYTES
    filled = ids.repeat(sizes)
    filled[filled == MISSING] = np.frombuffer(b"".join(packed), "<i4")
    return filled


def _count_each(chosen: NDArray[np.bool_], ends: Places) -> Places:
    """How many places of each text are chosen. `ends` are the places that end the texts."""
    return np.bincount(ends.searchsorted(np.flatnonzero(chosen)), minlength=len(ends))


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
