"""The reader uses a reading that the whole sample supports, or names an option that settles it."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest

from runtime import SentimentError
from runtime.labelled import ReadOptions, read_labelled
from runtime.tables.reader import read_texts

INPUTS = Path(__file__).with_name("inputs")
PAIRS = [("Nice and fast", "good"), ("It broke at once", "bad"), ("Love it", "good"), ("Too slow", "bad")]
OBJECTS = [{"text": text, "label": label} for text, label in PAIRS]


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "count", "first", "label"),
    [
        ("cell-like-a-header.csv", 5, "It crashes every time I open it", "bug"),
        ("text-like-a-header.csv", 5, "Terrible match and awful referee", None),
        ("line-like-a-header.txt", 5, "Great phone, works well", None),
        ("no-header.csv", 7, "The checkout crashes", "bug"),
        ("own-output.csv", 6, "great phone", "negative"),
        ("fasttext.txt", 4, "great phone, love it", "positive"),
        ("array.json", 2, "great phone", "positive"),
        ("doccano.jsonl", 2, "The soup was lovely", "positive"),
    ],
)
def test_files_that_people_bring_need_no_option(name, count, first, label):
    texts = list(read_texts(INPUTS / name))
    assert (len(texts), texts[0]) == (count, first)
    if label:
        examples = read_labelled([INPUTS / name])
        assert (examples.texts, examples.labels[0]) == (texts, label)


def test_google_plays_export():
    summary = read_labelled([INPUTS / "play-console.csv"]).summary
    assert "text from column 'Review Text', label from column 'Star Rating'" in summary


def test_positions_say_nothing_of_a_header():
    options = ReadOptions(text_column="1", label_column="2")
    assert len(read_labelled([INPUTS / "no-header.csv"], options)) == 7


def test_rival_columns_are_named():
    with pytest.raises(SentimentError, match=r"2 'customer_complaint', 3 'reply_message'.*--text-column"):
        list(read_texts(INPUTS / "two-prose-columns.csv"))


def test_a_usual_name_above_repeated_values_is_only_a_rival(save):
    with pytest.raises(SentimentError, match="2 'feedback', 3 'details'"):
        list(read_texts(save("id,feedback,details\n1,Bug report,So bad\n2,Bug report,So slow\n")))


def test_an_unusual_separator_is_named():
    path = INPUTS / "at-separated.txt"
    for read in (lambda: read_labelled([path]), lambda: list(read_texts(path))):
        with pytest.raises(SentimentError, match='--separator "@"'):
            read()
    assert read_labelled([path], ReadOptions(separator="@")).labels == ["positive", "negative", "negative"]


@pytest.mark.parametrize(
    ("name", "content", "first_texts"),
    [
        (
            "a.csv",
            "Tell us about it,mood\nnice room,a\ncold room,b\nbig room,a\n",
            {"nice room", "Tell us about it"},
        ),
        ("a.csv", "Kommentar\nsehr gut\nzu teuer\n", {"Kommentar", "sehr gut"}),
        ("a.tsv", "review\t1\nbad film\t0\ngood film\t1\n", {"review", "bad film"}),
        (
            "a.csv",
            "It broke at once,\nLove it,good\nToo slow,bad\nSo good,good\n",
            {"It broke at once", "Love it"},
        ),
        ("a.csv", "so good;1,0\nso bad;0,0\nvery good;1,0\n", {"so good", "so good;1", "so good;1,0"}),
        ("a.csv", "2,Review\nother,So slow\n5,So good\n3,So dull\n", {"Review", "So slow"}),
        ("a.txt", "So good~joy\nSo bad~anger\n", {"So good", "So good~joy"}),
        ("a.txt", "Anna,So good\nBob,So bad\n", {"So good", "Anna,So good"}),
        (
            "a.txt",
            "Home at last #happy\nRain again #sad\nSun is out #happy\n",
            {"Home at last", "Home at last #happy"},
        ),
    ],
)
def test_each_option_that_a_message_names_settles_it(save, parse_options, name, content, first_texts):
    path = save(content, name)
    with pytest.raises(SentimentError) as stop:
        list(read_texts(path))
    offers = re.findall(r'--(?:no-)?header|--skip-rows \d+|--separator (?:none|".")', str(stop.value))
    found = {next(read_texts(path, parse_options(*shlex.split(offer)))) for offer in offers}
    assert found == first_texts


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("review,response\nSo good,Thank you kindly\nSo bad,We are sorry\n", "So good"),
        ("Kunde,Meinung,Note\nAnna Berg,sehr gut,1\nBo Lund,zu teuer,4\n", "sehr gut"),
        ("user name,full_text,comments\nanna b,So good,3\nbo l,So bad,0\n", "So good"),
        ("review,sentence\npositive,So good\nnegative,So bad\n", "So good"),
        ("id,opinion,reply\n1,Broken,We are sorry\n2,Superb,Thank you kindly\n", "Broken"),
        (",text\n0,So good\n1,So bad\n", "So good"),
        ("0,1\nSo good,1\nSo bad,0\n", "So good"),
        ("id,text,2023\n1,So good,7\n2,So bad,9\n", "So good"),
        ("Report, March 2024\n\ntext,label\nSo good,1\nSo bad,0\n", "So good"),
        ("text,label\n\nSo good,1\nSo bad,0\n", "So good"),
        ("text\ngood\ngood\nbad\ngood\n", "good"),
        ("id,review\n1,Closed at 9:30\n2,Late until 10:45\n", "Closed at 9:30"),
        ("So good\nFeedback\nSo bad\n", "So good"),
    ],
)
def test_the_text_is_found(save, content, first):
    assert next(read_texts(save(content))) == first


@pytest.mark.parametrize(
    "content",
    [
        "text,category,mood\nSo good,food,positive\nSo bad,food,negative\nSo nice,bar,positive\n",
        "id,comment,note\n1,Broken again,We are sorry\n2,Useless thing,Thanks for writing\n",
        "text,lang\nSo good,en\nSo bad,en\nSo nice,en\nSo dull,en\nSo slow,en\nSo fast,en\n",
        "text,sentiment,stars\nSo good,up,5\nSo bad,down,1\n",
        "text,predicted_label,predicted_confidence\nSo good,up,0.9\nSo nice,up,0.9\nSo bad,down,0.8\n",
    ],
)
def test_a_doubtful_label_is_not_guessed(save, content):
    with pytest.raises(SentimentError, match="--label-column"):
        read_labelled([save(content)])


TEXTS = [f"The {i} rooms were clean" for i in range(24)]


def table(top, row):
    """In `row`, `{text}` is prose, `{i}` an id, `{stars}` a rating and `{mood}` a label of no usual kind."""
    moods = ("joy", "fear")
    rows = (row.format(text=text, i=i, stars=i % 5 + 1, mood=moods[i % 2]) for i, text in enumerate(TEXTS))
    return "\n".join([top, *rows])


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("Zeitstempel,Erzählen Sie uns von Ihrem Aufenthalt", "2024-03-01,{text}"),
        ("Avis du client;Note sur 5", "{text};{stars}"),
        ("v1,v2,,", "{mood},{text},,"),
        ("question,answer", "How was it?,{text}"),
        (",0", "{i},{text}"),
        ("0", "{text}"),
        ("open_txt", "{text}"),
        ("Subject,Customer Comment", "About room {i},{text}"),
        ("user_description,full_text", "Fan of club {i},{text}"),
        ("Customer feedback, March 2024\ntext,label", "{text},{mood}"),
        ("# made by a tool\n# version 2, final\nReview,Emotion", "{text},{mood}"),
        ("Report,Reviews\nExported,2024-03-07\n\nReview,Rating", "{text},{stars}"),
        ("Umfrage 2024;\nKommentar;Note", "{text};{stars}"),
        ("Reviews,2024\nKommentar;Note", "{text};{stars}"),
        ("Customer,,Review,\nName,Date,Comment,Stars", "Ann Lee,2024-03-01,{text},{stars}"),
        ("Feedback of March 2024\n\ntext", "{text}"),
    ],
)
def test_headers_and_titles_as_people_export_them(save, top, row):
    assert list(read_texts(save(table(top, row)))) == TEXTS


@pytest.mark.parametrize(
    ("top", "row", "option", "kept"),
    [
        ("Id,Comments,Rate us\n,Open-Ended Response,Response", "{i},{text},{stars}", "--skip-rows 1", []),
        (
            "StartDate,Q1\nStart Date,How was it?\n{startDate},{QID1}",
            "2024-03-01,{text}",
            "--skip-rows 2",
            [],
        ),
        ("id^text", "{i}^{text}", '--separator "^"', []),
        ("Gold star", "{text}", "--no-header", ["Gold star"]),
        ("Love it,surprise", "{text},{mood}", "--no-header", ["Love it"]),
        ("It was all fine,five", "{text},{stars}", "--no-header", ["It was all fine"]),
        ("So good\nSo bad\n\nFeedback", "{text}", "--skip-rows 0", ["So good", "So bad", "Feedback"]),
        ("text,label\n\nFeedback,odd", "{text},{mood}", "--skip-rows 0", ["Feedback"]),
    ],
)
def test_a_doubtful_top_stops_with_an_option_that_works(save, parse_options, top, row, option, kept):
    path = save(table(top, row))
    with pytest.raises(SentimentError, match=re.escape(option)):
        list(read_texts(path))
    assert list(read_texts(path, parse_options(*shlex.split(option)))) == kept + TEXTS


def test_no_row_is_lost_to_a_value_that_looks_like_a_name(save):
    chance = random.Random(0)
    names = ["feedback", "review", "comment", "question", "rating", "text", "label", "bug"]
    outcomes = []
    for _ in range(300):
        texts = [f"It is the {i} best so far" for i in range(chance.randint(4, 30))]
        texts[chance.randrange(1, len(texts))] = chance.choice(
            ["Class!", "Review", "Text message", "Comments"]
        )
        kinds = chance.choices(names, k=chance.randint(2, 4))
        rows = [[str(i), chance.choice([*kinds, ""]), text] for i, text in enumerate(texts, 1)]
        header = chance.choice([[], [["id", "type", "description"]], [["Nr", "Art", "Inhalt"]]])
        start = chance.randrange(2)
        path = save("".join(",".join(row[start:]) + "\n" for row in header + rows))
        try:
            outcomes.append(list(read_texts(path)))
        except SentimentError as error:
            assert "--" in str(error)
        else:
            assert outcomes[-1] == texts, path.read_text()
    assert len(outcomes) > 200


def task(text, label):
    result = [{"type": "choices", "value": {"choices": [label]}}]
    skipped = {"was_cancelled": True, "result": [{"value": {"choices": ["odd"]}}]}
    return {
        "id": 1,
        "annotations": [{"result": result}, skipped],
        "data": {"said": text, "stars": 3},
        "predictions": [],
    }


SAME_OBJECTS = {
    "array": json.dumps(OBJECTS),
    "indented array": json.dumps(OBJECTS, indent=2).replace("\n", "\r\n"),
    "indented objects": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
    "wrapped": json.dumps({"count": 4, "reviews": OBJECTS}),
    "pandas columns": json.dumps({key: dict(enumerate(each[key] for each in OBJECTS)) for key in OBJECTS[0]}),
    "nested": json.dumps([{"review": {"body": text}, "meta": {"label": label}} for text, label in PAIRS]),
    "doccano": "\n".join(
        json.dumps({"id": 1, "text": text, "label": [label], "Comments": []}) for text, label in PAIRS
    ),
    "Label Studio": json.dumps([task(*pair) for pair in PAIRS]),
    "fastText": "".join(f"__label__{label} , {text}\n" for text, label in PAIRS),
}


@pytest.mark.parametrize("form", SAME_OBJECTS)
def test_exports_are_known_by_their_content(save, monkeypatch, form):
    monkeypatch.setattr("runtime.tables.lines._BLOCK_BYTES", 23)
    examples = read_labelled([save(SAME_OBJECTS[form], "export")])
    assert list(zip(examples.texts, examples.labels, strict=True)) == PAIRS


def test_an_array_is_streamed_whatever_its_length_and_is_refused_if_cut(save):
    texts = [f"{i} {'long ' * 10_000}text" for i in range(120)]
    assert list(read_texts(save(json.dumps(texts), "a.json"))) == texts
    whole = json.dumps(OBJECTS)
    for size in range(1, len(whole)):
        with pytest.raises(SentimentError, match="cut short"):
            read_labelled([save(whole[:size], "a.json")])


def test_several_labels_are_refused_only_where_labels_are_needed(save):
    for content in ("__label__a __label__b so good\n", '{"text": "so good", "label": ["a", "b"]}'):
        assert list(read_texts(save(content, "a.txt"))) == ["so good"]
        with pytest.raises(SentimentError, match=r"row 1 .* several"):
            read_labelled([save(content, "a.txt")])
