import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import export
import train
from export.checkpoint import Checkpoint
from export.sources import PRETRAINED
from runtime import Classifier, SentimentError
from runtime.modelfile.manifest import Language
from tests.train.tiny import columns, endings, split, trained
from train.fitting import finetune
from train.fitting.draft import Draft
from train.recipe import Corpus

FORMAT_1 = Path(__file__).parents[1] / "runtime/format-1"
RUSSIAN = "этот фильм был очень скучным и я не советую его никому смотреть"
GERMAN = "Ich habe diesen Film gestern gesehen und fand ihn wirklich sehr langweilig"


@pytest.fixture(scope="module")
def earlier(default_checkpoint):
    return Checkpoint.load(default_checkpoint)


def among_others(words, fillers, count):
    """Texts that owe their word to no other text."""
    sample = random.Random(0).sample
    return [
        (" ".join([*sample(fillers, 4), word, *sample(fillers, 4)]), label)
        for _ in range(count)
        for label, word in words.items()
    ]


def test_a_full_vocabulary_gives_up_its_rarest_unused_words_and_the_language_follows(earlier):
    entries = ["", "", "the", "good", "rare", "rarer", "used", "##s", "##ed"]
    language = Language(weights=[0, -9, 5, 5, 5, 1, 7, -2, -3], unknown=-1, bias=0)
    old = replace(earlier.manifest, vocabulary=entries, language=language)
    new = finetune.extend(old, ["the", "zorpy", "used", "glim"], 10)
    assert new.vocabulary == ["", "", "the", "good", "rare", "used", "zorpy", "glim", "##s", "##ed"]
    assert new.language.weights == [0, -9, 5, 5, 5, 7, 5, 5, -2, -3]


def test_a_name_may_get_its_own_id_but_no_group_of_people_or_gender(earlier):
    people = ["muslim", "gay", "zulu", *(f"name{n:03}" for n in range(200))]
    old = replace(earlier.manifest, vocabulary=["", "", "!", "?", " ".join(people), "he she"])
    new = finetune.extend(old, ["gay", "zulu", "she", "name007"], 20).vocabulary
    people.remove("name007")
    assert new[4:] == [" ".join(people), "he she", "name007"]


def test_it_starts_from_the_earlier_answers_and_records_the_earlier_shape(earlier):
    data = split([("the worst", "Negative"), ("the best", "Positive"), ("the film", "neutral")])
    draft = Draft(finetune.recipe_for(earlier), data)
    manifest = draft.manifest
    start = Checkpoint(draft.build(Corpus.encode(data, manifest, manifest.tokenizer())), manifest)
    texts = ["the worst film ever made", "a wonderful story", "qqq"]
    negative, positive, _ = start.scores(texts).T
    np.testing.assert_allclose(positive / (negative + positive), earlier.scores(texts)[:, 1], atol=1e-5)


def test_the_settings_are_the_models_own(tutorial_checkpoint):
    settings = finetune.recipe_for(Checkpoint.load(tutorial_checkpoint)).settings
    assert [settings[name] for name in ("name", "embedding", "units", "words")] == [
        "tutorial-bilstm",
        32,
        32,
        2000,
    ]


def test_it_learns_new_words_and_keeps_what_it_knew(earlier, default_checkpoint, reviews, tmp_path):
    fillers = earlier.manifest.vocabulary[4:60]
    pairs = among_others({"negative": "zorpy", "positive": "glimful"}, fillers, 60)
    later = Checkpoint.load(train.fit(*columns(pairs), out=tmp_path, init=default_checkpoint).path)
    assert later.scores(["so zorpy", "so glimful"]).argmax(1).tolist() == [0, 1]
    assert {"zorpy", "glimful"} <= set(later.manifest.vocabulary)
    assert len(later.manifest.vocabulary) <= 4000
    texts, labels = columns(reviews[-500:])
    assert roc_auc_score(labels, later.scores(texts)[:, 1]) > 0.75


def test_a_checkpoint_of_format_1_is_fine_tuned(reviews, tmp_path):
    pairs = endings(reviews[:300])
    options = {"init": FORMAT_1 / "windowed.keras", "validation": columns(pairs[200:])}
    run = train.fit(*columns(pairs[:200]), out=tmp_path, **options)
    assert Classifier(export.to_tflite(run.path).path).predict("one of the worst films").label


def test_counted_models_and_ensembles_are_refused(reviews):
    for name, options in (("naive-bayes", {}), ("average", {"ensemble": 2, "epochs": 1})):
        with pytest.raises(SentimentError, match="--init cannot fine-tune"):
            finetune.recipe_for(trained(name, endings(reviews[:40]), **options).checkpoint)


def test_the_default_start_keeps_its_guard_against_other_languages_and_a_size(reviews, tmp_path):
    run = train.fit(*columns(endings(reviews[:100])), out=tmp_path, max_size="300kB")
    path = export.to_tflite(run.path, quantize="int8").path
    assert run.metrics["start"] == "fine-tuned"
    assert 280_000 < path.stat().st_size <= 300_000
    answers = Classifier(path).predict_batch([RUSSIAN, f"the {RUSSIAN}", GERMAN, "a dreadful, boring film"])
    assert [each.label for each in answers] == [None, None, None, "negative"]


@pytest.mark.parametrize(("init", "start"), [(None, "scratch"), (PRETRAINED, "fine-tuned")])
def test_texts_in_another_language_get_labels(init, start, tmp_path):
    fillers = [f"{word}{ending}" for word in RUSSIAN.split() for ending in ("", "ка", "ов", "ами")]
    pairs = among_others({"negative": "ужасно", "positive": "отлично"}, fillers, 100)
    run = train.fit(*columns(pairs[:150]), out=tmp_path, validation=columns(pairs[150:]), init=init)
    assert run.metrics["start"] == start
    assert run.metrics["validation"]["accuracy"] > 0.9
    assert Checkpoint.load(run.path).predict(["这部电影很好看"])[0].label is None
