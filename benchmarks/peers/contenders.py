"""The models that we are measured against. Each imports only what it needs, so that start-up is its own."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

WORK = Path("artifacts/bench")
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
LENGTH = 200

_SPACED = bytes(code if chr(code).isalnum() or code > 127 else 32 for code in range(256)).lower()


@dataclass(frozen=True)
class Contender:
    size: int  # bytes
    predict: Callable[[str], Any]  # to the label
    predict_batch: Callable[[Sequence[str]], Sequence[Any]] | None = None
    predict_ids: Callable[[Any], str] | None = (
        None  # for a stock model, whose plain tokenizer is not training's
    )

    def predict_all(self, texts: Sequence[str]) -> Sequence[Any]:
        return self.predict_batch(texts) if self.predict_batch else list(map(self.predict, texts))


def _label(positive: object) -> str:
    return "positive" if positive else "negative"


def ours(path: str, backend: str | None = None) -> Contender:
    from runtime import Classifier

    classifier = Classifier(WORK / path, backend=backend)
    return Contender(
        (WORK / path).stat().st_size,
        lambda text: classifier.predict(text).label,
        lambda texts: [prediction.label for prediction in classifier.predict_batch(texts)],
    )


def _stock(path: Path, run: Callable[[Any], Any]) -> Contender:
    import numpy as np

    look_up = {word: id_ for id_, word in enumerate(json.loads((WORK / "stock.json").read_text()))}.get

    def predict_ids(ids: Any) -> str:
        return _label(run(ids)[0, 0] > 0.5)

    def predict(text: str) -> str:
        ids, known = (
            np.zeros((1, LENGTH), np.int32),
            [look_up(word, 1) for word in text.lower().split()[:LENGTH]],
        )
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
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(WORK / "stock.onnx", options)
    return _stock(WORK / "stock.onnx", lambda ids: session.run(None, {"ids": ids})[0])


def for_fasttext(text: str) -> str:
    """As thorough as our tokenizer on English, by the fastest means that we know."""
    return text.replace("<br />", " ").encode().translate(_SPACED, b"'").decode()


def fasttext() -> Contender:
    import fasttext

    model = fasttext.load_model(str(WORK / "fasttext.ftz"))

    def predict_batch(texts: Sequence[str]) -> list[str]:
        return [
            labels[0].removeprefix("__label__") for labels in model.predict(list(map(for_fasttext, texts)))[0]
        ]

    return Contender(
        (WORK / "fasttext.ftz").stat().st_size, lambda text: predict_batch([text])[0], predict_batch
    )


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


CONTENDERS: dict[str, Callable[[], Contender]] = {
    "edge-sentiment int8": partial(ours, "bilstm/model.int8.tflite"),
    "stock TFLite int8": partial(stock_tflite, "stock.int8.tflite"),
    "stock TFLite float": partial(stock_tflite, "stock.tflite"),
    "stock ONNX": stock_onnx,
    "fastText": fasttext,
    "VADER": vader,
}
if find_spec("torch") and find_spec("transformers"):
    CONTENDERS["DistilBERT SST-2"] = distilbert
