"""Train tiny models with whichever Keras is installed, and save them with that Keras's own ids and scores.

    python make.py FOLDER bilstm.h5 stacked.keras ...

The files beside this script came from these environments:

    Python 3.7, tensorflow==1.15.5 keras==2.2.4 h5py==2.10.0   bilstm.h5 stacked.h5 branches.h5
    Python 3.8, tensorflow-cpu==2.13.1                         vectorized.keras
    Python 3.11, tensorflow-cpu==2.15.1                        bilstm.h5 stacked.keras imdb.h5 frozen.h5
    Python 3.11, tensorflow-cpu==2.22.1 keras==3.8.0           stacked.h5 vectorized.keras
    Python 3.11, tensorflow-cpu==2.22.1 keras==3.16.0          stacked.keras branches.keras
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
from keras import layers

if keras.__version__.startswith("2.2"):
    from keras.preprocessing.sequence import pad_sequences
    from keras.preprocessing.text import Tokenizer
else:
    import tensorflow as tf
    from keras.utils import pad_sequences

    Tokenizer = tf.keras.preprocessing.text.Tokenizer

KERAS_3 = keras.__version__.startswith("3")  # in 3.8, a masked TimeDistributed cannot be trained
LENGTH, WORDS = 10, 40
SENTENCES = [
    ("The soup was cold and the waiter was rude.", 0),
    ("I don't like it, it broke in a day!", 0),
    ("A dull, slow film; not good at all", 0),
    ("Bad café, BAD coffee, bad day", 0),
    ("ÉCOLE was a waste of a day", 0),
    ("The soup was lovely and the waiter was kind.", 1),
    ("I like it, it works so well!", 1),
    ("A warm, funny film; not bad at all", 1),
    ("Good café, GOOD coffee, good day", 1),
    ("école was a joy, don't miss it", 1),
    ("The film is on at nine", 2),
    ("It is a soup of the day", 2),
]
TEXTS = [
    "good",
    "not good at all",
    "The waiter was RUDE, and the zebra wasn't.",
    "ÉCOLE école Café cafe\u0301 don't don’t",
    "good\tbad\ngood\rbad\x0bgood\u00a0bad\x85it well-liked 👍",
    "the soup was cold and the film was dull but I like a warm day and good coffee",
]


def bilstm():
    body = [layers.Bidirectional(layers.LSTM(3)), layers.Dropout(0.1), layers.Dense(9, activation="relu")]
    embedding = layers.Embedding(WORDS, 4, input_length=LENGTH)
    return keras.Sequential([embedding, *body, layers.Dense(1, activation="sigmoid")])


def stacked():
    """Each layer needs the mask that the one before it passes on, or drops."""
    return keras.Sequential(
        [
            layers.Embedding(WORDS, 4, mask_zero=True, input_length=LENGTH),
            layers.Bidirectional(layers.GRU(3, return_sequences=True)),
            layers.LSTM(3, return_sequences=True, recurrent_activation="hard_sigmoid"),
            layers.SimpleRNN(3, return_sequences=True),
            layers.Dense(3) if KERAS_3 else layers.TimeDistributed(layers.Dense(3)),
            layers.GlobalAveragePooling1D(),
            layers.Dense(3, activation="softmax"),
        ]
    )


def branches():
    ids = keras.Input((LENGTH,))  # float32
    x = layers.SpatialDropout1D(0.1)(layers.Embedding(WORDS, 4)(ids))
    shared = layers.Conv1D(4, 3, padding="same", activation="relu")
    wide = layers.Flatten()(layers.MaxPooling1D(4)(shared(shared(x))))
    narrow = layers.GlobalMaxPooling1D()(layers.BatchNormalization()(layers.Conv1D(3, 2)(x)))
    x = layers.LeakyReLU(0.1)(layers.Dense(4)(layers.Concatenate()([wide, narrow])))
    return keras.Model(ids, layers.Activation("softmax")(layers.Dense(3)(x)))


def frozen():
    """HDF5 lists a nested model's frozen weights last, and these have the shape of the next layer's."""
    inner = [layers.Embedding(WORDS, 4, mask_zero=True), layers.Dense(4, trainable=False), layers.Dense(4)]
    ids = keras.Input((LENGTH,), dtype="int32")
    x = layers.Bidirectional(layers.LSTM(2, return_sequences=True))(keras.Sequential(inner)(ids))
    return keras.Model(ids, layers.Dense(3)(layers.GlobalMaxPooling1D()(x)))


def imdb():
    return keras.Sequential([layers.Embedding(WORDS, 4), layers.GRU(3), layers.Dense(1)])


def vectorized():
    vectorizer = layers.TextVectorization(WORDS, output_sequence_length=LENGTH)
    vectorizer.adapt([text for text, _ in SENTENCES])
    body = [layers.Embedding(WORDS, 4, mask_zero=True), layers.Bidirectional(layers.LSTM(3)), layers.Dense(1)]
    return keras.Sequential([keras.Input((1,), dtype="string"), vectorizer, keras.Sequential(body)])


def encoder(name, model, vocabulary):
    """The source's way from texts to padded ids, and the options that say what its files do not."""
    if name == "vectorized":
        return lambda texts: np.array(model.layers[0](tf.constant(texts))), {}
    tokenizer = Tokenizer(WORDS, oov_token="<OOV>" if name == "bilstm" else None)
    tokenizer.fit_on_texts([text for text, _ in SENTENCES])
    sides = {"padding": "pre" if name in ("stacked", "imdb") else "post"}
    sides["truncating"] = "post" if name == "bilstm" else "pre"
    options = dict(sides, vocab=vocabulary.name, max_length=LENGTH)
    if name != "imdb":
        vocabulary.write_text(tokenizer.to_json())
        return lambda texts: pad_sequences(tokenizer.texts_to_sequences(texts), LENGTH, **sides), options

    def as_load_data_does(text):
        words = tf.keras.preprocessing.text.text_to_word_sequence(text)
        ids = [tokenizer.word_index.get(word, WORDS) + 3 for word in words]
        return [1] + [id_ if id_ < WORDS else 2 for id_ in ids]

    vocabulary.write_text(json.dumps(tokenizer.word_index))
    options["tokenizer"] = "imdb"
    return lambda texts: pad_sequences(list(map(as_load_data_does, texts)), LENGTH, **sides), options


