"""Score texts as they come, where one bad text must not stop the rest."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BufferedIOBase
from typing import Any, TypeVar

from runtime.classifier import Classifier, Prediction
from runtime.errors import SentimentError
from runtime.explain import WordEffect
from runtime.tables.options import not_decodable
from runtime.text.splitter import MAX_CHARACTERS

# Enough for `predict_batch` to find texts of like length, and little beside a Pi's memory.
CHUNK_ITEMS = 4_096
CHUNK_CHARACTERS = 2_000_000
TOO_LONG = f"the text is over the limit of {MAX_CHARACTERS:,} characters: split it up"
_READ_BYTES = 2**19

Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: Callable[[Any], int] = len) -> Iterator[list[Item]]:
    """Lists of a good size for `predict_batch`, none empty. `size` gives an item's characters."""
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += size(item)
        if characters > CHUNK_CHARACTERS or len(chunk) == CHUNK_ITEMS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def as_fields(prediction: Prediction | None, effects: Sequence[WordEffect] | None = None) -> dict[str, Any]:
    """The object that `--json` prints. None stands for a text that is too long, as in `predict_each`."""
    fields = {name: getattr(prediction, name, None) for name in Prediction.__match_args__}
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
    """Each time, all the whole lines that have arrived. An endless line is cut, but stays too long."""
    decoder = codecs.getincrementaldecoder(codec)()
    unfinished = ""
    try:
        while block := stream.read1(_READ_BYTES):
            *lines, unfinished = (unfinished + decoder.decode(block)).split("\n")
            unfinished = unfinished[: 2 * MAX_CHARACTERS]
            if lines:
                yield [line.removeprefix("\ufeff").removesuffix("\r") for line in lines]
        if last := (unfinished + decoder.decode(b"", final=True)).removeprefix("\ufeff"):
            yield [last]
    except UnicodeError as error:
        raise SentimentError(f"standard input: {not_decodable(codec, error)}") from None
