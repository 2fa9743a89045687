"""The tokenizer rules that new models get. A model stores its own, so changing these changes no old one.

Every step is one that a `tokenizer.json` can state. The patterns see lower-case text. Each takes linear time,
and none repeats a group without a bound, which would overflow Java's stack.
"""

import html.entities
import unicodedata
from functools import cache
from itertools import groupby

from runtime.text.rules import Action, Rules, Substitution

MARKS = "!?"

_ENTITIES = {
    "&": ["amp"],  # first, for texts that were escaped twice
    "<": ["lt"],
    ">": ["gt"],
    '"': ["quot"],
    "'": ["apos", "rsquo", "lsquo", "#39", "#039", "#x27", "#8217", "#x2019"],
    "/": ["#47", "#x2f"],
    **{
        chr(code): [name]
        for code, name in html.entities.codepoint2name.items()
        if chr(code) >= "ß" and code < 256
    },
}
_REPLACEMENTS = (
    *((f"&{name};", text) for text, names in _ENTITIES.items() for name in names),
    # NFKC has turned the acute accent ´ into a space and a combining accent.
    *((apostrophe, "'") for apostrophe in ("’", "‘", "ʼ", "`", " \u0301")),
    (" n't", "n't"),
    ("'ll ", " will "),  # or `he'll` would be `hell`
    # Lower-casing treats these three by context or expands them.
    ("ς", "σ"),
    ("ß", "ss"),
    ("i\u0307", "i"),
)

_LETTER = "a-z0-9\u00c0-\u07ff"  # of an address
_START, _END = f"(?<![{_LETTER}])", f"(?![{_LETTER}])"
_SPACE = "[ \t\r\n]"

_MARKUP = (
    Substitution("&#?[a-z0-9]{1,8};", " ", "&"),
    Substitution("<(?:style|script)[^<>]{0,200}>[^<]*<", " <", "<", "<s[tc]"),
    Substitution("<!(?:--|doctype)[^<>]*>", " ", "<", "<!"),
    Substitution(f"</?[a-z][a-z0-9:-]{{0,30}}(?:{_SPACE}[^<>=]{{0,40}}=[^<>]*)?{_SPACE}?/?>", " ", "<"),
    Substitution(r"\[/?(?:[bius]|url|img|quote|color|size|code|spoiler)(?:=[^\[\]]*)?\]", " ", "["),
)

# An address runs to its last `/`, `=`, `@` or `&`, and on to the first comma, `!`, quote or bracket.
_REST = "(?:[!#-;=?-~\u00c0-\u07ff]{0,2000}[/=@&])?[#-&*+\\--:=?-Z_a-z~\u00c0-\u07ff]*"
_LABEL = f"[{_LETTER}_-]{{1,63}}"
# None of these is a likely first word of a sentence that lacks the space before it.
_DOMAINS = "com|org|net|edu|gov|io|info|biz|uk|local|internal|intranet|corp|lan|example|cn|jp|ru|fr|nl|au|nz"
_DOMAIN = f"(?:(?:{_DOMAINS})(?![{_LETTER}'])|[a-z]{{2,3}}(?=/[a-z0-9])|[a-z]{{2,12}}(?=:[0-9]{{2,5}}/))"
_AFTER_A_DOT = rf"\.(?=[a-z0-9])(?:(?<=www\.)|{_DOMAIN}|[0-9]{{1,3}}\.[0-9])"  # one hint, so one search
_LINKS = (
    Substitution(f"https?://{_REST}", " ", "/", "://"),
    Substitution(f"{_START}[a-z0-9]{{2,12}}://{_REST}", " ", "/", "://"),
    Substitution(rf"\\\\[{_LETTER}.-]{{2,63}}\\[!-~]*", " ", "\\"),  # a Windows share
    Substitution(
        rf"{_START}(?:[{_LETTER}_%+-]{{1,64}}\.){{0,3}}[{_LETTER}_%+-]{{1,64}}@{_LABEL}(?:\.{_LABEL}){{1,8}}",
        " ",
        "@",
        rf"@{_LABEL}\.",
    ),
    Substitution(rf"{_START}www\.[a-z0-9]{_REST}", " ", ".", _AFTER_A_DOT),
    Substitution(
        rf"(?<![{_LETTER}_-])(?:{_LABEL}\.){{1,8}}{_DOMAIN}(?:[/:?#](?=[a-z0-9]){_REST})?",
        " ",
        ".",
        _AFTER_A_DOT,
    ),
    Substitution(
        rf"{_START}(?:[0-9]{{1,3}}\.){{3}}[0-9]{{1,3}}(?:[/:](?=[a-z0-9]){_REST})?",
        " ",
        ".",
        _AFTER_A_DOT,
    ),
)

