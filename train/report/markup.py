"""HTML in which every string is text, unless it was made here."""

import html
from collections.abc import Iterable
from importlib.resources import files

# No script and no request, whatever the page holds.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Markup(str):
    """HTML that is safe as it stands."""


def printable(text: str) -> str:
    """Without control characters and lone surrogates, which a page cannot hold."""
    return text if text.isprintable() else text.translate(_UNFIT)


_UNFIT = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ") | dict.fromkeys(
    range(0xD800, 0xE000), "\ufffd"
)


def _escaped(text: str) -> str:
    return text if isinstance(text, Markup) else html.escape(printable(text))


def tag(name: str, *children: str, **attributes: str) -> Markup:
    """`class_` stands for `class`."""
    written = "".join(f' {key.rstrip("_")}="{_escaped(value)}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>{''.join(map(_escaped, children))}</{name}>")


def table(header: Iterable[str], rows: Iterable[Iterable[str]], class_: str = "figures") -> Markup:
    def cell(name: str, content: str) -> Markup:
        return tag(name, content, dir="auto")

    head = tag("tr", *(cell("th", title) for title in header))
    body = (tag("tr", *(cell("td", content) for content in row)) for row in rows)
    return tag("div", tag("table", head, *body, class_=class_), class_="scrolls")


def document(title: str, *body: str) -> str:
    style = files("runtime.cli").joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', title)}<style>{style}</style>{tag('body', tag('h1', title), *body)}</html>\n"
    )
