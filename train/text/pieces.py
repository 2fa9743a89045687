"""The pieces in which a word that the vocabulary lacks is read."""

from collections import Counter
from collections.abc import Collection

from runtime.text.tokenizer import CONTINUES

_LONGEST = 6
_MIN_WORDS = 5  # a piece of fewer words teaches little, and could give one of them away


def choose_pieces(words: Collection[str], count: int) -> list[str]:
    """At most `count` spellings that are not among `words`: the parts that most of those words have.

    Single letters come first, so that nearly any word of the same script can be spelled.
    """
    uses: Counter[str] = Counter()
    for word in words:
        uses.update(_parts(word))
    listed = set(words)
    pieces = [
        piece for piece, n in uses.items() if piece not in listed and (n >= _MIN_WORDS or _is_letter(piece))
    ]
    pieces.sort(key=lambda piece: (not _is_letter(piece), -uses[piece], piece))
    return pieces[:count]


def _parts(word: str) -> set[str]:
    parts = set()
    for start in range(len(word)):
        prefix = CONTINUES if start else ""
        parts |= {prefix + word[start : start + size] for size in range(1, _LONGEST + 1)}
    return parts


def _is_letter(piece: str) -> bool:
    return len(piece.removeprefix(CONTINUES)) == 1
