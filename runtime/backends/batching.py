"""Which texts go through the graph together, and at what width."""

from collections.abc import Iterator, Sequence, Sized

from runtime.text.padding import Padding

# Large enough to pay for resizing the interpreter, small enough for the processor's caches.
GROUP_CHARACTERS = 18_000
GROUP_TEXTS = 192
GROUP_IDS = 4_096
# Several groups are tokenized at once. That suits NumPy, and their ids then sort them better.
TOKENIZED_GROUPS = 4
# Resizing an interpreter costs as much as a short text, so each width of one short text keeps its own.
MAX_KEPT_WIDTH = 128


def single_width(padding: Padding, tokens: int) -> int:
    """The width for one text: two significant bits, so that few widths serve all short texts."""
    spare_bits = max(tokens.bit_length() - 2, 0) if tokens < MAX_KEPT_WIDTH else 0
    return padding.width(-(-tokens >> spare_bits) << spare_bits)


def groups(padding: Padding, texts: Sequence[Sized], scale: int = 1) -> Iterator[list[int]]:
    """Positions of texts of like length. They may be strings, or rows of packed ids."""
    lengths = list(map(len, texts))
    order = sorted(range(len(texts)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        longest = lengths[order[start]]
        size = GROUP_IDS / padding.length if padding.length else GROUP_CHARACTERS / (longest + 1)
        end = start + max(int(scale * min(size, GROUP_TEXTS)), 1)
        yield order[start:end]
        start = end
