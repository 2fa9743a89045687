"""The report's charts, as SVG whose text stays text: the browser has fonts for every script."""

import io
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from train.report.words import WordMap

BLUE, RED, GREY = "#1f6fb5", "#c8372d", "#b8bec5"
_BETWEEN = ("#d98c00", "#2e9147", "#8450b5", "#00a0a8", "#8c564b", "#d655a6", "#80860a", "#222222")
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",  # the same run gives the same page
    "text.parse_math": False,  # a word may hold a `$`
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_SMALL, _LARGE = (4.4, 3.0), (8.8, 5.6)  # inches
_MARGINS = 0.8, 0.5, 0.15, 0.1  # left, below, right and above; matplotlib's own layout draws twice
_MOST_NAMED = 90


def class_colours(count: int) -> list[str]:
    """Red to blue, as `negative` sorts first and `positive` last. Classes past the tenth are grey."""
    return [RED, *_BETWEEN[: count - 2], BLUE, *[GREY] * (count - 2 - len(_BETWEEN))]


@contextmanager
def _chart(size: tuple[float, float], **labels: str) -> Iterator[tuple[Any, io.StringIO]]:
    (width, height), (left, below, right, above) = size, _MARGINS
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, svg = Figure(size), io.StringIO()
        box = left / width, below / height, 1 - (left + right) / width, 1 - (below + above) / height
        axes = figure.add_axes(box)
        axes.set(**labels)
        yield axes, svg
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))


def _inline(svg: io.StringIO) -> str:
    """Without the XML prologue."""
    return "".join(svg.getvalue().partition("<svg")[1:])


def curves(
    name: str, epochs: Sequence[int], lines: Mapping[str, Sequence[float]], *, percent: bool = False
) -> str:
    with _chart(_SMALL, xlabel="epoch", ylabel=name) as (axes, svg):
        for label, values in lines.items():
            colour = "#555555" if label == "training" else BLUE
            axes.plot(epochs, values, color=colour, marker="o", ms=3, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend()
    return _inline(svg)


def reliability(confidence: np.ndarray, accuracy: np.ndarray, counts: np.ndarray) -> str:
    with _chart(_SMALL, xlabel="confidence", ylabel="share that was right") as (axes, svg):
        diagonal = [min(confidence.min(), 0.5), 1]
        axes.plot(diagonal, diagonal, "--", color=GREY, label="perfect calibration")
        axes.plot(confidence, accuracy, color=BLUE, linewidth=1)
        axes.scatter(confidence, accuracy, 8 + 150 * counts / counts.sum(), BLUE)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="upper left")
    return _inline(svg)


def scatter(map_: WordMap, words: Sequence[str], ratios: np.ndarray) -> str:
    """`words` and the columns of `ratios` follow the map's points. Earlier words are named first."""
    strength = np.clip(ratios.max(axis=0) / (np.quantile(ratios.max(axis=0), 0.9) or 1), 0, 1)[:, None]
    full = np.array([to_rgb(colour) for colour in class_colours(len(ratios))])[ratios.argmax(axis=0)]
    colours = np.clip(strength * full + (1 - strength) * np.array(to_rgb(GREY)), 0, 1)
    with _chart(_LARGE, xlabel=map_.axes[0], ylabel=map_.axes[1]) as (axes, svg):
        axes.scatter(*map_.points[::-1].T, 10, colours[::-1], linewidths=0)
        axes.margins(0.08)
        axes.autoscale_view()
        spots = axes.transData.transform(map_.points) * 72 / axes.figure.dpi
        for i in _with_room(spots, words):
            place = {"xytext": (0, 3), "textcoords": "offset points", "ha": "center"}
            axes.annotate(words[i], map_.points[i], color=0.75 * colours[i], **place)
    return _inline(svg)


def _with_room(spots: np.ndarray, words: Sequence[str]) -> list[int]:
    """The words whose names overlap no earlier one. Sizes are in points, and estimated."""
    widths = np.array(
        [sum(9 if unicodedata.east_asian_width(c) == "W" else 5.6 for c in word) for word in words]
    )
    named: list[int] = []
    for i in range(len(words)):
        across, up = np.abs(spots[named] - spots[i]).T
        if len(named) < _MOST_NAMED and not np.any(
            (across < (widths[named] + widths[i]) / 2 + 3) & (up < 11)
        ):
            named.append(i)
    return named
