"""Bytes to text and text to lines, for files and standard input alike."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import cast

import webencodings

from runtime.errors import SentimentError
from runtime.tables.options import not_decodable

STANDARD_STREAM = Path("-")
MAX_ROW_CHARACTERS = 5_000_000
# Real text shrinks about 3 times, and one row over and over about 400 times.
MAX_EXPANSION = 500
SMALL_BYTES = 16 * 2**20
BAD_BYTE = "\udcff"  # stands for what cannot be decoded. It is a lone surrogate, which no real text has
_BLOCK_BYTES = 2**16

codecs.register_error("mark-bad-byte", lambda error: (BAD_BYTE, cast(UnicodeDecodeError, error).end))


def suffix(path: Path) -> str:
    """The suffix that tells a file's kind: `.csv` for `Data.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


class Decoder:
    """Decodes as a byte-order mark says or, where there is none, as `codec`."""

    def __init__(self, codec: str) -> None:
        self._unmarked = webencodings.Encoding(codec, codecs.lookup(codec))
        self._decoder = webencodings.IncrementalDecoder(self._unmarked, "mark-bad-byte")

    @property
    def marked(self) -> bool:
        return self._decoder.encoding not in (None, self._unmarked)

    def refusal(self, cause: object) -> SentimentError:
        return not_decodable((self._decoder.encoding or self._unmarked).name, cause)

    def blocks(self, read: Callable[[], bytes]) -> Iterator[str]:
        """The text of each read, with `BAD_BYTE` where it is damaged."""
        first = more = True
        while more:
            more = bool(content := read())
            try:
                block = self._decoder.decode(content, final=not more)
            except UnicodeError as error:
                raise self.refusal(error) from None
            if first and block.count("\0") > len(block) / 4:  # valid UTF-8, but only by accident
                raise self.refusal("it is full of NUL characters")
            if block:
                first = False
                yield block.replace("\n\ufeff", "\n")  # the mark of a file that was joined on


class TextFile:
    """A file's text in blocks, whether it is gzipped or not."""

    def __init__(self, raw: io.BufferedReader, codec: str) -> None:
        self._raw = raw
        self._size = os.fstat(raw.fileno()).st_size if raw.seekable() else 0
        self.decoder = Decoder(codec)

    def share_read(self) -> float:
        return self._raw.tell() / self._size if self._size else 0.0

    def blocks(self) -> Iterator[str]:
        raw = self._raw
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        characters, line = 0, 1
        try:
            for block in self.decoder.blocks(lambda: stream.read(_BLOCK_BYTES)):
                if BAD_BYTE in block:
                    line += block.count("\n", 0, block.index(BAD_BYTE))
                    raise self.decoder.refusal(f"see line {line:,}")
                characters, line = characters + len(block), line + block.count("\n")
                if self._size:
                    check_expansion(characters, raw.tell(), "gunzip it")
                yield block
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise SentimentError(f"the gzip file is cut short or damaged ({error}): copy it again") from None


@contextmanager
def open_text(path: Path, codec: str) -> Iterator[TextFile]:
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as raw:
        yield TextFile(cast(io.BufferedReader, raw), codec)


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """The lines with their ends, which may be those of any system."""
    count, unfinished = 0, ""
    for block in blocks:
        lines = io.StringIO(unfinished + block, newline="").readlines()
        if len(lines[0]) > MAX_ROW_CHARACTERS:  # only the first can be longer than a block
            raise row_too_long(count + 1)
        unfinished = lines.pop()
        count += len(lines)
        yield from lines
    if unfinished:
        yield unfinished


def check_expansion(characters: int, size: int, remedy: str) -> None:
    if characters > max(SMALL_BYTES, MAX_EXPANSION * size):
        raise SentimentError(f"it unpacks to over {MAX_EXPANSION} times its size: {remedy} if it is real")


def row_too_long(number: int) -> SentimentError:
    return SentimentError(
        f"row {number:,} has over {MAX_ROW_CHARACTERS:,} characters: split it up, or close its open quote"
    )
