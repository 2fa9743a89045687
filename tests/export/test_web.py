"""export.web: its tokenizer.json in Python, and under `full` its folder in real Node and Chromium."""

import json
import random
import shutil
import unicodedata
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from export import sources
from export.checkpoint import Checkpoint
from export.formats import tokenizer_json
from export.formats.web import FILES, MODEL, complete, replacing
from export.web import main, to_web
from harness import web
from runtime import Classifier, SentimentError
from runtime.classifier import PROBE_TOLERANCE
from runtime.modelfile.manifest import Language, Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules, Substitution
from runtime.text.splitter import MAX_CHARACTERS
from runtime.text.tokenizer import Tokenizer
from train.text.pieces import choose_pieces
from train.text.rules import standard_rules

FORMAT_1 = Path(__file__).parents[1] / "runtime/format-1/windowed.keras"
SENTENCES = [
    "Sooo goood!!! 😍😍 10/10 :) @shop www.example.com/a?b=1",
    "IT ISN’T WORTH IT.<br />Dull &amp; slow, f***ing awful &#39;film&#39; &amp;lt;",
    "the actng was terible but the endng wonderfull",
    "Great 👍🏽🦩🦩🦩",
    "Die Straße war schön, aber das Essen ließ zu wünschen übrig.",
    "ΟΔΟΣ: το φαγητό ήταν υπέροχο.",
    "İstanbul'da yemek çok güzeldi.",
    "Очень вкусно, но слишком дорого!",
    "الخدمة مُمتازة، شكرًا",
    "השירות היה גרוע מאוד",
    "खाना बहुत अच्छा था।",
    "อาหารอร่อยมาก",
    "很好吃，送餐也快！",
    "とても美味しかったです。ｶﾞｯｶﾘ",
    "배송이 너무 느려요 ㅠㅠ",
    "constructor __proto__ [UNK] [SYMBOL] [START] ##ing",
    "?!",
    "",
]
# What the rules look for, so that random texts meet them in every order.
FRAGMENTS = [
    *"abcfkstudp*@#$%!?:;=-_^./\\()[]<>35'’\",&   \n\t\0\x85éİΣß👍🏽❤\ufe0f\u200d\u0301很กｆ",
    *("sh", "ing", "eee", "ooo", "aaa", "10", "www.", "http://", ".com", ".de/x", "1.2.3.4", "t_t", "star"),
    *("&amp;", "&lt;", "<br>", "<a href=x>", "<script>", "[b]", " n't", "'ll ", " the ", "Good", "x" * 16),
]
VARIANTS = {
    "default": {},
    "start id": {"start_id": 1},
    "distinct and no unknown id": {"distinct": True, "unknown_id": None},
    "stop words": {"pieces": False, "stop_words": ("the", "a", "!"), "unknown_id": None},
    "imported": asdict(Rules(lower="ascii", characters=((9, 13, "separate"), (33, 47, "delete")))),
}


@pytest.fixture(scope="module")
def texts(reviews):
    """Reviews, sentences in many scripts, and seeded random texts."""
    rng = random.Random(0)
    assigned = [c for c in map(chr, range(0x20100)) if unicodedata.category(c) not in ("Cn", "Co", "Cs")]
    return [
        *SENTENCES,
        *(text for text, _ in reviews[-30:]),
        *("".join(rng.choices(FRAGMENTS, k=rng.randrange(14))) for _ in range(1500)),
        *("".join(rng.choices(assigned, k=3) + rng.choices(assigned[:9000], k=9)) for _ in range(500)),
    ]


@pytest.fixture(scope="module")
def manifest(texts):
    """1,000 ids, with pieces, spellings that share an id and a language test."""
    rules, rng = standard_rules(), random.Random(0)
    split = Tokenizer(rules).words
    counts = Counter(word.decode() for text in [*SENTENCES[:-3:2] * 9, *texts[:48]] for word in split(text))
    words = [word for word, _ in counts.most_common(800) if word not in "!?"]
    shared = map(" ".join, zip(words[600::2], words[601::2], strict=False))
    vocabulary = ["", "", "!", "?", *words[:600], *shared, *choose_pieces(words, 400)][:1000]
    language = Language([rng.randint(-128, 127) for _ in vocabulary], unknown=-5, bias=3)
    return Manifest(
        labels=["a", "b"],
        rules=rules,
        vocabulary=vocabulary,
        padding=Padding(),
        min_coverage=0.5,
        language=language,
    )


