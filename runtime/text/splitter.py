"""Text to words.

The last steps work on bytes, where translating and splitting are several times faster than any regular
expression.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from itertools import groupby
from unicodedata import combining, is_normalized, normalize

from runtime.errors import SentimentError
from runtime.text.rules import Action, Rules, Substitution

MAX_CHARACTERS = 200_000
END = b"\xff"  # follows each text of a batch, as a word. UTF-8 has no such byte

_ENTITY = "&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|([a-zA-Z0-9]{2,8}));"
_LINK = "[!-\u07ff]+"
_NON_ASCII = re.compile("[^\x00-\x7f]")
_PART = 2**14  # characters to rewrite at a time, since NFKC can make a text 18 times as long
_SHORT = 2_000  # characters, which NFKC takes some milliseconds for at worst

_compiled = cache(re.compile)  # on first use, as most texts need few of the patterns


# A guard, a hint, and what rewrites a text that has the guard and matches the hint.
Step = tuple[str, str, Callable[[str], str]]


class Splitter:
    """Follows the rules from text to words, up to the respellings."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._steps = [*_plan_replacements(rules.replacements), *plan_substitutions(rules.substitutions)]
        self._steps += [
            _plan_literals([each], partial(self._drop_links, each)) for each in rules.link_markers
        ]
        self._range_starts = [first for first, _, _ in rules.characters]
        self._rewrite = lru_cache(maxsize=16_384)(self._rewrite_character)

        ascii_ = {bytes([code]): self._rewrite(chr(code)).encode() for code in range(128)}
        self._deleted = b"".join(old for old, new in ascii_.items() if not new)
        self.marks = {old: new for old, new in ascii_.items() if len(new) > 1}  # each, and it between spaces
        table = bytes(32 if ascii_.get(bytes([code])) == b" " else code for code in range(256))
        self._table = table if rules.lower == "none" else table.lower()
        self._whitespace_separates = b"\t\n\v\f\r".translate(table) == b" " * 5

    def split(self, text: str) -> tuple[list[bytes], int]:
        """The tokens, and how many of them are marks such as `!`, which count as no word."""
        data, marks = self._space_out(self._encode(rewrite(self._steps, self._fold(text))))
        if self._whitespace_separates:
            words = data.split(None, MAX_CHARACTERS)
        else:
            words = list(filter(None, data.split(b" ")))
        if len(words) > MAX_CHARACTERS:  # NFKC expands some characters to several words
            raise _too_long("too many words")
        return words, marks

    def split_batch(self, texts: Iterable[str]) -> bytes:
        """Each text's tokens and then `END`, with spaces between them. The tokens are not counted."""
        rewritten = _rewrite_batch(self._steps, list(map(self._fold, texts)))
        data, _ = self._space_out((b" %b " % END).join([*map(self._encode, rewritten), b""]))
        return data

    def action(self, character: str) -> Action | None:
        if place := bisect_right(self._range_starts, ord(character)):
            _, last, action = self._rules.characters[place - 1]
            if ord(character) <= last:
                return action
        return None

    def _fold(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS:
            raise _too_long(f"{len(text):,} characters")
        rules = self._rules
        if rules.entities and "&" in text:
            text = _compiled(_ENTITY).sub(self._decode_entity, text)
        if rules.normalize and not text.isascii():
            text = nfkc(text)
        return text.lower() if rules.lower == "unicode" else text

    def _encode(self, text: str) -> bytes:
        """Applies the rules for the characters beyond ASCII."""
        if text.isascii():
            return text.encode()
        parts = [text[start : start + _PART] for start in range(0, len(text), _PART)]
        return b"".join([utf8(_NON_ASCII.sub(self._rewrite_match, part)) for part in parts])

    def _space_out(self, data: bytes) -> tuple[bytes, int]:
        """Applies the rules for ASCII characters, and counts the marks."""
        data = data.translate(self._table, self._deleted)
        size = len(data)
        for mark, spaced in self.marks.items():
            if mark[0] in data:
                data = data.replace(mark, spaced)
        return data, (len(data) - size) // 2

    def _decode_entity(self, match: re.Match[str]) -> str:
        decimal, hexadecimal, name = match.groups()
        if name:
            return self._rules.entities.get(name, match[0])
        code = int(decimal) if decimal else int(hexadecimal, 16)
        return " " if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF else chr(code)

    def _drop_links(self, marker: str, text: str) -> str:
        """Looks only between the spaces around each marker, so that one link does not slow a whole text."""
        kept, end = [], 0
        while (found := text.find(marker, end)) >= 0:
            start, stop = max(text.rfind(" ", end, found), end), text.find(" ", found + 1)
            stop = len(text) if stop < 0 else stop
            kept += [text[end:start], _compiled(_LINK).sub(self._drop_link, text[start:stop])]
            end = stop
        return "".join([*kept, text[end:]])

    def _drop_link(self, match: re.Match[str]) -> str:
        return " " if any(marker in match[0] for marker in self._rules.link_markers) else match[0]

    def _rewrite_match(self, match: re.Match[str]) -> str:
        return self._rewrite(match[0])

    def _rewrite_character(self, character: str) -> str:
        alone = f" {character} "
        rewritten = {"separate": " ", "isolate": alone, "symbol": alone, "delete": "", None: character}
        return rewritten[self.action(character)]


def rewrite(steps: Sequence[Step], text: str) -> str:
    for guard, hint, apply in steps:
        if guard in text and _compiled(hint).search(text):
            text = apply(text)
    return text


def _rewrite_batch(steps: Sequence[Step], texts: list[str]) -> list[str]:
    """As `rewrite` does to each, but one look rules a step out for all of them."""
    everything = "".join(texts)
    for guard, hint, apply in steps:
        if guard in everything:
            search, before = _compiled(hint).search, texts
            texts = [apply(text) if guard in text and search(text) else text for text in texts]
            if texts != before:
                everything = "".join(texts)
    return texts


def plan_substitutions(substitutions: Iterable[Substitution]) -> list[Step]:
    runs = groupby(substitutions, lambda each: (each.guard, each.hint or each.pattern))
    return [(guard, hint, partial(substitute, list(run))) for (guard, hint), run in runs]


def _plan_replacements(replacements: Iterable[tuple[str, str]]) -> list[Step]:
    runs = [list(run) for _, run in groupby(replacements, lambda pair: _guard(pair[0]))]
    return [_plan_literals([old for old, _ in run], partial(_replace, run)) for run in runs]


def _plan_literals(literals: Sequence[str], apply: Callable[[str], str]) -> Step:
    """The literals share a guard. A pattern that starts with it finds them faster than `in` finds one."""
    guard, choices = _guard(literals[0]), []
    for literal in literals:
        before, _, after = literal.partition(guard)
        choices.append((f"(?<={re.escape(before + guard)})" if before else "") + re.escape(after))
    return guard, f"{re.escape(guard)}(?:{'|'.join(choices)})", apply


def _replace(replacements: Sequence[tuple[str, str]], text: str) -> str:
    for old, new in replacements:
        text = text.replace(old, new)
    return text


def substitute(substitutions: Sequence[Substitution], text: str) -> str:
    for each in substitutions:
        text = _compiled(each.pattern).sub(each.replacement.replace("\\", r"\\"), text)
    return text


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def nfkc(text: str) -> str:
    """Equals `unicodedata.normalize`, whose insertion sort takes a minute for 200,000 marks out of order."""
    if len(text) > _SHORT:
        if is_normalized("NFKC", text):
            return text
        if marks := "".join(each for each in set(text) if all(map(combining, normalize("NFKD", each)))):
            text = re.sub(f"[{marks}]{{32,}}", _sort_marks, text)
    return normalize("NFKC", text)


def _sort_marks(run: re.Match[str]) -> str:
    decomposed = "".join(normalize("NFKD", mark) for mark in run[0])
    return "".join(sorted(decomposed, key=combining))


def _guard(literal: str) -> str:
    """The literal's likely rarest character. Looking for one character is almost free."""

    def commonness(character: str) -> int:
        if not character.isascii():
            return 0
        if character.isalnum() or character == " ":
            return 3
        return 2 if character == "." else 1

    return min(literal, key=commonness)


def _too_long(what: str) -> SentimentError:
    return SentimentError(f"a text has {what} and the limit is {MAX_CHARACTERS:,}: split it up")
