"""Every supported layer gives Keras's scores, in both formats and on every backend."""

import numpy as np
import pytest
from keras import layers

from export import onnx, tflite
from runtime import Classifier, SentimentError
from runtime.text.padding import Padding
from tests.export.cases import CASES, SHORT, WORDS, checkpoint_of, embedding


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize("case", CASES)
def test_scores_equal_keras(case, tmp_path):
    padding, body = CASES[case]
    checkpoint = checkpoint_of(padding, body(), classes=2 if case == "bilstm" else 3)
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice([*WORDS, "unknown"], n)) for n in (1, 3, 4, 5, 6, 8, 9, 35, 36, 37, 40)]
    expected = checkpoint.scores(texts)
    assert np.ptp(expected[:, 0]) > 0.001

    for format_, backends in ((tflite, ["litert", "numpy"]), (onnx, ["onnxruntime"])):
        path = tmp_path / "model"
        path.write_bytes(format_.convert(checkpoint, "none"))
        for backend in backends:
            classifier = Classifier(path, backend=backend)
            for predictions in (classifier.predict_batch(texts), map(classifier.predict, texts)):
                actual = [list(prediction.scores.values()) for prediction in predictions]
                np.testing.assert_allclose(actual, expected, atol=1e-5, err_msg=backend)
            assert np.isfinite(list(classifier.predict("").scores.values())).all()


@pytest.mark.parametrize(
    ("padding", "layer", "message"),
    [
        (SHORT, lambda: layers.SeparableConv1D(2, 2), "SeparableConv1D cannot be exported"),
        (SHORT, lambda: layers.Conv1D(5, 2, groups=5), "Conv1D with groups=5"),
        (SHORT, lambda: layers.ReLU(max_value=6), "ReLU with max_value=6"),
        (SHORT, lambda: layers.MaxPooling1D(2, data_format="channels_first"), "data_format='channels_first'"),
        (SHORT, lambda: layers.TimeDistributed(layers.ReLU()), r"TimeDistributed\(ReLU\)"),
        (SHORT, lambda: layers.Dense(2, "mish"), "activation mish"),
        (SHORT, lambda: layers.BatchNormalization(axis=1), "another axis"),
        (Padding(), lambda: layers.LSTM(2), "--max-length"),
        (SHORT, lambda: layers.Dense(2), "one row of scores"),
    ],
)
def test_what_cannot_be_exported_is_named(padding, layer, message):
    with pytest.raises(SentimentError, match=message):
        tflite.convert(checkpoint_of(padding, [embedding(False), layer()]), "none")
