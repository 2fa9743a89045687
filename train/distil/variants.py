"""More texts for a teacher to label. They need not keep their meaning, as the teacher reads each anew."""

import random
import re
from collections.abc import Iterator, Sequence

# A word, or one character of a script without spaces.
_PIECE = re.compile(r"\s*(?:[!-\u07ff]+|\S)")


def variants(texts: Sequence[str], seed: int) -> Iterator[str]:
    """Endless parts of texts, parts of two texts joined, and texts with words left out."""
    rng = random.Random(seed)

    def part(pieces: list[str]) -> list[str]:
        size = round(len(pieces) * rng.uniform(0.3, 0.7))
        start = rng.randint(0, len(pieces) - size)
        return pieces[start : start + size]

    while True:
        first, second = (_PIECE.findall(text) for text in rng.choices(texts, k=2))
        kinds = part(first), [*part(first), " ", *part(second)], [p for p in first if rng.random() > 0.25]
        yield "".join(rng.choice(kinds)).strip()
