"""Models that other releases of Keras saved give their old ids and scores. saved/make.py made them."""

import json
import shutil
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from export import onnx, tflite
from export.foreign.adopt import adopt
from export.options import ImportOptions
from runtime import Classifier, SentimentError
from tests.export.foreign.models import BILSTM, MODELS, SAVED, VECTORIZED, adopted, answers_of

pytestmark = pytest.mark.filterwarnings("ignore:.*does not support masking")

SIDES = {"padding": "pre", "truncating": "pre"}


def assert_answers(path, answers):
    classifier = Classifier(path)
    rows = [classifier.tokenizer.encode(text)[0] for text in answers["texts"]]
    assert classifier.manifest.padding.stack(rows).tolist() == answers["ids"]
    scores = [list(classifier.predict(text).scores.values()) for text in answers["texts"]]
    np.testing.assert_allclose(scores, answers["scores"], rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_both_formats_give_the_ids_and_scores_of_the_source(name, tmp_path):
    answers = answers_of(name)
    assert np.ptp(answers["scores"], axis=0).max() > 0.1
    checkpoint = adopted(SAVED / name, "xyz"[: len(answers["scores"][0])], **answers["options"])
    for format_ in (tflite, onnx):
        (tmp_path / "model").write_bytes(format_.convert(checkpoint, "none"))
        assert_answers(tmp_path / "model", answers)


@pytest.mark.parametrize(("format_", "suffix"), [(tflite, ".tflite"), (onnx, ".onnx")])
def test_the_command(format_, suffix, tmp_path, capsys):
    model = shutil.copy(SAVED / BILSTM, tmp_path / "old.keras")  # HDF5, as Keras wrote that name until 2.12
    (tmp_path / "check.csv").write_text("text,label\nI like it,1\nThe waiter was rude,0\n")
    options = "--padding post --truncating post --labels 1=good,0=bad"
    files = [model, "--vocab", SAVED / f"{BILSTM}.vocab", "--check", tmp_path / "check.csv"]
    format_.main([*map(str, files), *options.split()])
    printed = capsys.readouterr().out
    assert "Saved by Keras 2.15. Outputs: bad, good" in printed
    assert "Texts become 10 ids: padding post, truncating post" in printed
    assert "Accuracy: Keras 100.00%, this file 100.00%" in printed
    assert_answers(model.with_suffix(suffix), answers_of(BILSTM))


def test_all_that_is_missing_is_asked_for_at_once():
    with pytest.raises(SentimentError) as caught:
        adopted(SAVED / BILSTM, labels="")
    asked = [line.split()[0] for line in str(caught.value).splitlines()[1:]]
    assert asked == ["--vocab", "--padding", "--truncating", "--labels"]
    assert "one_hot" in str(caught.value)


def test_a_word_lists_kind_is_asked_for_with_the_rest(tmp_path):
    (tmp_path / "words.txt").write_text("good\nfilm")
    with pytest.raises(SentimentError, match=r"(?s)--padding.*--truncating.*--labels.*give --tokenizer"):
        adopted(SAVED / BILSTM, labels="", vocab=tmp_path / "words.txt")


@pytest.fixture(scope="module")
def own_model(reviews, tmp_path_factory):
    """A folder with a model that was trained as in a tutorial, its words, and texts to check it on."""
    folder, (texts, labels) = tmp_path_factory.mktemp("own"), zip(*reviews[:2000], strict=True)
    keras.utils.set_random_seed(0)
    tokenizer = tf.keras.preprocessing.text.Tokenizer(2000)
    tokenizer.fit_on_texts(texts)
    body = [layers.Embedding(2000, 8), layers.GlobalAveragePooling1D(), layers.Dense(1, "sigmoid")]
    model = keras.Sequential([keras.Input((100,)), *body])
    model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy")
    ids = keras.utils.pad_sequences(tokenizer.texts_to_sequences(texts), 100)
    model.fit(ids, np.array(labels) == "positive", epochs=3, verbose=0)
    model.save(folder / "their.keras")
    words = list(tokenizer.word_index)[:1999]
    (folder / "right.json").write_text(json.dumps(words))
    (folder / "shifted.json").write_text(json.dumps(words[7:]))
    for count in (30, 400):
        rows = [json.dumps({"text": text, "label": label}) for text, label in reviews[-count:]]
        (folder / f"{count}.jsonl").write_text("\n".join(rows))
    return folder


@pytest.mark.parametrize("count", [30, 400])
def test_a_model_at_chance_is_not_exported(own_model, count, tmp_path):
    def export(vocab, labels):
        files = {
            "vocab": own_model / vocab,
            "check": own_model / f"{count}.jsonl",
            "out": tmp_path / "m.tflite",
        }
        return tflite.to_tflite(
            own_model / "their.keras", tokenizer="tokenizer", labels=labels, **files, **SIDES
        )

    for wrong in (("shifted.json", "negative,positive"), ("right.json", "positive,negative")):
        with pytest.raises(SentimentError, match=r"(?s)guessing would get.*--labels is not.*--vocab is from"):
            export(*wrong)
    assert list(tmp_path.iterdir()) == []
    assert export("right.json", ["negative", "positive"]).file_accuracy > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"padding": "pre"}, r"its own padding \(post\)"),
        ({"max_length": 7}, r"its own max_length \(10\)"),
        ({"vocab": SAVED / "make.py"}, "its own vocabulary"),
        ({"labels": "xyz"}, "2 classes and --labels names 3"),
    ],
)
def test_options_may_not_contradict_the_file(options, message):
    with pytest.raises(SentimentError, match=message):
        adopted(SAVED / VECTORIZED, **options)


