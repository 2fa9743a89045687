"""A hash table in NumPy, which looks up the words of many texts without making an object for each."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

MISSING = -1

# A word's key is its first bytes, filled up with zeros. Only shorter words are listed, so a match is exact.
_KEY_BYTES = 16
_MASKS = (255 * np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8)).view(np.uint64)  # for each length
_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)  # odd, with well mixed bits
_BOTH_TRUE = 0x0101
_SPACE = ord(" ")

Places = NDArray[np.intp]


class WordTable:
    """Holds the words that have one id, but for long ones and the rarer of two that collide."""

    def __init__(self, packed_ids: Mapping[bytes, bytes]) -> None:
        words, ids = bytearray(), bytearray()  # `join` would need more memory than the table
        for word, packed in packed_ids.items():
            if packed and 0 < len(word) < _KEY_BYTES:
                words += word + b" "
                ids += packed
        self._keys, self._ids = _read_words(bytes(words))[2], np.frombuffer(ids, "<i4")
        bits = len(self._ids).bit_length() + 3
        self._shift = np.uint64(64 - bits)
        # Ids are in order of frequency, and an id's spellings share its frequency. Flags are negative.
        ranks = self._ids.clip(0)
        rarest_first = np.argsort(-ranks * np.bincount(ranks)[ranks])
        self._entries = np.zeros(2**bits, np.min_scalar_type(len(self._ids)))
        self._entries[self._hash(self._keys)[rarest_first]] = rarest_first

    def look_up(self, data: bytes) -> tuple[Places, Places, NDArray[np.int32]]:
        """Where each word between spaces starts and ends, and its id or `MISSING`."""
        starts, ends, keys = _read_words(data)
        entries = self._entries.take(self._hash(keys)).astype(np.intp)
        equal = self._keys.take(entries, axis=0) == keys
        ids = self._ids.take(entries)
        ids[equal.view(np.uint16).ravel() != _BOTH_TRUE] = MISSING
        return starts, ends, ids

    def _hash(self, keys: NDArray[np.uint64]) -> Places:
        mixed = keys[:, 0] * _FACTORS[0] + keys[:, 1] * _FACTORS[1]
        return (mixed >> self._shift).astype(np.intp)


def _read_words(data: bytes) -> tuple[Places, Places, NDArray[np.uint64]]:
    """Each word's start and end, and its key as two numbers."""
    # With a space as 0, no byte of a word looks like a key's filling.
    codes = np.frombuffer(b" %b%b" % (data, b" " * _KEY_BYTES), np.uint8) ^ _SPACE
    inside = codes != 0
    starts, ends = np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2).T
    ahead = np.ndarray(len(data), f"V{_KEY_BYTES}", codes, offset=1, strides=(1,))  # from each byte on
    keys = ahead[starts].view(np.uint64).reshape(-1, 2)
    keys &= _MASKS.take(ends - starts, axis=0, mode="clip")
    return starts, ends, keys
