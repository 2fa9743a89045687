"""Score texts as they come, where one bad text must not stop the rest."""

import codecs
from collections.abc import Iterator, Sequence
from io import BufferedIOBase

from runtime.classifier import Classifier, Prediction
from runtime.errors import SentimentError
from runtime.tables.options import not_decodable
from runtime.text.splitter import MAX_CHARACTERS

_READ_BYTES = 2**19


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