@pytest.fixture(scope="module")
def folder(three_class_checkpoint, tmp_path_factory):
    return to_web(three_class_checkpoint, out=tmp_path_factory.mktemp("site") / "trained").path


def with_rules(manifest, **changes):
    return replace(manifest, rules=replace(manifest.rules, **changes))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_stock_reads_alike(manifest, texts):
    own = manifest.tokenizer()
    stock = tokenizer_json.StockTokenizer(tokenizer_json.describe(manifest), manifest.rules)
    covered = list(filter(stock.covers, texts))
    assert len(covered) > 0.98 * len(texts)
    assert [text for text in covered if stock.encode(text) != own.encode(text)] == []


@pytest.mark.parametrize("variant", VARIANTS)
def test_tokenizers_gives_our_ids_and_counts(variant, manifest, texts):
    assert_stock_reads_alike(with_rules(manifest, **VARIANTS[variant]), texts)


@pytest.mark.parametrize("path", [sources.PRETRAINED, FORMAT_1], ids=["pretrained", "format 1"])
def test_tokenizers_reads_for_real_models(path, texts):
    assert_stock_reads_alike(Checkpoint.load(path).manifest, texts)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"hash_buckets": 10}, "it hashes the words"),
        ({"stop_words": ["the"]}, "it drops stop words"),
        ({"replacements": [("usd", "$")]}, r"writes a \$"),
        # Our tokenizer leaves a listed word alone, and the file cannot.
        ({"respellings": [Substitution("film", "flim")]}, "read 'film' differently"),
    ],
)
def test_rules_that_cannot_be_stated_are_refused_with_the_reason(changes, reason, manifest):
    changed = with_rules(manifest, **changes)
    with pytest.raises(SentimentError, match=reason):
        tokenizer_json.check(changed, tokenizer_json.describe(changed), [])


def test_exporting_again_replaces_our_files_and_keeps_the_users(folder, tmp_path, capsys):
    out = shutil.copytree(folder, tmp_path / "web")
    out.chmod(0o700)
    (out / "node_modules").mkdir()
    (out / "node_modules/library.js").write_text("theirs")
    (out / "my-page.html").write_text("mine")
    main([str(FORMAT_1), "--quantize", "none", "--out", str(out)])
    assert f"Wrote {out} (" in capsys.readouterr().out
    assert set(contents(out)) == set(map(Path, [*FILES, "my-page.html", "node_modules/library.js"]))
    assert Classifier(out / MODEL).labels == ("negative", "positive")
    assert out.stat().st_mode & 0o777 == 0o700
    assert list(tmp_path.iterdir()) == [out]


def test_no_file_that_we_did_not_write_is_overwritten(folder, tmp_path, monkeypatch):
    edited, own = shutil.copytree(folder, tmp_path / "edited"), tmp_path / "own"
    own.mkdir()
    for path in edited / "index.html", own / "index.html", own / "settings.json":
        path.write_text("[]")
    before = contents(tmp_path)
    monkeypatch.chdir(tmp_path)
    reasons = {
        edited: "index.html was changed",
        own: "is no earlier export",
        own / "index.html": "is a file",
        ".": "cannot hold the working folder",
    }
    for out, reason in reasons.items():
        with pytest.raises(SentimentError, match=reason):
            to_web(FORMAT_1, out=out)
    assert contents(tmp_path) == before


def test_an_interrupted_export_leaves_the_earlier_one(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "web")
    with pytest.raises(KeyboardInterrupt), replacing(out) as new:
        (new / MODEL).write_text("half")
        raise KeyboardInterrupt
    assert contents(out) == contents(folder)
    assert list(tmp_path.iterdir()) == [out]


# In JavaScript


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which any export finds its npm packages."""
    if not (web.TOOLS / "installed").exists():
        pytest.skip(f"{web.TOOLS} is missing: `make test-full` installs it")
    site = tmp_path_factory.mktemp("site")
    (site / "node_modules").symlink_to(web.TOOLS / "node_modules")
    return site


@pytest.fixture(scope="module")
def published(site, folder):
    """The pretrained model and a trained one as a host has them: installed, and without node_modules."""
    folders = {
        "pretrained": to_web("pretrained", out=site / "pretrained").path,
        "trained": shutil.copytree(folder, site / "trained"),
    }
    for each in folders.values():
        web.install(each)
        shutil.rmtree(each / "node_modules")
    return folders


@pytest.fixture(scope="module")
def browser(site):
    with web.start_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def translations(site):
    """TypeScript's messages in its 13 other languages, as real texts in several scripts."""
    paths = sorted(site.glob("node_modules/typescript/lib/*/diagnosticMessages.generated.json"))
    assert len(paths) == 13
    return {path.parent.name: list(json.loads(path.read_bytes()).values())[::20] for path in paths}


