"""Text to token ids, for training and for devices alike.

The work is done on bytes, where translating and splitting are several times faster than any regular
expression. Ids travel as packed int32, so that a text reaches the interpreter without a Python list.
"""

import re
import struct
import zlib
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from runtime.errors import SentimentError
from runtime.text.normalization import nfkc
from runtime.text.rules import Rules

MAX_CHARACTERS = 200_000
ID_BYTES = 4

pack_id = struct.Struct("<i").pack
# No real id ends in the byte 0xff, so searching packed ids from the left finds this only on id boundaries.
_UNKNOWN = pack_id(-1)

_ENTITY = re.compile("&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|([a-zA-Z0-9]{2,8}));")
_LINK = re.compile("[!-\u07ff]+")
_NON_ASCII = re.compile("[^\x00-\x7f]")
_PIECE = 2**14  # characters to rewrite at a time, since NFKC can make a text 18 times as long


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _with_guard(literal: str) -> tuple[str, str]:
    """Pair a literal with its likely rarest character: looking for one character is almost free."""
    return min(literal, key=lambda c: (c.isascii(), c.isalnum() or c == " ", c == ".")), literal


class Tokenizer:
    """Follows `rules`. Entry n of `vocabulary` holds the spellings of id n, separated by spaces."""

    def __init__(self, rules: Rules, vocabulary: Sequence[str] = ()) -> None:
        self.rules = rules
        self.id_count = len(vocabulary) + rules.hash_buckets
        self._replacements = [(*_with_guard(old), new) for old, new in rules.replacements]
        self._link_markers = [_with_guard(marker) for marker in rules.link_markers]
        self._range_starts = [first for first, _, _ in rules.characters]
        self._rewrite = lru_cache(maxsize=16_384)(self._rewrite_character)

        ascii_ = {bytes([code]): self._rewrite(chr(code)).encode() for code in range(128)}
        self._deleted = b"".join(old for old, new in ascii_.items() if not new)
        self._marks = [(old, new) for old, new in ascii_.items() if len(new) > 1]
        table = bytes(32 if ascii_.get(bytes([code])) == b" " else code for code in range(256))
        self._table = table if rules.lower == "none" else table.lower()
        self._whitespace_separates = b"\t\n\v\f\r".translate(table) == b" " * 5

        self._ids = {
            word: pack_id(id_)
            for id_, spellings in enumerate(vocabulary)
            for word in utf8(spellings).split(b" ")
        }
        self._ids.update((utf8(word), b"") for word in rules.stop_words)
        self._unknown = b"" if rules.unknown_id is None else pack_id(rules.unknown_id)
        self._start = b"" if rules.start_id is None else pack_id(rules.start_id)

    def words(self, text: str) -> list[bytes]:
        """The text's tokens as UTF-8, before any vocabulary is applied."""
        return self._split(text)[0]

    def ids(self, text: str) -> NDArray[np.int32]:
        """The text's ids, neither padded nor cut."""
        return np.frombuffer(self.encode(text)[0], "<i4")

    def encode(self, text: str) -> tuple[bytes, int, int]:
        """The text's packed ids, how many of its words are known, and how many are not."""
        words, marks = self._split(text)
        packed, unknown = self.look_up(words)
        return packed, max(len(words) - marks - unknown, 0), unknown

    def look_up(self, words: Sequence[bytes]) -> tuple[bytes, int]:
        """The words' packed ids, and how many of the words are unknown."""
        missing = map(self._hashed, words) if self.rules.hash_buckets else repeat(_UNKNOWN)
        packed = b"".join(map(self._ids.get, words, missing))
        if unknown := packed.count(_UNKNOWN):
            packed = packed.replace(_UNKNOWN, self._unknown)
        if self.rules.distinct:
            ids = np.frombuffer(packed, "<i4")
            packed = ids[np.sort(np.unique(ids, return_index=True)[1])].tobytes()
        return self._start + packed, unknown

    def _split(self, text: str) -> tuple[list[bytes], int]:
        """The tokens, and how many of them are marks such as `!`, which count as no word."""
        if not isinstance(text, str):
            raise TypeError(f"a text must be a str, not {type(text).__name__}")
        if len(text) > MAX_CHARACTERS:
            raise _too_long(f"{len(text):,} characters")
        data = self._clean(text).translate(self._table, self._deleted)
        marks = 0
        for mark, spaced in self._marks:
            if mark[0] in data:
                size = len(data)
                data = data.replace(mark, spaced)
                marks += (len(data) - size) // 2
        if self._whitespace_separates:
            words = data.split(None, MAX_CHARACTERS)
        else:
            words = list(filter(None, data.split(b" ")))
        if len(words) > MAX_CHARACTERS:  # NFKC expands some characters to several words
            raise _too_long("too many words")
        return words, marks

    def _clean(self, text: str) -> bytes:
        """Everything up to the rules for ASCII characters, which one `translate` applies later."""
        rules = self.rules
        if rules.entities and "&" in text:
            text = _ENTITY.sub(self._decode_entity, text)
        if rules.normalize:
            text = nfkc(text)
        if rules.lower == "unicode":
            text = text.lower()
        for guard, old, new in self._replacements:
            if guard in text:
                text = text.replace(old, new)
        for guard, marker in self._link_markers:
            if guard in text and marker in text:
                text = self._without_links(text, marker)
        if text.isascii():
            return text.encode()
        pieces = [text[start : start + _PIECE] for start in range(0, len(text), _PIECE)]
        return b"".join([utf8(_NON_ASCII.sub(self._rewrite_match, piece)) for piece in pieces])

    def _decode_entity(self, match: re.Match[str]) -> str:
        decimal, hexadecimal, name = match.groups()
        if name:
            return self.rules.entities.get(name, match[0])
        code = int(decimal) if decimal else int(hexadecimal, 16)
        return " " if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF else chr(code)

    def _without_links(self, text: str, marker: str) -> str:
        """Looks only between the spaces around each marker, so that one link does not slow a whole text."""
        kept, end = [], 0
        while (found := text.find(marker, end)) >= 0:
            start, stop = max(text.rfind(" ", end, found), end), text.find(" ", found + 1)
            stop = len(text) if stop < 0 else stop
            kept += [text[end:start], _LINK.sub(self._drop_link, text[start:stop])]
            end = stop
        return "".join([*kept, text[end:]])

    def _drop_link(self, match: re.Match[str]) -> str:
        return " " if any(map(match[0].__contains__, self.rules.link_markers)) else match[0]

    def _rewrite_match(self, match: re.Match[str]) -> str:
        return self._rewrite(match[0])

    def _rewrite_character(self, character: str) -> str:
        if place := bisect_right(self._range_starts, ord(character)):
            _, last, action = self.rules.characters[place - 1]
            if ord(character) <= last:
                return {"separate": " ", "isolate": f" {character} ", "delete": ""}[action]
        return character

    def _hashed(self, word: bytes) -> bytes:
        buckets = self.rules.hash_buckets
        return pack_id(self.id_count - buckets + zlib.crc32(word) % buckets)


def _too_long(what: str) -> SentimentError:
    return SentimentError(f"a text has {what} and the limit is {MAX_CHARACTERS:,}: split it up")
