"""How every command behaves at its edges: errors, signals, closed pipes, log noise and tables."""

import functools
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from runtime.errors import SentimentError

Arguments = Sequence[str] | None


def command(main: Callable[[Arguments], None]) -> Callable[..., None]:
    """End a command's expected failures with one line and a non-zero exit instead of a traceback."""

    @functools.wraps(main)
    def guarded(argv: Arguments = None) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # `kill`, `timeout` and `docker stop` end a command as Ctrl-C does, so that it tidies up.
        on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            main(argv)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes standard output once more as it exits, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except (SentimentError, OSError) as error:
            sys.exit(f"error: {error}")
        finally:
            signal.signal(signal.SIGTERM, on_termination)

    return guarded


@contextmanager
def quiet() -> Iterator[None]:
    """Discard what native libraries write to standard error as they start. Not for use across threads."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        sys.stderr.flush()
        os.dup2(saved, 2)
        os.close(saved)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The first column flush left, the others flush right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)
