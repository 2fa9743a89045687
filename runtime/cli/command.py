"""How every command behaves at its edges: errors, signals, closed pipes, log noise and tables."""

import errno
import functools
import io
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr

from runtime.errors import SentimentError

Arguments = Sequence[str] | None

# Native libraries have no common error for a lack of memory.
_NO_MEMORY = re.compile(
    "bad_alloc|can't start new thread|failed to map segment|(cannot|failed to) allocate|OOM when", re.I
)


def command(main: Callable[[Arguments], None]) -> Callable[..., None]:
    """End a command's expected failures with one line and a non-zero exit instead of a traceback."""

    @functools.wraps(main)
    def guarded(argv: Arguments = None) -> None:
        try:
            with _standard_streams(), _signals_interrupt():
                main(argv)
                sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except Exception as error:
            if _is_closed_pipe(error):
                sys.exit(141)
            if isinstance(error, SentimentError | OSError):
                sys.exit(f"error: {error}")
            if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
                sys.exit("error: out of memory: allow the command more, or give it less data")
            raise

    return guarded


@contextmanager
def _standard_streams() -> Iterator[None]:
    """Keep closed and broken streams from causing errors of their own."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # This takes the free descriptor too, which would otherwise go to the next file that is written.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Python flushes once more as it exits, and would report that too
                _discard(stream.fileno())


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """`kill`, `docker stop` and a closed terminal end a command as Ctrl-C does, so that it tidies up."""
    earlier = {}
    for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            earlier[number] = signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None  # with a name, it is the name that is invalid
    return isinstance(error, BrokenPipeError)


def _discard(descriptor: int) -> None:
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), descriptor)


@contextmanager
def quiet() -> Iterator[None]:
    """Discard what native libraries write to standard error as they start. Not for use across threads."""
    sys.stderr.flush()
    saved = os.dup(2)
    _discard(2)
    # The stream of a Windows console fails once its descriptor is no console. Its stand-in stays open,
    # since loggers that are made in the block keep it.
    stand_in = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    try:
        with redirect_stderr(stand_in):
            yield
    finally:
        stand_in.flush()
        os.dup2(saved, 2)
        os.close(saved)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The first column flush left, the others flush right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)
