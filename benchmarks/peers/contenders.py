"""The models that we are measured against. Each imports only what it needs, so that start-up is its own."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

WORK = Path("artifacts/bench")
DEFAULT = WORK / "bilstm/model.int8.tflite"  # our default model, trained on IMDB
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
LENGTH = 200
FASTTEXT_LABEL = "__label__"

_SPACED = bytes(code if chr(code).isalnum() or code > 127 else 32 for code in range(256)).lower()


class Entry(NamedTuple):
    """How to load a contender, in this process or in another."""

    loader: str  # a function of this module
    settings: dict[str, Any]

    def load(self) -> "Contender":
        return globals()[self.loader](**self.settings)


@dataclass(frozen=True)
class Contender:
    size: int  # bytes
    predict: Callable[[str], Any]  # to the label
    predict_batch: Callable[[Sequence[str]], Sequence[Any]] | None = None
    predict_ids: Callable[[Any], str] | None = None  # for a stock model, whose tokenizer is not training's
    explain: Callable[[str], Any] | None = None

    def predict_each(self, texts: Sequence[str]) -> Sequence[Any]:
        return list(map(self.predict, texts))

    def predict_all(self, texts: Sequence[str]) -> Sequence[Any]:
        return (self.predict_batch or self.predict_each)(texts)

    def explain_each(self, texts: Sequence[str]) -> Sequence[Any]:
        assert self.explain
        return list(map(self.explain, texts))


def _label(positive: object) -> str:
    return "positive" if positive else "negative"


def our_entry(path: Path | None = None, **options: Any) -> Entry:
    """The arguments are `Classifier`'s."""
    return Entry("ours", {"path": path, **options})


def ours(path: str | Path | None, **options: Any) -> Contender:
    from runtime.classifier import PRETRAINED, Classifier

    classifier = Classifier(path, **options)
    return Contender(
        Path(path or PRETRAINED).stat().st_size,
        lambda text: classifier.predict(text).label,
        lambda texts: [prediction.label for prediction in classifier.predict_batch(texts)],
        explain=classifier.explain,
    )


def _stock(path: Path, run: Callable[[Any], Any]) -> Contender:
    import numpy as np

    look_up = {word: id_ for id_, word in enumerate(json.loads((WORK / "stock.json").read_text()))}.get

    def predict_ids(ids: Any) -> str:
        return _label(run(ids)[0, 0] > 0.5)

    def predict(text: str) -> str:
        known = [look_up(word, 1) for word in text.lower().split()[:LENGTH]]
        ids = np.zeros((1, LENGTH), np.int32)
        ids[0, : len(known)] = known
        return predict_ids(ids)

    return Contender(path.stat().st_size, predict, predict_ids=predict_ids)


def stock_tflite(name: str) -> Contender:
    if find_spec("ai_edge_litert"):
        from ai_edge_litert.interpreter import Interpreter
    else:
        from tflite_runtime.interpreter import Interpreter

    interpreter = Interpreter(str(WORK / name), num_threads=1)
    interpreter.allocate_tensors()
    input_, output = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]

    def run(ids: Any) -> Any:
        interpreter.set_tensor(input_, ids)
        interpreter.invoke()
        return interpreter.get_tensor(output)

    return _stock(WORK / name, run)


def stock_onnx() -> Contender:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(WORK / "stock.onnx", options)
    return _stock(WORK / "stock.onnx", lambda ids: session.run(None, {"ids": ids})[0])


def for_fasttext(text: str) -> str:
    """As thorough as our tokenizer on English, by the fastest means that we know."""
    return text.replace("<br />", " ").encode().translate(_SPACED, b"'").decode()


def fasttext(name: str) -> Contender:
    import fasttext

    model = fasttext.load_model(str(WORK / name))

    def predict_batch(texts: Sequence[str]) -> list[str]:
        answers, _ = model.predict(list(map(for_fasttext, texts)))
        return [labels[0].removeprefix(FASTTEXT_LABEL) for labels in answers]

    return Contender((WORK / name).stat().st_size, lambda text: predict_batch([text])[0], predict_batch)


def vader() -> Contender:
    from vaderSentiment import vaderSentiment

    analyzer = vaderSentiment.SentimentIntensityAnalyzer()
    size = sum(path.stat().st_size for path in Path(vaderSentiment.__file__).parent.glob("*lexicon.txt"))
    return Contender(size, lambda text: _label(analyzer.polarity_scores(text)["compound"] >= 0))


def distilbert() -> Contender:
    import torch
    import transformers

    torch.set_num_threads(1)
    pipeline = transformers.pipeline("text-classification", DISTILBERT, device="cpu")
    size = 4 * pipeline.model.num_parameters()
    return Contender(size, lambda text: pipeline(text, truncation=True)[0]["label"].lower())


PEERS = {  # for reviews, so each chooses between two labels
    "edge-sentiment int8": our_entry(DEFAULT),
    "edge-sentiment pretrained": our_entry(only=["negative", "positive"]),
    "stock TFLite int8": Entry("stock_tflite", {"name": "stock.int8.tflite"}),
    "stock TFLite float": Entry("stock_tflite", {"name": "stock.tflite"}),
    "stock ONNX": Entry("stock_onnx", {}),
    "fastText": Entry("fasttext", {"name": "fasttext.ftz"}),
    "VADER": Entry("vader", {}),
}
if find_spec("torch") and find_spec("transformers"):
    PEERS["DistilBERT SST-2"] = Entry("distilbert", {})
