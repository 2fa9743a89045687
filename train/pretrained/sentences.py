"""Everyday sentences, cut from reviews."""

import re
import zlib
from collections.abc import Iterable

_BOUNDARY = re.compile(r"(?:<br />)+|(?<=[.!?])\s+|(?<=[a-z][.!?])(?=[A-Z][a-z ])")
# A capital inside a sentence is nearly always a name, and such a sentence tells a film's plot.
_NAME = re.compile(r" (?!I\b)[\"'(]?[A-Z][a-z]")
_STORY = re.compile(r"\b(?:he|she|his|her|him)\b", re.IGNORECASE)
MAX_WORDS = 28


def sentences(texts: Iterable[str]) -> list[str]:
    """Each short sentence once."""
    parts = (part.strip() for text in texts for part in _BOUNDARY.split(text))
    return list(dict.fromkeys(part for part in parts if len(part) > 3 and part.count(" ") < MAX_WORDS))


def opinions(reviews: Iterable[str]) -> list[str]:
    """The sentences of film reviews that are not about the story, in an order that favours none."""
    found = [text for text in sentences(reviews) if not _NAME.search(text) and not _STORY.search(text)]
    return sorted(found, key=lambda text: zlib.crc32(text.encode()))
