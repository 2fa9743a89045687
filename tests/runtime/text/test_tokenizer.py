import time
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime import SentimentError
from runtime.text.normalization import nfkc
from runtime.text.padding import Padding
from runtime.text.rules import Rules
from runtime.text.tokenizer import Tokenizer, pack_id
from train.text.rules import standard_rules

STANDARD = Tokenizer(standard_rules(), ["", "", "!", "?", "good", "bad awful"])
ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("aB &;#<>'!:/@\u0301"))


def words(text, tokenizer=STANDARD):
    return " ".join(word.decode() for word in tokenizer.words(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t DON'T do n't don´t don&#39;t don&#x2019;t don&rsquo;t", "dont dont dont dont dont dont dont"),
        ("Café Cafe\u0301 CAF&Eacute;", "café café café"),
        ("ＧＯＯＤ ﬁlm", "good film"),
        ("İstanbul ISTANBUL Straße STRASSE ΟΔΟΣ οδος", "istanbul istanbul strasse strasse οδοσ οδοσ"),
        ("bad<br />good<BR>so &amp; fun!?", "bad good so fun ! ?"),
        ("&#0; &#xD800; &#9999999; &nosuch; &amp;lt;", "nosuch lt"),
        ("see https://a.example/b?c=1, www.example.org ann@example.com josé@example.com @ann", "see"),
        ("很好吃http://a.example/x很", "很 好 吃 很"),
        ("ดี すごい", "ด ี す ご い"),
        ("ok👍🏽❤️:)", "ok 👍 ❤ 🙂"),
        ("a\x00b\x85c\ud800d\u00a0e\u200bf\ufeffg", "a b c d e fg"),
        ("अच्छा। جيد،", "अच्छा جيد"),
        ("... — «»", ""),
    ],
)
def test_standard_rules(text, expected):
    assert words(text) == expected


def test_ids_and_counts():
    assert STANDARD.ids("Good, AWFUL zzz!").tolist() == [4, 5, 1, 2]
    assert STANDARD.encode("Good, AWFUL zzz!")[1:] == (2, 1)
    assert STANDARD.encode("?!?")[1:] == (0, 0)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (Rules(), [2, 3, 1, 1, 2]),
        (Rules(lower="ascii"), [2, 3, 3, 1, 2]),
        (Rules(unknown_id=None, start_id=1), [1, 2, 3, 2]),
        (Rules(stop_words=["a"]), [3, 1, 1]),
        (Rules(distinct=True), [2, 3, 1]),
        (Rules(hash_buckets=1000), [2, 3, 4 + 1255198513 % 1000, 4 + 785232483 % 1000, 2]),
    ],
)
def test_each_rule(rules, expected):
    assert Tokenizer(rules, ["", "", "a", "b"]).ids("a b  B c\td a").tolist() == expected


@given(st.lists(st.sampled_from([0, 255, 256, 65535, 65536, None])))
def test_unknown_words_are_counted_whatever_bytes_their_neighbours_have(ids):
    text = " ".join(map(str, ids))
    assert NUMBERS.ids(text).tolist() == [1 if id_ is None else id_ for id_ in ids]
    assert NUMBERS.encode(text)[2] == ids.count(None)


NUMBERS = Tokenizer(Rules(), [str(n) for n in range(65537)])


@given(ANY_TEXT)
def test_any_text_gives_ids_of_the_vocabulary(text):
    assert set(STANDARD.ids(text).tolist()) <= {1, 2, 3, 4, 5}
    assert len(STANDARD.ids(text)) == len(STANDARD.words(text))


@given(ANY_TEXT.filter(lambda text: "&" not in text))
def test_composed_and_decomposed_texts_are_equal(text):
    assert words(unicodedata.normalize("NFD", text)) == words(unicodedata.normalize("NFC", text))


@given(ANY_TEXT)
def test_the_path_for_ascii_equals_the_general_one(text):
    assert STANDARD.words(text + "\né")[:-1] == STANDARD.words(text)


@given(
    st.lists(st.sampled_from("aeΣ가\u1100\u1161\u0301\u0316\u0323\u0344\u0f73\uff9e\U0001d165"), max_size=6)
)
def test_long_runs_of_marks_are_normalized_as_python_does(characters):
    text = (
        "o" + "\u0301\u0316".join(characters) * 20 + " " * 2_000 + "".join(each * 40 for each in characters)
    )
    assert nfkc(text) == unicodedata.normalize("NFKC", text)


@pytest.mark.parametrize(("marks", "count"), [("\u0301\u0316", 1), ("\u0344\uff9e", 100_001)])
def test_marks_out_of_order_take_no_quadratic_time(marks, count):
    start = time.process_time()
    assert len(STANDARD.words(marks[0] * 100_000 + marks[1] * 100_000)) == count
    assert time.process_time() - start < 5  # `unicodedata.normalize` takes about a minute


def test_limits():
    assert len(STANDARD.ids("好" * 200_000)) == 200_000
    with pytest.raises(SentimentError, match="200,001 characters"):
        STANDARD.ids("a" * 200_001)
    with pytest.raises(SentimentError, match="words and the limit"):
        STANDARD.ids("\ufdfa" * 100_000)
    with pytest.raises(TypeError, match="not float"):
        STANDARD.ids(float("nan"))


@pytest.mark.parametrize(
    ("padding", "expected"),
    [
        (Padding(multiple=4), [[7, 0, 0, 0], [1, 2, 3, 0], [0, 0, 0, 0]]),
        (Padding(length=2), [[7, 0], [1, 2], [0, 0]]),
        (Padding(length=2, pad="pre", cut="pre", id=9), [[9, 7], [2, 3], [9, 9]]),
    ],
)
def test_padding(padding, expected):
    rows = [b"".join(map(pack_id, ids)) for ids in ([7], [1, 2, 3], [])]
    assert padding.stack(rows).tolist() == expected
