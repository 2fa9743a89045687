import csv
import json
import random
import shutil
import subprocess
import sys
from collections import Counter
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime import Classifier, SentimentError
from runtime.cli.summary_views import BLUE, RED
from runtime.quality import shares, topics
from runtime.summary import main

ODD_TEXT = "</p><script>document.title='ran'</script><img src=a.png> &amp; awful terrible horrible soup"
ODD_VALUE = '"><i>Leeds</i>\x1b[2J'
THINGS = ["parking", "wifi", "elevator", "gift card", "toilets"]


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


@pytest.fixture
def run(tmp_path, capsys):
    """run(rows, *options) is what the command prints, parsed if it is JSON. A row is a shop and a text."""

    def printed(rows, *options):
        with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("Shop", "comment"), *rows])
        main(["--input", str(tmp_path / "in.csv"), *map(str, options)])
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in options else output

    return printed


def found(classifier, texts):
    """The counts of the complaints and of the praise."""
    finder = topics.Topics(classifier, ["negative", "positive"])
    finder.add(list(zip(texts, classifier.predict_batch(texts), strict=True)))
    return [{each.topic: each.count for each in finder.listed(side)} for side in topics.SIDES]


def test_a_text_can_praise_one_thing_and_blame_another(run):
    result = run([("a", "Excellent coffee, terrible cake")], "--json")
    assert result["complaints"] == [{"topic": "cake", "count": 1, "examples": ["terrible cake"]}]
    assert result["praise"] == [{"topic": "coffee", "count": 1, "examples": ["Excellent coffee"]}]


@pytest.mark.parametrize(
    ("texts", "complaints"),
    [
        (["The wait time was terrible", "Awful wait times", "Horrible wait time"], {"wait time": 3}),
        (["Awful cookies", "The cookie was awful", "Terrible cookies, horrible cookies"], {"cookies": 3}),
        (["Not good at all", "Really bad, very disappointing", "A terrible waste of time", "awful"], {}),
        (["The soup was abysmally atrocious", "I hated the soup"], {"soup": 2}),
        (["Terrible soup, see https://example.com/menu or write to cook@example.com"], {"soup": 1}),
        (["Awful, so very humdrum", "The soup was too humdrum and awful"], {"soup": 1}),
        (["We had the soup. It was terrible."], {"soup": 1}),
        (["The soup was excellent but too boring"], {"soup": 1}),
        (["The soup was excellent. I hate this."], {}),
    ],
)
def test_topics_are_things(classifier, texts, complaints):
    assert found(classifier, texts)[topics.COMPLAINT] == complaints


def test_planted_topics_are_found_and_not_praised(classifier, reviews):
    choose = random.Random(0).choice
    texts = [text[-200:] for text, label in reviews[:1_500] if label == "negative"][:500]
    for place, thing in enumerate(THINGS * 10):
        texts[place] += choose([" The {} was awful.", " Terrible {}!", " I hated the {}."]).format(thing)
    complaints, praise = found(classifier, texts + [text[-200:] for text, _ in reviews[-200:]])
    assert all(complaints.get(thing, 0) >= 9 for thing in THINGS), complaints
    assert not praise.keys() & THINGS


def test_what_all_the_texts_are_about_is_no_topic(classifier):
    assert found(classifier, ["This blender is terrible, awful lid"] * 60)[topics.COMPLAINT] == {"lid": 60}


def test_endless_distinct_words_are_forgotten_and_a_late_topic_is_not(classifier, monkeypatch):
    monkeypatch.setattr(topics, "MAX_TALLIES", 200)
    texts = [f"It was a very bad and terrible w{n}x" for n in range(2_000)]
    texts[1_500::10] = ["Terrible soup"] * 50
    finder = topics.Topics(classifier, ["negative", "positive"])
    finder.add(list(zip(texts, classifier.predict_batch(texts), strict=True)))
    assert len(finder._tallies) <= 200
    assert finder.listed(topics.COMPLAINT)[0] == topics.Topic("soup", 50, ["Terrible soup"])