# Words with letters starred out or swapped for signs. A star inside any other word is a missing letter.
_SWEARING = (
    Substitution(
        r"(?<![a-z'])f[uc]{0,2}[*#@$%]{0,3}\*[*#@$%]{0,3}c?k?(?=ing?|e[dr]|s|[^a-z]|$)",
        "fuck",
        "*",
        r"\*(?<=[fuc#@$%]\*)",
    ),
    Substitution(
        r"(?:(?<![a-z0-9'])|(?<=bull))sh?i?\*{1,3}t?(?=ty|s|[^a-z]|$)", "shit", "*", r"\*(?<=[shi]\*)"
    ),
    Substitution(r"(?<=[a-z])\*{1,8}(?=[a-z])", "", "*", r"\*(?<=[a-z]\*)\*{0,7}[a-z]"),
    Substitution("(?<=[a-z])@(?=[a-z]{1,2}(?![a-z])|ppy)", "a", "@", "@(?<=[a-z]@)"),
    Substitution("!(?<=sh!)(?=t(?:ty|s)?(?![a-z]))", "i", "!"),
    Substitution(r"\$(?<=a\$)\$", "ss", "$"),
)
_HANDLES = (Substitution(f"@[{_LETTER}_]+", " ", "@"),)

_RATINGS = (
    Substitution(r"\.(?<=[0-9]\.)[0-9](?= ?(?:/|out of|star))", "", "."),
    Substitution("/(?<=[0-9 ]/) ?(?=(?:5|10|100)(?![0-9/]))", " out of ", "/"),
)

_SMILES, _FROWNS = r"(?:[)\]]+|d{1,99}(?![a-z0-9])|p(?![a-z0-9]))", r"(?:[(\[]+|[/\\]+|s)(?![a-z0-9])"
_EMOTICONS = (
    Substitution(f":[-']?{_SMILES}", "🙂", ":"),
    Substitution(f":[-']?{_FROWNS}", "🙁", ":"),
    Substitution(r":-?\|", "😐", ":"),
    Substitution(f";-?{_SMILES}", "🙂", ";"),
    Substitution(f";(?:_;|-?{_FROWNS})", "🙁", ";"),
    Substitution(f"={_SMILES}", "🙂", "="),
    Substitution(f"={_FROWNS}", "🙁", "="),
    Substitution(r"\^[_.-]{0,3}\^", "🙂", "^"),
    Substitution(r"-_{1,5}-|>_{1,5}<|(?<![a-z0-9])t_t(?![a-z0-9])", "🙁", "_", "_(?<=[->t]_)"),
    Substitution(r"-\.-", "🙁", "-"),
    Substitution("</3{1,99}(?![0-9])", "💔", "<"),
    Substitution("<3{1,99}(?![0-9]| ?(?:sec|min|hour|day|week|month|year|star))", "❤", "<"),
)

_THRICE = r"([a-z])\1\1"
# Three of a letter or more become one, but two for `e` and `o`, which words often have twice.
_STRETCHED = (
    Substitution(r"([eo])(?=\1\1)", "", hint=_THRICE),
    Substitution(r"([a-z])\1{1,9999}(?=\1)", "", hint=_THRICE),
)

# Scripts that are written without spaces or build long words from syllables.
_ONE_TOKEN_EACH = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # kana, Han
    (0xAC00, 0xD7A3),  # Hangul
    (0xF900, 0xFAFF),  # Han
)
_BEYOND_THE_BASIC_PLANE: tuple[tuple[int, int, Action], ...] = (
    (0x1F000, 0x1F1E5, "symbol"),  # emoji
    (0x1F1E6, 0x1F1FF, "separate"),  # countries' flags
    (0x1F200, 0x1F3FA, "symbol"),
    (0x1F3FB, 0x1F3FF, "delete"),  # skin tones
    (0x1F400, 0x1FAFF, "symbol"),
    (0x20000, 0x3FFFF, "isolate"),  # Han
    (0xE0000, 0xE01EF, "delete"),  # tags and variation selectors
)


def _action(code: int) -> Action | None:
    character = chr(code)
    category = unicodedata.category(character)
    if character in "\u200b\ufffd":  # zero-width space, and the mark of undecodable bytes
        return "separate"
    if character in "'♀♂\u20e3" or category == "Cf" or 0xFE00 <= code <= 0xFE0F:
        return "delete"
    if character in MARKS:
        return "isolate"
    if category == "So":
        return "symbol"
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
        normalize=True,
        lower="unicode",
        replacements=_REPLACEMENTS,
        substitutions=(*_MARKUP, *_LINKS, *_SWEARING, *_HANDLES, *_RATINGS, *_EMOTICONS),
        characters=(*characters, *_BEYOND_THE_BASIC_PLANE),
        respellings=_STRETCHED,
        pieces=True,
    )
