"""Write a file so that it is either whole or untouched."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from runtime.errors import SentimentError

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name near `path`, which becomes `path` only if the block succeeds."""
    path = path.resolve()
    check_replaceable(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Only its owner can enter this folder, whatever mode the file is given while it is written.
        with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
            temporary = Path(folder, path.name)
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


def check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise SentimentError(f"{path} is not a regular file: name a file to write")
    # A rename ignores the file's own permissions, and `access` allows root everything.
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise SentimentError(f"{path} is read-only: make it writable, or choose another name")
