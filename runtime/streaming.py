"""Score texts as they come, where one bad text must not stop the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BufferedIOBase
from itertools import chain
from typing import Any, TypeVar

from runtime.classifier import Classifier, Prediction
from runtime.errors import SentimentError
from runtime.explain import WordEffect
from runtime.tables.lines import BAD_BYTE, MAX_ROW_CHARACTERS, Decoder
from runtime.text.splitter import MAX_CHARACTERS

# Enough for `predict_batch` to find texts of like length, and little beside a Pi's memory.
CHUNK_ITEMS = 16_384
CHUNK_CHARACTERS = 2_000_000
READ_BYTES = 2**20
TOO_LONG = f"the text is over the limit of {MAX_CHARACTERS:,} characters: split it up"

Item = TypeVar("Item")


def chunks(
    items: Iterable[Item], size: Callable[[Any], int] = len, most: int = CHUNK_ITEMS
) -> Iterator[list[Item]]:
    """Lists of a good size for `predict_batch`, none empty. `size` gives an item's characters."""
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += size(item)
        if characters > CHUNK_CHARACTERS or len(chunk) == most:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def as_fields(prediction: Prediction | None, effects: Sequence[WordEffect] | None = None) -> dict[str, Any]:
    """The object that `--json` prints. None stands for a text that is too long, as in `predict_each`."""
    fields: dict[str, Any] = {name: getattr(prediction, name, None) for name in Prediction.__match_args__}
    if prediction is None:
        fields["error"] = TOO_LONG
    if effects is not None:
        fields["explanation"] = [{"word": each.word, "effect": each.effect} for each in effects]
    return fields


def predict_each(classifier: Classifier, texts: Sequence[str]) -> Sequence[Prediction | None]:
    """Like `predict_batch`, but with None for a text that is too long."""
    try:
        return classifier.predict_batch(texts)
    except SentimentError:
        if len(texts) == 1:
            return [None]
    half = len(texts) // 2
    return [*predict_each(classifier, texts[:half]), *predict_each(classifier, texts[half:])]


def waiting_lines(stream: BufferedIOBase, codec: str) -> Iterator[list[str]]:
    """Each time, all the whole lines that have arrived. An endless line is dropped for one that is too long.

    A line that cannot be decoded holds `BAD_BYTE`. It is an error only at the end, so that the rest go on.
    """
    decoder = Decoder(codec)
    unfinished, count, first_bad = "", 0, None
    for block in chain(decoder.blocks(lambda: stream.read1(READ_BYTES)), [""]):
        if first_bad is None and BAD_BYTE in block:
            first_bad = count + 1 + block.count("\n", 0, block.index(BAD_BYTE))
        if len(unfinished) > MAX_ROW_CHARACTERS:
            unfinished = "." * (MAX_CHARACTERS + 1)
        unfinished += block or ("\n" if unfinished else "")
        if block and "\n" not in block:
            continue
        *lines, unfinished = unfinished.replace("\r\n", "\n").split("\n")
        count += len(lines)
        if lines:
            yield lines
    if first_bad is not None:
        raise SentimentError(f"standard input: {decoder.refusal(f'see line {first_bad:,}')}")
