"""Where a text's clauses are: at punctuation in any script, and at English conjunctions."""

import re

# One set of characters comes first, as the search skips to such a start fast. The branches look back at it.
_BOUNDARY = re.compile(
    r"""
    [.!?…。！？\n\r;；<,，\ —]
    (?:
        (?<=\ ) (?: (?P<contrast> (?<!thing\ ) but | however | although | whereas ) (?![\w-]) ,?
                  | (?P<and> and ) \ (?= (?:i|we|it|they|he|she) \b
                                       | (?:the|my|our|their) (?:\ [\w-]{1,30}){1,2} \ (?:is|was|are|were) )
                  | [-–]{1,3} (?=\ ) )
      | (?P<comma> (?<=[,，]) (?!(?<=\d,)\d) )
      | (?P<stop> (?<=[!?…。！？]) [.!?…。！？]* ["'”’)]*
                | (?<=\.) (?<!\b[md]r\.) (?<!\bmrs\.) (?<!\b(?:ms|st|vs)\.) (?<!\.\w\.)
                  (?: [.!?]+ | ["'”’)]* (?!\S) | (?-i: (?<=[a-z]\.) (?=[A-Z]) ) ) )
      | (?<=<) br\ ?/?>
      | (?<=;) (?<!&\S{2};) (?<!&\S{3};) (?<!&\S{4};) (?<!&\S{5};)  # but not that of &amp;
      | (?<=[\n\r；—])
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WORD_CHARACTER = re.compile(r"\w")
_LIST_ITEM = re.compile(r"\s*(?:(?:the|an?|my|our|their) )?[\w'’-]{1,30}(?<![^\x00-\u2e7f])", re.IGNORECASE)
_STATEMENT = re.compile(r"\b(?:i|we|it|they|he|she|is|was|are|were)\b|n['’]t\b", re.IGNORECASE)


def clause_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each clause, without the conjunctions, commas and spaces between them."""
    spans: list[tuple[int, int]] = []
    start = piece_start = 0  # a clause has several pieces where a boundary proved to be none
    for boundary in _BOUNDARY.finditer(text):
        kind = boundary.lastgroup
        end = boundary.end() if kind == "stop" else boundary.start()
        if kind == "comma":
            goes_on = bool(_LIST_ITEM.fullmatch(text, piece_start, end))  # "The tea, the cake and ..."
        else:
            goes_on = kind == "and" and not _STATEMENT.search(text, piece_start, end)
        piece_start = boundary.end()
        if not goes_on:
            _add_span(spans, text, start, end)
            start = piece_start
    _add_span(spans, text, start, len(text))
    return spans


def _add_span(spans: list[tuple[int, int]], text: str, start: int, end: int) -> None:
    piece = text[start:end].lstrip()
    start = end - len(piece)
    end = start + len(piece.rstrip(" \t\xa0,，"))
    if start == end:
        return
    if spans and not _WORD_CHARACTER.search(piece):  # an emoji comments on the clause before it
        start, _ = spans.pop()
    spans.append((start, end))
