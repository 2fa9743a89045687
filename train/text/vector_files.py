"""Files of word vectors: GloVe text, and word2vec text or binary. They are streamed, as most are huge."""

import codecs
import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from runtime.errors import SentimentError

MAX_WIDTH = 4_096
_MAX_LINE = 32 * MAX_WIDTH
_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)

Vectors = Iterator[tuple[str, np.ndarray]]


def read_vectors(path: Path) -> Vectors:
    """Each word with its vector, in the file's order. A name that ends in `.gz` is unpacked."""
    opener: Callable[..., Any] = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            yield from _records(file)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SentimentError(
            f"cannot read word vectors from {path} ({error}): "
            "give GloVe text or word2vec text or binary, in UTF-8, plain or as .gz"
        ) from error


def _records(file: IO[bytes]) -> Vectors:
    first = file.readline(_MAX_LINE).removeprefix(codecs.BOM_UTF8)
    if not first:
        raise ValueError("it is empty")
    if first.startswith(b"PK\x03\x04"):
        raise ValueError("it is a ZIP archive, so unpack it first")
    if b"\r" in first.rstrip():
        raise ValueError("its lines end in carriage returns alone, or it is no such file")
    lines = iter(lambda: file.readline(_MAX_LINE), b"")
    header = first.split()
    if len(header) != 2 or not all(map(bytes.isdigit, header)):
        yield from _text(enumerate(chain([first], lines), 1))
        return
    count, width = map(int, header)
    if not 0 < width <= MAX_WIDTH:
        raise ValueError(f"its vectors have {width:,} numbers and the limit is {MAX_WIDTH:,}")
    start = file.tell()
    numbers = file.read(_MAX_LINE).split()[1 : 1 + min(width, 4)]
    file.seek(start)
    is_text = all(map(_NUMBER.fullmatch, numbers))
    found = 0
    for record in _text(enumerate(lines, 2), width) if is_text else _binary(file, width):
        found += 1
        yield record
    if found != count:
        raise ValueError(f"its first line promises {count:,} words and it has {found:,}")


def _text(lines: Iterator[tuple[int, bytes]], width: int = 0) -> Vectors:
    for number, line in lines:
        if not (fields := line.split()):
            continue
        width = width or len(fields) - 1
        # GloVe's largest file has words with spaces in them, such as `. . .`.
        if not 0 < width < len(fields) or (len(fields) > width + 1 and _NUMBER.fullmatch(fields[-width - 1])):
            raise ValueError(f"line {number:,} is not a word and {width or 'its'} numbers, between spaces")
        try:
            vector = np.array(fields[-width:], float)
        except ValueError:
            raise ValueError(f"line {number:,} has something else than numbers after its word") from None
        yield _check(b" ".join(fields[:-width]), vector)


def _binary(file: IO[bytes], width: int) -> Vectors:
    record, pending = re.compile(rb"\n?([^ \n]*) (.{%d})" % (4 * width), re.DOTALL), b""
    while chunk := file.read(2**20):
        pending, place = pending + chunk, 0
        while match := record.match(pending, place):
            yield _check(match[1], np.frombuffer(match[2], "<f4"))
            place = match.end()
        if len(pending := pending[place:]) > _MAX_LINE:
            break
    if pending.strip():
        raise ValueError("it is cut short or damaged")


def _check(word: bytes, vector: np.ndarray) -> tuple[str, np.ndarray]:
    spelling = word.decode(errors="replace")  # word2vec cuts long words in the middle of a character
    if not np.abs(vector).max() < 1e6:
        raise ValueError(f"the vector of {spelling[:30]!r} has a huge or missing number")
    return spelling, vector.astype(np.float32)
