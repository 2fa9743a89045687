"""Write a file so that it is either whole or untouched."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runtime.errors import SentimentError

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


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
        if path.exists():
            temporary.chmod(path.stat().st_mode)  # a private file stays private
        temporary.replace(path)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise SentimentError(
            f"cannot write {path} ({os.strerror(error.errno or 0)}), so any earlier file is as it was: "
            "free some space, or write elsewhere"
        ) from error
    finally:
        temporary.unlink(missing_ok=True)