def test_a_long_quote_is_cut_around_its_topic(run):
    text = "very bad and awful " * 20 + "the soup was terrible" + " and so very bad" * 20
    (example,) = run([("a", text)], "--json")["complaints"][0]["examples"]
    assert "the soup was" in example
    assert example.strip("…") in text
    assert len(example) == topics.QUOTE_CHARACTERS + 2


@given(st.lists(st.text() | st.sampled_from(["the", "bad", "tea", "it", ",", "'s", "@"])).map(" ".join))
def test_any_text_can_be_searched(classifier, text):
    assert {count for side in found(classifier, [text]) for count in side.values()} <= {1}


def test_shares_overall_and_by_value(run):
    rows = [("York", "wonderful"), ("Leeds", "terrible"), ("leeds ", "wonderful"), ("Leeds", "这部电影")]
    result = run([*rows, ("", "terrible"), ("York", " "), ("York", "x" * 200_001)], "--by", "shop", "--json")
    overall = result["overall"]
    assert (overall["texts"], overall["counts"]["negative"], overall["unlabelled"]) == (5, 2, 1)
    assert overall["shares"]["positive"] == 0.4
    sizes = [(value, group["texts"]) for value, group in result["groups"].items()]
    assert sizes == [("Leeds", 3), ("York", 1), ("(empty)", 1)]
    assert result["groups"]["York"]["shares"]["positive"] == 1
    assert result["notes"] == [
        "Rows without a text, left out: 1.",
        "Rows that are broken or too long, left out: 1, such as row 8.",
    ]
    assert "Leeds      3     33.3%" in run(rows, "--by", "1")


def grouped(values, **options):
    groups = shares.Groups(**options)
    for value in values:
        groups.add(value, "positive")
    period, counts = groups.close()
    return period, [(value, each.total()) for value, each in counts.items()]


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-25", "2026/3/25", "2026-03-25T23:59:59.123Z", "2026-03-25 08:00:00+01:00"),
        *("25/03/2026", "3/25/2026 8:00:00 PM", "25.03.26", "25.3.2026, 08:00", "25-Mar-26"),
        *("March 25th, 2026 at 8:00pm", "Wed, 25 Mar 2026 08:00:00 GMT", "Wed Mar 25 08:00:00 UTC 2026"),
        "2026/03/25 8:00:00 PM GMT+1",
    ],
)
def test_dates_as_programs_write_them(value):
    assert grouped([value]) == ("day", [("2026-03-25", 1)])


def test_dates_group_by_their_span_or_as_asked():
    days = ["2026-02-16", "2026-01-04", "unknown", "2025-12-29"]
    assert grouped(days) == ("week", [("2025-12-29", 2), ("2026-02-16", 1), ("(no date)", 1)])
    assert grouped(days[:2], period="month") == ("month", [("2026-01", 1), ("2026-02", 1)])
    assert grouped(["2026-01-01", "2026-12-01"])[0] == "month"
    assert grouped(["1773576000", "1773576000000"], period="month") == ("month", [("2026-03", 2)])


def test_day_and_month_are_never_guessed():
    with pytest.raises(SentimentError, match=r"'03/04/2026' may start with .* --date-order dmy"):
        grouped(["01/01/2026", "03/04/2026"])
    with pytest.raises(SentimentError, match="mix day-first and month-first"):
        grouped(["25/03/2026", "03/26/2026"])
    with pytest.raises(SentimentError, match="'25/03/2026' does not fit --date-order mdy"):
        grouped(["03/04/2026", "25/03/2026"], date_order="mdy")
    assert grouped(["03/04/2026"], date_order="dmy") == ("day", [("2026-04-03", 1)])
    assert grouped(["03/04/2026"], date_order="mdy") == ("day", [("2026-03-04", 1)])
    assert grouped(["03/04/2026", "03/25/2026"]) == ("day", [("2026-03-04", 1), ("2026-03-25", 1)])