def test_a_vocabulary_as_keras_writes_it_on_windows(tmp_path):
    with zipfile.ZipFile(SAVED / VECTORIZED) as old, zipfile.ZipFile(tmp_path / "m.keras", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith(".txt"):
                content = content.decode().replace("\n", "\r\n").encode("cp1252")
            new.writestr(name, content)
    with pytest.raises(SentimentError, match="--encoding cp1252"):
        adopted(tmp_path / "m.keras")
    assert adopted(tmp_path / "m.keras", encoding="cp1252").manifest == adopted(SAVED / VECTORIZED).manifest


@pytest.mark.parametrize("place", ["config", "file", "lost"])
def test_other_places_of_a_text_vectorizations_vocabulary(place, tmp_path):
    words = tmp_path / "words.txt"
    words.write_text("good\nfilm\n1234567")
    given = {"config": ["good", "film", "1234567"], "file": str(words), "lost": None}[place]
    vectorizer = layers.TextVectorization(vocabulary=given)
    if place == "lost":
        vectorizer.adapt(["good good good film film 1234567"])
    body = [layers.Embedding(5, 3, mask_zero=True), layers.GRU(2), layers.Dense(2, tf.nn.softmax)]
    model = keras.Sequential([keras.Input((1,), dtype="string"), vectorizer, *body])
    path = tmp_path / ("m.h5" if place == "lost" else "m.keras")
    model.save(path)
    options = {"max_length": 6}
    if place == "lost":
        with pytest.raises(SentimentError, match="--vocab FILE"):
            adopted(path, **options)
        options["vocab"] = words
    checkpoint, summary = adopt(path, ImportOptions(outputs=["x", "y"], **options))
    assert "1 of its words look like" in summary
    expected = model(tf.constant([["Film, zebra good"]]))
    np.testing.assert_allclose(checkpoint.scores(["Film, zebra good"]), expected, atol=1e-6)


def pooled(x):
    return layers.GlobalAveragePooling1D()(x)


@pytest.mark.parametrize(
    ("body", "loss", "message"),
    [
        (lambda x, ids: layers.Lambda(lambda x: x[:, 0])(x), None, "layer Lambda"),
        (lambda x, ids: pooled(layers.LayerNormalization()(x)), None, "layer LayerNormalization"),
        (lambda x, ids: layers.GRU(2, return_state=True)(x)[0], None, "GRU with return_state=True"),
        (lambda x, ids: pooled(layers.ReLU(threshold=1)(x)), None, "ReLU with threshold=1"),
        (lambda x, ids: pooled(x + 1), None, "layer keras.ops.Add"),
        (lambda x, ids: layers.GRU(2)(x, mask=keras.ops.greater(ids, 1)), None, "GRU, called with mask"),
        (lambda x, ids: layers.GRU(3)(x, initial_state=pooled(x)), None, "called with initial_state"),
        (lambda x, ids: pooled(layers.Dropout(0.5)(x, training=True)), None, "called with training"),
        (
            lambda x, ids: pooled(layers.MaxPooling1D(10**9, padding="same")(x)),
            None,
            "too large for a device",
        ),
        (lambda x, ids: layers.Dense(2, "gelu")(pooled(x)), None, "activation gelu"),
        (lambda x, ids: layers.Dense(1, "softmax")(pooled(x)), None, "always 1"),
        (lambda x, ids: layers.Dense(1, "tanh")(pooled(x)), None, "ends in tanh"),
        (lambda x, ids: layers.Dense(1)(pooled(x)), "mse", r"loss \(mse\)"),
        (lambda x, ids: layers.Dense(1)(x), None, "one row of scores"),
        (lambda x, ids: [pooled(x), pooled(x)], None, "one input and one output"),
    ],
)
def test_what_cannot_be_exported_is_named(body, loss, message, tmp_path):
    ids = keras.Input((4,))
    model = keras.Model(ids, body(layers.Embedding(40, 3)(ids), ids))
    if loss:
        model.compile(loss=loss)
    model.save(tmp_path / "m.keras")
    with pytest.raises(SentimentError, match=message):
        adopted(tmp_path / "m.keras", vocab=SAVED / f"{BILSTM}.vocab", **SIDES)


def test_weights_alone_are_no_model(tmp_path):
    keras.Sequential([keras.Input((2,)), layers.Dense(1)]).save_weights(tmp_path / "m.weights.h5")
    with pytest.raises(SentimentError, match="holds no model"):
        adopted(tmp_path / "m.weights.h5")
