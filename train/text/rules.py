"""The tokenizer rules that new models get. A model stores its own, so changing these changes no old one."""

import html.entities
import unicodedata
from functools import cache
from itertools import groupby

from runtime.text.rules import Action, Rules

MARKS = "!?"

_REPLACEMENTS = (
    *((tag, " ") for tag in ("<br />", "<br/>", "<br>", "</br>", "<p>", "</p>")),
    # NFKC has turned the acute accent ´ into a space and a combining accent.
    *((apostrophe, "'") for apostrophe in ("’", "‘", "ʼ", "`", " \u0301")),
    (" n't", "n't"),
    # Lower-casing treats these three by context or expands them.
    ("ς", "σ"),
    ("ß", "ss"),
    ("i\u0307", "i"),
    *((face, "🙂") for face in (":)", ":-)", ";)")),
    *((face, "🙁") for face in (":(", ":-(")),
)

# Scripts that are written without spaces or build long words from syllables, and emoji.
_ONE_TOKEN_EACH = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # kana, Han
    (0xAC00, 0xD7A3),  # Hangul
    (0xF900, 0xFAFF),  # Han
)
_BEYOND_THE_BASIC_PLANE: tuple[tuple[int, int, Action], ...] = (
    (0x1F000, 0x1F3FA, "isolate"),  # emoji
    (0x1F3FB, 0x1F3FF, "delete"),  # their skin tones
    (0x1F400, 0x1FAFF, "isolate"),
    (0x20000, 0x3FFFF, "isolate"),  # Han
    (0xE0000, 0xE01EF, "delete"),  # tags and variation selectors
)


def _action(code: int) -> Action | None:
    character = chr(code)
    category = unicodedata.category(character)
    if character in "\u200b\ufffd":  # zero-width space, and the mark of undecodable bytes
        return "separate"
    if character == "'" or category == "Cf" or 0xFE00 <= code <= 0xFE0F:
        return "delete"
    if character in MARKS or category == "So":
        return "isolate"
    if category[0] in "PZS" or category in ("Cc", "Cs", "Co"):
        return "separate"
    return "isolate" if any(first <= code <= last for first, last in _ONE_TOKEN_EACH) else None


@cache
def standard_rules() -> Rules:
    characters = []
    for action, run in groupby(range(0x10000), _action):
        if action:
            codes = list(run)
            characters.append((codes[0], codes[-1], action))
    return Rules(
        entities={name: chr(code) for name, code in html.entities.name2codepoint.items()} | {"apos": "'"},
        normalize=True,
        lower="unicode",
        replacements=_REPLACEMENTS,
        link_markers=("://", "www.", ".com/", "@"),
        characters=(*characters, *_BEYOND_THE_BASIC_PLANE),
    )