@pytest.mark.parametrize(
    "values", [["2", "10"], ["1.2.10", "10.1.12"], ["Till no 3 08:00", "Till no 3 16:00"], ["1773576000"]]
)
def test_other_values_are_no_dates(values):
    assert grouped(values) == (None, [(value, 1) for value in values])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--by", "town"], "it has column 'Shop'"),
        (["--by", "comment"], "besides the text's"),
        (["--by", "shop", "--period", "week"], "needs a column of dates"),
        (["--output", "in.csv"], "with .html"),
    ],
)
def test_wrong_options_are_named(run, options, cause):
    with pytest.raises(SystemExit, match=cause):
        run([("York", "wonderful")], *options)


def test_too_many_values_or_no_text_are_refused(run, monkeypatch):
    with pytest.raises(SystemExit, match="no row has a text"):
        run([("York", "")], "--text-column", "comment")
    monkeypatch.setattr(shares, "MAX_VALUES", 2)
    with pytest.raises(SystemExit, match="over 2 values"):
        run([(shop, "fine") for shop in "abc"], "--by", "shop")


def test_other_labels_get_their_shares_and_the_way_to_topics(run):
    rows = [("a", "The worst plot"), ("a", "a fine film")]
    result = run(rows, "--only", "neutral,positive", "--json")
    labels = Classifier(only=["neutral", "positive"]).predict_batch(text for _, text in rows)
    assert Counter(result["overall"]["counts"]) == Counter(each.label for each in labels)
    assert result["complaints"] == result["praise"] == []
    assert "need the labels negative and positive" in result["notes"][0]
    assert run(rows, "--json")["notes"] == []


def test_another_language_gets_no_topics(classifier):
    finder, answer = topics.Topics(classifier, ["negative", "positive"]), classifier.predict("terrible")
    finder.add([("La sopa no estaba buena y el servicio fue muy lento", answer)] * 3)
    assert (finder.is_english(), finder.listed(topics.COMPLAINT)) == (False, [])


def test_it_needs_only_the_base_install(tmp_path):
    (tmp_path / "in.txt").write_text("Terrible soup\nWonderful tea\n")
    options = "--input", tmp_path / "in.txt", "--output", tmp_path / "out.html", "--backend", "numpy"
    command = [sys.executable, "-X", "importtime", "-m", "runtime.summary", *options]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1].partition(".")[0] for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"matplotlib", "jinja2", "tensorflow", "pandas", "train", "export", "starlette"}
    assert "soup" in (tmp_path / "out.html").read_text(encoding="utf-8")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def page(run, tmp_path):
    rows = [(ODD_VALUE, ODD_TEXT), ("York", "Wonderful tea")]
    assert "\x1b" not in run(rows, "--by", "shop", "--output", tmp_path / "page.html")
    return tmp_path / "page.html"


def assert_inert(source):
    page = Page(source)
    assert not page.tags & {"script", "img", "i", "link", "a"}
    assert {ODD_VALUE.replace("\x1b", " "), f"“{ODD_TEXT}”", "“Wonderful tea”", "100.0%"} <= {*page.texts}


def test_users_text_stays_text(page):
    assert_inert(page.read_text(encoding="utf-8"))


@pytest.mark.full
def test_chromium_shows_it(page, tmp_path):
    from matplotlib.colors import to_rgb
    from matplotlib.image import imread

    if not shutil.which("chromium"):
        pytest.skip("needs .ci/install-chromium")
    screenshot = tmp_path / "page.png"
    command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    command += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}"]
    command += [f"--screenshot={screenshot}", "--window-size=1000,1000", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, timeout=300, check=True).stdout.decode()
    assert_inert(dom)
    assert ">Summary of in.csv</title>" in dom
    pixels = imread(screenshot)[..., :3]
    for colour in (RED, BLUE):  # each has half of the overall bar
        assert (abs(pixels - to_rgb(colour)).max(axis=2) < 0.02).sum() > 10_000
