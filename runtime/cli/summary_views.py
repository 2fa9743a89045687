"""A summary as the terminal shows it, and as one self-contained page."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import cycle
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, tostring

from runtime.cli.command import aligned
from runtime.quality.shares import Shares
from runtime.quality.topics import Topic

if TYPE_CHECKING:
    from runtime.summary import Summary

TERMINAL_GROUPS, TERMINAL_TOPICS, PAGE_GROUPS = 12, 10, 400
RED, BLUE = "#c8372d", "#1f6fb5"
_NO_LABEL = "no label"
_COLOURS = {"negative": RED, "positive": BLUE, "neutral": "#b8bec5", _NO_LABEL: "#eceef1"}
_OTHER_COLOURS = "#d98c00", "#2e9147", "#8450b5", "#00a0a8", "#8c564b", "#d655a6", "#80860a", "#222222"
_STYLE = """
.bar { display: flex; width: 14em; height: 1em; margin-top: 0.25em; print-color-adjust: exact; }
.overall { width: 100%; height: 2em; margin-bottom: 0.6em; }
.key { border-left: 1em solid; padding-left: 0.4em; }
.figures td:first-child { max-width: 18em; overflow-wrap: anywhere; }
.texts .bar { width: 8em; }
.texts td:last-child { width: 100%; }
.texts td:first-child { min-width: 8em; font-weight: 600; }
.texts p { margin: 0 0 0.2em; color: #4a545e; }
"""
# Control characters, which a terminal would obey; those that reorder a line; and lone surrogates.
_UNFIT = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def as_tables(summary: "Summary") -> str:
    groups, remark = _shown_groups(summary, TERMINAL_GROUPS)
    rows = [_header(summary), _cells("all", summary.overall), *map(_cells, groups, groups.values())]
    parts = [aligned([[_fit(cell[:40]) for cell in row] for row in rows]), remark]
    for title, topics in (("complaints", summary.complaints), ("praise", summary.praise)):
        shown = topics[:TERMINAL_TOPICS]
        table = aligned([[title, "texts"], *([_fit(each.topic), f"{each.count:,}"] for each in shown)])
        quotes = ["", *(f"  {_shorten(_fit(each.examples[0]))}" for each in shown)]
        if shown:
            parts.append(
                "\n".join(line + quote for line, quote in zip(table.split("\n"), quotes, strict=True))
            )
    return "\n\n".join(filter(None, [*parts, "\n".join(map(_fit, summary.notes))]))


def as_page(summary: "Summary", title: str) -> str:
    page = Element("html", lang="en")
    head, body = SubElement(page, "head"), SubElement(page, "body")
    SubElement(head, "meta", charset="utf-8")
    policy = "default-src 'none'; style-src 'unsafe-inline'"  # no script and no request
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": policy})
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", title)
    SubElement(head, "style").text = files(__package__).joinpath("page.css").read_text("utf-8") + _STYLE

    overall = summary.overall
    spare = cycle(_OTHER_COLOURS)
    colours = [_COLOURS.get(label.lower()) or next(spare) for label in [*overall.shares, _NO_LABEL]]
    _add(body, "h1", title)
    _add(body, "p", " ".join([f"Texts: {overall.texts:,}.", *summary.notes]))
    _add_bar(body, _fractions(overall), colours).set("class", "bar overall")
    legend = SubElement(body, "p")
    for label, share, colour in zip(_header(summary)[2:], _fractions(overall), colours, strict=True):
        key = _add(legend, "span", f"{label} {share:.1%}")
        key.attrib |= {"class": "word key", "style": f"border-color: {colour}"}

    if summary.groups:
        groups, remark = _shown_groups(summary, PAGE_GROUPS)
        header = _header(summary)
        table = _add_section(body, f"By {header[0]}", remark, [*header, ""], "figures")
        for value, shares in groups.items():
            _add_bar(SubElement(_add_row(table, _cells(value, shares)), "td"), _fractions(shares), colours)
    most = max((each.count for each in [*summary.complaints, *summary.praise]), default=1)
    _add_topics(body, "Complaints", summary.complaints, RED, most)
    _add_topics(body, "Praise", summary.praise, BLUE, most)
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _shown_groups(summary: "Summary", limit: int) -> tuple[Mapping[str, Shares], str]:
    """The latest periods or the first values, and a remark on the rest."""
    groups = list(summary.groups.items())
    if len(groups) <= limit:
        return summary.groups, ""
    which, shown = ("last", groups[-limit:]) if summary.period else ("first", groups[:limit])
    return dict(shown), f"These are the {which} {limit} of {len(groups):,} groups: --json has them all."


def _header(summary: "Summary") -> list[str]:
    return [summary.period or summary.by or "", "texts", *summary.overall.shares, _NO_LABEL]


def _fractions(shares: Shares) -> list[float]:
    return [*shares.shares.values(), shares.unlabelled / shares.texts]


def _cells(name: str, shares: Shares) -> list[str]:
    return [name, f"{shares.texts:,}", *(f"{share:.1%}" for share in _fractions(shares))]


def _fit(text: str) -> str:
    return _UNFIT.sub(" ", text)


def _shorten(quote: str, width: int = 70) -> str:
    return quote if len(quote) <= width else quote[: width - 3] + "..."


def _add(parent: Element, tag: str, text: str) -> Element:
    child = SubElement(parent, tag, dir="auto")
    child.text = _fit(text)
    return child


def _add_row(table: Element, cells: Sequence[str], tag: str = "td") -> Element:
    row = SubElement(table, "tr")
    for cell in cells:
        _add(row, tag, cell)
    return row


def _add_section(body: Element, title: str, remark: str, header: Sequence[str], style: str) -> Element:
    """Returns its table."""
    section = SubElement(body, "section")
    _add(section, "h2", title)
    _add(section, "p", remark)
    table = SubElement(SubElement(section, "div", {"class": "scrolls"}), "table", {"class": style})
    _add_row(table, header, "th")
    return table


def _add_bar(parent: Element, fractions: Sequence[float], colours: Sequence[str]) -> Element:
    bar = SubElement(parent, "div", {"class": "bar", "aria-hidden": "true"})  # its figures stand beside it
    for fraction, colour in zip(fractions, colours, strict=True):
        SubElement(bar, "span", style=f"width: {fraction:.2%}; background: {colour}")
    return bar


def _add_topics(body: Element, title: str, topics: Sequence[Topic], colour: str, most: int) -> None:
    remark, header = ("", ["topic", "texts", "", "examples"]) if topics else ("No topic was found.", [])
    table = _add_section(body, title, remark, header, "texts")
    for topic in topics:
        row = _add_row(table, [topic.topic, f"{topic.count:,}"])
        _add_bar(SubElement(row, "td"), [topic.count / most], [colour])
        quotes = SubElement(row, "td")
        for example in topic.examples:
            _add(quotes, "p", f"“{example}”")
