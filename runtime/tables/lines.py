"""A text file, gzipped or not, as lines of bounded length."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from runtime.errors import SentimentError
from runtime.tables.options import not_decodable

MAX_ROW_CHARACTERS = 5_000_000
# Real text shrinks about 3 times, and one row over and over about 400 times.
MAX_EXPANSION = 500
SMALL_BYTES = 16 * 2**20
_BLOCK = 2**16


def suffix(path: Path) -> str:
    """The suffix that tells a file's kind: `.csv` for `Data.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_lines(path: Path, codec: str) -> Iterator[tuple[Iterator[str], Callable[[], float]]]:
    """Yield the lines with their ends, and a function that tells what share of the file has been read."""
    with path.open("rb") as raw:
        size = os.fstat(raw.fileno()).st_size if raw.seekable() else 0
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        with io.TextIOWrapper(stream, codec, newline="") as text:
            blocks = _blocks(text, raw.tell if size else lambda: SMALL_BYTES)
            yield chain.from_iterable(blocks), lambda: raw.tell() / size if size else 0.0


def _blocks(text: io.TextIOWrapper, bytes_read: Callable[[], int]) -> Iterator[list[str]]:
    characters = line_count = 0
    try:
        while block := text.read(_BLOCK):
            block += text.readline(MAX_ROW_CHARACTERS + 1)
            if not characters:
                block = block.removeprefix("\ufeff")
                if block.count("\0") > len(block) / 4:  # valid UTF-8, but only by accident
                    raise not_decodable(text.encoding, "it is full of NUL characters")
            lines = io.StringIO(block, newline="").readlines()
            characters, line_count = characters + len(block), line_count + len(lines)
            if lines and len(lines[-1]) > MAX_ROW_CHARACTERS:
                raise row_too_long(line_count)
            check_expansion(characters, bytes_read(), "gunzip it")
            yield lines
    except UnicodeError as error:
        raise not_decodable(text.encoding, error) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise SentimentError(f"the gzip file is cut short or damaged ({error}): copy it again") from None


def check_expansion(characters: int, size: int, remedy: str) -> None:
    if characters > max(SMALL_BYTES, MAX_EXPANSION * size):
        raise SentimentError(f"it unpacks to over {MAX_EXPANSION} times its size: {remedy} if it is real")


def row_too_long(number: int) -> SentimentError:
    return SentimentError(
        f"row {number:,} has over {MAX_ROW_CHARACTERS:,} characters: split it up, or close its open quote"
    )