def assert_same_answers(answers, predictions, tolerance=1e-3):
    for answer, prediction in zip(answers, predictions, strict=True):
        assert answer["scores"] == pytest.approx(prediction.scores, abs=tolerance)
        assert answer["confidence"] == pytest.approx(prediction.confidence, abs=tolerance)
        assert answer["coverage"] == prediction.coverage
        second, best = sorted(prediction.scores.values())[-2:]
        assert answer["label"] == prediction.label or (answer["label"] and best - second < 2 * tolerance)


def assert_like_python(answer, folder, texts):
    classifier = Classifier(folder / MODEL)
    for text, encoded in zip(texts, answer["encoded"], strict=True):
        packed = np.array(encoded["ids"], "<i4").tobytes()
        assert (packed, encoded["known"], encoded["unknown"]) == classifier.tokenizer.encode(text), text
    assert_same_answers(answer["batch"], classifier.predict_batch(texts))
    assert_same_answers(answer["single"], map(classifier.predict, texts))


def assert_like_python_in_node(folder, texts):
    assert_like_python(web.ask_node(folder, "answer", texts), folder, texts)


@pytest.mark.full
@pytest.mark.parametrize("name", ["pretrained", "trained"])
def test_node_and_chromium_answer_as_python_does(name, published, browser, texts, translations):
    texts = [*texts, *(text for some in translations.values() for text in some), "good\ud83d film \udc4d"]
    assert_like_python_in_node(published[name], texts)
    with web.visit(browser, published[name]) as visit:
        assert_like_python(visit.ask("answer", texts), published[name], texts)


@pytest.mark.full
def test_the_pretrained_folder_answers_as_the_default_classifier(published, texts):
    answers = web.ask_node(published["pretrained"], "predictBatch", texts[:48])
    assert_same_answers(answers, Classifier().predict_batch(texts[:48]), 2.5 * PROBE_TOLERANCE)


@pytest.mark.full
@pytest.mark.parametrize("variant", VARIANTS)
def test_node_follows_other_rules(variant, site, manifest, default_checkpoint, texts, tmp_path):
    checkpoint = Checkpoint.load(default_checkpoint)
    changed = replace(with_rules(manifest, **VARIANTS[variant]), padding=checkpoint.manifest.padding)
    replace(checkpoint, manifest=changed).save(tmp_path / "model.keras")
    assert_like_python_in_node(to_web(tmp_path, quantize="none", out=site / variant).path, texts[:500])


@pytest.mark.full
@pytest.mark.parametrize("side", ["pre", "post"])
def test_node_pads_and_cuts_to_a_fixed_length(side, site, tutorial_checkpoint, texts, tmp_path):
    checkpoint = Checkpoint.load(tutorial_checkpoint)
    padding = replace(checkpoint.manifest.padding, pad=side, cut=side)
    replace(checkpoint, manifest=replace(checkpoint.manifest, padding=padding)).save(tmp_path / "model.keras")
    assert_like_python_in_node(to_web(tmp_path, quantize="none", out=site / side).path, texts[:48])


@pytest.mark.full
def test_node_runs_a_checkpoint_of_format_1(site, texts):
    assert_like_python_in_node(to_web(FORMAT_1, out=site / "format-1").path, texts[:500])


