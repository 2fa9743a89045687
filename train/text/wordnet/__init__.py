"""English synonyms from WordNet 3.0 (Princeton University; see LICENSE here)."""

from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_name("synonyms.txt")  # a line holds words of one meaning


@cache
def synonyms() -> dict[str, list[str]]:
    groups = map(str.split, TABLE.read_text(encoding="ascii").splitlines())
    return {word: [other for other in group if other != word] for group in groups for word in group}