def make(folder, file):
    name = Path(file).stem
    model = globals()[name]()
    path = folder / f"keras-{keras.__version__}-{file}"
    encode, options = encoder(name, model, Path(f"{path}.vocab"))
    feed = (lambda texts: tf.constant(texts)[:, None]) if name == "vectorized" else encode
    binary, logits = name in ("bilstm", "imdb", "vectorized"), name in ("frozen", "imdb", "vectorized")
    texts, labels = zip(*(pair for pair in SENTENCES if not binary or pair[1] < 2))  # noqa: B905

    loss = "binary_crossentropy" if binary else "sparse_categorical_crossentropy"
    if logits:
        losses = keras.losses
        loss = (losses.BinaryCrossentropy if binary else losses.SparseCategoricalCrossentropy)(
            from_logits=True
        )
    model.compile(keras.optimizers.Adam(0.03), loss)
    model.fit(feed(list(texts)), np.array(labels), epochs=25, verbose=0)
    model.save(str(path))

    outputs = model.predict(feed(TEXTS), verbose=0).astype(float)
    if logits:
        outputs = 1 / (1 + np.exp(-outputs)) if binary else np.exp(outputs) / np.exp(outputs).sum(1)[:, None]
    scores = (np.hstack([1 - outputs, outputs]) if binary else outputs).round(7)
    answers = {"options": options, "texts": TEXTS, "ids": encode(TEXTS).tolist(), "scores": scores.tolist()}
    Path(f"{path}.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    for file in sys.argv[2:]:
        make(Path(sys.argv[1]), file)
