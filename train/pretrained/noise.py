"""What people do to a text without changing its label: typos, stretched words, greetings and sign-offs."""

import random
import re
import string

from train.pretrained.grammar import Grammar

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {key: row[max(i - 1, 0) : i] + row[i + 1 : i + 2] for row in _ROWS for i, key in enumerate(row)}
_LONGER_WORD = re.compile(r"[A-Za-z]{4,}")
_TYPO_SHARE = 0.3  # of the longer words, in a text that gets typos


def roughen(text: str, grammar: Grammar, *, polar: bool) -> str:
    """Only a `polar` text gets thanks or a question mark, which would sway a neutral one."""
    rng = grammar.rng
    if rng.random() < 0.22:
        text = add_typos(text, rng)
    if rng.random() < 0.05:
        text = _stretch(text, rng)
    if rng.random() < 0.015:
        text = _join_last_words(text, rng)
    if polar and rng.random() < 0.04:
        text = text.rstrip(".! ") + "?"
    if rng.random() < 0.02:
        text += " " + grammar.pick("plain_emoji")
    if rng.random() < 0.15:
        text = f"{grammar.pick('lead')} {text}"
    if rng.random() < 0.1:
        kind = "warm_greeting" if polar and rng.random() < 0.3 else "greeting"
        text = f"{grammar.pick(kind)}{rng.choice(',,.!')} {text}"
    if rng.random() < (0.2 if polar else 0.07):
        text += " " + grammar.pick("warm_sign_off" if polar and rng.random() < 0.6 else "sign_off")
        text += rng.choice(("", ".", "!", f", {grammar.make_name()}"))
    return text


def add_typos(text: str, rng: random.Random) -> str:
    return _LONGER_WORD.sub(
        lambda word: _mistype(word[0], rng) if rng.random() < _TYPO_SHARE else word[0], text
    )


def _mistype(word: str, rng: random.Random) -> str:
    place = rng.randrange(0 if rng.random() < 0.3 else 1, len(word))
    before, letter, after = word[:place], word[place], word[place + 1 :]
    other = rng.choice(_NEIGHBOURS[letter.lower()] if rng.random() < 0.6 else string.ascii_lowercase)
    slips = {
        "dropped": after,
        "swapped": after[:1] + letter + after[1:],
        "replaced": other + after,
        "added": letter + rng.choice((letter, other)) + after,
    }
    return before + rng.choice(list(slips.values()))


def _stretch(text: str, rng: random.Random) -> str:
    places = [match.start() for match in re.finditer(r"[aeiou]|[a-z](?![a-z'])", text)]
    if not places:
        return text
    place = rng.choice(places)
    return text[:place] + text[place] * rng.randint(1, 4) + text[place:]


def _join_last_words(text: str, rng: random.Random) -> str:
    words, count = text.split(), rng.randint(2, 4)
    return " ".join([*words[:-count], "#" + "".join(words[-count:])])
