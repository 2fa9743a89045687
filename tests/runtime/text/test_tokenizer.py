import re
import time
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime import SentimentError
from runtime.text.padding import Padding
from runtime.text.rules import Rules
from runtime.text.splitter import nfkc, substitute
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
        ("&#0; &#xD800; &#9999999; &nosuch; &amp;lt;b&amp;gt; r&d", "r d"),
        ("see https://a.example/b?c=1, www.example.org ann@example.com josé@example.com @ann", "see"),
        ("很好吃http://a.example/x很", "很 好 吃 很"),
        ("ดี すごい", "ด ี す ご い"),
        ("ok👍🏽❤️:)", "ok 👍 ❤ 🙂"),
        ("a\x00b\x85c\ud800d\u00a0e\u200bf\ufeffg", "a b c d e fg"),
        ("अच्छा। جيد،", "अच्छा جيد"),
        ("... — «»", ""),
        ("We'll see, he’ll go", "we will see he will go"),
        ("Niiiice, sooooo goooood, sweeeet, awfulllll", "nice soo good sweet awful"),
        ("<div class='a b'><b>fine</b></div> [url=x]so[/url] **far**<!-- no -->", "fine so far"),
        ("<style>p { color: red }</style>1 < 2 but 3 > 2", "1 2 but 3 2"),
        ("Ewww.Disgusting Awful!!!@shop Sad...ann@example.com", "ew disgusting awful ! ! ! sad"),
        ("Bad.http://a.example/x,really (https://u:p!w@a.example/?q=1), good/bad", "bad really good bad"),
        ("at wiki.acme.corp/page bit.ly/3xY 10.0.0.7:80/admin \\\\nas\\pay example.com.", "at"),
        ("fine.it works.no fuss.come on", "fine it works no fuss come on"),
        (
            "f**k f*cking F***ed s*** bullsh*t sh!t cr@p a$$ d*mn",
            "fuck fucking fucked shit bullshit shit crap ass dmn",
        ),
        ("**it's** fish!tasty **5s**", "its fish ! tasty 5s"),
        ("9/10, 4.5 / 5, 1.5 stars, 1/5/2020", "9 out of 10 4 out of 5 1 stars 1 5 2020"),
        (":-) ;) =D :P ^_^ <3 </3 :( :'( >:[ :/ -_- :|", "🙂 🙂 🙂 🙂 🙂 ❤ 💔 🙁 🙁 🙁 🙁 🙁 😐"),
        ("note:done cons:(none) c:/temp x=data <30", "note done cons none c temp x data 30"),
        ("🤦🏾‍♀️ 🇫🇷 🫶", "🤦 🫶"),
    ],
)
def test_standard_rules(text, expected):
    assert words(text) == expected


def test_ids_and_counts():
    assert STANDARD.ids("Good, AWFUL zzz!").tolist() == [4, 5, 1, 2]
    assert STANDARD.encode("Good, AWFUL zzz!")[1:] == (2, 1)
    assert STANDARD.encode("?!?")[1:] == (0, 0)


def test_a_word_that_is_not_listed_is_read_in_pieces_and_counts_as_unknown():
    tokenizer = Tokenizer(standard_rules(), ["", "", "go", "good ##good", "##o", "##d", "é", "##é"])
    assert tokenizer.ids("goood gogood gooddo éé goodx").tolist() == [3, 2, 3, 3, 5, 4, 6, 7, 1]
    assert tokenizer.encode("goood gogood gooddo éé goodx")[1:] == (1, 4)
    assert tokenizer.ids("é" * 32).tolist() == [6] + [7] * 31
    assert tokenizer.ids("é" * 33).tolist() == [1]


def test_an_emoji_that_is_not_listed_is_no_word():
    assert STANDARD.ids("good 👍👍").tolist() == [4, 1, 1]
    assert STANDARD.encode("good 👍👍 zzz")[1:] == (1, 1)


