import dataclasses
import re
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime import Classifier, SentimentError
from runtime.text.clauses import clause_spans
from runtime.text.splitter import MAX_CHARACTERS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Good coffee, bad cake", ["Good coffee", "bad cake"]),
        ("Nice room but the bed was hard.", ["Nice room", "the bed was hard."]),
        ("Delicious, but expensive", ["Delicious", "expensive"]),
        ("Fine. However, it rained; we left", ["Fine.", "it rained", "we left"]),
        ("Slow!!!Rude staff...never again", ["Slow!!!", "Rude staff...", "never again"]),
        ("It broke.Nobody came", ["It broke.", "Nobody came"]),
        ("Good tea - cold soup\r\nno spoon<br />ok", ["Good tea", "cold soup", "no spoon", "ok"]),
        ("The tea was hot and the cake was dry", ["The tea was hot", "the cake was dry"]),
        ("Great coffee! 👍 ", ["Great coffee! 👍"]),
        ("咖啡很好，蛋糕不行。", ["咖啡很好", "蛋糕不行。"]),
        (" \n", []),
    ],
)
def test_where_clauses_end(text, expected):
    assert [text[start:end] for start, end in clause_spans(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "The tea, the cake and the soup were great",
        "I love the tea and the cake",
        "Nothing but trouble with the butter",
        "Dr. Lee charged 12.50 on example.com for e.g. check-in",
        "It cost 1,200 pounds",
        "Fish &amp; chips aren&#39;t cheap",
        "👍",
    ],
)
def test_what_stays_one_clause(text):
    assert clause_spans(text) == [(0, len(text))]


@given(st.lists(st.sampled_from([*" ,.!\n-—İ👍\udc00", "tea", " but ", " and it ", "the "])).map("".join))
def test_spans_are_in_order_and_lose_only_conjunctions(text):
    spans = clause_spans(text)
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert all(a <= b for a, b in pairwise(edges))
    assert all(text[start:end].strip() == text[start:end] != "" for start, end in spans)
    between = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    assert set(re.findall(r"\w+", between)) <= {"but", "and"}


@pytest.mark.parametrize("unit", [" ", ".", "a,", "x and the y is ", "👍,", '."'])
def test_time_is_linear(unit):
    started = time.process_time()
    clause_spans(unit * (MAX_CHARACTERS // len(unit)))
    assert time.process_time() - started < 2


def test_each_clause_has_its_place_and_its_own_answer():
    classifier, text = Classifier(), "Wonderful coffee, terrible cake"
    coffee, cake = classifier.clauses(text)
    assert (coffee.text, coffee.start, coffee.end) == ("Wonderful coffee", 0, 16)
    assert (cake.text, cake.start, cake.end) == ("terrible cake", 18, 31)
    assert (coffee.prediction.label, cake.prediction.label) == ("positive", "negative")
    assert cake.prediction.scores == pytest.approx(classifier.predict(cake.text).scores, abs=1e-4)
    with pytest.raises(dataclasses.FrozenInstanceError):
        cake.start = 0
    assert classifier.clauses("") == classifier.clauses(None) == []
    with pytest.raises(SentimentError, match="limit"):
        classifier.clauses("Fine. " * MAX_CHARACTERS)
