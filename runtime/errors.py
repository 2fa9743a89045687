"""The one error that users are meant to see."""

from importlib.util import find_spec


class SentimentError(ValueError):
    """Bad input or a missing part. The message names the cause and the way out."""


def install_hint(extra: str) -> str:
    return f'run `pip install ".[{extra}]"` in a clone of edge-sentiment'  # cmd.exe knows no other quotes


def require(extra: str, *modules: str) -> None:
    """Name the extra to install if one of its top-level modules is missing. Imports nothing."""
    for module in modules:
        if find_spec(module) is None:
            raise SentimentError(f"this needs the '{extra}' extra, for {module}: {install_hint(extra)}")