TYPED = st.lists(
    st.sampled_from(
        [
            *"abdfkpstw035 .:;/\\@*!$&#<>=()[]^_-|'é",
            "www.",
            "://",
            ".com",
            "http",
            "sh",
            "style",
            "amp;",
            *[
                "1.1.",
                "1.1.1.1",
                "f*",
                "c**k",
                "s*",
                "i*",
                "t_t",
                "-_",
                ">_",
                "eee",
                "aa",
                " n't",
                "'ll ",
                "&lt;",
            ],
        ]
    ),
    max_size=30,
).map("".join)
CHARACTERS_ONLY = Tokenizer(Rules(characters=standard_rules().characters))


def words_by_the_book(text):
    """Every replacement and pattern is applied, whatever its guard and hint say."""
    rules, text = standard_rules(), nfkc(text).lower()
    for old, new in rules.replacements:
        text = text.replace(old, new)
    plain = CHARACTERS_ONLY.words(substitute(rules.substitutions, text))
    return [substitute(rules.respellings, word.decode()).encode() for word in plain]


@settings(max_examples=1000)
@given(TYPED)
def test_guards_and_hints_change_no_word(text):
    assert STANDARD.words(text) == words_by_the_book(text)


@given(TYPED | st.text("aeo "))
def test_looking_up_the_words_gives_the_ids(text):
    assert STANDARD.look_up(STANDARD.words(text))[0] == STANDARD.encode(text)[0]


# Around the lengths at which a key's two halves end, and with a NUL, which a key is filled up with.
LISTED = [
    "!",
    "a",
    "ab ##a",
    "##b",
    "é 好",
    "a\0",
    *("abcdefghijklmnopqr"[:size] for size in (7, 8, 9, 15, 16, 17)),
]
LISTED += [f"w{number}" for number in range(300)]  # enough for some to collide
NEAR = st.sampled_from(LISTED).flatmap(
    lambda word: st.sampled_from([word, word[:-1], word + "b", word + "\0"])
)
BATCH = st.lists(
    st.lists(NEAR | TYPED | ANY_TEXT | st.sampled_from("👍?\t"), max_size=6).map(" ".join), max_size=6
)


@pytest.mark.parametrize(
    "rules",
    [
        standard_rules(),
        replace(standard_rules(), unknown_id=None, start_id=1, stop_words=["ab"]),
        Rules(hash_buckets=9, distinct=True, lower="ascii"),
        Rules(entities={"amp": "&"}, link_markers=["://", "@"], characters=[(63, 63, "isolate")]),
    ],
    ids=["standard", "dropping", "hashing", "format 1"],
)
def test_a_batch_is_encoded_as_each_text_is(rules):
    tokenizer = Tokenizer(rules, ["", "", *LISTED])
    long = " ".join(LISTED * 3)

    @given(BATCH, BATCH)
    def check(before, after):
        texts = [*before, long, *after]
        assert tokenizer.encode_batch(texts) == list(map(tokenizer.encode, texts))

    check()
    assert "_table" in vars(tokenizer), "the batches were too small for the fast path"


def test_no_pattern_depends_on_a_platforms_character_classes():
    for each in (*standard_rules().substitutions, *standard_rules().respellings):
        assert not re.search(r"(?<!\\)\\[wsdbWSDB]|\(\?[a-zA-Z]", each.pattern + each.hint)


@pytest.mark.parametrize(
    "unit", ["a", "a.", "<a b=", "<style>", "a@", "www.a", "http://", "f*", ":(", "[b=", "1.", "a-", "_a"]
)
def test_no_pattern_takes_quadratic_time(unit):
    start = time.process_time()
    STANDARD.words(unit * (199_000 // len(unit)) + "x a@b.com a.com/ b://c <!x 1.1.1")
    assert time.process_time() - start < 5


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
    with pytest.raises(SentimentError, match="words and the limit"):
        STANDARD.encode_batch(["good", "\ufdfa" * 100_000])
    with pytest.raises(TypeError, match="not float"):
        STANDARD.ids(1.5)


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
