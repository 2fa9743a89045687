"""Write a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runtime.errors import SentimentError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, which becomes `path` only if the block succeeds."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise SentimentError(f"{path} is not a regular file: name a file to write")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())  # a Pi can lose power between the rename and the write-back
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
