"""How rows of ids become the rectangle that a graph takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from runtime.text.tokenizer import ID_BYTES, pack_id

Side = Literal["pre", "post"]


@dataclass(frozen=True, kw_only=True)
class Padding:
    """A fixed `length`, or else any positive `multiple`: then more padding never changes a score."""

    length: int | None = None
    multiple: int = 1
    pad: Side = "post"
    cut: Side = "post"
    id: int = 0

    def width(self, tokens: int) -> int:
        """The shortest row that the graph takes for so many tokens."""
        return self.length or -(-(tokens or 1) // self.multiple) * self.multiple

    def stack(self, rows: Sequence[bytes], width: int | None = None) -> NDArray[np.int32]:
        """Pad or cut rows of packed ids to `width` ids, by default the least that holds them all."""
        width = width or self.width(max(map(len, rows)) // ID_BYTES)
        size, filler = width * ID_BYTES, pack_id(self.id) * width
        if self.length:
            rows = [row[:size] if self.cut == "post" else row[-size:] for row in rows]
        if self.pad == "post":
            rows = [row + filler[len(row) :] for row in rows]
        else:
            rows = [filler[len(row) :] + row for row in rows]
        return np.ndarray((len(rows), width), "<i4", b"".join(rows))