@pytest.mark.full
def test_node_runs_a_model_that_was_trained_in_other_scripts(site, translations, tmp_path):
    from train.__main__ import main as train

    rows = [{"text": text, "label": language} for language, some in translations.items() for text in some]
    (tmp_path / "data.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    train(["--data", str(tmp_path / "data.jsonl"), "--epochs", "2", "--out", str(tmp_path / "run")])
    folder = to_web(tmp_path / "run", quantize="none", out=site / "scripts").path
    assert_like_python_in_node(folder, [*SENTENCES, *(row["text"] for row in rows)])


@pytest.mark.full
def test_the_options_are_pythons(published, browser, texts):
    folder, only = published["trained"], ["POSITIVE", "negative"]
    texts = [None, "👍" * MAX_CHARACTERS, *texts[:48]]
    expected = Classifier(folder / MODEL, only=only, min_confidence=0.55).predict_batch(texts)
    with web.visit(browser, folder) as visit:
        assert_same_answers(visit.ask("predictBatch", texts, only=only, minConfidence=0.55), expected)
        assert_same_answers(visit.ask("restrict", texts, narrowed=only, minConfidence=0.55), expected)
        assert visit.ask("predictBatch", ["good"], minConfidence=1)[0]["label"] is None
        assert visit.ask("predictBatch", []) == []


@pytest.mark.full
def test_bad_input_gets_a_message(published, browser):
    cases = [
        (["a" * (MAX_CHARACTERS + 1)], {}, "too many characters and the limit is 200,000"),
        (["ﷺ" * 70_000], {}, "too many words"),
        (["a" + "\u0301\u0316" * 50_000], {}, "too many combining marks"),
        ([1], {}, "TypeError: a text must be a string, not number"),
        ("one text", {}, "TypeError: predictBatch takes many texts"),
        ([], {"only": ["positive", "happy"]}, "labels horror, negative, positive, and got positive, happy"),
        ([], {"only": ["positive"]}, "only takes two or more"),
        ([], {"minConfidence": 80}, "between 0 and 1, not 80"),
    ]
    with web.visit(browser, published["trained"]) as visit:
        for texts, options, message in cases:
            with pytest.raises(RuntimeError, match=message):
                visit.ask("predictBatch", texts, **options)


@pytest.mark.full
@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "settings.json"])
def test_a_damaged_or_missing_file_is_named(name, site, folder):
    copy = shutil.copytree(folder, site / f"damaged-{name}")
    content = bytearray((copy / name).read_bytes())
    content[len(content) // 2] ^= 1
    (copy / name).write_bytes(content)
    with pytest.raises(RuntimeError, match=f"SentimentError: {name} is damaged"):
        web.ask_node(copy, "selfTest")
    (copy / name).unlink()
    with pytest.raises(RuntimeError, match=f"SentimentError: cannot read .*{name}"):
        web.ask_node(copy, "selfTest")


@pytest.mark.full
def test_the_self_test_fails_on_other_ids(site, folder):
    copy = shutil.copytree(folder, site / "other-ids")
    complete(copy, json.loads((copy / "tokenizer.json").read_bytes()) | {"normalizer": None})
    with pytest.raises(RuntimeError, match="self-test failed"):
        web.ask_node(copy, "selfTest")


@pytest.mark.full
@pytest.mark.parametrize("name", ["pretrained", "trained"])
def test_the_page_answers_as_one_types_on_a_phone_and_asks_no_other_host(name, published, browser):
    text = "A wonderful film, I loved it <img src=//example.invalid/a>"
    expected = Classifier(published[name] / MODEL).predict(text)
    with web.visit(browser, published[name], viewport={"width": 320, "height": 568}) as visit:
        page = visit.page
        page.keyboard.type(text)  # with no click, so the box must have the focus
        expect(page.get_by_role("status")).to_have_text(expected.label)
        expect(page.locator("#details")).to_contain_text(f" ms · the model knows {expected.coverage:.0%}")
        rows = [row.split() for row in page.get_by_role("row").all_inner_texts()]
        shown = {label: float(percent.rstrip("%")) / 100 for label, percent in rows}
        assert shown == pytest.approx(expected.scores, abs=2e-3)
        assert page.locator("img").count() == 0
        assert page.locator("html").evaluate("page => page.scrollWidth") == 320

        page.get_by_role("textbox").fill("אבג דהו זחט")
        expect(page.get_by_role("status")).to_contain_text("No label")
        page.get_by_role("textbox").fill("a" + "\u0301" * 1001)
        expect(page.get_by_role("alert")).to_contain_text("too many combining marks")
    assert f"{visit.address}{MODEL}" in visit.requests
    assert [url for url in visit.requests if not url.startswith(visit.address)] == []


@pytest.mark.full
def test_the_page_says_why_it_did_not_load(site, published, browser):
    copy = shutil.copytree(published["trained"], site / "broken")
    (copy / MODEL).unlink()
    with web.visit(browser, copy) as visit:
        expect(visit.page.get_by_role("alert")).to_contain_text("model.onnx (HTTP status 404)")
    shutil.rmtree(copy / "vendor")
    with web.visit(browser, copy) as visit:
        expect(visit.page.get_by_role("alert")).to_contain_text("run `npm install`")
    with browser.new_page() as page:
        page.goto((copy / "index.html").as_uri())
        expect(page.get_by_role("alert")).to_contain_text("python -m http.server")
