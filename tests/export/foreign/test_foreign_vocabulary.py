"""Imported vocabularies give the ids of the Keras tokenizers that made them."""

import json
import pickle
import string

import keras
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from export.foreign import vocabulary
from export.options import ImportOptions
from runtime import SentimentError
from runtime.text.tokenizer import Tokenizer

KerasTokenizer = tf.keras.preprocessing.text.Tokenizer
AWKWARD = "aAbB   éÉİΣß’👍\0\x1c\x85\xa0\u2028\u3000" + string.whitespace + string.punctuation
texts = st.lists(st.text(AWKWARD, max_size=30) | st.text(max_size=8), min_size=2, max_size=6)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vocabulary") / "words"

    def read(content, rows=1000, layer=None, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return vocabulary.read(ImportOptions(vocab=path, **options), rows, layer)

    return read


def ids(words, text):
    return Tokenizer(words.rules, words.entries()).ids(text).tolist()


@given(
    texts,
    st.sampled_from([None, 4]),
    st.sampled_from([None, "<OOV>", "b", True]),
    st.booleans(),
    st.sampled_from([{}, {"filters": ""}, {"filters": "aÉ’👍\r"}]),
)
def test_a_tokenizer_gives_its_own_ids(read, texts, num_words, oov, lower, filters):
    source = KerasTokenizer(num_words, oov_token=oov, lower=lower, **filters)
    source.fit_on_texts(["x y x y", *texts[1:]])
    words = read(source.to_json())
    assert [ids(words, text) for text in texts] == source.texts_to_sequences(texts)


@settings(max_examples=40)
@given(texts, st.sampled_from([None, "lower", "strip_punctuation", "lower_and_strip_punctuation"]))
def test_a_text_vectorization_gives_its_own_ids(texts, standardize):
    source = keras.layers.TextVectorization(standardize=standardize)
    source.adapt(["x y", *texts[1:]])
    # get_vocabulary goes through NumPy's strings, which lose a NUL at the end of a word.
    keys, numbers = source._lookup_layer.lookup_table.export()
    ordered = [key.decode() for _, key in sorted(zip(numbers.numpy(), keys.numpy(), strict=True))]
    words = vocabulary.from_layer(source.get_config(), ordered, 1000)
    for text, expected in zip(texts, source(texts).numpy(), strict=True):
        assert ids(words, text) == expected[expected > 0].tolist()


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("\n[UNK]\ngood\nfilm\n", {}, [2, 1, 3]),
        ("\ufeff\r\n[UNK]\r\ngood \r\nfilm\r\n\r\n", {}, [2, 1, 3]),
        ("[UNK]\r\ngood\r\nfilm".encode("utf-16"), {}, [2, 1, 3]),
        ('["", "[UNK]", "good", "film"]', {}, [2, 1, 3]),
        ("[UNK]\ngood\nfilm", {}, [2, 1, 3]),
        ("good\nfilm", {"tokenizer": "text-vectorization"}, [2, 1, 3]),
        ("good\nfilm", {"tokenizer": "tokenizer"}, [1, 2]),
        ("<OOV>\ngood\nfilm", {"tokenizer": "tokenizer"}, [2, 1, 3]),
        ('{"good": 2, "<OOV>": 1, "film": 3}', {"tokenizer": "tokenizer", "num_words": 3}, [2, 1, 1]),
        ("good\nfilm", {"tokenizer": "imdb"}, [1, 4, 2, 5]),
        ("<PAD>\n<START>\n<UNK>\n<UNUSED>\ngood\nfilm", {"tokenizer": "imdb"}, [1, 4, 2, 5]),
        ('{"good": 4, "film": 5}', {"tokenizer": "imdb"}, [1, 4, 2, 5]),
        ('{"fawn": 34701, "the": 1, "good": 49, "film": 19}', {"rows": 50}, [1, 2, 2, 22]),
    ],
)
def test_word_lists_and_indexes(read, content, options, expected):
    assert ids(read(content, **options), "Good zebra film!") == expected


def fitted(**settings):
    source = KerasTokenizer(**settings)
    source.fit_on_texts(["good good film"])
    return source


def test_a_tokenizer_that_went_through_json_twice(read):
    assert ids(read(json.dumps(fitted().to_json())), "film good") == [2, 1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("good\nfilm", {}, "give --tokenizer"),
        ("good\n\nfilm", {"tokenizer": "imdb"}, "entry 2 is empty"),
        ("good\nfilm\ngood", {"tokenizer": "imdb"}, "entry 3 repeats 'good'"),
        ("good 12\nfilm 7", {"tokenizer": "imdb"}, "never gives the word 'good 12'"),
        ("\n[UNK]\ndon't", {}, 'never gives the word "don\'t"'),
        ('{"good": 0, "film": 1}', {"tokenizer": "tokenizer"}, "id 0"),
        ('{"good": 2, "film": 3}', {"tokenizer": "tokenizer"}, "begin at id 2"),
        ('{"1": "good"}', {}, "from words to ids"),
        ("", {}, "no words"),
        ("café".encode("cp1252"), {}, "--encoding"),
        (pickle.dumps({"good": 1}), {}, r"a pickled dict.*json\.dumps\(word_index\)"),
        (pickle.dumps({"good": 1}, 0), {}, "a pickled dict"),
        (pickle.dumps(fitted()), {}, r"a pickle,.*to_json\(\)"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9", {}, "git lfs pull"),
        (fitted().to_json()[:-9], {}, "damaged"),
        (fitted().to_json(), {"rows": 2}, "--num-words 2"),
        (fitted(char_level=True).to_json(), {}, "char_level=True"),
        (fitted(split=",").to_json(), {}, "split=','"),
        ("good", {"layer": {"vocabulary_size": 9}}, "has 9 entries"),
        ("good", {"layer": {"ngrams": 2}}, "ngrams=2"),
        ("good", {"layer": {"split": "character"}}, "split='character'"),
        ("good", {"layer": {"output_mode": "tf_idf"}}, "output_mode='tf_idf'"),
        ("good", {"layer": {"standardize": {"class_name": "function"}}}, "a function of your own"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_in_doubt_is_refused(read, content, options, message):
    with pytest.raises(SentimentError, match=message):
        read(content, **options)


def test_private_words_are_kept_and_counted(read):
    source = KerasTokenizer(filters="")
    source.fit_on_texts(["mail a@example.com or https://example.com on 5550100123 in 2020"])
    words = read(source.to_json())
    assert words.count_private() == 3
    assert ids(words, "a@example.com") == [2]


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "a", "<UNK>", "{}", "[1]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=2), inner, max_size=3),
)
CONFIG = fitted().get_config()
changed_tokenizers = st.dictionaries(st.sampled_from(list(CONFIG)), json_values, max_size=2).map(
    CONFIG.__or__
)


@settings(max_examples=400)
@given(
    st.binary(max_size=20)
    | st.text('ab \n"[]{}:,1', max_size=20)
    | (json_values | changed_tokenizers).map(json.dumps),
    st.sampled_from([None, "tokenizer", "text-vectorization", "imdb"]),
)
def test_any_file_is_refused_or_gives_ids_that_the_model_has(read, content, tokenizer):
    try:
        words = read(content, rows=8, tokenizer=tokenizer)
    except SentimentError as error:
        assert str(error).startswith("--vocab")
    else:
        assert all(0 < id_ < 8 for id_ in ids(words, "a b good film zebra"))
