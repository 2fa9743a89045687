import html
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from matplotlib.image import imread

import train
from tests.train.tiny import columns, endings
from train.report import charts

# What users' files may hold, and a page must show as it is.
ODD_TEXT = "</td></table><script>document.title='ran'</script><img src=a.png> &amp; $x^$ wonderful, superb"
ODD_LABEL = '"><i>good</i>'


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.sections, self._title = set(), {"": []}, ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        if self.lasttag == "h2" and data.strip():
            self._title = data
            self.sections[data] = []
        elif data.strip():
            self.sections[self._title].append(data.strip())


@pytest.fixture(scope="module")
def report(reviews, tmp_path_factory):
    """Its path, and the figures of its test texts."""
    pairs = [(text, ODD_LABEL if label == "positive" else label) for text, label in endings(reviews, 600)]
    folder = tmp_path_factory.mktemp("report")
    test = [*pairs[-60:], (ODD_TEXT + " \x07\udc00 great, excellent, loved", "negative")]
    splits = {"validation": columns(pairs[1500:1650]), "test": columns(test)}
    run = train.fit(
        *columns(pairs[:1500]), out=folder, model="average", learning_rate=0.02, epochs=3, **splits
    )
    return folder / "report.html", run.metrics["test"]


def test_it_holds_the_runs_figures(report):
    path, figures = report
    sections = Page(path.read_text(encoding="utf-8")).sections
    verdict, *opening = sections[""][sections[""].index("Training report", 1) + 1 :]
    assert verdict.startswith(f"The model is right on {figures['accuracy']:.1%} of 61 texts")
    assert f"{figures['baselines']['tf_idf']['f1']:.1%}" in opening
    (threshold,) = (each for each in figures["thresholds"] if each["min_confidence"] == 0.8)
    assert f"{threshold['share_right']:.1%}" in sections["A threshold to choose"]
    assert sections["Labels that may be wrong"][5].startswith("position ")
    assert {"training", "validation", "epoch"} <= set(sections["Learning curves"])
    assert f"{figures['classes']['negative']['recall']:.1%}" in sections["Scores for each class"]
    (a, b), (c, d) = figures["confusion"]
    assert sections["Confusion matrix"][3:] == [ODD_LABEL, str(a), str(b), "negative", str(c), str(d)]
    confidences = [float(cell[:-1]) for cell in sections["The most confident mistakes"][6::4]]
    assert len(confidences) == min(b + c, 20)
    assert confidences == sorted(confidences, reverse=True)
    words = sections["The most telling words"]
    assert words.index(ODD_LABEL) < words.index("excellent") < words.index("negative") < words.index("worst")
    assert {"worst", "waste"} & set(sections["Map of the word vectors"])


def assert_inert(source):
    page = Page(source)
    assert not page.tags & {"script", "img", "i", "link", "iframe", "image"}
    assert any(cell.startswith(ODD_TEXT) for cell in page.sections["The most confident mistakes"])
    assert not re.search(r'(href="|url\()(?!#)', source)


def test_users_text_stays_text_and_nothing_is_fetched(report):
    assert_inert(report[0].read_text(encoding="utf-8"))


@pytest.mark.full
def test_chromium_shows_it(report, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs .ci/install-chromium")
    offline = "--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"
    flags = "--headless", "--no-sandbox", *offline  # its sandbox needs privileges that containers lack
    outputs = f"--screenshot={tmp_path / 'page.png'}", "--window-size=1000,8000", "--dump-dom"
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}", *outputs, "--enable-logging=stderr"]
    result = subprocess.run([*command, report[0].as_uri()], capture_output=True, timeout=300, check=True)
    assert_inert(result.stdout.decode())
    assert b"<title>Training report</title>" in result.stdout
    assert b"CONSOLE" not in result.stderr
    pixels = imread(tmp_path / "page.png")[..., :3]
    for colour in (charts.BLUE, charts.RED):  # the word map's dots
        assert (abs(pixels - charts.to_rgb(colour)).max(axis=2) < 0.02).sum() > 200


def test_many_classes_without_validation_or_epochs(tmp_path):
    pairs = [(f"{chr(0x4E00 + n)} topic{n}", f"class {n}") for n in range(25)]
    train.fit(*columns(pairs), out=tmp_path, model="naive-bayes", hash_buckets=500)
    text = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    for part in ("say nothing of new texts", "without epochs", "commonest confusions", "一", "topic24"):
        assert part in text


def test_a_failing_report_costs_no_model_and_leaves_no_stale_page(report, tmp_path, monkeypatch):
    shutil.copy(report[0], tmp_path)
    monkeypatch.setattr(charts, "reliability", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="the model is saved, but .*ZeroDivisionError"):
        train.fit(["good", "bad"], ["a", "b"], out=tmp_path, model="naive-bayes")
    assert (tmp_path / "model.keras").exists()
    assert not (tmp_path / "report.html").exists()
