"""Unicode's NFKC, in time that does not grow with the square of a run of combining marks."""

import re
from functools import partial
from unicodedata import combining, is_normalized, normalize

_SHORT = 2_000  # characters, which take some milliseconds at worst
_decompose = partial(normalize, "NFKD")


def nfkc(text: str) -> str:
    """Equals `unicodedata.normalize`, whose insertion sort takes a minute for 200,000 marks out of order."""
    if len(text) > _SHORT:
        if is_normalized("NFKC", text):
            return text
        if marks := "".join(each for each in set(text) if all(map(combining, _decompose(each)))):
            text = re.sub(f"[{marks}]{{32,}}", _in_order, text)
    return normalize("NFKC", text)


def _in_order(run: re.Match[str]) -> str:
    return "".join(sorted("".join(map(_decompose, run[0])), key=combining))
